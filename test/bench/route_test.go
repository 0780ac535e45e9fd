//go:build bench && linux

package bench

import (
	"fmt"
	"time"

	"github.com/cronha/cronha/test/harness"
)

// farRoundTrip is the delay between two regions. The proxy adds it to all data, but not to TCP's own handshake.
const farRoundTrip = 20 * time.Millisecond

// route is a way to reach Redis, and etcd alike. etcd has no Sentinel, and is reached directly there.
type route struct {
	name          string
	sentinel, tls bool
	roundTrip     time.Duration
}

var (
	plain    = route{name: "one Redis"}
	sentinel = route{name: "Sentinel", sentinel: true}
	overTLS  = route{name: "TLS", tls: true}
)

func (way route) far() route {
	way.name, way.roundTrip = fmt.Sprintf("%s, %s away", way.name, farRoundTrip), farRoundTrip
	return way
}

// rounds cuts the samples down where the delay drowns the noise.
func (way route) rounds(near, far int) int {
	if way.roundTrip > 0 {
		return far
	}
	return near
}

// hiddenProxies keeps a Site from naming itself to the proxies with a password, which costs a round trip.
type hiddenProxies struct{ harness.Backend }

func (hiddenProxies) Proxies() []*harness.Proxy { return nil }

func (way route) redis(r row) harness.Backend {
	options := harness.RedisOptions{Proxied: way.roundTrip > 0}
	if way.tls {
		options.TLS = harness.NewCertificates(r.T)
	}
	var backend harness.Backend
	if way.sentinel {
		backend = harness.StartSentinelGroup(r.T, harness.SentinelOptions{Redis: options, DownAfter: 30 * time.Second})
	} else {
		backend = harness.StartRedis(r.T, options)
	}
	for _, proxy := range backend.Proxies() {
		proxy.Everyone().Delay(way.roundTrip / 2)
	}
	return hiddenProxies{backend}
}

// etcd is a cluster of one member.
type etcd struct {
	row
	label string
	env   []string
}

// etcds returns etcd as it is usually run. On the plain route it adds one that waits for no disk, as our Redis does not.
func (way route) etcds(r row) []etcd {
	all := []etcd{way.etcd(r, "", r.TempDir())}
	if way == plain {
		all = append(all, way.etcd(r, ", etcd on tmpfs", r.tmpfsDir()))
	}
	return all
}

func (way route) etcd(r row, label, dir string) etcd {
	e := etcd{r, label, []string{"ETCDCTL_API=3"}}
	scheme, address, peers := "http://", harness.FreeAddr(r.T), "http://"+harness.FreeAddr(r.T)
	args := []string{
		"--data-dir", dir, "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}
	if way.tls {
		certificates := harness.NewCertificates(r.T)
		scheme, e.env = "https://", append(e.env, "ETCDCTL_CACERT="+certificates.CA)
		args = append(args, "--cert-file", certificates.ServerCert, "--key-file", certificates.ServerKey)
	}
	args = append(args, "--listen-client-urls", scheme+address, "--advertise-client-urls", scheme+address)
	harness.Start(r.T, harness.Command{Path: r.installed("etcd"), Args: args}).AwaitStderr("ready to serve client requests")
	if way.roundTrip > 0 {
		proxy := harness.StartProxy(r.T, address)
		proxy.Everyone().Delay(way.roundTrip / 2)
		address = proxy.Addr()
	}
	e.env = append(e.env, "ETCDCTL_ENDPOINTS="+scheme+address)
	return e
}

func (e etcd) command(args ...string) harness.Command {
	return harness.Command{Path: e.installed("etcdctl"), Args: args, Env: e.env}
}
