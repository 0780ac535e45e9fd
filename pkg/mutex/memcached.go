package mutex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

// The keys and lifetimes are cronmutex.php's, so that the two share a mutex.
const (
	guardSeconds   = 10
	metadataSuffix = "_metadata"
	maxKeyLength   = 250
	ioTimeout      = 2 * time.Second
)

// CheckMemcachedName refuses a name that memcached cannot hold, or that is another mutex's key.
func CheckMemcachedName(name string) error {
	switch {
	case len(name+metadataSuffix) > maxKeyLength:
		return fmt.Errorf("on memcached a mutex name has at most %d bytes", maxKeyLength-len(metadataSuffix))
	case strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7f }):
		return errors.New("on memcached a mutex name has no spaces or control characters")
	case strings.HasSuffix(name, metadataSuffix):
		return errors.New("on memcached a mutex name does not end in " + metadataSuffix)
	}
	return nil
}

// OnMemcached tells whether this caller is the first in delay, in whole seconds
// by the callers' own clocks.
func OnMemcached(addresses []string, name string, delay time.Duration) (won bool, err error) {
	var servers memcache.ServerList
	if err = servers.SetServers(addresses...); err == nil {
		client := memcache.NewFromSelector(&servers)
		client.Timeout = ioTimeout
		defer client.Close()
		won, err = enter(client, name, delay)
	}
	if err != nil {
		return false, fmt.Errorf("cannot use memcached at %s: %w", strings.Join(addresses, ","), err)
	}
	return won, nil
}

func enter(client *memcache.Client, name string, delay time.Duration) (bool, error) {
	err := client.Add(&memcache.Item{Key: name, Value: []byte("1"), Expiration: guardSeconds})
	if errors.Is(err, memcache.ErrNotStored) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer func() { _ = client.Delete(name) }() // or else it expires

	now := time.Now().Unix()
	// Add and CompareAndSwap keep a caller that froze past its guard from winning too.
	write := client.CompareAndSwap
	last, err := client.Get(name + metadataSuffix)
	switch {
	case errors.Is(err, memcache.ErrCacheMiss):
		write, last = client.Add, &memcache.Item{Key: name + metadataSuffix}
	case err != nil:
		return false, err
	default:
		lastRun, err := strconv.ParseInt(strings.TrimSpace(string(last.Value)), 10, 64)
		if err != nil {
			return false, fmt.Errorf("%s does not hold a Unix time", last.Key)
		}
		if float64(now-lastRun) < delay.Seconds() {
			return false, nil
		}
	}
	// With no flags PHP reads a numeric string, whichever extension it uses.
	last.Value, last.Flags, last.Expiration = strconv.AppendInt(nil, now, 10), 0, int32(MaxDelay.Seconds())
	err = write(last)
	return err == nil, err
}
