package harness

import (
	"bytes"
	"errors"
	"net"
	"regexp"
	"sync"
	"testing"
	"time"
)

// Proxy passes TCP connections on to a server, with the faults that its Links
// ask for. The client must speak first, as with Redis, memcached and TLS.
type Proxy struct {
	t            testing.TB
	addr, target string

	mu          sync.Mutex
	changed     *sync.Cond
	listener    net.Listener
	connections map[*connection]struct{}
	faults      map[client]fault
	observers   []*observer
}

// client says whose connections a fault hits.
type client string

const (
	everyClient  client = "every"
	serverClient client = "server" // whoever is not a site: replicas and Sentinels
)

// Under Sentinel all sites dial the same addresses, so a site names itself in
// its password. A default user with no password accepts any.
var sitePassword = regexp.MustCompile(`site<[^>]*>`)

func siteClient(id string) client { return client("site<" + id + ">") }

func (who client) covers(c *connection) bool { return who == everyClient || who == c.client }

type connection struct {
	client      client
	front, back net.Conn
	request     []byte // the latest one
	closed      bool
}

// StartProxy starts a proxy in front of target.
func StartProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := newProxy(t, FreeAddr(t), target)
	p.Listen()
	return p
}

func newProxy(t testing.TB, addr, target string) *Proxy {
	p := &Proxy{t: t, addr: addr, target: target, connections: map[*connection]struct{}{}, faults: map[client]fault{}}
	p.changed = sync.NewCond(&p.mu)
	t.Cleanup(p.Refuse)
	return p
}

// Addr returns the host:port that clients dial.
func (p *Proxy) Addr() string { return p.addr }

// Refuse resets all connections, and refuses new ones until Listen.
func (p *Proxy) Refuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listener != nil {
		_ = p.listener.Close()
		p.listener = nil
	}
	p.resetLocked(everyClient)
}

// Listen undoes Refuse.
func (p *Proxy) Listen() {
	p.t.Helper()
	var listener net.Listener
	// A child that is between fork and exec may still hold the last listener.
	Eventually(p.t, "the proxy can listen on "+p.addr, func() bool {
		var err error
		listener, err = net.Listen("tcp", p.addr)
		return err == nil
	})
	p.mu.Lock()
	p.listener = listener
	p.mu.Unlock()
	go func() {
		for {
			front, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(10 * time.Millisecond) // out of descriptors, for now
			default:
				go p.serve(front)
			}
		}
	}()
}

func (p *Proxy) serve(front net.Conn) {
	greeting, ok := receive(front, make([]byte, 4096))
	c := &connection{front: front, client: serverClient}
	if name := sitePassword.Find(greeting.data); name != nil {
		c.client = client(name)
	}
	back, err := net.Dial("tcp", p.target)
	c.back = back

	p.mu.Lock()
	p.connections[c] = struct{}{}
	if !ok || err != nil || p.listener == nil || p.faultLocked(c).rejecting {
		p.closeLocked(c)
		p.mu.Unlock()
		return
	}
	p.mu.Unlock()

	requests, replies := make(chan packet, 64), make(chan packet, 64)
	requests <- greeting
	go receiveAll(front, requests)
	go receiveAll(back, replies)
	go p.deliver(c, requests, back, p.noteRequest)
	p.deliver(c, replies, front, p.keepReply)
}

// packet is one read's worth of data. An empty one is the end of the stream.
type packet struct {
	data []byte
	at   time.Time
}

func receive(from net.Conn, buffer []byte) (packet, bool) {
	n, _ := from.Read(buffer)
	return packet{bytes.Clone(buffer[:n]), time.Now()}, n > 0
}

func receiveAll(from net.Conn, packets chan<- packet) {
	defer close(packets)
	buffer := make([]byte, 16<<10)
	for more := true; more; {
		var next packet
		next, more = receive(from, buffer)
		packets <- next
	}
}

func (p *Proxy) deliver(c *connection, packets <-chan packet, to net.Conn, keep func(*connection, []byte) bool) {
	for next := range packets {
		time.Sleep(time.Until(next.at.Add(p.awaitPassage(c))))
		switch {
		case len(next.data) == 0 && to == c.back:
			// The server answers what is still on its way, then closes its side.
			_ = to.(*net.TCPConn).CloseWrite()
		case len(next.data) == 0:
			p.mu.Lock()
			p.closeLocked(c)
			p.mu.Unlock()
		case keep(c, next.data):
			_, _ = to.Write(next.data)
		}
	}
}

// awaitPassage blocks while c is in a black hole, and returns its delay.
func (p *Proxy) awaitPassage(c *connection) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !c.closed && p.faultLocked(c).blackHole {
		p.changed.Wait()
	}
	return p.faultLocked(c).delay
}

func (p *Proxy) noteRequest(c *connection, request []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.request = request
	return true
}

func (p *Proxy) keepReply(c *connection, reply []byte) bool {
	p.mu.Lock()
	loss, request := p.faultLocked(c).loss, c.request
	for _, o := range p.observers {
		if o.client.covers(c) && answers(reply, request, o.text) {
			o.answered.Add(1)
		}
	}
	p.mu.Unlock()
	if loss == nil || !loss.strikes(request, reply) {
		return true
	}
	if !loss.Silently {
		p.mu.Lock()
		p.closeLocked(c)
		p.mu.Unlock()
	}
	return false
}

func (p *Proxy) faultLocked(c *connection) fault {
	return p.faults[c.client].plus(p.faults[everyClient])
}

func (p *Proxy) resetLocked(who client) {
	for c := range p.connections {
		if who.covers(c) {
			_ = c.front.(*net.TCPConn).SetLinger(0)
			p.closeLocked(c)
		}
	}
}

func (p *Proxy) closeLocked(c *connection) {
	c.closed = true
	delete(p.connections, c)
	for _, side := range []net.Conn{c.front, c.back} {
		if side != nil {
			// Close waits for the reader, which on a busy machine would hold up every
			// other connection. The deadline stops the traffic at once.
			_ = side.SetDeadline(time.Unix(1, 0))
			go side.Close()
		}
	}
	p.changed.Broadcast()
}
