package logging

import (
	"strings"

	"go.uber.org/zap/zapcore"

	"github.com/cronha/cronha/pkg/setting"
)

// Level is the least severity that is logged.
type Level zapcore.Level

// The levels, from the most talkative.
const (
	Debug = Level(zapcore.DebugLevel)
	Info  = Level(zapcore.InfoLevel)
	Warn  = Level(zapcore.WarnLevel)
	Error = Level(zapcore.ErrorLevel)
	Off   = Level(zapcore.InvalidLevel)
)

func parseLevel(name string) (Level, bool) {
	switch name {
	case "trace", "debug":
		return Debug, true
	case "info":
		return Info, true
	case "warn", "warning":
		return Warn, true
	case "error":
		return Error, true
	case "off":
		return Off, true
	}
	return Off, false
}

// Filter is a level, or env_logger's list such as "restarter=debug,other=warn".
type Filter struct {
	text   string
	levels map[string]Level // by program; "" stands for all
}

// Set reads the value from text.
func (f *Filter) Set(text string) error { return setting.Assign(f, text, parseFilter) }

func (f Filter) String() string { return f.text }

func parseFilter(text string) (Filter, error) {
	filter := Filter{text, map[string]Level{}}
	for directive := range strings.SplitSeq(text, ",") {
		module, name, found := strings.Cut(strings.ToLower(directive), "=")
		module, name = strings.TrimSpace(module), strings.TrimSpace(name)
		switch {
		case module == "" && !found:
			continue
		case name == "" && isModule(module):
			name = "trace"
		case !found:
			module, name = "", module
		}
		level, known := parseLevel(name)
		if !known {
			return Filter{}, setting.Refuse(text, "off, error, warn, info, debug or trace, or a list like restarter=debug,other=warn")
		}
		filter.levels[module] = level
	}
	return filter, nil
}

// isModule tells which bare words name a module, and so turn all its logging on.
// env_logger takes any word for one, which would hide a mistyped level.
func isModule(word string) bool {
	return word == "restarter" || word == "cronha" || strings.Contains(word, "::")
}

// Level returns the level that f gives the program, or else fallback.
func (f Filter) Level(program string, fallback Level) Level {
	for _, module := range []string{program, ""} {
		if level, ok := f.levels[module]; ok {
			return level
		}
	}
	return fallback
}
