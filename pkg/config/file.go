package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

const maxFileSize = 1 << 20

func (s *Settings) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s: larger than the limit of 1 MiB", path)
	}
	if err := s.readYAML(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readYAML goes by each value's text, as for a variable: 010 is ten, and "5" is 5.
func (s *Settings) readYAML(text []byte) error {
	root, err := onlyDocument(text)
	if err != nil || root == nil {
		return err
	}
	if root.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want lines of the form \"key: value\", with a space after the colon", root.Line)
	}
	declarations, firstLine := Declarations(), map[string]int{}
	for pair := range slices.Chunk(root.Content, 2) {
		key, node := pair[0], pair[1]
		at := slices.IndexFunc(declarations, func(d Declaration) bool { return d.Key == key.Value })
		switch {
		case at < 0:
			return unknownKey(key, declarations)
		case !declarations[at].InFile:
			return fmt.Errorf("line %d: %s differs for each run, so it is only a flag or a variable", key.Line, key.Value)
		case firstLine[key.Value] > 0:
			return fmt.Errorf("line %d: %s is already set on line %d", key.Line, key.Value, firstLine[key.Value])
		}
		firstLine[key.Value] = key.Line
		declarations[at].reset(s) // an empty value undoes the file underneath
		if err := setFromNode(declarations[at].in(s), node); err != nil {
			return fmt.Errorf("line %d: %s: %w", key.Line, key.Value, err)
		}
	}
	return nil
}

func onlyDocument(text []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil && strings.Contains(err.Error(), "anchor"):
			// The library's message would quote the value, which may be a password.
			return nil, errors.New("a value starts with * but is no alias: put it in quotes")
		case err != nil:
			return nil, errors.New("not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second YAML document starts here", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func setFromNode(target value, node *yaml.Node) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if servers, ok := target.(*MutexServers); ok && node.Kind == yaml.MappingNode {
		return servers.setFromMapping(node)
	}
	items := []*yaml.Node{node}
	if _, ok := target.(*Addresses); ok && node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = scalarText(item); err != nil {
			return err
		}
	}
	return target.Set(strings.Join(texts, ","))
}

func scalarText(node *yaml.Node) (string, error) {
	if node.Alias != nil {
		node = node.Alias
	}
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("want a single value; put it in quotes if it has brackets, braces or \": \"")
	case !strings.HasPrefix(node.ShortTag(), "!!") || (node.Anchor != "" && isNull(node)):
		return "", errors.New("the value starts with ! or &: put it in quotes")
	case isNull(node):
		return "", nil
	}
	return node.Value, nil
}

func (m *MutexServers) setFromMapping(node *yaml.Node) error {
	*m = MutexServers{}
	for pair := range slices.Chunk(node.Content, 2) {
		url, err := scalarText(pair[1])
		if err == nil {
			err = m.add(pair[0].Value, url)
		}
		if err != nil {
			return fmt.Errorf("on line %d: %w", pair[0].Line, err)
		}
	}
	return nil
}

func unknownKey(key *yaml.Node, declarations []Declaration) error {
	// Whatever follows the word may be a value that lacks the space after its colon.
	word := key.Value[:len(key.Value)-len(strings.TrimLeftFunc(key.Value, isWordCharacter))]
	word = word[:min(len(word), 64)]
	distance := func(d Declaration) int { return levenshtein.ComputeDistance(strings.ToLower(word), d.Key) }
	nearest := slices.MinFunc(declarations, func(a, b Declaration) int { return distance(a) - distance(b) })
	return fmt.Errorf("line %d: unknown key %q; the nearest is %q", key.Line, word, nearest.Key)
}
