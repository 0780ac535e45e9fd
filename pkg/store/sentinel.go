package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"

	"github.com/redis/go-redis/v9"
)

// sentinels asks all Sentinels at once, for every call, and goes by the
// majority. After a failover by hand the old master takes writes for seconds,
// and only the Sentinels know that they are worthless.
type sentinels struct {
	masterName string
	links      []*link
	answering  bool
}

func newSentinels(options Options) *sentinels {
	s := &sentinels{masterName: options.MasterName}
	for _, address := range options.Sentinels {
		s.links = append(s.links, &link{options: options.clientOptions(address, options.SentinelLogin)})
	}
	return s
}

func (s *sentinels) onMaster(ctx context.Context, guess string, send sender) error {
	// The master seldom moves, so the call need not wait for the vote: only its result must.
	guessCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	guessed := make(chan error, 1)
	if guess != "" {
		go func() { guessed <- send(guessCtx, guess) }()
	}
	master, err := s.vote(ctx)
	if guess != "" {
		if master != guess {
			abandon()
		}
		if outcome := <-guessed; master == guess {
			return outcome
		}
	}
	if err != nil {
		return err
	}
	return send(ctx, master)
}

type ballot struct {
	master string
	err    error
}

func (s *sentinels) vote(ctx context.Context) (string, error) {
	ballots := make(chan ballot, len(s.links))
	for _, sentinel := range s.links {
		// The slower ones finish in their own time, and keep their connections.
		go func() { ballots <- s.ask(context.WithoutCancel(ctx), sentinel) }()
	}
	count := tally{voters: len(s.links), votes: map[string]int{}}
	for range s.links {
		select {
		case ballot := <-ballots:
			s.answering = s.answering || ballot.err == nil
			if master := count.add(ballot); master != "" {
				return master, nil
			}
		case <-ctx.Done():
			return "", fmt.Errorf("cannot find the Redis master: no majority of the Sentinels answered in time: %w", ctx.Err())
		}
	}
	s.answering = len(count.votes) > 0
	return "", count.failure()
}

func (s *sentinels) ask(ctx context.Context, sentinel *link) ballot {
	question := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", s.masterName)
	err := sentinel.use(ctx, func(client *redis.Client) error { return client.Process(ctx, question) })
	if answer := question.Val(); err == nil && len(answer) == 2 {
		return ballot{master: net.JoinHostPort(answer[0], answer[1])}
	}
	if err == nil || errors.Is(err, redis.Nil) {
		err = refusal{fmt.Errorf("the Sentinel at %s knows no master %q: check sentinel_master_name", sentinel.address(), s.masterName)}
	}
	return ballot{err: err}
}

func (s *sentinels) canFailOver() bool { return s.answering }

func (s *sentinels) close() {
	for _, sentinel := range s.links {
		sentinel.drop()
	}
}

type tally struct {
	voters  int
	votes   map[string]int
	down    int // refused the connection
	refused int // answered with a refusal
	cause   error
}

// add counts a ballot, and returns the master once there is a majority.
func (t *tally) add(b ballot) string {
	switch {
	case b.err == nil:
		t.votes[b.master]++
	case IsRefusal(b.err):
		t.refused, t.cause = t.refused+1, b.err
	case errors.Is(b.err, syscall.ECONNREFUSED):
		t.down++
	}
	if t.cause == nil {
		t.cause = b.err
	}
	for master, votes := range t.votes {
		// Half are enough when the rest are down, since a failover needs more
		// than half. Fewer never are: a firewall can make a split look like that.
		if 2*votes > t.voters || (2*votes == t.voters && votes == t.down) {
			return master
		}
	}
	return ""
}

func (t *tally) failure() error {
	cause := "they disagree"
	if t.cause != nil {
		cause = t.cause.Error()
	}
	err := fmt.Errorf("cannot find the Redis master: no majority of the %d Sentinels names one: %s", t.voters, cause)
	return finalIf(2*t.refused >= t.voters, err)
}
