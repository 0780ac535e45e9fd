//go:build bench && linux

package bench

import (
	"math"
	"slices"
	"strconv"
	"time"
)

type unit string

const (
	nanoseconds unit = "ns"
	megabytes   unit = "MB" // of a million bytes
	perSecond   unit = "/s"
	count       unit = ""
)

func (u unit) format(value float64) string {
	if u == nanoseconds {
		for _, larger := range []unit{"µs", "ms", "s"} {
			if math.Abs(value) >= 1000 {
				value, u = value/1000, larger
			}
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	if u == count || u == perSecond {
		return text + string(u)
	}
	return text + " " + string(u)
}

// series is one contender's samples.
type series struct {
	name    string
	unit    unit
	samples []float64
}

func durations(name string, samples ...time.Duration) series {
	s := series{name: name, unit: nanoseconds}
	for _, sample := range samples {
		s.add(float64(sample))
	}
	return s
}

func (s *series) add(sample float64) { s.samples = append(s.samples, sample) }

func (s series) median() float64 {
	sorted, n := slices.Sorted(slices.Values(s.samples)), len(s.samples)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// p99 is by nearest rank: of under 100 samples, the worst.
func (s series) p99() float64 {
	return slices.Sorted(slices.Values(s.samples))[(len(s.samples)*99+99)/100-1]
}

type contender struct {
	name   string
	sample func() time.Duration
}

// inTurn takes one sample of each contender a round, so that the machine's
// noise falls on all alike. The order turns, and the first round only warms up.
func inTurn(rounds int, contenders ...contender) []series {
	all := make([]series, len(contenders))
	for i, c := range contenders {
		all[i] = durations(c.name)
		c.sample()
	}
	for round := range scaled(rounds) {
		for place := range contenders {
			i := (round + place) % len(contenders)
			all[i].add(float64(contenders[i].sample()))
		}
	}
	return all
}
