package scenarios

import (
	"context"
	"flag"
	"os"
	"testing"
	"testing/fstest"

	"github.com/warren/warren/reports"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line, parsed later, can override it
		panic(err)
	}
	os.Exit(m.Run())
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// loadText loads s.yaml from memory, beside the export d.json.
func loadText(scenario, definitions string, sets ...string) (*Scenario, error) {
	files := fstest.MapFS{"s.yaml": {Data: []byte(scenario)}, "d.json": {Data: []byte(definitions)}}
	return load(origin{"s.yaml", "s.yaml", files.Open}, sets)
}

func mustLoad(t fataler, scenario string, sets ...string) *Scenario {
	t.Helper()
	s, err := loadText(scenario, "", sets...)
	if err != nil {
		t.Fatalf("%v\n%s", err, scenario)
	}
	return s
}

func mustRun(t fataler, s *Scenario, options Options) *reports.Result {
	t.Helper()
	result, err := s.Run(context.Background(), options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

func mustRead(t fataler, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}
