package warrentest_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/warren/warren/scenarios/warrentest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line, parsed later, can override it
		panic(err)
	}
	os.Exit(m.Run())
}

var shop = warrentest.Parse(`
name: shop
seeds: 20
queues: [{name: work}, {name: audit}]
producers: [{name: checkout, routing_key: work, messages: 20, rate: 100/s, persistent: true, confirm: async, resend: true}]
consumers: [{name: billing, queue: work, prefetch: 5}]`)

// summary is the verdict, and then each violation as PROPERTY/CAUSE.
func summary(r warrentest.Result) string {
	words := []string{r.Verdict}
	for _, v := range r.Violations {
		words = append(words, v.Property+"/"+v.Cause)
	}
	return strings.Join(words, " ")
}

func want(t *testing.T, r warrentest.Result, err error, wanted string, phrases ...string) {
	t.Helper()
	got := summary(r)
	if err != nil {
		got, r.Report = "error", err.Error()
	}
	if got != wanted {
		t.Errorf("got %q, want %q:\n%s", got, wanted, r.Report)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Report, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, r.Report)
		}
	}
}

// recorder is a test that can fail without failing the real one.
type recorder struct{ failure string }

func (*recorder) Helper()             {}
func (*recorder) Name() string        { return "TestShop/a+b" }
func (*recorder) Logf(string, ...any) {}

func (r *recorder) Fatalf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }
