package guarantees

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/cronha/cronha/test/harness"
)

func TestRunReapsOrphansAsPID1(t *testing.T) {
	unshare := []string{"--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if output, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil && os.Geteuid() != 0 {
		t.Skipf("cannot make a PID namespace without root: %v: %s", err, output)
	}
	play(t, singleRedis, roomyLease, func(f *fleet) {
		// The orphan's entry in /proc stays until someone reaps it.
		command := f.primary().shell(`orphan=$(sleep 0.1 >/dev/null & echo $!); while [ -e /proc/$orphan ]; do sleep 0.05; done; echo $PPID`)
		command.Path, command.Args = "unshare", append(append(unshare, command.Path), command.Args...)
		if result := harness.Start(t, command).Wait(); result.Code != 0 || result.Stdout != "1\n" {
			t.Errorf("want a job whose parent is PID 1, got %s", result)
		}
	})
}

func TestJobReadsTheTerminalAndGetsCtrlC(t *testing.T) {
	play(t, singleRedis, roomyLease, func(f *fleet) {
		command := f.primary().shell(`read -r word; echo "$word" >heard; exec sleep 600`)
		cmd := exec.CommandContext(t.Context(), command.Path, command.Args...)
		cmd.Env, cmd.Dir = append(harness.BaseEnv(), command.Env...), command.Dir
		terminal, err := pty.StartWithAttrs(cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Pdeathsig: syscall.SIGKILL})
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		ended := make(chan struct{})
		go func() {
			_, _ = io.Copy(io.Discard, terminal)
			_ = cmd.Wait()
			close(ended)
		}()

		_, _ = terminal.WriteString("hello\n")
		f.eventually("the job has read the terminal", func() bool {
			heard, _ := os.ReadFile(command.Dir + "/heard")
			return strings.TrimSpace(string(heard)) == "hello"
		})
		f.eventually("Ctrl-C ends the job", func() bool {
			_, _ = terminal.WriteString("\x03")
			return !f.locked()
		})
		<-ended
		if code := cmd.ProcessState.ExitCode(); code != 130 {
			t.Errorf("got exit %d, want 130", code)
		}
	})
}
