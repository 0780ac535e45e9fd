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
}

func (l *link) address() string { return l.options.Addr }

// use runs send, and interrupts it when ctx ends.
func (l *link) use(ctx context.Context, send func(*redis.Client) error) error {
	l.mu.Lock()
	if l.client == nil {
		l.client = redis.NewClient(l.options)
	}
	client := l.client
	l.mu.Unlock()

	interrupt := context.AfterFunc(ctx, func() { l.discard(client) })
	err := send(client)
	if !interrupt() || (err != nil && !errors.Is(err, redis.Nil)) {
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
