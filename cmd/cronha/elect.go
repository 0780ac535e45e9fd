package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cronha/cronha/pkg/election"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/monitor"
	"github.com/cronha/cronha/pkg/store"
	"github.com/cronha/cronha/pkg/version"
)

// electorGCPercent keeps an elector's heap under 2 MB, where the default would let garbage fill 4.
const electorGCPercent = 50

func (a *app) electCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "elect",
		Short: "Compete for the primary lease until stopped, and keep the flag file",
		Long: `Compete for the primary lease until stopped, through any outage, and keep the flag file.
On TERM, INT, QUIT or HUP it removes the flag, and hands over unless the site has another elector.`,
		Example: `  cronha elect --id eu --priority 10 --flag-file-is-primary /run/cronha/primary --listen :9464`,
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return a.elect() },
	}
}

func (a *app) elect() error {
	stopSignals := []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stopSignals = append(stopSignals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()

	if err := a.load(logging.Info); err != nil {
		return err
	}
	redis, err := a.settings.Store()
	if err != nil {
		return err
	}
	site, err := a.settings.Site()
	if err != nil {
		return err
	}
	if err := a.settings.Flag().Check(); err != nil {
		return fmt.Errorf("flag_file_is_primary: %w", err)
	}
	host, _ := os.Hostname()
	elector := election.New(store.Open(redis), election.Options{
		Site: site, Host: host, Version: version.String(), Priority: int(a.settings.Priority),
		Flag: a.settings.Flag(), HealthURL: a.settings.HealthURL.Full(),
	}, a.log)

	if address := a.settings.Listen.String(); address != "" {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return failed(fmt.Errorf("cannot serve the setting listen: %w", err))
		}
		a.log.Info("serving health and metrics", logging.String("address", listener.Addr().String()))
		go func() {
			err := monitor.NewServer(elector, openUnhurried(redis), a.log).Serve(listener)
			a.log.Error("cannot serve health and metrics any longer", logging.Cause(err))
		}()
	}
	debug.SetGCPercent(electorGCPercent)
	elector.Run(ctx)
	return nil
}
