package restarter

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/cronha/cronha/test/harness"
)

// proc is a process as the test's own /proc shows it.
type proc struct{ pid int }

func allProcesses() []proc {
	entries, _ := os.ReadDir("/proc")
	var all []proc
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, proc{pid})
		}
	}
	return all
}

func (p proc) read(name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.pid, name))
	return strings.ReplaceAll(string(text), "\x00", " ")
}

// status returns the first word of a line in the status file.
func (p proc) status(key string) string {
	_, rest, _ := strings.Cut(p.read("status"), "\n"+key+":")
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}

func (p proc) number(key string) int {
	n, _ := strconv.Atoi(p.status(key))
	return n
}

// processes lists the run's live processes whose command line starts with prefix.
func (r *run) processes(prefix string) []proc {
	var found []proc
	for _, p := range allProcesses() {
		if strings.Contains(p.read("environ"), r.mark) && strings.HasPrefix(p.read("cmdline"), prefix) {
			found = append(found, p)
		}
	}
	return found
}

func (r *run) expectRunning(prefix string, want int) {
	r.t.Helper()
	if got := r.processes(prefix); len(got) != want {
		r.t.Fatalf("got %d processes %q, want %d", len(got), prefix, want)
	}
}

func (r *run) awaitRunning(prefix string, want int) (found []proc) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprintf("%d processes %q run", want, prefix), func() bool {
		found = r.processes(prefix)
		return len(found) == want
	})
	return found
}

func (r *run) awaitState(p proc, state string) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprintf("process %d is in state %s", p.pid, state), func() bool { return p.status("State") == state })
}

// awaitChildren waits until restarter has that many children, zombies included.
func (r *run) awaitChildren(want int) {
	r.t.Helper()
	harness.Eventually(r.t, fmt.Sprintf("restarter has %d children", want), func() bool {
		got := 0
		for _, p := range allProcesses() {
			if p.number("PPid") == r.pid {
				got++
			}
		}
		return got == want
	})
}
