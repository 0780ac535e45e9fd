package store

import (
	"context"
	"errors"
	"sync"

	"github.com/redis/go-redis/v9"
)

// link is a client for one address that starts afresh after any failure: the
// name may lead elsewhere by then, and go-redis would remember a failed dial.
type link struct {
	options *redis.Options

	mu     sync.Mutex
	client *redis.Client
	calls  int
}

func (l *link) address() string { return l.options.Addr }

// use runs send, and interrupts it when ctx ends.
func (l *link) use(ctx context.Context, send func(*redis.Client) error) error {
	l.mu.Lock()
	if l.client == nil {
		l.client = redis.NewClient(l.options)
		l.client.AddHook(noEmptyHello{})
	}
	client := l.client
	l.calls++
	mine := l.calls
	l.mu.Unlock()

	interrupt := context.AfterFunc(ctx, func() { l.discard(client) })
	err := send(client)
	failed := !interrupt() || (err != nil && !errors.Is(err, redis.Nil))
	l.mu.Lock()
	// A slow Sentinel's last question must not take the next one down with it.
	latest := l.calls == mine
	l.mu.Unlock()
	if failed && latest {
		l.discard(client)
	}
	return explain(err, l.address())
}

// connected returns the client in use, or nil.
func (l *link) connected() *redis.Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.client
}

func (l *link) drop() {
	if client := l.connected(); client != nil {
		l.discard(client)
	}
}

func (l *link) discard(client *redis.Client) {
	l.mu.Lock()
	if l.client == client {
		l.client = nil
	}
	l.mu.Unlock()
	_ = client.Close()
}

// noEmptyHello saves a round trip: go-redis opens each connection with HELLO,
// which says nothing unless it carries a password.
type noEmptyHello struct{}

func (noEmptyHello) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if command.Name() == "hello" && len(command.Args()) == 2 {
			return nil
		}
		return next(ctx, command)
	}
}

func (noEmptyHello) DialHook(next redis.DialHook) redis.DialHook { return next }

func (noEmptyHello) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
