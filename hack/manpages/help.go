package main

import (
	"regexp"
	"strings"
)

// block is a heading with the indented lines under it or, with no heading, a paragraph.
type block struct {
	heading string
	lines   []string
}

// entry is a row of a two-column list: a flag, a setting, a subcommand or an exit code.
type entry struct{ term, text string }

func parse(help string) []block {
	var blocks []block
	afterGap := true
	for line := range strings.SplitSeq(help, "\n") {
		last := len(blocks) - 1
		switch {
		case line == "":
		case afterGap && line[0] != ' ' && strings.HasSuffix(line, ":"):
			blocks = append(blocks, block{heading: strings.TrimSuffix(line, ":")})
		case afterGap && line[0] != ' ':
			blocks = append(blocks, block{lines: []string{line}})
		case afterGap:
			blocks[last].lines = append(blocks[last].lines, "", line)
		default:
			blocks[last].lines = append(blocks[last].lines, line)
		}
		afterGap = line == ""
	}
	return blocks
}

var columnGap = regexp.MustCompile(`  +`)

func (b block) entries() []entry {
	// Deeper than any term: the text of one that was too long to share its line.
	const continuation = "          "
	var entries []entry
	for _, line := range b.lines {
		if strings.HasPrefix(line, continuation) && len(entries) > 0 {
			last := &entries[len(entries)-1]
			last.text = strings.TrimSpace(last.text + " " + strings.TrimSpace(line))
		} else if line != "" {
			columns := append(columnGap.Split(strings.TrimSpace(line), 2), "")
			entries = append(entries, entry{columns[0], columns[1]})
		}
	}
	return entries
}
