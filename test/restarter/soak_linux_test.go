package restarter

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
)

var (
	soakRestarts = flag.Int("soak", 400, "how many restarts the soak makes")
	soakSeed     = flag.Uint64("seed", 1, "the soak's random seed")
)

type footprint struct{ privateKB, threads, descriptors int }

func measure(t *testing.T, p proc) footprint {
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.pid))
	check(t, err)
	return footprint{p.number("RssAnon"), p.number("Threads"), len(descriptors)}
}

func TestSoak(t *testing.T) {
	everywhere(t, func(t *testing.T, where place) {
		random := rand.New(rand.NewPCG(*soakSeed, 0))
		noise := []syscall.Signal{syscall.SIGHUP, syscall.SIGUSR2, syscall.SIGPIPE, syscall.SIGURG, syscall.SIGPROF, syscall.SIGWINCH, 34, 37}
		deeds := []string{":", ":", "(: &)", "sleep 1000 &", "(sleep 1000 &)", "(" + detach + "sleep 1000 &)"}
		r := setup{
			place: where, env: "RESTARTER_RETRIES=0 RESTARTER_RESTART_SIGNAL=USR1 RESTARTER_CLEANUP_SECONDS=1",
			script: `trap '' HUP USR2 PIPE PROF 34 37; echo up $RESTARTER_ATTEMPT; while read -r deed; do eval "$deed"; done`,
		}.start(t)
		// settle returns once restarter is done with the start of the current run.
		settle := func(restarts int) footprint {
			r.awaitLog(`"event":"restart"`, restarts)
			r.awaitChildren(1)
			r.expectRunning("sleep", 0)
			return measure(t, proc{r.pid})
		}
		var warm footprint
		for restarts := range *soakRestarts {
			if r.expect(fmt.Sprint("up ", restarts+1)); restarts == 200 {
				warm = settle(restarts)
			}
			for range 2 {
				r.send(deeds[random.IntN(len(deeds))] + "\n")
				r.signal(noise[random.IntN(len(noise))])
			}
			r.send("echo done\n")
			r.expect("done")
			switch {
			case restarts%2 == 0 && random.IntN(2) == 0: // never two failures in a row, which would be paused
				r.send(fmt.Sprintf("exit %d\n", 1+random.IntN(255)))
			case random.IntN(2) == 0:
				r.signal(syscall.SIGUSR1)
				r.send("kill -KILL $$\n")
			default:
				r.signal(syscall.SIGUSR1, syscall.SIGTERM)
			}
		}
		r.expect(fmt.Sprint("up ", *soakRestarts+1))
		end := settle(*soakRestarts)
		t.Logf("seed %d: after 200 restarts %+v, after %d %+v", *soakSeed, warm, *soakRestarts, end)
		// The runtime opens its poller's two descriptors when it first needs a timer,
		// and on a starved machine may add a thread or two.
		if end.privateKB > warm.privateKB+1024 || end.threads > warm.threads+2 || end.descriptors > warm.descriptors+2 {
			t.Error("restarter grew")
		}
		r.signal(syscall.SIGTERM)
		r.expectEnd(143)
	})
}
