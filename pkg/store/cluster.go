package store

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// cluster finds the node that serves the one slot with all our keys. A node
// that has lost the slot says so itself, so the map is read again only after a
// failure. go-redis's ClusterClient would try nodes in turn, and spend the
// lease on a frozen one.
type cluster struct {
	options  Options
	shard    []string // the slot's master, then its replicas
	suspect  bool     // the last call to that master failed
	answered bool
}

func (c *cluster) onMaster(ctx context.Context, _ string, send sender) error {
	if c.shard == nil || c.suspect {
		if err := c.locate(ctx); err != nil {
			return err
		}
	}
	err := send(ctx, c.shard[0])
	c.suspect = err != nil
	return err
}

// locate asks the seeds and the shard's nodes at once, and takes the first answer.
func (c *cluster) locate(ctx context.Context) (err error) {
	nodes := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.options.Cluster, c.shard))))
	if c.answered && len(nodes) > 1 {
		// A master that is cut off from the others would go on naming itself.
		nodes = slices.DeleteFunc(nodes, func(node string) bool { return node == c.shard[0] })
	}
	type answer struct {
		shard []string
		err   error
	}
	answers := make(chan answer, len(nodes))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, node := range nodes {
		go func() {
			shard, err := c.ask(ctx, node)
			answers <- answer{shard, err}
		}()
	}
	for range nodes {
		answer := <-answers
		if c.answered = answer.err == nil; c.answered {
			c.shard = answer.shard
			return nil
		}
		if !IsRefusal(err) {
			err = answer.err
		}
	}
	return err
}

func (c *cluster) ask(ctx context.Context, address string) (shard []string, err error) {
	node := &link{options: c.options.clientOptions(address, c.options.Login)}
	defer node.drop()
	err = node.use(ctx, func(client *redis.Client) error {
		ranges, err := client.ClusterSlots(ctx).Result() //nolint:staticcheck // SHARDS needs Redis 7, and leaves the choice of port to us
		at := slices.IndexFunc(ranges, func(r redis.ClusterSlot) bool { return r.Start <= clusterSlot && clusterSlot <= r.End })
		if at < 0 || len(ranges[at].Nodes) == 0 {
			return cmp.Or(err, errors.New("no node of its Cluster serves cronha's slot"))
		}
		host, _, _ := net.SplitHostPort(address)
		for _, member := range ranges[at].Nodes {
			// A node that does not know its own address leaves the host out.
			if port, hostless := strings.CutPrefix(member.Addr, ":"); hostless {
				member.Addr = net.JoinHostPort(host, port)
			}
			shard = append(shard, member.Addr)
		}
		return nil
	})
	return shard, err
}

func (c *cluster) canFailOver() bool { return c.answered }

func (*cluster) close() {}
