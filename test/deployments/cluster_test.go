package deployments

import (
	"strings"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

func TestClusterKeepsEveryKeyInOneSlot(t *testing.T) {
	t.Parallel()
	cluster := harness.StartCluster(t, harness.RedisOptions{Password: secret, TLS: harness.NewCertificates(t)})
	// One seed is enough, and a dead one does no harm.
	expectService(t, cluster, "CRONHA_CLUSTER="+harness.FreeAddr(t)+","+cluster.Addrs()[5])

	f := harness.NewFleet(t, cluster, lease)
	b := f.Site("{b}")
	for _, key := range []string{"{x}", "{}", "}{", "{cronha}"} {
		b.Run(f.Job(key).At("{y}"), "--anywhere").Wait().ExpectSilent(t, 0)
		b.Cronha("mutex", "default", key, "300").ExpectSilent(t, 0)
	}
	client := cluster.Master().Client
	slot := client.ClusterKeySlot(t.Context(), "{cronha}").Val()
	for _, node := range cluster.Nodes {
		for _, key := range node.Client.Keys(t.Context(), "*").Val() {
			if !strings.HasPrefix(key, "cron:") || client.ClusterKeySlot(t.Context(), key).Val() != slot {
				t.Errorf("%q is outside cron: or the fleet's slot", key)
			}
		}
	}
	b.Cronha("status", "--cluster", cluster.Addrs()[0], "--redis-db-num", "1").Expect(t, 2, "database 0")
	harness.NewSite(t, "c", cluster.Master()).Run(f.Job("backup"), "--anywhere").Wait().Expect(t, 125, "use the setting cluster")
}

func TestShardFailsOverUnderARunningJob(t *testing.T) {
	t.Parallel()
	cluster := harness.StartCluster(t, harness.RedisOptions{})
	f := harness.NewFleet(t, cluster, shortLease, lockDown(t, cluster.Nodes, "Cluster")...)
	a, _ := f.Primary("a")
	b, _ := f.Standby("b")
	job := f.Job("billing")
	wrapper := a.Run(job.At("1").Held())
	run := f.AwaitRun(1)
	rival := b.Run(job.At("2"), "--anywhere", "--wait")

	cluster.AwaitReplicated()
	cluster.Master().Kill()
	a.AwaitRenewal()
	f.Throughout(1.5, "the job runs alone", func() bool { return f.Alive(run) && len(f.Runs()) == 1 })

	f.Finish(run, 0)
	wrapper.Wait().Expect(t, 0)
	rival.Wait().Expect(t, 0)
	a.Run(job.At("1")).Wait().Expect(t, harness.SkipCode)
	f.ExpectRuns("a", "b")
	f.ExpectLeaders("a")
}
