package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

type story struct {
	stage      *stage
	server     server
	east, west *site
}

func newStory(stage *stage, server server) story {
	return story{stage, server, newSite("east", stage, server), newSite("west", stage, server)}
}

func (s story) tell(ctx context.Context) error {
	fmt.Printf("Two sites, east and west, share %s. The lease is %s.\n", s.server.name, lease)
	for i, chapter := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"They elect a primary", s.election},
		{"Cron fires on both, and the job runs once", s.gatedJob},
		{"A service crashes, and restarter brings it back", s.restart},
		{"The primary dies just as the next run is due", s.failover},
		{"East comes back, as the standby", s.comeback},
	} {
		fmt.Printf("\n%d. %s\n", i+1, chapter.title)
		if err := chapter.play(ctx); err != nil {
			return err
		}
	}
	fmt.Println("\nTwo runs were due, and each ran once.")
	return nil
}

func (s story) election(ctx context.Context) error {
	s.east.elect()
	if err := s.east.elector.until(ctx, "east's flag file", s.east.hasFlag); err != nil {
		return err
	}
	s.west.elect()
	if err := s.west.elector.until(ctx, "west join", func() bool { return s.west.isListed(ctx) }); err != nil {
		return err
	}
	return expectPrimary(ctx, s.east, s.west)
}

func (s story) gatedJob(ctx context.Context) error {
	onEast, onWest := s.east.backup("monday"), s.west.backup("monday")
	if err := expectOutput(ctx, onEast, s.east.id); err != nil {
		return err
	}
	if err := expectOutput(ctx, onWest, ""); err != nil {
		return err
	}
	saw("east ran the backup; west saw it start, and skipped")
	return nil
}

func (s story) restart(ctx context.Context) error {
	// It outlives the first second, in which a failure is not worth a retry.
	const service = `if [ "$RESTARTER_ATTEMPT" = 1 ]; then sleep 1.2; kill -KILL $$; fi; echo "attempt $RESTARTER_ATTEMPT"`
	say("east$ restarter service")
	restarter := s.stage.start(nil, "restarter", "sh", "-c", service)
	if err := expectOutput(ctx, restarter, "attempt 2"); err != nil {
		return err
	}
	quote(restarter.stderr.String())
	saw("the first attempt was killed, and the second one finished its work")
	return nil
}

func (s story) failover(ctx context.Context) error {
	say("east$ kill -9 %d    # the elector", s.east.elector.cmd.Process.Pid)
	s.east.elector.kill()
	died := time.Now()
	if err := expectOutput(ctx, s.west.backup("tuesday"), s.west.id); err != nil {
		return err
	}
	saw("west stood by until the lease lapsed, and ran the backup after %.1fs", time.Since(died).Seconds())
	if err := s.west.elector.until(ctx, "west's flag file", s.west.hasFlag); err != nil {
		return err
	}
	return expectPrimary(ctx, s.west, s.east)
}

func (s story) comeback(ctx context.Context) error {
	s.east.elect()
	rejoined := func() bool { return !s.east.hasFlag() && s.east.isListed(ctx) }
	if err := s.east.elector.until(ctx, "east rejoin without its flag file", rejoined); err != nil {
		return err
	}
	if err := expectPrimary(ctx, s.west, s.east); err != nil {
		return err
	}
	say("east$ cronha history backup")
	history, err := s.east.cronha("history", "backup").succeed(ctx)
	quote(history)
	return err
}

func expectPrimary(ctx context.Context, primary, standby *site) error {
	if _, err := primary.cronha("ready").succeed(ctx); err != nil {
		return fmt.Errorf("cannot see %s ready: %w", primary.id, err)
	}
	if standby.isReady(ctx) {
		return fmt.Errorf("%s is ready, and should not be", standby.id)
	}
	saw("the live flag file is on %s: `cronha ready` succeeds there, and fails on %s", primary.id, standby.id)
	return nil
}

func expectOutput(ctx context.Context, a *actor, want string) error {
	got, err := a.succeed(ctx)
	if err == nil && got != want {
		return fmt.Errorf("the command printed %q, and should have printed %q\n%s", got, want, &a.stderr)
	}
	return err
}

func say(format string, args ...any) { fmt.Printf("   "+format+"\n", args...) }

func saw(format string, args ...any) { say("=> "+format, args...) }

func quote(text string) {
	for line := range strings.Lines(text) {
		say("   %s", strings.TrimRight(line, "\n"))
	}
}
