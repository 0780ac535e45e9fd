package store

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

func TestTally(t *testing.T) {
	var (
		old, next = ballot{master: "old"}, ballot{master: "next"}
		down      = ballot{err: syscall.ECONNREFUSED}
		frozen    = ballot{err: os.ErrDeadlineExceeded}
		denied    = ballot{err: refusal{errors.New("wrong password")}}
	)
	for name, test := range map[string]struct {
		voters  int
		ballots []ballot
		master  string
		final   bool
	}{
		"a majority need not wait for the rest": {3, []ballot{old, old}, "old", false},
		"a laggard is outvoted":                 {3, []ballot{old, next, next}, "next", false},
		"one is down":                           {3, []ballot{down, old, old}, "old", false},
		"one has another password":              {3, []ballot{denied, old, old}, "old", false},
		"a tie":                                 {3, []ballot{old, frozen, next}, "", false},
		"the small side of a split":             {3, []ballot{old, down, down}, "", false},
		"one of two is down":                    {2, []ballot{old, down}, "old", false},
		"one of two is out of reach":            {2, []ballot{old, frozen}, "", false},
		"a wrong password":                      {3, []ballot{denied, denied, old}, "", true},
	} {
		count, master := tally{voters: test.voters, votes: map[string]int{}}, ""
		for _, ballot := range test.ballots {
			master = count.add(ballot)
		}
		if master != test.master {
			t.Errorf("%s: the master is %q, want %q", name, master, test.master)
		}
		if master == "" && IsRefusal(count.failure()) != test.final {
			t.Errorf("%s: whether %q is final should be %t", name, count.failure(), test.final)
		}
	}
}
