package setting

import (
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The real-time range as glibc, and so kill(1) and systemd, number it.
const (
	realTimeMin = 34
	realTimeMax = 64
)

// Signal is a signal written as a number or a name. Zero is no signal.
type Signal syscall.Signal

// ParseSignal reads "10", "USR1", "sigusr1" or "RTMIN+3".
func ParseSignal(text string) (Signal, error) {
	name := strings.TrimPrefix(strings.ToUpper(text), "SIG")
	if number, err := ParseInt(text, 0, realTimeMax); err == nil {
		return Signal(number), nil
	}
	if number := unix.SignalNum("SIG" + name); number != 0 {
		return Signal(number), nil
	}
	for number := Signal(realTimeMin); number <= realTimeMax; number++ {
		if name == realTimeName("RTMIN", number-realTimeMin) || name == realTimeName("RTMAX", number-realTimeMax) {
			return number, nil
		}
	}
	return 0, Refuse(text, "a signal number up to 64 or a name (TERM, SIGUSR1, RTMIN+3)")
}

func realTimeName(base string, offset Signal) string {
	switch {
	case offset > 0:
		return base + "+" + strconv.Itoa(int(offset))
	case offset < 0:
		return base + strconv.Itoa(int(offset))
	}
	return base
}

// Set reads the value from text.
func (s *Signal) Set(text string) error { return Assign(s, text, ParseSignal) }

// Number converts s.
func (s Signal) Number() syscall.Signal { return syscall.Signal(s) }

func (s Signal) String() string {
	if name := unix.SignalName(s.Number()); name != "" {
		return strings.TrimPrefix(name, "SIG")
	}
	if s >= realTimeMin {
		return realTimeName("RTMIN", s-realTimeMin)
	}
	return strconv.Itoa(int(s))
}
