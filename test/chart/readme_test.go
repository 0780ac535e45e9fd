package chart

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cronha/cronha/test/harness"
)

type schema struct {
	Ref                     string `yaml:"$ref"`
	Properties, Definitions map[string]schema
}

// leaves returns the schema of each value that has a row, by its path. A map
// that is empty by default has one row, which names its keys.
func (root schema) leaves(s schema, prefix string, defaults manifest) map[string]schema {
	found := map[string]schema{}
	for key, property := range s.Properties {
		if name, ok := strings.CutPrefix(property.Ref, "#/definitions/"); ok {
			property = root.Definitions[name]
		}
		if value := defaults.child(key); len(property.Properties) > 0 && len(value.node.Content) > 0 {
			maps.Copy(found, root.leaves(property, prefix+key+".", value))
		} else {
			found[prefix+key] = property
		}
	}
	return found
}

func TestReadmeListsEveryValueWithItsDefault(t *testing.T) {
	t.Parallel()
	root := decode[schema](t, read(t, chartDir, "values.schema.json"))
	defaults := decode[manifest](t, read(t, chartDir, "values.yaml"))
	unlisted := root.leaves(root, "", defaults)
	delete(unlisted, "global") // Helm's own, when the chart is a dependency

	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\| (?:`(.+?)`|see values.yaml) \\| (.+) \\|$")
	for _, row := range rows.FindAllStringSubmatch(read(t, chartDir, "README.md"), -1) {
		path, value, meaning := row[1], row[2], row[3]
		property, known := unlisted[path]
		if !known {
			t.Errorf("%s is listed twice, or is no value", path)
		}
		delete(unlisted, path)
		if value != "" {
			defaults.expect(t, path, value)
		}
		for key := range property.Properties {
			if !strings.Contains(meaning, "`"+key+"`") {
				t.Errorf("the row of %s does not name %s", path, key)
			}
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("not listed: %v", slices.Sorted(maps.Keys(unlisted)))
	}
}

func TestExamplesNameTheChartsImage(t *testing.T) {
	t.Parallel()
	version := decode[manifest](t, read(t, chartDir, "Chart.yaml")).at("appVersion").text()
	files, _ := filepath.Glob(filepath.Join(harness.Root(), "examples", "k8s", "*.yaml"))
	files = append(files, filepath.Join(harness.Root(), "Dockerfile"), filepath.Join(harness.Root(), "docs", "kubernetes.md"))
	mention := regexp.MustCompile(`(?:cronha:|VERSION=)(\d+\.\d+\.\d+)`)
	for _, file := range files {
		for _, match := range mention.FindAllStringSubmatch(read(t, file), -1) {
			if match[1] != version {
				t.Errorf("%s has %s, but the chart is for %s", file, match[0], version)
			}
		}
	}
}
