package warrentest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

var (
	onlySeed  *uint64
	seedCount = flag.Int("warren.seeds", 0, "run this many seeds of each Warren scenario, in place of its own number")
)

func init() {
	flag.Func("warren.seed", "run only this seed of each Warren scenario", func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		onlySeed = &seed
		return err
	})
}

// T is a *testing.T, a *testing.B or a *rapid.T.
type T interface {
	Helper()
	Name() string
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Result is what the seeds of a scenario came to.
type Result struct {
	Verdict    string // pass, fail or unknown
	AsExpected bool   // by the scenario's expect, or else it passed
	Seeds      int
	Violations []Violation
	Report     string // as the command prints it, with the story of each violation
}

// Violation is every breach of one property at one queue for one cause.
type Violation struct {
	Property, Queue, Cause string
	Seeds                  []uint64
}

func resultOf(r *reports.Result) Result {
	result := Result{Verdict: string(r.Verdict), AsExpected: r.AsExpected, Seeds: r.Seeds, Report: r.Text(reports.Stories)}
	for _, v := range r.Violations {
		result.Violations = append(result.Violations, Violation{string(v.Property), v.Queue, v.Cause, v.Seeds})
	}
	return result
}

// Check runs the scenario's seeds, and fails the test unless the result is as expected. A failure is shrunk, and comes with
// the command that replays it.
func (s Scenario) Check(t T) Result {
	t.Helper()
	result, err := s.explore(replayCommand(t))
	return conclude(t, result, err)
}

// Explore is Check that fails no test. An error is a mistake in the scenario, or a handler that panics or is not deterministic.
func (s Scenario) Explore() (Result, error) {
	result, err := s.explore(nil)
	if err != nil {
		return Result{}, err
	}
	return resultOf(result), nil
}

func conclude(t T, r *reports.Result, err error) Result {
	t.Helper()
	if err != nil {
		t.Fatalf("warren: %v", err)
		return Result{}
	}
	result := resultOf(r)
	drawn, isDrawn := t.(*rapid.T)
	switch {
	case result.AsExpected:
		t.Logf("\n%s", result.Report)
	case isDrawn && r.Verdict == reports.Unknown && len(r.Reservations()) == len(r.Undecided):
		drawn.Skipf("this draw tests nothing: %s", result.Report) // rapid fails if too many are so
	default:
		t.Fatalf("\n%s", result.Report)
	}
	return result
}

func (s Scenario) explore(replay func(seed string) []string) (*reports.Result, error) {
	if s.simulated != nil || s.patience != 0 {
		return nil, errors.New("use Simulate and Patience only with CheckProgram")
	}
	w := newWatch()
	scenario, err := s.load(w, replay)
	if err != nil {
		return nil, err
	}
	calm, err := s.Set("chaos=[]").load(w, nil) // its run comes before the one that chaos is aimed by
	if err != nil {
		return nil, err
	}
	var result *reports.Result
	var before, after string
	err = w.over(func(ctx context.Context) {
		// Handlers need not be safe to call at once, so there is one job. The only errors are those of writing files.
		first := scenarios.Options{Seed: new(scenario.FirstSeed())}
		digests := func() string {
			without, _ := calm.Run(ctx, first)
			with, _ := scenario.Run(ctx, first)
			return without.Digest + with.Digest
		}
		before = digests()
		result, _ = scenario.Run(ctx, scenarios.Options{Seed: onlySeed, Seeds: *seedCount, Shrink: true})
		after = digests()
	})
	switch {
	case err != nil:
		return nil, err
	case after != before:
		return nil, fmt.Errorf("seed %d went differently the second time, so no verdict would mean anything. A handler must keep its state "+
			"in the Delivery's database or cache, or in what HandleEach makes, and use no wall clock, global randomness or map order", scenario.FirstSeed())
	}
	return result, nil
}

func (s Scenario) load(w *watch, replay func(seed string) []string) (*scenarios.Scenario, error) {
	code := scenarios.Code{Handlers: map[string]func() app.Code{}, Properties: s.properties, Replay: replay}
	for name, newHandler := range s.handlers {
		code.Handlers[name] = func() app.Code { return asCode(newHandler, w) }
	}
	return s.source.Load(code)
}

// replayCommand returns nil under rapid, which has its own.
func replayCommand(t T) func(seed string) []string {
	if _, isDrawn := t.(*rapid.T); isDrawn {
		return nil
	}
	where := "."
	if build, found := debug.ReadBuildInfo(); found && strings.HasSuffix(build.Path, ".test") && build.Path != "command-line-arguments.test" {
		where = strings.TrimSuffix(build.Path, ".test")
	}
	levels := strings.Split(t.Name(), "/")
	for i, name := range levels {
		levels[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	return func(seed string) []string {
		return []string{"go", "test", where, "-run", strings.Join(levels, "/"), "-warren.seed=" + seed}
	}
}
