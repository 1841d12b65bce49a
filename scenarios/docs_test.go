package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
)

func namesOf[T any](values []T) []string {
	return strings.Fields(strings.Trim(fmt.Sprint(values), "[]"))
}

func TestEveryKeyFaultAndCauseIsDocumented(t *testing.T) {
	pages := map[string][]string{
		"scenarios.md": slices.Concat(
			document.Keys[file](decoder), document.Keys[brokerEntry](decoder), document.Keys[producerEntry](decoder),
			document.Keys[consumerEntry](decoder), namesOf(app.NoStrategy.Choices())),
		"faults.md": slices.Concat(document.Keys[faultEntry](decoder), document.Keys[chaosEntry](decoder), namesOf(fault.Name("").Choices())),
	}
	for _, list := range topologyLists {
		pages["scenarios.md"] = append(pages["scenarios.md"], list.keys...)
	}
	for _, property := range checkers.Properties() {
		pages["properties.md"] = append(pages["properties.md"], namesOf(property.Causes())...)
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
	output := mustRun(t, loaded[0], Options{Jobs: 2, Out: t.TempDir()}).Text(reports.Figures)
	for line := range strings.Lines(readmeBlock(t, "text")) {
		if !strings.Contains(output, strings.TrimSpace(line)) {
			t.Fatalf("the README has\n%sbut the demo prints\n%s", line, output)
		}
	}
}

func TestTheReadmesScenarioRuns(t *testing.T) {
	s := mustLoad(t, readmeBlock(t, "yaml"), "definitions=library/shop-3.10.json")
	if got := verdictOf(mustRun(t, s, Options{Seeds: 10})); !strings.Contains(got, "idempotent/consumer-lost") {
		t.Errorf("got %s", got)
	}
}
