package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cronha/cronha/pkg/election"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/store"
)

func (a *app) drainCommand() *cobra.Command {
	var wait, force bool
	command := &cobra.Command{
		Use:   "drain [ID]",
		Short: "Make this site, or ID, hand over and stay out",
		Long: `Make this site, or ID, hand over and start no job until it is undrained, across restarts.
It returns when the site is no longer primary. Running jobs finish.`,
		Example: "  cronha drain eu --wait",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			s, site, err := a.connectAs(args)
			if err != nil {
				return err
			}
			return failed(a.drain(context.Background(), s, site, wait, force))
		},
	}
	command.Flags().BoolVar(&wait, "wait", false, "return only when the site's jobs have ended")
	command.Flags().BoolVar(&force, "force", false, "drain it even if no other site can take over")
	return command
}

func (a *app) drain(ctx context.Context, s *store.Store, site store.Site, wait, force bool) error {
	hasElector, err := s.Drain(ctx, site, force)
	if err != nil {
		return err
	}
	if !hasElector {
		a.log.Warn("the drained site has no live elector; if its id is mistyped, undrain it", logging.String("site", site))
	}
	if err := election.AwaitHandover(ctx, s, site); err != nil {
		return err
	}
	a.log.Info("drained", logging.String("site", site))
	if !wait {
		return nil
	}
	return election.AwaitJobs(ctx, s, site)
}

func (a *app) undrainCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "undrain [ID]",
		Short:   "Let a drained site compete again",
		Example: "  cronha undrain eu",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			s, site, err := a.connectAs(args)
			if err != nil {
				return err
			}
			hasElector, err := s.Undrain(context.Background(), site)
			switch {
			case err != nil:
			case hasElector:
				a.log.Info("undrained", logging.String("site", site))
			default:
				a.log.Warn("undrained, but no live elector has this id", logging.String("site", site))
			}
			return failed(err)
		},
	}
}
