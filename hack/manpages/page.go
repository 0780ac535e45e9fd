package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

type page struct {
	name, summary, version string
	blocks                 []block
}

const commandsHeading = "Available Commands"

func (p page) subcommands() []entry {
	for _, b := range p.blocks {
		if b.heading == commandsHeading {
			return b.entries()
		}
	}
	return nil
}

// roff moves the usage first, as a manual has it, and keeps the rest in the help's order.
func (p page) roff(date time.Time, all []page) string {
	var synopsis, body strings.Builder
	titles := map[string]string{commandsHeading: "Commands", "Flags": "Options", "Global Flags": "Global options", "Exit codes": "Exit status"}
	for _, b := range p.blocks {
		switch b.heading {
		case "":
			fmt.Fprintf(&body, ".PP\n%s\n", escape(b.lines...))
		case "Usage":
			fmt.Fprintf(&synopsis, ".nf\n%s\n.fi\n", verbatim(b))
		case "Examples":
			fmt.Fprintf(&body, ".SH EXAMPLES\n.EX\n%s\n.EE\n", verbatim(b))
		default:
			fmt.Fprintf(&body, ".SH %q\n", strings.ToUpper(cmp.Or(titles[b.heading], b.heading)))
			for _, e := range b.entries() {
				if e.text == "" {
					fmt.Fprintf(&body, ".PP\n%s\n", escape(e.term))
				} else {
					fmt.Fprintf(&body, ".TP\n\\fB%s\\fR\n%s\n", escape(e.term), escape(e.text))
				}
			}
		}
	}
	var others []string
	for _, other := range all {
		if other.name != p.name {
			others = append(others, fmt.Sprintf(`\fB%s\fR(1)`, escape(other.name)))
		}
	}
	return fmt.Sprintf(".TH %s 1 %s %q\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s.SH DESCRIPTION\n%s.SH \"SEE ALSO\"\n%s\n",
		strings.ToUpper(p.name), date.Format(time.DateOnly), p.version,
		p.name, escape(p.summary), &synopsis, &body, strings.Join(others, ",\n"))
}

func verbatim(b block) string {
	lines := make([]string, len(b.lines))
	for i, line := range b.lines {
		lines[i] = strings.TrimPrefix(line, "  ")
	}
	return escape(lines...)
}

// escape keeps text from being read as a request, and keeps dashes and quotes fit to paste into a shell.
func escape(lines ...string) string {
	text := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + strings.Join(lines, "\n"))
	return text[1:]
}
