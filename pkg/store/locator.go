package store

import "context"

// sender makes one call to the server at address.
type sender func(ctx context.Context, address string) error

// A locator knows which server is the master.
type locator interface {
	// onMaster calls send, and succeeds only if it was sent to the master.
	// The guess, if not empty, is where the last call succeeded.
	onMaster(ctx context.Context, guess string, send sender) error
	// canFailOver tells whether a node answers that could name a new master.
	canFailOver() bool
	close()
}

func newLocator(options Options) locator {
	switch {
	case len(options.Sentinels) > 0:
		return newSentinels(options)
	case len(options.Cluster) > 0:
		return &cluster{options: options}
	}
	return fixedAddress(options.Address)
}

type fixedAddress string

func (a fixedAddress) onMaster(ctx context.Context, _ string, send sender) error {
	return send(ctx, string(a))
}

func (fixedAddress) canFailOver() bool { return false }

func (fixedAddress) close() {}
