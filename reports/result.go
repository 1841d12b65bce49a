// Package reports turns histories and the checkers' judgements into results, stories and plots.
// It must know nothing of the model, or of how a scenario is written.
package reports

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// Verdict is what the runs of a scenario show.
type Verdict string

// The verdicts. Fail outranks Unknown, which outranks Pass.
const (
	Pass    Verdict = "pass"
	Unknown Verdict = "unknown"
	Fail    Verdict = "fail"
)

// Result is all that was found for one scenario, over all its seeds.
type Result struct {
	Name       string                  `json:"name"`
	Verdict    Verdict                 `json:"verdict"`
	AsExpected bool                    `json:"as_expected"`
	Seeds      int                     `json:"seeds"`
	Digest     string                  `json:"digest"`
	Violations []*Violation            `json:"violations"`
	Allowed    []*Violation            `json:"allowed,omitempty"`
	Messages   checkers.Counts         `json:"messages"`
	Queues     map[string]QueueFigures `json:"queues"`
	Situations map[string]int64        `json:"situations"`
	Fix        *Fix                    `json:"fix,omitempty"`
	Expected   []checkers.Property     `json:"expected,omitempty"`
	Undecided  []string                `json:"undecided,omitempty"`
	Notes      []string                `json:"notes,omitempty"`

	unfinished bool // some seed was not run to its end
	command    []string
}

// Violation is every breach of one property at one queue for one cause. The first of its seeds supplies the witness.
type Violation struct {
	Property checkers.Property `json:"property"`
	Queue    string            `json:"queue"`
	Cause    string            `json:"cause"`
	Seeds    []uint64          `json:"seeds"`
	Count    int64             `json:"count"`
	Message  string            `json:"message"`
	Summary  string            `json:"summary"`
	Shrunk   *Size             `json:"shrunk,omitempty"`
	Story    []StoryLine       `json:"story,omitempty"`
	Repro    string            `json:"repro,omitempty"`
	Drawing  string            `json:"drawing,omitempty"` // of a history that is not linearizable

	witness checkers.Violation
	digest  string // of the first seed alone
}

// Size is how much there is to a run.
type Size struct {
	Faults   int `json:"faults"`
	Messages int `json:"messages"`
}

// Witness returns the breach that the violation tells of.
func (v *Violation) Witness() checkers.Violation { return v.witness }

// Retell has the violation tell of a smaller run of its first seed.
func (v *Violation) Retell(cast *history.Cast, witness checkers.Violation, size Size) {
	v.witness, v.Shrunk = witness, &size
	v.summarise(cast)
}

func (v *Violation) summarise(cast *history.Cast) {
	v.Message, v.Summary = v.witness.Message.String(), summarise(cast, &v.witness)
}

// QueueFigures says how one queue coped.
type QueueFigures struct {
	PeakBacklog   int64   `json:"peak_backlog"`
	MeanLatencyMS float64 `json:"mean_latency_ms"`
	P99LatencyMS  float64 `json:"p99_latency_ms"`
}

// Outcome is how results compare with what was expected of them.
type Outcome uint8

// The outcomes, in rising rank.
const (
	AsExpected Outcome = iota
	Undecided
	Unexpected
)

// Outcome compares the result with its scenario's expect.
func (r *Result) Outcome() Outcome {
	switch surprising, missing := r.surprises(); {
	case len(surprising) > 0 || len(missing) > 0 && !r.unfinished && r.Seeds > 0:
		return Unexpected
	case r.unfinished || r.Verdict == Unknown:
		return Undecided
	}
	return AsExpected
}

// violated returns the properties that broke, in the checkers' order.
func (r *Result) violated() []checkers.Property {
	var broken []checkers.Property
	for _, v := range r.Violations {
		broken = append(broken, v.Property)
	}
	return slices.Compact(broken)
}

// surprises returns the properties that broke unexpectedly, and those that unexpectedly held.
func (r *Result) surprises() (broke, held []checkers.Property) {
	violated := r.violated()
	broke = slices.DeleteFunc(slices.Clone(violated), func(p checkers.Property) bool { return slices.Contains(r.Expected, p) })
	held = slices.DeleteFunc(slices.Clone(r.Expected), func(p checkers.Property) bool { return slices.Contains(violated, p) })
	return broke, held
}

// WriteJSON writes results in format 1.
func WriteJSON(w io.Writer, results []*Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Format    int       `json:"format"`
		Scenarios []*Result `json:"scenarios"`
	}{1, results})
}
