package harness

import (
	"bytes"
	"cmp"
	"sync/atomic"
	"time"
)

// Link is the network between some clients and some servers.
type Link struct {
	client  client
	proxies []*Proxy
}

// Everyone returns the link of all the proxy's clients.
func (p *Proxy) Everyone() Link { return Link{everyClient, []*Proxy{p}} }

// Servers returns the link of the clients that are not a Site.
func (p *Proxy) Servers() Link { return Link{serverClient, []*Proxy{p}} }

type fault struct {
	blackHole, rejecting bool
	delay                time.Duration
	loss                 *pendingLoss
}

func (f fault) plus(other fault) fault {
	return fault{f.blackHole || other.blackHole, f.rejecting || other.rejecting, f.delay + other.delay, cmp.Or(f.loss, other.loss)}
}

// BlackHole lets nothing through and tells nobody. As with TCP's own
// retransmissions, what was sent meanwhile arrives after Heal.
func (l Link) BlackHole() { l.change(func(f *fault) { f.blackHole = true }) }

// Delay adds d to each direction, so a round trip takes 2d longer.
func (l Link) Delay(d time.Duration) { l.change(func(f *fault) { f.delay = d }) }

// Reset breaks the open connections once. New ones work.
func (l Link) Reset() {
	for _, p := range l.proxies {
		p.mu.Lock()
		p.resetLocked(l.client)
		p.mu.Unlock()
	}
}

// Reject breaks the open connections, and every new one until Heal.
func (l Link) Reject() {
	l.change(func(f *fault) { f.rejecting = true })
	l.Reset()
}

// Heal ends all the link's faults.
func (l Link) Heal() { l.change(func(f *fault) { *f = fault{} }) }

// Loss picks a reply to lose. Redis's errors, such as NOSCRIPT, never match:
// their requests had no effect.
type Loss struct {
	Request  string      // text that the request contains
	When     func() bool // if set, must also hold once the server has answered
	Silently bool        // leave the client waiting, instead of closing its connection
}

type pendingLoss struct {
	Loss
	happened atomic.Bool
}

// LoseReply lets one request reach the server and drops its reply. The function
// that it returns reports whether that has happened yet.
func (l Link) LoseReply(loss Loss) (happened func() bool) {
	pending := &pendingLoss{Loss: loss}
	l.change(func(f *fault) { f.loss = pending })
	return pending.happened.Load
}

func (l *pendingLoss) strikes(request, reply []byte) bool {
	return !l.happened.Load() && answers(reply, request, l.Request) &&
		(l.When == nil || l.When()) && l.happened.CompareAndSwap(false, true)
}

func answers(reply, request []byte, text string) bool {
	return reply[0] != '-' && bytes.Contains(request, []byte(text))
}

type observer struct {
	client   client
	text     string
	answered *atomic.Int64
}

// CountAnswers counts, from now on, the requests that contain text and that the
// server answered with something other than an error.
func (l Link) CountAnswers(text string) (count func() int64) {
	answered := new(atomic.Int64)
	for _, p := range l.proxies {
		p.mu.Lock()
		p.observers = append(p.observers, &observer{l.client, text, answered})
		p.mu.Unlock()
	}
	return answered.Load
}

// Connections returns how many connections are open.
func (l Link) Connections() int {
	count := 0
	for _, p := range l.proxies {
		p.mu.Lock()
		for c := range p.connections {
			if l.client.covers(c) {
				count++
			}
		}
		p.mu.Unlock()
	}
	return count
}

func (l Link) change(edit func(*fault)) {
	for _, p := range l.proxies {
		p.mu.Lock()
		f := p.faults[l.client]
		edit(&f)
		p.faults[l.client] = f
		p.changed.Broadcast()
		p.mu.Unlock()
	}
}
