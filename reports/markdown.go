package reports

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/warren/warren/reports/phrase"
)

// mostMarkdown is short of the megabyte that GitHub takes for a step's summary.
const mostMarkdown = 900_000

// worstFirst returns the results with the unexpected first, then the undecided, and otherwise as they were.
func worstFirst(results []*Result) []*Result {
	return slices.SortedStableFunc(slices.Values(results), func(a, b *Result) int { return int(b.Outcome()) - int(a.Outcome()) })
}

var outcomeSigns = map[Outcome]string{AsExpected: "✅", Undecided: "⚠️", Unexpected: "❌"}

// Markdown returns a table of the scenarios, and the stories of those that did not go as expected.
func Markdown(results []*Result) []byte {
	parts := []string{fmt.Sprintf("## Warren: %s\n\n| | Scenario | Verdict | Found |\n|---|---|---|---|\n", Summary(results))}
	var stories []string
	for _, r := range worstFirst(results) {
		found := r.findings() + phrase.When(r.Verdict == Pass, "; reached "+r.reached())
		parts = append(parts, fmt.Sprintf("| %s | %s | %s | %s |\n", outcomeSigns[r.Outcome()], markdownText(r.Name), r.Verdict, found))
		if r.Outcome() != AsExpected {
			// An indented block has no fence for users' text to close.
			text := strings.ReplaceAll("\n"+strings.TrimSpace(r.Text(Surprises)), "\n", "\n    ")
			stories = append(stories, fmt.Sprintf("\n### %s\n%s\n", markdownText(r.Name), text))
		}
	}
	var page []byte
	for _, part := range append(parts, stories...) {
		if len(page)+len(part) > mostMarkdown {
			return append(page, "\nThe rest is left out, for length.\n"...)
		}
		page = append(page, part...)
	}
	return page
}

// markdownText writes punctuation as character references, which nothing takes for markup.
func markdownText(text string) string {
	var out strings.Builder
	for _, r := range Printable(text) {
		if r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) && r != '-' {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
