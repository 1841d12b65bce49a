package reports

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports/phrase"
)

// Detail is how much of a result to print.
type Detail uint8

// The amounts of detail.
const (
	Surprises Detail = iota // stories only of what was not expected
	Stories                 // all stories
	Figures                 // and what became of the messages
)

// page gathers lines, with users' text made safe for a terminal.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(strings.TrimRight(Printable(fmt.Sprintf(format, args...)), " ") + "\n")
}

// table aligns the first so many columns left, and the rest right.
func (p *page) table(left int, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cells(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			gap := strings.Repeat(" ", widths[i]-cells(cell))
			line.WriteString("  " + phrase.Either(i < left, cell+gap, gap+cell))
		}
		p.line("%s", line.String())
	}
}

// Headline returns the result in one line.
func (r *Result) Headline() string {
	return Printable(fmt.Sprintf("%s  %s  %s", strings.ToUpper(string(r.Verdict)), r.Name, r.findings()))
}

var outcomeColors = map[Outcome]color.Attribute{AsExpected: color.FgGreen, Undecided: color.FgYellow, Unexpected: color.FgRed}

// Painted is Text with its verdict in colour, if standard output is a terminal and NO_COLOR is not set.
func (r *Result) Painted(detail Detail) string {
	verdict, rest, _ := strings.Cut(r.Text(detail), " ")
	return color.New(outcomeColors[r.Outcome()], color.Bold).Sprint(verdict) + " " + rest
}

func (r *Result) findings() string {
	var parts []string
	for _, property := range r.violated() {
		parts = append(parts, string(property)+phrase.When(!r.recorded, english.Sprintf(" in %d of %s", r.failingSeeds(property), count(r.Seeds, "seed"))))
	}
	if len(parts) == 0 {
		parts = append(parts, phrase.Either(r.recorded, count(r.Messages.Sent, "message"), count(r.Seeds, "seed")))
	}
	broke, held := r.surprises()
	switch {
	case len(held) > 0:
		parts = append(parts, fmt.Sprintf("but %s was expected to fail", joinProperties(held)))
	case len(broke) > 0 && r.baselined:
		parts = append(parts, "with what the baseline lacks")
	case len(broke) > 0 && len(r.Expected) > 0:
		parts = append(parts, fmt.Sprintf("but only %s was expected to fail", joinProperties(r.Expected)))
	case len(r.Expected) > 0 && len(r.Violations) > 0:
		parts = append(parts, "as expected")
	case len(broke) == 0 && len(r.Violations) > 0:
		parts = append(parts, "as in the baseline")
	}
	return strings.Join(parts, ", ") + phrase.When(r.partial, ", in this shard")
}

func joinProperties(properties []checkers.Property) string {
	return strings.Join(phrase.Names(properties), " and ")
}

// Text returns the result for a terminal.
func (r *Result) Text(detail Detail) string {
	var p page
	switch {
	case r.Verdict != Pass:
		p.line("%s", r.Headline())
	case detail < Figures:
		p.line("%s; reached %s", r.Headline(), r.reached())
	default:
		p.line("%s", r.Headline())
		p.line("  reached: %s", r.reached())
	}
	for _, reason := range r.Undecided {
		p.line("  undecided: %s", reason)
	}
	for _, note := range r.Notes {
		p.line("  note: %s", note)
	}
	for _, v := range r.Allowed {
		p.line("  allowed: %s", v.heading())
	}
	for _, v := range r.Violations {
		if v.Known {
			p.line("  in the baseline: %s", v.heading())
		}
	}
	spaced := false
	for _, v := range r.Violations {
		if detail >= Stories && !v.Known || r.IsSurprise(v) {
			r.writeViolation(&p, v)
			spaced = true
		}
	}
	if r.Fix != nil && spaced {
		r.Fix.write(&p)
	}
	if detail >= Figures && r.Seeds > 0 {
		r.writeFigures(&p)
	} else if spaced {
		p.line("")
	}
	return p.String()
}

func (v *Violation) kind() string {
	return fmt.Sprintf("%s%s: %s", v.Property, phrase.When(v.Queue != "", " on "+v.Queue), v.Cause)
}

func (v *Violation) heading() string {
	return fmt.Sprintf("%s, %s in %s", v.kind(), count(v.Count, "message"), count(len(v.Seeds), "seed"))
}

func (v *Violation) opening() string {
	var shrunk string
	if v.Shrunk != nil {
		shrunk = fmt.Sprintf(", shrunk to %s and %s", count(v.Shrunk.Faults, "fault"), count(v.Shrunk.Messages, "message"))
	}
	return fmt.Sprintf("Seed %d (digest %s)%s: %s.", v.Seeds[0], v.Digest, shrunk, v.Summary)
}

func (r *Result) replayCommand(v *Violation) string {
	seed := strconv.FormatUint(v.Seeds[0], 10)
	if r.replay != nil {
		return shellCommand(r.replay(seed))
	}
	return shellCommand(append(slices.Clone(r.command), "--seed", seed))
}

var repetitions = map[Repetition]string{
	Exactly:     "it repeated exactly",
	Differently: "it failed in the same way, but not event for event",
	NotAtAll:    "it did not repeat: the failure is real, but turns on something that the seed does not decide",
}

func (r *Result) writeViolation(p *page, v *Violation) {
	p.line("")
	if r.recorded {
		p.line("  %s, %s", v.kind(), count(v.Count, "message"))
		p.line("  %s.", v.Summary)
	} else {
		p.line("  %s", v.heading())
		p.line("  %s", v.opening())
	}
	timeWidth, whoWidth := 0, 0
	for _, line := range v.Story {
		timeWidth, whoWidth = max(timeWidth, len(line.At)), max(whoWidth, cells(line.Who))
	}
	for _, line := range v.Story {
		p.line("    %*s  %s%*s  %s", timeWidth, line.At, line.Who, whoWidth-cells(line.Who), "", line.What)
	}
	if v.Repeated != "" {
		p.line("  Run again, %s.", repetitions[v.Repeated])
	}
	if v.Repro != "" || r.replay != nil {
		p.line("  Replay: %s", r.replayCommand(v))
	}
	if v.Repro != "" {
		p.line("  Repro:  %s", v.Repro)
	}
	if v.Drawing != "" {
		p.line("  Drawing: %s", v.Drawing)
	}
}

func (r *Result) writeFigures(p *page) {
	m := r.Messages
	p.line("")
	p.line("%s", english.Sprintf("  %d sent, %d failed, %d applied, %d parked, %d lost, %d duplicated, %d reordered",
		m.Sent, m.Failed, m.Applied, m.Parked, m.Lost, m.Duplicated, m.Reordered))
	for _, name := range slices.Sorted(maps.Keys(r.Queues)) {
		q := r.Queues[name]
		latency := fmt.Sprintf(", latency %s on average and %s at p99", roughTime(q.MeanLatencyMS), roughTime(q.P99LatencyMS))
		if r.recorded && q.PeakBacklog == 0 { // it has no events of the broker's
			p.line("  %s: no backlog on record%s", name, phrase.When(q.P99LatencyMS > 0, latency))
		} else {
			p.line("  %s: peak backlog %s%s", name, english.Sprint(q.PeakBacklog), phrase.When(q.P99LatencyMS > 0, latency))
		}
	}
	p.line("  digest %s", r.Digest)
}

// roughTime writes milliseconds to three figures.
func roughTime(milliseconds float64) string {
	d, unit := time.Duration(milliseconds*float64(time.Millisecond)), time.Duration(1)
	for unit*1000 <= d && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Summary returns the closing line for several results.
func Summary(results []*Result) string {
	outcomes := map[Outcome]int{}
	for _, r := range results {
		outcomes[r.Outcome()]++
	}
	return fmt.Sprintf("%s: %d as expected, %d not, %d undecided",
		count(len(results), "scenario"), outcomes[AsExpected], outcomes[Unexpected], outcomes[Undecided])
}
