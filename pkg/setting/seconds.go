package setting

import (
	"strconv"
	"strings"
	"time"
)

// MaxSeconds keeps sums of a few spans far from overflow.
const MaxSeconds = 10 * 365 * 24 * time.Hour //nolint:revive,staticcheck // it bounds the type Seconds

// Seconds is a span of time, written as a decimal number of seconds or as a Go
// duration.
type Seconds time.Duration

// ParseSeconds reads "5", "0.25", "010" (ten) or "1h30m".
func ParseSeconds(text string) (Seconds, error) {
	withUnit := text
	if strings.Trim(text, "+0123456789.") == "" {
		withUnit += "s"
	}
	span, err := time.ParseDuration(withUnit)
	if err != nil || span < 0 || span > MaxSeconds {
		return 0, Refuse(text, "seconds (5, 0.25) or a duration (1h30m), from 0 to 10 years")
	}
	return Seconds(span), nil
}

// Set reads the value from text.
func (s *Seconds) Set(text string) error { return Assign(s, text, ParseSeconds) }

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(s) }

func (s Seconds) String() string { return strconv.FormatFloat(s.Duration().Seconds(), 'f', -1, 64) }
