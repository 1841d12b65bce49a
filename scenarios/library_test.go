package scenarios

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/library"
)

var repairSeeds = flag.Int("repairs", 1, "how many times its own seeds each repair in the library must pass")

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
			options, mark := Options{Jobs: 2}, ""
			if s.Base != "" {
				mark = "↳ "
			}
			if s.Base != "" && len(s.expect) == 0 {
				options.Seeds = s.seeds * *repairSeeds
			}
			result := mustRun(t, s, options)
			if !result.AsExpected {
				t.Error(result.Text(reports.Stories))
			}
			fmt.Fprintf(&page, "| %s`%s` | %s | %s |\n", mark, s.Name, s.Description, findingsOf(result))
		}
	}
	checkPage(t, "../docs/patterns.md", page.String())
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
