package logging

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

// logged returns what write logs.
func logged(t *testing.T, level Level, format Format, write func(*Logger)) string {
	t.Helper()
	reader, writer := pipe(t)
	log := newLogger(writer, "app", level, format)
	go func() {
		write(log)
		drain(log)
		syscall.Close(writer)
	}()
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// drain outwaits Flush's time limit, which a loaded machine could reach.
func drain(log *Logger) {
	for began := (time.Time{}); time.Since(began) >= flushTimeout; log.Flush() {
		began = time.Now()
	}
}

func pipe(t *testing.T) (reader *os.File, writer int) {
	t.Helper()
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		t.Fatal(err)
	}
	reader = os.NewFile(uintptr(ends[0]), "log")
	t.Cleanup(func() { reader.Close() })
	return reader, ends[1]
}

func TestConsoleLine(t *testing.T) {
	got := logged(t, Info, Console, func(log *Logger) {
		log.Warn("hello", String("name", "a\nb"), Int("n", 3), Seconds("took", 1500600*time.Microsecond), Cause(errors.New("no")))
	})
	want := `^\d{4}-\S+ WARN app hello \{"name": "a\\nb", "n": 3, "took": 1\.5, "error": "no"\}\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestJSONLineSuitsCloudLogging(t *testing.T) {
	got := logged(t, Info, JSON, func(log *Logger) { log.Warn("hello", Int("n", 3)) })
	var line struct {
		Severity, Message string
		Time              time.Time
		N                 int
		Source            struct{ File, Line, Function string } `json:"logging.googleapis.com/sourceLocation"`
	}
	if err := json.Unmarshal([]byte(got), &line); err != nil {
		t.Fatal(err, got)
	}
	if line.Severity != "WARNING" || line.Message != "hello" || line.N != 3 || line.Time.IsZero() || line.Source.Line == "0" ||
		!strings.HasSuffix(line.Source.File, "logging_test.go") || !strings.Contains(line.Source.Function, t.Name()) {
		t.Errorf("got %s", got)
	}
}

func TestLevels(t *testing.T) {
	for level, want := range map[Level]int{Debug: 4, Info: 3, Warn: 2, Error: 1, Off: 0} {
		got := logged(t, level, Console, func(log *Logger) {
			log.Flush() // must not end the logger
			log.Debug("a")
			log.Info("b")
			log.Warn("c")
			log.Error("d")
		})
		if strings.Count(got, "\n") != want {
			t.Errorf("level %d: got %q, want %d lines", level, got, want)
		}
	}
}

func TestFullOutputBlocksNobody(t *testing.T) {
	reader, writer := pipe(t)
	log := newLogger(writer, "app", Info, Console)
	const lines = 20 * queuedLines
	for range lines {
		log.Info("nobody reads this yet")
	}
	log.Flush()
	go func() {
		drain(log)
		syscall.Close(writer)
	}()
	text, _ := io.ReadAll(reader)
	if got := strings.Count(string(text), "yet\n"); got < queuedLines || got == lines {
		t.Errorf("got %d of %d lines, want the queue's worth kept and the rest dropped", got, lines)
	}
}

func TestNonBlockingOutputLosesNothing(t *testing.T) {
	reader, writer := pipe(t)
	if err := syscall.SetNonblock(writer, true); err != nil {
		t.Fatal(err)
	}
	log := newLogger(writer, "app", Info, Console)
	const lines = 100
	for range lines {
		log.Info("long", String("text", strings.Repeat("x", 10000)))
	}
	log.Flush()
	go func() {
		drain(log)
		syscall.Close(writer)
	}()
	whole := 0
	for scanner := bufio.NewScanner(reader); scanner.Scan(); {
		if strings.Count(scanner.Text(), "xxxxxxxxxx") == 1000 {
			whole++
		}
	}
	if whole != lines {
		t.Errorf("got %d whole lines, want %d", whole, lines)
	}
}

func TestFilter(t *testing.T) {
	for text, want := range map[string]Level{
		"": Warn, "off": Off, "ERROR": Error, " Info ": Info, "trace": Debug, "warning": Warn,
		"restarter=debug,other=warn": Debug, "other=debug": Warn, "restarter=off,debug": Off, "error,other=info,": Error,
		"restarter": Debug, "restarter=": Debug, "error, Restarter": Debug, "cronha": Warn, "hyper::client,info": Info,
	} {
		var filter Filter
		if err := filter.Set(text); err != nil || filter.Level("restarter", Warn) != want {
			t.Errorf("%q: got level %d, %v; want %d", text, filter.Level("restarter", Warn), err, want)
		}
	}
	for _, text := range []string{"debgu", "restarter=loud", "info,wran", "=", "other=", "a=b=c"} {
		if err := new(Filter).Set(text); err == nil || !strings.Contains(err.Error(), "want off, error") {
			t.Errorf("%q: got %v, want an error that lists the levels", text, err)
		}
	}
}

func TestFormat(t *testing.T) {
	format := Console
	if err := format.Set(" JSON "); err != nil || format != JSON {
		t.Errorf("got %v, %v", format, err)
	}
	if err := format.Set("xml"); err == nil || format != JSON {
		t.Errorf("got %v, %v; want an error and no change", format, err)
	}
}

func FuzzFieldCannotForgeALine(f *testing.F) {
	for _, seed := range []string{"plain", "a\nb", "\r\x1b[2J", `"},{"severity":"ERROR`, "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		write := func(log *Logger) { log.Info("message", String("text", text)) }
		if got := logged(t, Info, Console, write); strings.IndexAny(got, "\n\r\x1b") != len(got)-1 {
			t.Errorf("got %q, want one plain line", got)
		}
		var line struct{ Severity, Text string }
		got := logged(t, Info, JSON, write)
		if err := json.Unmarshal([]byte(got), &line); err != nil || line.Severity != "INFO" || utf8.ValidString(text) && line.Text != text {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
