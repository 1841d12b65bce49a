package scenarios

import (
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
)

func TestEveryStrategyFaultSiteAndCauseIsExplained(t *testing.T) {
	pages := map[string][]string{
		"scenarios.md": slices.Concat(phrase.Names(app.NoStrategy.Choices()), phrase.Names(app.Requeue.Choices())),
		"faults.md":    slices.Concat(phrase.Names(fault.Name("").Choices()), phrase.Names(trap.Site("").Choices()), reports.SituationNames()),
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

func TestTheFrontPageShowsARealFailureAndItsPlot(t *testing.T) {
	s, err := LoadOne(Selection{Arguments: []string{"shop-payments"}})
	if err != nil {
		t.Fatal(err)
	}
	out := t.TempDir()
	result := mustRun(t, s, Options{Jobs: 2, Out: out, Shrink: true, Fix: true})
	var excerpt string
	for line := range strings.Lines(result.Text(reports.Stories)) {
		if !regexp.MustCompile(`^\s*($|note:|Repro:)`).MatchString(line) {
			excerpt += line
		}
	}
	checkPage(t, "../README.md", strings.Replace(mustRead(t, "../README.md"), readmeBlock(t, "text"), excerpt, 1))

	plots, err := s.Plot(t.Context(), Options{Seed: &result.Violations[0].Seeds[0]})
	if err == nil {
		_, err = plots.Write(out)
	}
	if err != nil {
		t.Fatal(err)
	}
	if *update || runtime.GOARCH == "amd64" { // other CPUs round a drawing's coordinates differently
		checkPage(t, "../docs/backlog.svg", mustRead(t, filepath.Join(out, "backlog.svg")))
	}
}

func TestTheReadmesScenarioRuns(t *testing.T) {
	s := mustLoad(t, readmeBlock(t, "yaml"), "definitions=library/clusters/shop-3.10.json")
	if got := verdictOf(mustRun(t, s, Options{Seeds: 10})); !strings.Contains(got, "idempotent/consumer-lost") {
		t.Errorf("got %s", got)
	}
}

func TestTheManualsScenariosHaveOnlyKnownKeysAndValues(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md") // the pattern is sound
	for _, page := range pages {
		for _, block := range regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(mustRead(t, page), -1) {
			tree, err := document.ParseYAML(page, []byte(block[1]))
			if err == nil && tree.Get("base") != nil {
				base, _ := document.ParseYAML("base", []byte("consumers: [{name: billing, retry: {}}, {name: audit}]"))
				tree = overlay("", base, tree)
			}
			if err == nil {
				_, err = decodeMerged(tree, nil)
			}
			if err != nil {
				t.Errorf("%v:\n%s", err, block[1])
			}
		}
	}
}
