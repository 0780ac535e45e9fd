package process

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	processors = 2
	// Beside the supervisor's own: one for each processor, one that polls the
	// network and timers, and one stuck on a full stderr.
	spareThreads = processors + 2
)

// prepareRuntime undoes the settings in the environment that were meant for the
// command, and starts every thread that the runtime will need. The command may
// use up the process limit, and the runtime dies if it cannot make a thread.
// The result is done when they exist.
func prepareRuntime() *sync.WaitGroup {
	if runtime.GOMAXPROCS(0) != processors {
		runtime.GOMAXPROCS(processors)
	}
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		debug.SetMemoryLimit(math.MaxInt64)
		debug.SetGCPercent(100)
	}
	var held sync.WaitGroup
	held.Add(spareThreads)
	for range spareThreads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			held.Done()
			held.Wait()
		}()
	}
	return &held
}
