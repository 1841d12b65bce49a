package scenarios

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim"
)

// saboteur panics in one of the simulations that it watches, which must be made one at a time. They count from 1.
type saboteur struct {
	in, begun int
	latest    sim.Time
}

func (s *saboteur) Passed(_ trap.Passage, now sim.Time) {
	if s.begun == 0 || now < s.latest {
		s.begun++
	}
	if s.latest = now; s.begun == s.in {
		s.latest = 1<<63 - 1
		panic("sabotage")
	}
}

func (*saboteur) Sprung(*fault.Fault, trap.Passage) {}

func sabotaged(t *testing.T, in int, settings string) (*Scenario, *saboteur) {
	s, watcher := mustLoad(t, careful, expand("p.messages=8 ; "+settings)...), &saboteur{in: in}
	s.plan.Watcher = watcher
	return s, watcher
}

func TestAPanicInOneSeedLeavesTheOthers(t *testing.T) {
	s, _ := sabotaged(t, 2, "")
	for name, simulate := range map[string]func() *reports.Result{
		"run":   func() *reports.Result { return mustRun(t, s, Options{Seeds: 3}) },
		"sweep": func() *reports.Result { return s.cell(t.Context(), nil, Options{Seeds: 3}).Result },
	} {
		s.plan.Watcher = &saboteur{in: 2}
		result := simulate()
		if text := result.Text(reports.Figures); result.Outcome() != reports.Undecided || result.Messages.Applied != 16 ||
			!strings.Contains(text, "1 seed met a bug in Warren (panic: sabotage); the first is seed 2") {
			t.Errorf("%s gave\n%s", name, text)
		}
	}
	s.plan.Watcher = &saboteur{in: 2}
	if plots, err := s.Plot(t.Context(), Options{Seeds: 3}); plots == nil || !errors.Is(err, ErrBug) || !strings.HasPrefix(err.Error(), "seed 2 ") {
		t.Errorf("plot gave %v, and plots: %t", err, plots != nil)
	}
	var trace strings.Builder
	out := bufio.NewWriter(&trace)
	s.plan.Watcher = &saboteur{in: 1}
	if err := errors.Join(s.Trace(t.Context(), 7, "", out), out.Flush()); err != nil || !strings.Contains(trace.String(), "seed 7 met a bug in Warren") {
		t.Errorf("trace gave %v and\n%s", err, &trace)
	}
	s.plan.Watcher = &saboteur{in: 1}
	if err := s.WriteHistory(t.Context(), 7, &reports.Result{}, &trace); !errors.Is(err, ErrBug) {
		t.Errorf("history gave %v", err)
	}
}

func TestAPanicAfterTheVerdictIsNotedAndChangesNoVerdict(t *testing.T) {
	const lossy = "p.persistent=false ; c.start=1s ; faults=[{kind: crash-node, target: n1, at: 500ms, for: 1s}]"
	options := Options{Seed: new(uint64(5)), Shrink: true, Fix: true, Exhibit: true}
	s, watcher := sabotaged(t, 0, lossy)
	sound, notes := mustRun(t, s, options), ""
	// The second run is the shrinker's first. The last four are the story, two for the fix's cost, and the plot.
	for _, in := range []int{2, watcher.begun - 3, watcher.begun - 1, watcher.begun} {
		s, _ := sabotaged(t, in, lossy)
		result := mustRun(t, s, options)
		if _, err := reports.HTML([]*reports.Result{result}); err != nil || verdictOf(result) != verdictOf(sound) || result.Digest != sound.Digest {
			t.Errorf("a panic in run %d gave %v and\n%s", in, err, result.Text(reports.Stories))
		}
		notes += result.Text(reports.Stories)
	}
	for _, doing := range []string{"shrinking seed 5", "telling the story of seed 5", "measuring the cost of a fix on seed 1", "plotting seed 5"} {
		if !strings.Contains(notes, fmt.Sprintf("a bug of its own while %s (panic: sabotage)", doing)) {
			t.Errorf("no note of a bug while %s in\n%s", doing, notes)
		}
	}
}

func TestAFixThatMeetsAPanicDoesNotPass(t *testing.T) {
	s, _ := sabotaged(t, 2, "")
	f := &fixer{ctx: t.Context(), bugs: &bugLog{}, broken: s, result: &reports.Result{}, seeds: []uint64{1, 2, 3}}
	if c := f.judge([]string{"a=b"}, s); c.passes || fmt.Sprint(f.bugs.notes) != "[trying a=b on seed 2 (panic: sabotage)]" {
		t.Errorf("passes: %t, with notes %v", c.passes, f.bugs.notes)
	}
}

func TestAPanicWhileMeasuringActivityIsNoPass(t *testing.T) {
	s := mustLoad(t, careful, expand("broker.nodes=3 ; faults=[{kind: stop-node, target: n3, for: 1s}] ; chaos=[crash-node, lose-ack]")...)
	s.activity = func() *activity { panic("sabotage") }
	result := mustRun(t, s, Options{Seeds: 50, Exhibit: true})
	if text := result.Text(reports.Figures); result.Outcome() != reports.Undecided || !strings.Contains(text, "50 seeds met a bug in Warren") || s.Faults(1) != nil {
		t.Errorf("got\n%s", text)
	}
}
