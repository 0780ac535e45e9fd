// Command manpages writes a man page for each program, and for each of its
// subcommands, from what --help prints. So the two cannot differ.
//
//	go run ./hack/manpages DIR PROGRAM...
//
// SOURCE_DATE_EPOCH dates the pages.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: manpages DIR PROGRAM...")
		os.Exit(2)
	}
	if err := writePages(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writePages(dir string, programs []string) error {
	epoch, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if err != nil {
		return fmt.Errorf("cannot read SOURCE_DATE_EPOCH: %w", err)
	}
	var pages []page
	for _, program := range programs {
		own, err := pagesOf(program)
		if err != nil {
			return err
		}
		pages = append(pages, own...)
	}
	for _, p := range pages {
		text := p.roff(time.Unix(epoch, 0).UTC(), pages)
		if err := os.WriteFile(filepath.Join(dir, p.name+".1"), []byte(text), 0o644); err != nil {
			return fmt.Errorf("cannot write a page: %w", err)
		}
	}
	return nil
}

func pagesOf(program string) ([]page, error) {
	name := filepath.Base(program)
	version, err := ask(program, "--version")
	if err != nil {
		return nil, err
	}
	help, err := ask(program, "--help")
	if err != nil {
		return nil, err
	}
	summary, _, _ := strings.Cut(strings.TrimPrefix(help, name+" "), "\n")
	top := page{name, strings.TrimSuffix(summary, "."), version, parse(help)}
	pages := []page{top}
	for _, command := range top.subcommands() {
		if slices.Contains([]string{"help", "completion"}, command.term) {
			continue
		}
		if help, err = ask(program, command.term, "--help"); err != nil {
			return nil, err
		}
		pages = append(pages, page{name + "-" + command.term, command.text, version, parse(help)})
	}
	return pages, nil
}

func ask(program string, args ...string) (string, error) {
	text, err := exec.Command(program, args...).Output()
	if err != nil {
		return "", fmt.Errorf("cannot run %s %s: %w", program, strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(text)), nil
}
