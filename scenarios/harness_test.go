package scenarios

import (
	"cmp"
	"context"
	"flag"
	"os"
	"strings"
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

// careful passes as it stands, and has no chaos. Tests change it with sets, as a user would.
const careful = `
queues: [{name: q}]
producers:
  - {name: p, routing_key: q, messages: 100, rate: 100/s, persistent: true, confirm: async, window: 16, resend: true, mandatory: true}
consumers:
  - {name: c, queue: q, prefetch: 5, work: 5ms, idempotency: unique-key}
`

// trialOf runs ten seeds of careful with settings, which are written one after another with " ; " between.
// In them, p. and c. stand for its producer and consumer, and q. for its queue's arguments.
func trialOf(t fataler, settings string) *reports.Result {
	t.Helper()
	return mustRun(t, mustLoad(t, careful, expand(settings)...), Options{Seeds: 10})
}

func expand(settings string) []string {
	var sets []string
	for set := range strings.SplitSeq(settings, " ; ") {
		for short, long := range map[string]string{"p.": "producers.p.", "c.": "consumers.c.", "q.": "queues.q.arguments."} {
			if rest, found := strings.CutPrefix(set, short); found {
				set = long + rest
			}
		}
		if set != "" {
			sets = append(sets, set)
		}
	}
	return sets
}

// verdictOf is "pass", "unknown", or each violation as property/cause.
func verdictOf(r *reports.Result) string {
	var found []string
	for _, v := range r.Violations {
		found = append(found, string(v.Property)+"/"+v.Cause)
	}
	return cmp.Or(strings.Join(found, " "), string(r.Verdict))
}

type verdictCase struct{ name, settings, want string }

func checkVerdicts(t *testing.T, cases []verdictCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if result := trialOf(t, c.settings); verdictOf(result) != c.want {
				t.Errorf("got %s, want %s\n%s", verdictOf(result), c.want, result.Text(reports.Figures))
			}
		})
	}
}
