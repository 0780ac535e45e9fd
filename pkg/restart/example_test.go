package restart_test

import (
	"fmt"
	"time"

	"github.com/cronha/cronha/pkg/process"
	"github.com/cronha/cronha/pkg/restart"
)

func ExampleRules() {
	rules := restart.NewRules(restart.Policy{Runs: 2, ResetAfter: time.Hour})
	now := time.Now()
	for _, lasts := range []time.Duration{time.Minute, 2 * time.Hour, time.Minute} {
		rules.Started(now)
		now = now.Add(lasts)
		fmt.Println(rules.Exited(now, process.Event{Kind: process.Exited, Code: 1}).Reason)
	}
	// Output:
	// failed
	// failed
	// retries_exhausted
}
