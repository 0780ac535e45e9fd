package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Cluster is a Redis Cluster of three shards, each with one replica.
type Cluster struct {
	Nodes []*Redis // the first three start as masters

	t       testing.TB
	options RedisOptions
}

// StartCluster starts a cluster and returns when it is able to fail over. Its
// nodes cannot be Proxied.
func StartCluster(t testing.TB, options RedisOptions) *Cluster {
	t.Helper()
	const shards, slots = 3, 16384
	ctx := context.Background()
	c := &Cluster{t: t, options: options}
	var busPorts []int
	for i := range 2 * shards {
		node := newRedis(t, options)
		busPorts = append(busPorts, FreePort(t))
		lines := []string{
			"cluster-enabled yes", fmt.Sprint("cluster-port ", busPorts[i]),
			"cluster-node-timeout 2000", "cluster-replica-validity-factor 0",
		}
		if options.TLS != nil {
			lines = append(lines, "tls-cluster yes")
		}
		node.configureData(lines...)
		node.Start()
		must(t, "number a node", node.Client.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		if i < shards {
			must(t, "assign slots", node.Client.ClusterAddSlotsRange(ctx, i*slots/shards, (i+1)*slots/shards-1).Err())
		}
		for j, peer := range c.Nodes {
			must(t, "join the cluster", node.Client.Do(ctx, "CLUSTER", "MEET", peer.host, peer.port, busPorts[j]).Err())
		}
		c.Nodes = append(c.Nodes, node)
	}
	for i, replica := range c.Nodes[shards:] {
		id := c.Nodes[i].Client.ClusterMyID(ctx).Val()
		Eventually(t, "a replica knows its master", func() bool { return replica.Client.ClusterReplicate(ctx, id).Err() == nil })
	}
	for i, replica := range c.Nodes[shards:] {
		Eventually(t, "a replica follows its master", func() bool { return replica.follows(c.Nodes[i]) })
	}
	for _, node := range c.Nodes {
		Eventually(t, "every node knows the whole cluster", func() bool {
			return node.clusterUp() && strings.Count(node.Client.ClusterNodes(ctx).Val(), "slave") == shards
		})
	}
	return c
}

// Addrs returns the nodes' addresses.
func (c *Cluster) Addrs() []string { return addrs(c.Nodes) }

// Env returns the variables that let cronha use this cluster.
func (c *Cluster) Env() []string {
	return append(c.options.clientEnv(), "CRONHA_CLUSTER="+strings.Join(c.Addrs(), ","))
}

// Proxies returns nothing.
func (c *Cluster) Proxies() []*Proxy { return nil }

// Master waits for a live master that holds keys, and returns it. That is
// cronha's shard, since all its keys share a slot.
func (c *Cluster) Master() *Redis {
	c.t.Helper()
	found := -1
	Eventually(c.t, "a master holds keys", func() bool {
		found = slices.IndexFunc(c.Nodes, func(node *Redis) bool {
			return node.Running() && node.Info("role") == "master" && node.clusterUp() &&
				node.Client.DBSize(context.Background()).Val() > 0
		})
		return found >= 0
	})
	return c.Nodes[found]
}

// AwaitReplicated waits until Master's replica has all that Master has now.
func (c *Cluster) AwaitReplicated() {
	c.t.Helper()
	awaitReplicas(c.Master(), 1)
}

func (r *Redis) clusterUp() bool {
	return strings.Contains(r.Client.ClusterInfo(context.Background()).Val(), "cluster_state:ok")
}
