package store

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// A script is compiled when first used, since most calls need only one.
type script func() *redis.Script

type scripts struct{ change, view, mutex script }

func newScripts(options Options) scripts {
	// All of a fleet's changes share one script that is the fleet's own, so
	// that its absence from Redis's cache is a sure sign of a restart.
	fleet := fmt.Sprintf("-- %d %x\n", options.DB, options.Keys.Primary)
	return scripts{
		change: assemble(fleet, "state", "holdback", "records", "job", "election", "dispatch"),
		view:   assemble("", "fleet"),
		mutex:  assemble("", "mutex"),
	}
}

func assemble(header string, files ...string) script {
	return sync.OnceValue(func() *redis.Script {
		var source strings.Builder
		source.WriteString(header)
		for _, name := range append([]string{"keys"}, files...) {
			text, _ := luaFiles.ReadFile("lua/" + name + ".lua")
			source.Write(text)
		}
		return redis.NewScript(source.String())
	})
}

// operation is a function of a script's table "operations", and the lock that it is about, if any.
type operation struct {
	name string
	lock LockKey
}

func (s *Store) keysFor(op operation) []string {
	if op.lock == "" {
		return []string{s.options.Keys.Primary}
	}
	return []string{s.options.Keys.Primary, s.options.Keys.lock(op.lock)}
}

// caller is what lua/state.lua needs to tell whether Redis may have forgotten something.
type caller struct {
	Master     string  `json:"master,omitempty"`
	Cold       bool    `json:"cold,omitempty"`
	Seen       Instant `json:"seen,omitempty"`
	BackWithin Millis  `json:"back_within"`
	// InTouchFor is the time since the caller's own last outage, if it has had one.
	InTouchFor Millis `json:"in_touch_for,omitempty"`
}

// change runs an operation that may write.
func change[Result, Request any](ctx context.Context, s *Store, op operation, request Request) (Result, error) {
	var reply struct {
		Seen   Instant
		Result Result
	}
	var text string
	err := s.call(ctx, func(ctx context.Context, client *redis.Client, address string) (err error) {
		send := func(eval func(context.Context, redis.Scripter, []string, ...any) *redis.Cmd) {
			who := caller{Cold: s.cold, Seen: s.seen, BackWithin: ToMillis(s.Lease().silence())}
			if !s.outageEnded.IsZero() {
				who.InTouchFor = ToMillis(time.Since(s.outageEnded))
			}
			if s.options.canFailOver() {
				who.Master = address
			}
			text, err = eval(ctx, client, s.keysFor(op), s.options.Keys.namespace(), op.name, encode(request), encode(who)).Text()
		}
		send(s.scripts.change().EvalSha)
		if redis.HasErrorPrefix(err, "NOSCRIPT") {
			s.cold = true
			send(s.scripts.change().Eval)
		}
		return err
	})
	if err == nil {
		err = decode(text, &reply)
	}
	if err == nil {
		s.cold, s.seen = false, reply.Seen
	}
	return reply.Result, err
}

// ask runs an operation of a script that has no part in the leases.
func ask[Result, Request any](ctx context.Context, s *Store, script script, op operation, request Request) (Result, error) {
	var result Result
	var text string
	err := s.call(ctx, func(ctx context.Context, client *redis.Client, _ string) (err error) {
		text, err = script().Run(ctx, client, s.keysFor(op), s.options.Keys.namespace(), op.name, encode(request)).Text()
		return err
	})
	if err == nil {
		err = decode(text, &result)
	}
	return result, err
}

// Requests are plain structs, which always encode.
func encode[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

func decode[T any](text string, value *T) error {
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return refusal{fmt.Errorf("cannot read Redis's reply: %w", err)}
	}
	return nil
}
