package chart

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// manifest is a YAML document, or a part of one.
type manifest struct{ node *yaml.Node }

type manifests []manifest

func (m *manifest) UnmarshalYAML(node *yaml.Node) error {
	m.node = node
	return nil
}

// at follows a path such as "spec.containers.job.args". In a list, a step is an
// index or an entry's name. What is not there is null.
func (m manifest) at(path string) manifest {
	for step := range strings.SplitSeq(path, ".") {
		m = m.child(step)
	}
	return m
}

func (m manifest) child(step string) manifest {
	for i, node := range m.node.Content {
		if m.node.Kind == yaml.MappingNode && i%2 == 0 && node.Value == step {
			return manifest{m.node.Content[i+1]}
		}
		if entry := (manifest{node}); m.node.Kind == yaml.SequenceNode && (step == strconv.Itoa(i) || entry.child("name").text() == step) {
			return entry
		}
	}
	return manifest{&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}}
}

func (m manifest) text() string { return m.node.Value }

func (m manifest) String() string {
	text, _ := yaml.Marshal(m.node)
	return string(text)
}

// expect compares what is at path with YAML, by value.
func (m manifest) expect(t *testing.T, path, want string) {
	t.Helper()
	if got := m.at(path).String(); !reflect.DeepEqual(decode[any](t, got), decode[any](t, want)) {
		t.Errorf("%s is\n%swant\n%s", path, got, want)
	}
}

// expectEntry fails unless the list at path has the entry.
func (m manifest) expectEntry(t *testing.T, path, want string) {
	t.Helper()
	if got := decode[[]string](t, m.at(path).String()); !slices.Contains(got, want) {
		t.Errorf("%s is %q, without %q", path, got, want)
	}
}

// names lists the manifests as "Kind/name", sorted.
func (all manifests) names() []string {
	var names []string
	for _, m := range all {
		names = append(names, m.name())
	}
	return slices.Sorted(slices.Values(names))
}

func (m manifest) name() string { return m.at("kind").text() + "/" + m.at("metadata.name").text() }

func (all manifests) get(t *testing.T, name string) manifest {
	t.Helper()
	i := slices.IndexFunc(all, func(m manifest) bool { return m.name() == name })
	if i < 0 {
		t.Fatalf("no %s among %v", name, all.names())
	}
	return all[i]
}

func (all manifests) electorPod(t *testing.T) manifest {
	t.Helper()
	return all.get(t, "Deployment/cronha").at("spec.template.spec")
}

func (all manifests) jobPod(t *testing.T, name string) manifest {
	t.Helper()
	return all.get(t, "CronJob/"+name).at("spec.jobTemplate.spec.template.spec")
}
