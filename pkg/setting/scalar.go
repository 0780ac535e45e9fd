package setting

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cronha/cronha/pkg/exit"
)

// ParseInt reads a decimal whole number from lowest to highest.
func ParseInt(text string, lowest, highest int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < lowest || n > highest {
		return 0, Refuse(text, fmt.Sprintf("a whole number from %d to %d", lowest, highest))
	}
	return n, nil
}

// Count is a whole number that is not negative.
type Count int

// Set reads the value from text.
func (c *Count) Set(text string) error {
	return Assign((*int)(c), text, func(text string) (int, error) { return ParseInt(text, 0, math.MaxInt32) })
}

func (c Count) String() string { return strconv.Itoa(int(c)) }

// ParseExitCode reads a code from 0 to 255.
func ParseExitCode(text string) (exit.Code, error) {
	code, err := ParseInt(text, 0, math.MaxUint8)
	return exit.Code(code), err
}

// Switch is on or off.
type Switch bool

// Set reads the value from text.
func (s *Switch) Set(text string) error {
	return Assign(s, text, func(text string) (Switch, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return false, Refuse(text, "true or false")
	})
}

func (s Switch) String() string { return strconv.FormatBool(bool(s)) }

// Text is free text, such as a path.
type Text string

// Set reads the value from text.
func (t *Text) Set(text string) error {
	return Assign(t, text, func(text string) (Text, error) { return Text(text), nil })
}

func (t Text) String() string { return string(t) }
