//go:build k8s

package k8s

import (
	"encoding/json"
	"slices"
	"strings"
)

type conditions []struct{ Type, Status, Message string }

func (all conditions) has(kind string) bool {
	for _, c := range all {
		if c.Type == kind {
			return c.Status == "True"
		}
	}
	return false
}

type containerState struct {
	Terminated struct {
		ExitCode int
		Message  string
	}
}

// object holds what the tests read of a Pod or a Job.
type object struct {
	Metadata struct{ Name string }
	Status   struct {
		Phase             string
		Conditions        conditions
		ContainerStatuses []struct {
			RestartCount     int
			State, LastState containerState
		}
	}
}

func list[T any](n namespace, kind, selector string) []T {
	n.t.Helper()
	var reply struct{ Items []T }
	if err := json.Unmarshal([]byte(n.kubectl("get", kind, "--selector", selector, "--output=json")), &reply); err != nil {
		n.t.Fatal(err)
	}
	return reply.Items
}

func (n namespace) pods(selector string) []object {
	n.t.Helper()
	return list[object](n, "pods", selector)
}

func names(objects []object) []string {
	var all []string
	for _, o := range objects {
		all = append(all, o.Metadata.Name)
	}
	return all
}

// running waits until the selector has that many pods, all running and none of them old.
func (n namespace) running(selector string, count int, old ...string) (podNames []string) {
	n.t.Helper()
	n.eventually("the pods "+selector+" run", func() bool {
		pods := n.pods(selector)
		podNames = names(pods)
		return len(pods) == count && !slices.ContainsFunc(pods, func(p object) bool {
			return p.Status.Phase != "Running" || slices.Contains(old, p.Metadata.Name)
		})
	})
	return podNames
}

// endpoints returns the pods that a Service sends traffic to, sorted.
func (n namespace) endpoints(service string) []string {
	n.t.Helper()
	type endpointSlice struct {
		Endpoints []struct {
			Conditions struct{ Ready bool }
			TargetRef  struct{ Name string }
		}
	}
	var ready []string
	for _, slice := range list[endpointSlice](n, "endpointslices", "kubernetes.io/service-name="+service) {
		for _, endpoint := range slice.Endpoints {
			if endpoint.Conditions.Ready {
				ready = append(ready, endpoint.TargetRef.Name)
			}
		}
	}
	return slices.Sorted(slices.Values(ready))
}

// result is how a Job ended.
type result struct {
	succeeded bool
	exitCodes []int  // one a pod
	log       string // of all its pods
}

func (n namespace) awaitJob(name string) (r result) {
	n.t.Helper()
	n.eventually("the Job "+name+" ends", func() bool {
		return slices.ContainsFunc(list[object](n, "jobs", ""), func(job object) bool {
			r.succeeded = job.Status.Conditions.has("Complete")
			return job.Metadata.Name == name && (r.succeeded || job.Status.Conditions.has("Failed"))
		})
	})
	for _, pod := range n.pods("batch.kubernetes.io/job-name=" + name) {
		r.exitCodes = append(r.exitCodes, pod.Status.ContainerStatuses[0].State.Terminated.ExitCode)
		r.log += n.kubectl("logs", pod.Metadata.Name) + "\n"
	}
	return r
}

// startJob starts a CronJob's Job now. Its name is the tick.
func (n namespace) startJob(cronJob string) (name string) {
	n.t.Helper()
	name = cronJob + "-now"
	n.kubectl("create", "job", name, "--from=cronjob/"+cronJob)
	return name
}

// expectReport checks a Job of the examples' CronJob "report": it succeeded,
// and made the report once as the given site, or not at all if that is empty.
func (n namespace) expectReport(job, site string) {
	n.t.Helper()
	r := n.awaitJob(job)
	want := 0
	if site != "" {
		want = 1
	}
	if !r.succeeded || strings.Count(r.log, "report "+job+" made by "+site) != want {
		n.t.Errorf("%s in %s should succeed with %d reports: %+v", job, n.name, want, r)
	}
}
