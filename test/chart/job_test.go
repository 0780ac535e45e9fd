package chart

import (
	"slices"
	"testing"
)

func TestAJobIsWrapped(t *testing.T) {
	t.Parallel()
	all := render(t, site, job)
	all.get(t, "CronJob/billing").expect(t, "spec.timeZone", "Etc/UTC")
	all.get(t, "CronJob/billing").expect(t, "spec.concurrencyPolicy", "Allow")
	pod := all.jobPod(t, "billing")
	pod.expect(t, "containers.job.command", `[/.cronha/bin/cronha, run, --lock-key=billing, --retry=same-site,
		--standby-wait-sec=120, --connect-wait-sec=120, --stop-timeout-sec=10, --]`)
	pod.expect(t, "containers.job.args", "[work]")
	pod.expect(t, "containers.job.env.CRONHA_TICK.valueFrom.fieldRef.fieldPath", "metadata.labels['batch.kubernetes.io/job-name']")
}

func TestJobOptions(t *testing.T) {
	t.Parallel()
	all := render(t, site, job, `
jobDefaults: {strict: true, env: [{name: SHARED, value: x}]}
jobs:
  tuned:
    timeZone: Europe/Oslo
    strict: false
    stopTimeoutSeconds: 1000000
    restarter: {retries: 0, resetRetriesSeconds: 2592000, delaySeconds: 1m, successCodes: [1, 143], signalGroup: false}
    env: [{name: OWN, valueFrom: {secretKeyRef: {name: s, key: k}}}]
    envFrom: [{configMapRef: {name: c}}]
    volumes: [{name: scratch, emptyDir: {}}]
    volumeMounts: [{name: scratch, mountPath: /tmp/}]
    resources: {limits: {memory: 1Gi}}
    serviceAccountName: billing
    automountServiceAccountToken: true
    podSecurityContext: {runAsUser: 1000}
    securityContext: {readOnlyRootFilesystem: false}`)
	all.jobPod(t, "billing").expectEntry(t, "containers.job.command", "--stop-command-on-lock-fail")
	all.jobPod(t, "billing").expect(t, "containers.job.env.SHARED.value", "x")
	all.jobPod(t, "billing").expect(t, "containers.job.volumeMounts.cronha-tmp.mountPath", "/tmp")

	all.get(t, "CronJob/tuned").expect(t, "spec.timeZone", "Europe/Oslo")
	for path, want := range map[string]string{
		"containers.job.command": `[/.cronha/bin/cronha, run, --lock-key=tuned, --retry=same-site, --standby-wait-sec=120,
			--connect-wait-sec=120, --stop-timeout-sec=1000000, --, /.cronha/bin/restarter, --]`,
		"terminationGracePeriodSeconds":                            "1000020",
		"containers.job.env.RESTARTER_RETRIES.value":               "'0'",
		"containers.job.env.RESTARTER_RESET_RETRIES_SECONDS.value": "'2592000'",
		"containers.job.env.RESTARTER_DELAY_SECONDS.value":         "1m",
		"containers.job.env.RESTARTER_SUCCESS_CODES.value":         "'1,143'",
		"containers.job.env.RESTARTER_SIGNAL_GROUP.value":          "'false'",
		"containers.job.env.OWN.valueFrom":                         "{secretKeyRef: {name: s, key: k}}",
		"containers.job.env.SHARED":                                "null",
		"containers.job.envFrom":                                   "[{configMapRef: {name: c}}]",
		"containers.job.volumeMounts.scratch.mountPath":            "/tmp/",
		"containers.job.volumeMounts.cronha-tmp":                   "null",
		"containers.job.resources":                                 "{limits: {memory: 1Gi}}",
		"containers.job.securityContext.readOnlyRootFilesystem":    "false",
		"containers.job.securityContext.capabilities":              "{drop: [ALL]}",
		"volumes.scratch.emptyDir":                                 "{}",
		"serviceAccountName":                                       "billing",
		"automountServiceAccountToken":                             "true",
		"securityContext.runAsUser":                                "1000",
		"securityContext.runAsNonRoot":                             "true",
	} {
		all.jobPod(t, "tuned").expect(t, path, want)
	}
}

func TestAJobStopsRetryingWhereNoRetryCanRun(t *testing.T) {
	t.Parallel()
	all := render(t, site, job, "jobs: {once: {retry: never}, picky: {restarter: {fatalCodes: [200, 3, 127]}}}")
	for name, want := range map[string]string{
		"billing": "operator: In, values: [126, 127]",
		"picky":   "operator: In, values: [3, 126, 127, 200]",
		"once":    "operator: NotIn, values: [125]",
	} {
		all.get(t, "CronJob/"+name).expect(t, "spec.jobTemplate.spec.podFailurePolicy.rules",
			"[{action: FailJob, onExitCodes: {containerName: job, "+want+"}}]")
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const text = `"{{ fail 1 }} <no value> 'a' \"b\" \\ #c: \u0085\x7f\n---\n\n"`
	pod := render(t, site, job, `jobs: {"123": {command: [`+text+`, "", "no", "$(HOME) $$"], env: [{name: A, value: "{{ 1 }} <no value>\n\n"}]}}`).jobPod(t, "123")
	// The kubelet turns each $$ back into $.
	pod.expect(t, "containers.job.args", `[`+text+`, "", "no", "$$(HOME) $$$$"]`)
	pod.expect(t, "containers.job.env.A.value", `"{{ 1 }} <no value>\n\n"`)
}

func TestNullRemovesAJob(t *testing.T) {
	t.Parallel()
	if names := render(t, site, job, "jobs: {billing: null}").names(); slices.Contains(names, "CronJob/billing") {
		t.Errorf("the job is still among %v", names)
	}
}
