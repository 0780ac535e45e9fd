package store

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

// cluster finds the node that serves the one slot with all our keys. A node
// that has lost the slot says so itself, so the map is read again only after
// a failure.
type cluster struct {
	client   *redis.ClusterClient
	seeds    string
	answered bool
}

func newCluster(options Options) *cluster {
	return &cluster{seeds: strings.Join(options.Cluster, ","), client: redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: options.Cluster,
		NewClient: func(node *redis.Options) *redis.Client {
			return redis.NewClient(options.clientOptions(node.Addr, options.Login))
		},
	})}
}

func (c *cluster) onMaster(ctx context.Context, _ string, send sender) error {
	node, err := c.client.MasterForKey(ctx, clusterTag)
	if err != nil {
		return explain(err, c.seeds)
	}
	c.answered = true
	if err = send(ctx, node.Options().Addr); err != nil {
		c.client.ReloadState(ctx)
	}
	return err
}

func (c *cluster) canFailOver() bool { return c.answered }

func (c *cluster) close() { _ = c.client.Close() }
