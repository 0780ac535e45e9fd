package setting

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/cronha/cronha/pkg/exit"
)

func TestValues(t *testing.T) {
	for _, kind := range []struct {
		name  string
		value flag.Value
		good  map[string]string // text to what String gives
		bad   []string
	}{
		{
			"seconds", new(Seconds),
			map[string]string{"5": "5", "0.25": "0.25", "010": "10", ".5": "0.5", "1h30m": "5400", "250ms": "0.25", "0": "0"},
			[]string{"-1", "-1s", "abc", "1e3", "0x10", "NaN", "inf", "1.2.3", ".", "5 s", "1d", "99999999999999999999", "100000h"},
		},
		{
			"count", new(Count),
			map[string]string{"0": "0", "010": "10"},
			[]string{"-1", "1.5", "0x10", "1_000", "three", "99999999999"},
		},
		{
			"signal", new(Signal),
			map[string]string{
				"15": "TERM", "USR1": "USR1", "sigusr1": "USR1", "SigHup": "HUP", "0": "0", "09": "KILL",
				"34": "RTMIN", "SIGRTMIN+3": "RTMIN+3", "rtmax": "RTMIN+30", "RTMAX-1": "RTMIN+29",
			},
			[]string{"65", "-1", "SIG", "USR3", "RTMIN+31", "RTMAX+1", "RTMIN-1", "SIGSIGTERM"},
		},
		{
			"switch", new(Switch),
			map[string]string{"true": "true", "YES": "true", "on": "true", "1": "true", "False": "false", "no": "false", "off": "false", "0": "false"},
			[]string{"2", "maybe"},
		},
		{"text", new(Text), map[string]string{"/a b": "/a b"}, nil},
	} {
		t.Run(kind.name, func(t *testing.T) {
			for text, want := range kind.good {
				if err := errors.Join(kind.value.Set(" "+text+"\n"), kind.value.Set(" ")); err != nil || kind.value.String() != want {
					t.Errorf("%q, then blank: got %s, %v; want %s", text, kind.value, err, want)
				}
			}
			before := kind.value.String()
			for _, text := range kind.bad {
				if err := kind.value.Set(text); err == nil || !strings.Contains(err.Error(), "want ") || kind.value.String() != before {
					t.Errorf("%q: got %s, %v; want no change, and an error that says what is accepted", text, kind.value, err)
				}
			}
		})
	}
}

func TestParseList(t *testing.T) {
	if got, err := ParseList(" 1, 255,,", ParseExitCode); err != nil || !slices.Equal(got, []exit.Code{1, 255}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := ParseList("1,256", ParseExitCode); err == nil {
		t.Errorf("got %v, want an error", got)
	}
}

type secret string

func (*secret) Set(string) error { return errors.New("too short") }

func TestFromEnvironment(t *testing.T) {
	spec := struct {
		MaxRuns  Count  `envconfig:"APP_MAX_RUNS"`
		Blank    Count  `envconfig:"APP_BLANK"`
		Bare     Count  `envconfig:"APP_BARE"`
		Password secret `envconfig:"APP_PASSWORD"`
	}{1, 2, 3, ""}
	t.Setenv("APP_MAX_RUNS", "010")
	t.Setenv("APP_BLANK", "")
	t.Setenv("BARE", "9")
	t.Setenv("APP_PORT", "tcp://unknown")
	if err := FromEnvironment(&spec); err != nil || spec.MaxRuns != 10 || spec.Blank != 2 || spec.Bare != 3 {
		t.Errorf("got %+v, %v", spec, err)
	}
	t.Setenv("APP_PASSWORD", "hunter2")
	if err := FromEnvironment(&spec); err == nil || err.Error() != "APP_PASSWORD: too short" {
		t.Errorf("got %v, want the variable's name without its value", err)
	}
}

func FuzzSeconds(f *testing.F) {
	for _, seed := range []string{"5", "0.000000001", "1h30m", "-0", "87600h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		span, err := ParseSeconds(text)
		if err != nil {
			return
		}
		// String goes through a float, which blurs the nanoseconds of a long span.
		again, err := ParseSeconds(span.String())
		if span < 0 || span.Duration() > MaxSeconds || err != nil || (again-span).Duration().Abs().Microseconds() > 0 {
			t.Errorf("%q gives %s, which reads back as %s, %v", text, span, again, err)
		}
	})
}

func FuzzSignal(f *testing.F) {
	for _, seed := range []string{"0", "32", "64", "sigterm", "RTMAX-30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sig, err := ParseSignal(text)
		if err != nil {
			return
		}
		if again, err := ParseSignal(sig.String()); sig < 0 || sig > realTimeMax || err != nil || again != sig {
			t.Errorf("%q gives %d, which reads back as %d, %v", text, sig, again, err)
		}
	})
}
