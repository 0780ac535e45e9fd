package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

// page is a Markdown file, by its path from the top of the checkout.
type page string

// block is a fenced snippet.
type block struct {
	line           int
	language, text string
}

func pages(t *testing.T) []page {
	t.Helper()
	all := []page{"README.md", "CONTRIBUTING.md", "CHANGELOG.md", "charts/cronha/README.md"}
	files, err := filepath.Glob(inCheckout("docs/*.md"))
	must(t, err)
	for _, file := range files {
		all = append(all, page("docs/"+filepath.Base(file)))
	}
	return all
}

// parse separates the snippets from the rest.
func (p page) parse(t *testing.T) (prose string, blocks []block) {
	t.Helper()
	var open *block
	for i, line := range strings.Split(read(t, inCheckout(string(p))), "\n") {
		fence := regexp.MustCompile("^\\s*(?:```+|~~~+)(.*)").FindStringSubmatch(line)
		switch {
		case fence != nil && open == nil:
			open = &block{line: i + 1, language: fence[1]}
		case fence != nil:
			blocks, open = append(blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			prose += line + "\n"
		}
	}
	if open != nil {
		t.Fatalf("%s:%d: the block is never closed", p, open.line)
	}
	return prose, blocks
}

// table returns the cells of the table whose first column has that heading.
func (p page) table(t *testing.T, heading string) [][]string {
	t.Helper()
	prose, _ := p.parse(t)
	body := findOne(t, `(?m)^\| `+heading+` \|.*\n\| ---.*\n((?:\|.*\n)+)`, prose)
	var rows [][]string
	for line := range strings.Lines(body) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	return rows
}

func codeSpans(text string) []string { return findAll("`([^`]+)`", text) }

// findAll returns the pattern's first group in each match.
func findAll(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func findOne(t *testing.T, pattern, text string) string {
	t.Helper()
	found := findAll(pattern, text)
	if len(found) == 0 {
		t.Fatalf("nothing like %s in:\n%s", pattern, text)
	}
	return found[0]
}

func inCheckout(path string) string { return filepath.Join(harness.Root(), path) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// write makes a file that can also be run, and its folder.
func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
