package scenarios

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports"
)

func TestEveryStrategyFaultSiteAndCauseIsExplained(t *testing.T) {
	pages := map[string][]string{
		"applications.md": slices.Concat(namesOf(app.NoStrategy.Choices()), namesOf(app.Requeue.Choices())),
		"faults.md":       slices.Concat(namesOf(fault.Name("").Choices()), namesOf(trap.Site("").Choices())),
		"failures.md":     reports.SituationNames(),
	}
	for _, property := range checkers.Properties() {
		for _, cause := range property.Causes() {
			pages["properties.md"] = append(pages["properties.md"], cause.String())
		}
	}
	for page, names := range pages {
		text := mustRead(t, "../docs/"+page)
		for _, name := range names {
			if !strings.Contains(text, "`"+name+"`") {
				t.Errorf("%s does not mention %s", page, name)
			}
		}
	}
}

func readmeBlock(t *testing.T, language string) string {
	t.Helper()
	return regexp.MustCompile("(?s)```" + language + "\r?\n(.*?)```").FindStringSubmatch(mustRead(t, "../README.md"))[1]
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	loaded, err := Load(Selection{Arguments: []string{"shop-payments"}})
	if err != nil {
		t.Fatal(err)
	}
	output := mustRun(t, loaded[0], Options{Jobs: 2, Out: t.TempDir(), Shrink: true, Fix: true}).Text(reports.Figures)
	for line := range strings.Lines(readmeBlock(t, "text")) {
		if !strings.Contains(output, strings.TrimSpace(line)) {
			t.Fatalf("the README has\n%sbut the demo prints\n%s", line, output)
		}
	}
}

func TestTheReadmesScenarioRuns(t *testing.T) {
	s := mustLoad(t, readmeBlock(t, "yaml"), "definitions=library/clusters/shop-3.10.json")
	if got := verdictOf(mustRun(t, s, Options{Seeds: 10})); !strings.Contains(got, "idempotent/consumer-lost") {
		t.Errorf("got %s", got)
	}
}
