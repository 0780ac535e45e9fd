package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cronha/cronha/pkg/logging"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check",
		Short:   "Ask Redis whether this site is primary",
		Long:    "Print YES and exit 0 if this site is primary, or NO and exit 1. Exit 125 if Redis does not answer.",
		Example: "  cronha check --id eu",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return a.check() },
	}
}

func (a *app) check() error {
	s, site, err := a.connectAs(nil)
	if err != nil {
		return err
	}
	primary, err := s.Primary(context.Background())
	if err != nil {
		return failed(err)
	}
	a.log.Debug("read the lease", logging.String("site", site), logging.String("primary", primary))
	a.answer(primary == site)
	if primary == site {
		return output("YES\n")
	}
	return output("NO\n")
}
