package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/cronha/cronha/pkg/setting"
)

// The files that are read, one over the other, when none is named.
const (
	SystemFile = "/etc/cron-ha/cron-ha.yml"
	LocalFile  = "cron-ha.yml"
)

// Flag is a setting's text as given on the command line.
type Flag struct {
	Declaration
	Text string
}

// Load reads the named file or else the default ones, the environment and the flags.
func Load(file string, flags []Flag) (*Settings, error) {
	s := Defaults()
	if err := s.readFiles(cmp.Or(file, strings.TrimSpace(os.Getenv(variablePrefix+"CONFIG")))); err != nil {
		return nil, err
	}
	if err := setting.FromEnvironment(&s); err != nil {
		return nil, err
	}
	for _, flag := range flags {
		// Most likely an unset shell variable, which would quietly turn the tick off.
		if flag.Key == "tick" && strings.TrimSpace(flag.Text) == "" {
			return nil, errors.New("--tick is empty: want a name for this scheduled run")
		}
		if err := flag.in(&s).Set(flag.Text); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag.Flag(), err)
		}
	}
	return &s, s.checkAgreement()
}

func (s *Settings) readFiles(named string) error {
	if named != "" {
		return s.readFile(named)
	}
	if err := s.readFile(SystemFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// After sudo, the working directory is often one that we may not look into.
	if _, err := os.Stat(LocalFile); err == nil {
		return s.readFile(LocalFile)
	}
	return nil
}

// secretive is a value that may hold a password, which its String leaves out.
type secretive interface {
	value
	hasPassword() bool
}

// WithoutPasswords returns env for a job: cronha's variables lose their passwords.
func WithoutPasswords(env []string) []string {
	public := make([]string, 0, len(env))
	for _, entry := range env {
		name, text, _ := strings.Cut(entry, "=")
		if cleaned, changed := removePassword(name, text); !changed {
			public = append(public, entry)
		} else if cleaned != "" {
			public = append(public, name+"="+cleaned)
		}
	}
	return public
}

func removePassword(variable, text string) (cleaned string, changed bool) {
	for _, declaration := range Declarations() {
		if declaration.Variable != variable {
			continue
		}
		if value, ok := declaration.in(&Settings{}).(secretive); ok && (value.Set(text) != nil || value.hasPassword()) {
			return value.String(), true
		}
	}
	return "", false
}
