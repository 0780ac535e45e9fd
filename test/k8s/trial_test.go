//go:build k8s

package k8s

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

func TestTrial(t *testing.T) {
	t.Parallel()
	n := newNamespace(t, "trial")
	if notes := n.install("--wait"); !strings.Contains(notes, "exec deploy/cronha -- cronha status") {
		t.Errorf("the notes do not say how to see the status:\n%s", notes)
	}
	n.must("helm", "test", "cronha")
	if out := n.kubectl("exec", "deploy/cronha-redis", "--", "redis-cli", "PING"); !strings.Contains(out, "NOAUTH") {
		t.Errorf("Redis answers %q without a password", out)
	}

	password := func() string { return n.kubectl("get", "secret", "cronha-redis", "--output=jsonpath={.data.password}") }
	before := password()
	n.install("--wait", "--values=test/k8s/testdata/jobs.yaml")
	if password() != before {
		t.Error("the upgrade changed the password")
	}

	jobs := map[string]result{
		"arguments": {true, []int{0}, `[two words][it's "quoted"][$(HOME) $$ $(CRONHA_ID)][][--help][{{ . }} <no value>][a` + "\nb]"},
		"no-shell":  {true, []int{0}, "cronha"},
		"flaky":     {true, []int{0}, "attempt 3"},
		"fails":     {false, []int{7, 7}, "failing\nfailing\n"},
		"once":      {false, []int{7}, "failing"},
		"missing":   {false, []int{127}, "no-such-program"},
	}
	for name := range jobs {
		n.startJob(name)
	}
	for name, want := range jobs {
		got := n.awaitJob(name + "-now")
		if got.succeeded != want.succeeded || !slices.Equal(got.exitCodes, want.exitCodes) || !strings.Contains(got.log, want.log) {
			t.Errorf("%s ended as %+v, want %+v", name, got, want)
		}
	}

	expectMetricsForAlerts(n)

	n.kubectl("scale", "deployment/cronha", "--replicas=0")
	n.running(electors, 0)
	if _, err := n.try("helm", "test", "cronha"); err == nil {
		t.Error("helm test passes with no elector")
	}
}

// expectMetricsForAlerts scrapes the Service for each metric that the alerts name.
func expectMetricsForAlerts(n namespace) {
	n.t.Helper()
	metrics := n.awaitJob(n.startJob("scrape")).log
	rules := n.must("helm", "template", "charts/cronha", "--values=test/chart/testdata/monitored.yaml", "--show-only=templates/prometheusrule.yaml")
	for _, want := range append(regexp.MustCompile(`cronha_\w+`).FindAllString(rules, -1), `lock_key="fails"`, `outcome="failure"`, `outcome="lost"`) {
		if !regexp.MustCompile(`(?m)^(\w.*)?` + want + `[ {,}]`).MatchString(metrics) {
			n.t.Fatalf("no %s among the metrics:\n%s", want, metrics)
		}
	}
}

func TestOutsideRedisBehindSentinelWithMutualTLS(t *testing.T) {
	t.Parallel()
	n := newNamespace(t, "sentinel")
	certs := harness.NewCertificates(t)
	for secret, files := range map[string][]string{
		"server-tls": {certs.CA, certs.ServerCert, certs.ServerKey},
		"client-tls": {certs.CA, certs.ClientCert, certs.ClientKey},
	} {
		n.kubectl("create", "secret", "generic", secret,
			"--from-file=ca.crt="+files[0], "--from-file=tls.crt="+files[1], "--from-file=tls.key="+files[2])
	}
	n.kubectl("create", "secret", "generic", "passwords", "--from-literal=redis=for-redis", "--from-literal=sentinel=for-sentinel")
	n.apply("test/k8s/testdata/sentinel.yaml")
	n.rolledOut("sentinel")

	n.install("--wait", "--values=test/k8s/testdata/sentinel-values.yaml", "--set=redis.tls.serverName="+harness.ServerName)
	n.expectReport(n.startJob("report"), "east")
}
