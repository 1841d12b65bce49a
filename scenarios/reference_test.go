package scenarios

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/scenarios/document"
)

var update = flag.Bool("update", false, "rewrite the pages that are made from the code")

// checkPage holds a page to what the code makes of it.
func checkPage(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if strings.ReplaceAll(mustRead(t, path), "\r\n", "\n") != want {
		t.Errorf("%s is out of date: run `make pages`", path)
	}
}

// reference is the page of keys: a table for each map, in the order first met.
type reference struct {
	strings.Builder
	t        *testing.T
	sections []section
}

type section struct {
	path string
	keys []document.Key
}

func (r *reference) write(s section) {
	fmt.Fprintf(&r.Builder, "\n## %s\n\n| Key | Default | Meaning |\n|---|---|---|\n", strings.TrimPrefix(s.path, "Top level."))
	for _, key := range s.keys {
		if key.Doc == "" {
			r.t.Errorf("%s.%s has no doc tag", s.path, key.Name)
		}
		usual, meaning, shape := key.Usual, key.Doc, key.Shape
		if key.Default != "" {
			usual = "`" + key.Default + "`"
		}
		if shape.Items != nil {
			shape = *shape.Items
		}
		if shape.Choices != nil {
			meaning += ". From `" + strings.Join(shape.Choices, "`, `") + "`"
		}
		if shape.Keys != nil {
			title := strings.TrimPrefix(r.sectionFor(section{s.path + "." + key.Name, shape.Keys}), "Top level.")
			meaning += fmt.Sprintf(". See [%s](#%s)", title, strings.ReplaceAll(title, ".", ""))
		}
		fmt.Fprintf(&r.Builder, "| `%s` | %s | %s |\n", key.Name, usual, meaning)
	}
}

func (r *reference) sectionFor(s section) string {
	if i := slices.IndexFunc(r.sections, func(other section) bool { return reflect.DeepEqual(other.keys, s.keys) }); i >= 0 {
		return r.sections[i].path
	}
	r.sections = append(r.sections, s)
	return s.path
}

func TestTheReferencePageIsWhatTheTypesSay(t *testing.T) {
	r := &reference{t: t, sections: []section{{"Top level", document.Describe[file](decoder).Keys}}}
	r.WriteString("# Every key\n\nThis page is made from the code by `make pages`. [Scenarios](scenarios.md) says how the keys work together.\n")
	for i := 0; i < len(r.sections); i++ {
		r.write(r.sections[i])
	}
	r.WriteString("\n## Presets\n\nWhat `client` fills in. Any key that you write wins.\n\n| `client` | Producer | Consumer | Its onward publishes |\n|---|---|---|---|\n")
	for _, p := range presets {
		fmt.Fprintf(&r.Builder, "| `%s` | `%s` | `%s` | `%s` |\n", p.name, p.producer, p.consumer, p.onward)
	}
	checkPage(t, "../docs/reference.md", r.String())
}
