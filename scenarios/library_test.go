package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/library"
)

const patternsHead = `# Patterns

This page is made by ` + "`make pages`" + `, from a run of every built-in scenario. ` + "`warren show NAME`" + ` prints one, with its reasons.
Each repair (↳) keeps the faults of the scenario above it. [Properties](properties.md#causes) explains the causes.
`

func TestTheLibraryIsAsExpectedAndItsPageSaysWhatWasFound(t *testing.T) {
	var page strings.Builder
	page.WriteString(patternsHead)
	for _, question := range library.Questions {
		fmt.Fprintf(&page, "\n## %s\n\n| Scenario | Pattern | Warren found |\n|---|---|---|\n", question.Text)
		loaded, err := Load(Selection{Arguments: question.Names()})
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range loaded {
			mark := phrase.When(s.Base != "", "↳ ")
			result := mustRun(t, s, Options{Jobs: 2, Shrink: true, Out: t.TempDir()})
			checkCaughtSoon(t, result)
			for _, v := range result.Violations {
				checkRepro(t, s.Name, v)
			}
			if !result.AsExpected {
				t.Error(result.Text(reports.Stories))
			}
			fmt.Fprintf(&page, "| %s`%s` | %s | %s |\n", mark, s.Name, s.Description, findingsOf(result))
		}
	}
	checkPage(t, "../docs/patterns.md", page.String())
}

// medianWait returns how many seeds it takes, from any on, to get to one that fails. The last is followed by the first.
func medianWait(failing []uint64, seeds int) int {
	waits := make([]int, seeds)
	for i := range waits {
		next, _ := slices.BinarySearch(failing, uint64(i+1))
		waits[i] = (int(failing[next%len(failing)])-1-i+seeds)%seeds + 1
	}
	slices.Sort(waits)
	return waits[seeds/2]
}

func failingSeeds(r *reports.Result, counts func(*reports.Violation) bool) (failing []uint64) {
	for _, v := range r.Violations {
		if counts(v) {
			failing = append(failing, v.Seeds...)
		}
	}
	slices.Sort(failing)
	return slices.Compact(failing)
}

func checkCaughtSoon(t *testing.T, r *reports.Result) {
	for _, property := range r.Expected {
		failing := failingSeeds(r, func(v *reports.Violation) bool { return v.Property == property })
		if len(failing) > 0 && medianWait(failing, r.Seeds) > 5 {
			t.Errorf("%s: %s takes a median of %d seeds to fail", r.Name, property, medianWait(failing, r.Seeds))
		}
	}
}

// checkRepro wants a short story, and a file that runs as the shrunk run did and has no fault to spare.
func checkRepro(t fataler, name string, v *reports.Violation) {
	text := mustRead(t, v.Repro)
	failsAlike := func(r *reports.Result) bool {
		return slices.ContainsFunc(r.Violations, func(w *reports.Violation) bool {
			return w.Property == v.Property && w.Queue == v.Queue && w.Cause == v.Cause
		})
	}
	repro := mustLoad(t, text)
	if again := mustRun(t, repro, Options{}); !failsAlike(again) || again.Digest != repro.repro.Digest || len(v.Story) == 0 || len(v.Story) > reports.MostStoryLines {
		t.Fatalf("%s has a story of %d lines, and its repro gave\n%s\n%s", name, len(v.Story), again.Text(reports.Figures), text)
	}
	for i := range len(repro.plan.Faults) {
		if failsAlike(mustRun(t, mustLoad(t, text, fmt.Sprintf("faults.%d=null", i)), Options{})) {
			t.Fatalf("%s fails without fault %d\n%s", name, i, text)
		}
	}
}

func findingsOf(r *reports.Result) string {
	var found []string
	for _, v := range r.Violations {
		found = append(found, fmt.Sprintf("**%s** (`%s`) in %d of %d", v.Property, v.Cause, len(v.Seeds), r.Seeds))
	}
	for _, v := range r.Allowed {
		found = append(found, fmt.Sprintf("nothing but `%s`, which it allows", v.Cause))
	}
	if len(found) == 0 {
		return "nothing"
	}
	return strings.Join(slices.Compact(found), "; ")
}

func TestEveryBrokenScenarioHasARepair(t *testing.T) {
	loaded, err := Load(Selection{Library: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range loaded {
		repairs := func(other *Scenario) bool { return other.Base == s.Name && len(other.expect) == 0 }
		if s.Base == "" && len(s.expect) > 0 && !slices.ContainsFunc(loaded, repairs) {
			t.Errorf("%s has none", s.Name)
		}
	}
}
