package docs

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestLinksResolve(t *testing.T) {
	for _, p := range pages(t) {
		prose, _ := p.parse(t)
		for _, link := range findAll(`\]\(([^)\s]+)`, prose) {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path.Join(path.Dir(string(p)), cmp.Or(file, path.Base(string(p))))
			if _, err := os.Stat(inCheckout(target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p, link)
			} else if anchor != "" && !slices.Contains(page(target).anchors(t), anchor) {
				t.Errorf("%s links to %s, but that page has only %q", p, link, page(target).anchors(t))
			}
		}
	}
}

// anchors names the headings as GitHub does.
func (p page) anchors(t *testing.T) []string {
	prose, _ := p.parse(t)
	var anchors []string
	for _, heading := range findAll(`(?m)^#+ (.+)$`, prose) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
