package harness

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// SentinelOptions says how a Sentinel group is set up.
type SentinelOptions struct {
	// Redis applies to the master and its replicas. The Sentinels share its
	// TLS, IPv6 and Proxied.
	Redis      RedisOptions
	Password   string        // of the Sentinels' default user
	Config     []string      // more lines for sentinel.conf
	MasterName string        // default "mymaster"
	DownAfter  time.Duration // default 2 s
}

// SentinelGroup is a master, two replicas and three Sentinels with a quorum of two.
type SentinelGroup struct {
	Nodes     []*Redis // the first one starts as the master
	Sentinels []*Redis

	t       testing.TB
	options SentinelOptions
}

// StartSentinelGroup starts a group and returns when it is able to fail over.
func StartSentinelGroup(t testing.TB, options SentinelOptions) *SentinelGroup {
	t.Helper()
	options.MasterName = cmp.Or(options.MasterName, "mymaster")
	options.DownAfter = cmp.Or(options.DownAfter, 2*time.Second)
	master := StartRedis(t, options.Redis)
	g := &SentinelGroup{t: t, options: options, Nodes: []*Redis{master}}
	for range 2 {
		replica := newRedis(t, options.Redis)
		replica.configureData(fmt.Sprintf("replicaof %s %d", master.host, master.publicPort))
		replica.Start()
		g.Nodes = append(g.Nodes, replica)
	}
	Eventually(t, "the replicas follow the master", func() bool { return g.follow(master) })

	sentinel := options.Redis
	sentinel.Password, sentinel.Config, sentinel.Unix = options.Password, options.Config, false
	for range 3 {
		g.Sentinels = append(g.Sentinels, newRedis(t, sentinel))
	}
	for _, s := range g.Sentinels {
		s.configure(g.sentinelConfig(s))
		s.args = append(s.args, "--sentinel")
		g.StartSentinel(s)
	}
	g.AwaitSettled()
	return g
}

// sentinelConfig names every peer, which saves the seconds that discovery takes.
func (g *SentinelGroup) sentinelConfig(self *Redis) []string {
	name, master := g.options.MasterName, g.Nodes[0]
	id := func(s *Redis) string { return fmt.Sprintf("%040d", s.port) }
	lines := []string{
		"sentinel myid " + id(self),
		"sentinel sentinel-user " + adminUser,
		"sentinel sentinel-pass " + adminPassword,
		fmt.Sprintf("sentinel monitor %s %s %d 2", name, master.host, master.publicPort),
		fmt.Sprintf("sentinel auth-user %s %s", name, adminUser),
		fmt.Sprintf("sentinel auth-pass %s %s", name, adminPassword),
		fmt.Sprintf("sentinel down-after-milliseconds %s %d", name, g.options.DownAfter.Milliseconds()),
		fmt.Sprintf("sentinel failover-timeout %s 4000", name),
		fmt.Sprintf("sentinel parallel-syncs %s 2", name),
	}
	for _, replica := range g.Nodes[1:] {
		lines = append(lines, fmt.Sprintf("sentinel known-replica %s %s %d", name, replica.host, replica.publicPort))
	}
	for _, peer := range g.Sentinels {
		if peer != self {
			lines = append(lines, fmt.Sprintf("sentinel known-sentinel %s %s %d %s", name, peer.host, peer.port, id(peer)))
		}
	}
	return lines
}

// StartSentinel starts one of the group's Sentinels that is down.
func (g *SentinelGroup) StartSentinel(s *Redis) {
	g.t.Helper()
	s.Start()
	// A Sentinel that was stalled would otherwise refuse to act for 30 s.
	must(g.t, "shorten TILT mode", s.Client.Do(context.Background(), "SENTINEL", "DEBUG", "tilt-period", 1000).Err())
}

// Addrs returns the Sentinels' addresses.
func (g *SentinelGroup) Addrs() []string { return addrs(g.Sentinels) }

// Env returns the variables that let cronha use this group.
func (g *SentinelGroup) Env() []string {
	env := append(g.options.Redis.clientEnv(),
		"CRONHA_SENTINELS="+strings.Join(g.Addrs(), ","),
		"CRONHA_SENTINEL_MASTER_NAME="+g.options.MasterName)
	if g.options.Password != "" {
		env = append(env, "CRONHA_SENTINEL_PASSWORD="+g.options.Password)
	}
	return env
}

// Proxies returns the proxies of all nodes and Sentinels.
func (g *SentinelGroup) Proxies() []*Proxy { return proxies(slices.Concat(g.Nodes, g.Sentinels)) }

// Master waits until most Sentinels name the same node, and returns it.
func (g *SentinelGroup) Master() *Redis {
	g.t.Helper()
	return g.AwaitNewMaster(nil)
}

// AwaitNewMaster waits until most Sentinels name a node other than old.
func (g *SentinelGroup) AwaitNewMaster(old *Redis) *Redis {
	g.t.Helper()
	var master *Redis
	Eventually(g.t, "the Sentinels agree on a master", func() bool {
		var votes int
		master, votes = g.poll()
		return votes >= 2 && master != old
	})
	return master
}

// Failover is an operator's SENTINEL FAILOVER. It returns the new master, while
// the old one still takes writes.
func (g *SentinelGroup) Failover() *Redis {
	g.t.Helper()
	old := g.Master()
	Eventually(g.t, "a failover by hand takes effect", func() bool {
		if master, _ := g.namedBy(g.Sentinels[0]); master != nil && master != old {
			return true
		}
		// Refused while one is under way, or no replica is fit yet.
		g.Sentinels[0].Client.Do(context.Background(), "SENTINEL", "FAILOVER", g.options.MasterName)
		time.Sleep(100 * time.Millisecond)
		return false
	})
	return g.AwaitNewMaster(old)
}

// SplitMaster cuts the master off from its Sentinels and replicas, while sites
// still reach it. The group must be Proxied. Heal the returned link to end it.
func (g *SentinelGroup) SplitMaster() Link {
	g.t.Helper()
	link := g.Master().Proxy.Servers()
	link.BlackHole()
	return link
}

// AwaitSettled waits until all Sentinels name one master, and both replicas
// follow it. Every server must be up.
func (g *SentinelGroup) AwaitSettled() {
	g.t.Helper()
	Eventually(g.t, "the Sentinel group has settled", func() bool {
		master, votes := g.poll()
		return votes == len(g.Sentinels) && g.follow(master)
	})
}

// AwaitReplicated waits until both replicas have all that the master has now.
func (g *SentinelGroup) AwaitReplicated() {
	g.t.Helper()
	awaitReplicas(g.Master(), len(g.Nodes)-1)
}

func (g *SentinelGroup) follow(master *Redis) bool {
	for _, node := range g.Nodes {
		if node != master && !node.follows(master) {
			return false
		}
	}
	return master.Info("role") == "master"
}

// poll returns the node that most Sentinels name, and how many do.
func (g *SentinelGroup) poll() (master *Redis, votes int) {
	tally := map[*Redis]int{}
	for _, s := range g.Sentinels {
		if node, ok := g.namedBy(s); ok {
			tally[node]++
			if tally[node] > votes {
				master, votes = node, tally[node]
			}
		}
	}
	return master, votes
}

func (g *SentinelGroup) namedBy(sentinel *Redis) (*Redis, bool) {
	// It may be frozen.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	address, err := sentinel.Client.Do(ctx, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", g.options.MasterName).StringSlice()
	if err != nil {
		return nil, false
	}
	return g.Nodes[slices.Index(addrs(g.Nodes), net.JoinHostPort(address[0], address[1]))], true
}

func (r *Redis) follows(master *Redis) bool {
	return r.Info("master_port") == fmt.Sprint(master.publicPort) && r.Info("master_link_status") == "up"
}

func awaitReplicas(master *Redis, count int) {
	master.t.Helper()
	Eventually(master.t, "the replicas have caught up", func() bool {
		ctx := context.Background()
		// WAIT covers its own connection's writes; a message is one that leaves no key.
		var wait *redis.Cmd
		_, err := master.Client.Pipelined(ctx, func(p redis.Pipeliner) error {
			p.Publish(ctx, "harness", "")
			wait = p.Do(ctx, "WAIT", count, 500)
			return nil
		})
		acknowledged, _ := wait.Int()
		return err == nil && acknowledged >= count
	})
}

func addrs(servers []*Redis) []string {
	var all []string
	for _, s := range servers {
		all = append(all, s.Addr())
	}
	return all
}

func proxies(servers []*Redis) []*Proxy {
	var all []*Proxy
	for _, s := range servers {
		all = append(all, s.Proxies()...)
	}
	return all
}
