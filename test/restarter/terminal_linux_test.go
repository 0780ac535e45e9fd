package restarter

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/cronha/cronha/test/harness"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
	// converse says whether it is in the foreground, then exits as the terminal says.
	converse = `read -r _ _ _ _ group _ _ front _ </proc/self/stat; [ $group = $front ] && where=front || where=back
		echo "run $RESTARTER_ATTEMPT $where" >/dev/tty; read code; exit $code`
)

// screen is a run on a terminal of its own.
type screen struct {
	*run
	mutex  sync.Mutex
	unseen string
}

func onTerminal(t *testing.T, r *run, cmd *exec.Cmd) *screen {
	master, terminal, err := pty.Open()
	check(t, err)
	defer terminal.Close()
	t.Cleanup(func() { master.Close() })
	cmd.Stdin, cmd.Stdout, cmd.Stderr, r.input = terminal, terminal, terminal, master
	cmd.SysProcAttr.Setctty = true
	cmd.Env = append(cmd.Env, "PS1=prompt>", "TERM=dumb", "HISTFILE=", "RESTARTER="+strings.Join(program(), " "))
	check(t, os.WriteFile(filepath.Join(r.dir, "converse"), []byte(converse), 0o644))
	r.launch(cmd)
	s := &screen{run: r}
	go func() {
		buffer := make([]byte, 4096)
		for n, err := 0, error(nil); err == nil; {
			n, err = master.Read(buffer)
			s.mutex.Lock()
			s.unseen += string(buffer[:n])
			s.mutex.Unlock()
		}
	}()
	t.Cleanup(func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if t.Failed() {
			t.Logf("rest of the screen:\n%s", s.unseen)
		}
	})
	return s
}

// see waits for each text in turn.
func (s *screen) see(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		harness.Eventually(s.t, "the screen shows "+text, func() bool {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			_, rest, found := strings.Cut(s.unseen, text)
			if found {
				s.unseen = rest
			}
			return found
		})
	}
}

// asLeader starts restarter as "docker run -it" does.
func (s setup) asLeader(t *testing.T) *screen {
	r, cmd := s.command(t)
	return onTerminal(t, r, cmd)
}

// typed gives line to an interactive shell, in which $RESTARTER starts restarter.
func typed(t *testing.T, line string) *screen {
	t.Parallel()
	r, cmd := setup{}.command(t)
	shell := exec.Command("bash", "--norc", "--noediting", "-i", "-b")
	shell.Dir, shell.Env, shell.SysProcAttr = cmd.Dir, cmd.Env, cmd.SysProcAttr
	s := onTerminal(t, r, shell)
	s.see("prompt>")
	s.send(line + "\n")
	return s
}

func (s *screen) expectStatus(code string) {
	s.t.Helper()
	s.see("prompt>")
	s.send("echo status=$?\n")
	s.see("status=" + code)
}

func TestEveryRunHasTheTerminal(t *testing.T) {
	everywhere(t, func(t *testing.T, where place) {
		s := setup{place: where, before: "stty tostop", script: converse}.asLeader(t)
		s.see("run 1 front")
		s.send("1\n")
		s.see("run 2 front")
		// No shell could resume it, so it must not stay stopped.
		s.send(ctrlZ + "1\n")
		s.see("run 3 front")
		s.send("4\n")
		s.see("give_up")
		s.expectExit(4)
	})
}

func TestCtrlC(t *testing.T) {
	everywhere(t, func(t *testing.T, where place) {
		for _, script := range []string{obey, idle + "trap 'exit 130' INT; " + serve} {
			s := setup{place: where, script: script}.asLeader(t)
			s.see("up 1")
			s.send(ctrlC)
			s.expectExit(130)
		}
		s := setup{place: where, env: "RESTARTER_DELAY_SECONDS=1h", script: "exit 3"}.asLeader(t)
		s.see("restarting")
		s.send(ctrlC)
		s.expectExit(3)
	})
}

func TestAShellHasJobControlOnEveryRun(t *testing.T) {
	everywhere(t, func(t *testing.T, where place) {
		s := setup{place: where, env: "RESTARTER_CLEANUP_SECONDS=0", args: []string{"bash", "--norc", "--noediting", "-i"}}.asLeader(t)
		for range 2 {
			s.see("prompt>")
			s.send("sleep 1000\n")
			s.awaitRunning("sleep", 1)
			s.send(ctrlZ)
			s.see("Stopped", "prompt>")
			// The shell dies while another group has the terminal.
			s.send("sh -c 'kill -KILL $PPID; sleep 1000'\n")
		}
		s.see("prompt>")
		s.send("exit 0\n")
		s.expectExit(0)
	})
}

func TestCtrlZAndFg(t *testing.T) {
	for name, line := range map[string]string{
		"alone":         "$RESTARTER sh converse",
		"in a script":   "sh -c '$RESTARTER sh converse; exit $?'",
		"in a pipeline": "set -o pipefail; $RESTARTER sh converse | cat",
		"nested":        "$RESTARTER $RESTARTER sh converse",
	} {
		t.Run(name, func(t *testing.T) {
			s := typed(t, line)
			s.see("run 1 front")
			s.send(ctrlZ)
			s.see("Stopped", "prompt>")
			for _, p := range s.processes("") {
				if p.pid != s.pid {
					s.awaitState(p, "T")
				}
			}
			s.send("fg\n")
			s.see("converse")
			s.send("1\n")
			s.see("run 2 front")
			s.send(ctrlC)
			s.expectStatus("130")
		})
	}
}

func TestABackgroundJobWaitsForTheTerminal(t *testing.T) {
	s := typed(t, "$RESTARTER sh converse &")
	s.see("run 1 back", "Stopped")
	s.send("fg\n")
	s.see("converse")
	s.send("1\n")
	s.see("run 2 front")
	s.send("0\n")
	s.expectStatus("0")
}

func TestAScriptGetsTheTerminalBack(t *testing.T) {
	s := typed(t, `sh -c '$RESTARTER sh converse; $RESTARTER ./converse; read code; exit $code'`)
	s.see("run 1 front")
	s.send("0\n")
	s.see("cannot_start")
	s.send("7\n")
	s.expectStatus("7")
}

func TestAScriptKeepsTheTerminalFromItsBackgroundJob(t *testing.T) {
	s := typed(t, `sh -c '$RESTARTER sleep 1000 & read go; sh converse'`)
	s.awaitRunning("sleep", 1)
	s.send("\n")
	s.see("run  front")
}

func TestARedirectedCommandGetsTheTerminalWhenItAsks(t *testing.T) {
	s := typed(t, `sh -c '$RESTARTER sh -c "sh converse </dev/tty" </dev/null; exit $?'`)
	s.see("run 1")
	s.send("0\n")
	s.expectStatus("0")
}

func TestAPagerSharesTheTerminalAndIsNeverSignalled(t *testing.T) {
	const pager = `sh -c 'read first; read key </dev/tty; echo "pager got $key"; cat; echo "pager" "ends"'`
	s := typed(t, `mkfifo gate; RESTARTER_SIGNAL_GROUP=true $RESTARTER sh -c 'sleep 1000 & echo; read go <gate; . ./converse' | `+pager)
	s.awaitRunning("sleep", 1)
	s.send("q\n")
	s.see("pager got q")
	gate, err := os.OpenFile(filepath.Join(s.dir, "gate"), os.O_RDWR, 0)
	check(t, err)
	defer gate.Close()
	_, err = gate.WriteString("\n\n")
	check(t, err)
	s.see("run 1 front")
	s.send("1\n")
	s.see("run 2 front")
	command := s.awaitRunning("sleep", 1)[0].number("PPid")
	(&run{t: t, pid: proc{command}.number("PPid")}).signal(syscall.SIGTERM)
	s.see("pager ends")
	s.expectStatus("0")
	s.expectRunning("sleep", 0)
}

func TestCtrlCReachesACommandInAPipelineOnce(t *testing.T) {
	s := typed(t, `RESTARTER_LOG=debug $RESTARTER sh -c '`+idle+`trap "echo int\$((n+=1))" INT; trap "echo total\$n" USR1; `+serve+`' | (trap '' INT; cat)`)
	s.see("up 1")
	wrapper := &run{t: t, pid: proc{s.awaitRunning("sleep", 1)[0].number("PPid")}.number("PPid")}
	// Stopped, it cannot forward so soon that the kernel merges the two.
	wrapper.signal(syscall.SIGSTOP)
	s.awaitState(proc{wrapper.pid}, "T")
	s.send(ctrlC)
	s.see("int1")
	wrapper.signal(syscall.SIGCONT)
	s.see(`"INT"`)
	wrapper.signal(syscall.SIGUSR1)
	s.see("total1")
}
