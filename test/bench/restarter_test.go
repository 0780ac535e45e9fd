//go:build bench && linux

package bench

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cronha/cronha/test/harness"
)

// settle lets every process fall asleep, so that each sample starts from rest.
func settle() { time.Sleep(2 * time.Millisecond) }

func restart(r row) {
	s := r.supervisors()
	// Each of them holds back a child that lived under a second, so several copies take turns.
	copies := func(n int, by supervisor) contender {
		var queue []*supervised
		for range n {
			queue = append(queue, r.supervise(by))
		}
		return contender{by.name, func() time.Duration {
			next := queue[0]
			queue = append(queue[1:], next)
			time.Sleep(next.latest.At + 1100*time.Millisecond - monotonic())
			settle()
			report := next.order(unix.SIGUSR2)
			return report.At - report.LastExit
		}}
	}
	runsv := s.service("runsv")
	quick := inTurn(200, copies(20, s.restarter()), copies(20, runsv), copies(20, s.onTmpfs(runsv)))
	slow := inTurn(3, copies(1, s.service("s6-supervise")), copies(1, s.supervisord()))
	r.report("child's exit to the next child's start", timesPeer(0.5), append(quick, slow...)...)
}

func startup(r row) {
	wrapping := func(name, path string) contender {
		return r.timed(name, harness.Command{Path: path, Args: []string{"/bin/true"}})
	}
	contenders := []contender{wrapping("restarter", r.ours("restarter"))}
	for _, name := range []string{"tini-static", "dumb-init", "catatonit"} {
		contenders = append(contenders, wrapping(name, r.installed(name)))
	}
	contenders = append(contenders, r.timed("no init", harness.Command{Path: "/bin/true"}))
	r.report("`INIT /bin/true`", timesPeer(2), inTurn(500, contenders...)...)
}

func (s supervisors) inits() []supervisor {
	return []supervisor{s.restarter(), s.cInit("tini-static"), s.cInit("dumb-init"), s.cInit("catatonit")}
}

func signalForwarding(r row) {
	var contenders []contender
	for _, by := range r.supervisors().inits() {
		running := r.supervise(by)
		pid := running.Pid()
		contenders = append(contenders, contender{by.name, func() time.Duration {
			settle()
			sent := monotonic()
			r.must("signal the init", unix.Kill(pid, unix.SIGUSR1))
			return running.await().At - sent
		}})
	}
	r.report("signal in, to the child", timesPeer(1.5), inTurn(500, contenders...)...)
}

func idleInit(r row) {
	const copies = 5
	window := time.Duration(scaled(20)) * time.Second
	inits := r.supervisors().inits()
	pids, before := make([][]int, len(inits)), map[int]float64{}
	for range copies {
		for i, by := range inits {
			pids[i] = append(pids[i], r.supervise(by).Pid())
		}
	}
	time.Sleep(time.Second)
	for _, group := range pids {
		for _, pid := range group {
			before[pid] = r.wakeUps(pid)
		}
	}
	time.Sleep(window)

	var resident, private, wakeUps []series
	for i, by := range inits {
		resident = append(resident, series{name: by.name, unit: megabytes})
		private = append(private, series{name: by.name, unit: megabytes})
		wakeUps = append(wakeUps, series{name: by.name, unit: perSecond})
		for _, pid := range pids[i] {
			all, own := r.memory(pid)
			resident[i].add(all)
			private[i].add(own)
			wakeUps[i].add((r.wakeUps(pid) - before[pid]) / window.Seconds())
		}
	}
	r.report("resident memory", atMost(3.5, megabytes), resident...)
	r.report("of it private", atMost(1, megabytes), private...)
	r.report(fmt.Sprint("idle wake-ups, over ", window), timesPeer(0.1), wakeUps...)
}

func manyOrphans(r row) {
	s := r.supervisors()
	small, large, peer := r.supervise(s.restarter()), r.supervise(s.restarter()), r.supervise(s.cInit("tini-static"))
	used := map[*supervised]time.Duration{}
	orphanThousand := func(under *supervised) {
		before := r.cpuTime(under.Pid())
		under.order(unix.SIGALRM)
		used[under] += r.cpuTime(under.Pid()) - before
	}
	thousands := scaled(10)
	for range thousands {
		orphanThousand(small)
		orphanThousand(peer)
		for range 10 {
			orphanThousand(large)
		}
	}
	r.report("CPU time to reap orphans", linear,
		durations(fmt.Sprintf("%d,000 orphans", 10*thousands), used[large]), durations(fmt.Sprintf("%d,000 orphans", thousands), used[small]))
	r.report(fmt.Sprintf("CPU time to reap %d,000 orphans", thousands), noTarget,
		durations("restarter", used[small]), durations("tini-static", used[peer]))
}
