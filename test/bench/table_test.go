//go:build bench && linux

package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// target judges the first series of a measurement, often against the second.
type target struct {
	text string
	met  func([]series) bool
}

var noTarget target

func timesPeer(limit float64) target {
	return target{fmt.Sprintf("≤ %gx", limit), func(s []series) bool { return s[0].median() <= limit*s[1].median() }}
}

func atMost(limit float64, u unit) target {
	return target{"≤ " + u.format(limit), func(s []series) bool { return s[0].median() <= limit }}
}

func alwaysWithin(limit float64, u unit) target {
	return target{"all within " + u.format(limit), func(s []series) bool {
		return !slices.ContainsFunc(s[0].samples, func(sample float64) bool { return math.Abs(sample) > limit })
	}}
}

type table struct{ lines, notes []string }

// report adds a measurement: first ours, then what it is set beside.
func (r row) report(what string, goal target, all ...series) {
	for i, s := range all {
		var name, ratio, limit, verdict string
		if i == 0 {
			name, limit = r.name, goal.text
			if goal.met != nil {
				verdict = map[bool]string{true: "yes", false: "**no**"}[goal.met(all)]
			}
		} else if what = ""; s.median() > 0 {
			ratio = fmt.Sprintf("%.3gx", all[0].median()/s.median())
		}
		cells := []string{
			name, what, s.name, s.unit.format(s.median()), s.unit.format(s.p99()), fmt.Sprint(len(s.samples)), ratio, limit, verdict,
		}
		r.table.lines = append(r.table.lines, "| "+strings.Join(cells, " | ")+" |\n")
	}
}

func (r row) note(format string, args ...any) {
	r.table.notes = append(r.table.notes, "- "+r.name+": "+fmt.Sprintf(format, args...)+"\n")
}

func (t *table) markdown() string {
	return "| Row | What | Who | Median | p99 | Samples | Ratio | Target | Met |\n" +
		"| --- | --- | --- | --: | --: | --: | --: | --- | --- |\n" + strings.Join(t.lines, "") +
		"\nA ratio is a measurement's first median over that line's, and a target in x is for its first ratio.\n" +
		"Of under 100 samples, p99 is the worst. A MB is a million bytes.\n\n" + strings.Join(t.notes, "")
}

func TestTable(t *testing.T) {
	slow := durations("slow")
	for i := range 200 {
		slow.add(float64(200-i) * 1e6)
	}
	r := row{t, "name", &table{}}
	r.report("missed", timesPeer(2), slow, durations("peer", 50e6))
	r.report("met", atMost(1500, nanoseconds), durations("fast", 1000, 9000, 1234))
	want := []string{
		"| name | missed | slow | 100 ms | 198 ms | 200 |  | ≤ 2x | **no** |\n",
		"|  |  | peer | 50 ms | 50 ms | 1 | 2.01x |  |  |\n",
		"| name | met | fast | 1.23 µs | 9 µs | 3 |  | ≤ 1.5 µs | yes |\n",
	}
	if !slices.Equal(r.table.lines, want) {
		t.Errorf("got\n%s\nwant\n%s", r.table.lines, want)
	}
}
