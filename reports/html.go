package reports

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

var (
	//go:embed report.html
	reportSource string
	//go:embed report.css
	reportStyle string

	reportTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
		"text": Printable, "number": english.Sprint, "time": roughTime, "plus": func(a, b int) int { return a + b },
	}).Parse(reportSource))
)

// Exhibit is what a page shows of a scenario beside its result.
type Exhibit struct {
	description string
	diagram     drawnDiagram
	images      []pageImage
}

type pageImage struct {
	Title  string
	Source template.URL
}

// NewExhibit draws a scenario's topology, and its plots if it has any.
func NewExhibit(description string, diagram *Diagram, plots *Plots) *Exhibit {
	e := &Exhibit{description: description, diagram: diagram.layOut()}
	for i := 0; plots != nil && i < len(plots.charts); i++ {
		svg := render(plots.draw(&plots.charts[i]), "svg", 6.5*vg.Inch)
		// As an image, nothing in it can run.
		e.images = append(e.images, pageImage{plots.charts[i].title, template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))})
	}
	return e
}

type pageScenario struct {
	*Result
	Class, Findings, Description string
	Open                         bool
	Diagram                      drawnDiagram
	Images                       []pageImage
	Reached, QueueNames          []string
	Failures                     []pageFailure
	Tolerated                    []string
	FixText                      string
}

type pageFailure struct {
	*Violation
	Heading, Opening, Replay string
	Sequence                 sequence
}

// HTML returns one page that needs no other file, no network and no script.
func HTML(results []*Result) ([]byte, error) {
	var scenarios []pageScenario
	// Folded, the scenarios are the overview, and a browser lays out and decodes none of them. One that stands alone is unfolded.
	results = worstFirst(results)
	alone := len(results) == 1 || results[0].Outcome() != AsExpected && results[1].Outcome() == AsExpected
	for i, r := range results {
		s := pageScenario{
			Result: r, Class: map[Outcome]string{AsExpected: "good", Undecided: "unsure", Unexpected: "bad"}[r.Outcome()], Findings: r.findings(),
			Open: alone && i == 0, Reached: r.reachedParts(), QueueNames: slices.Sorted(maps.Keys(r.Queues)),
		}
		if e := r.Exhibit; e != nil {
			s.Description, s.Diagram, s.Images = e.description, e.diagram, e.images
		}
		for _, v := range r.Violations {
			s.Failures = append(s.Failures, pageFailure{v, v.heading(), v.opening(), r.replayCommand(v), sequenceOf(v.Story)})
		}
		for _, v := range r.Allowed {
			s.Tolerated = append(s.Tolerated, v.heading())
		}
		if r.Fix != nil {
			var words page
			r.Fix.write(&words)
			s.FixText = strings.TrimSpace(strings.ReplaceAll(words.String(), "\n  ", "\n"))
		}
		scenarios = append(scenarios, s)
	}
	var out bytes.Buffer
	err := reportTemplate.Execute(&out, struct {
		Summary   string
		Style     template.CSS
		Scenarios []pageScenario
	}{Summary(results), template.CSS(reportStyle), scenarios})
	return out.Bytes(), err
}
