// Package reports turns histories and the checkers' judgements into results, stories and plots.
// It must know nothing of the model, or of how a scenario is written.
package reports

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports/phrase"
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
	Checked    []checkers.Property     `json:"checked"`
	Expected   []checkers.Property     `json:"expected,omitempty"`
	Undecided  []string                `json:"undecided,omitempty"`
	Notes      []string                `json:"notes,omitempty"`
	Shard      *Shard                  `json:"shard,omitempty"`
	Exhibit    *Exhibit                `json:"-"`

	unfinished bool // some seed was not run to its end
	partial    bool // it is a shard's
	baselined  bool
	command    []string
	replay     func(seed string) []string
	recorded   bool
	cutShort   int // how many of the first reasons for being undecided say why it is unfinished
}

// Reservations returns the reasons why it is undecided that its history would not show.
func (r *Result) Reservations() []string { return r.Undecided[r.cutShort:] }

// Violation is every breach of one property at one queue for one cause. The first of its seeds supplies the witness.
type Violation struct {
	Property checkers.Property `json:"property"`
	Queue    string            `json:"queue"`
	Cause    string            `json:"cause"`
	Seeds    []uint64          `json:"seeds"`
	Count    int64             `json:"count"`
	Known    bool              `json:"known,omitempty"` // to the baseline
	Digest   string            `json:"digest"`          // of the first seed alone
	Message  string            `json:"message"`
	Summary  string            `json:"summary"`
	Shrunk   *Size             `json:"shrunk,omitempty"`
	Repeated Repetition        `json:"repeated,omitempty"`
	Story    []StoryLine       `json:"story,omitempty"`
	Repro    string            `json:"repro,omitempty"`
	Drawing  string            `json:"drawing,omitempty"` // of a history that is not linearizable

	witness checkers.Violation
	cast    *history.Cast // of the witness's run
}

// Repetition is what came of running a failing seed of real code again.
type Repetition string

// The outcomes.
const (
	Exactly     Repetition = "exactly"
	Differently Repetition = "differently"
	NotAtAll    Repetition = "no"
)

// Size is how much there is to a run.
type Size struct {
	Faults   int `json:"faults"`
	Messages int `json:"messages"`
}

// Witness returns the breach that the violation tells of.
func (v *Violation) Witness() checkers.Violation { return v.witness }

// Retell has the violation tell of a smaller run of its first seed.
func (v *Violation) Retell(cast *history.Cast, witness checkers.Violation, size Size) {
	v.witness, v.cast, v.Shrunk = witness, cast, &size
	v.summarise()
}

func (v *Violation) summarise() {
	v.Message, v.Summary = phrase.When(v.witness.Message != 0, v.cast.MessageName(v.witness.Message)), summarise(v.cast, &v.witness)
}

const bugNote = "the verdict stands, but Warren met a bug of its own while "

// NoteBug tells of a panic in what was done once the verdict was in.
func (r *Result) NoteBug(doing string) { r.Notes = append(slices.Clip(r.Notes), bugNote+doing) }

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
	known := slices.ContainsFunc(r.Violations, func(v *Violation) bool { return v.Known })
	switch surprising, missing := r.surprises(); {
	case len(surprising)+len(missing) > 0:
		return Unexpected
	case r.unfinished || r.Verdict == Unknown || known && len(r.Undecided) > 0:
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

// IsSurprise reports whether a violation is missing from the baseline or, if there is none, is not expected.
func (r *Result) IsSurprise(v *Violation) bool {
	return !v.Known && (r.baselined || !slices.Contains(r.Expected, v.Property))
}

// surprises returns the properties that broke unexpectedly and, once every seed is in, those that unexpectedly held.
func (r *Result) surprises() (broke, held []checkers.Property) {
	for _, v := range r.Violations {
		if r.IsSurprise(v) {
			broke = append(broke, v.Property)
		}
	}
	if violated := r.violated(); !r.unfinished && !r.partial && r.Seeds > 0 {
		held = slices.DeleteFunc(slices.Clone(r.Expected), func(p checkers.Property) bool { return slices.Contains(violated, p) })
	}
	return slices.Compact(broke), held
}

// failingSeeds returns how many broke a property, or with none any.
func (r *Result) failingSeeds(property checkers.Property) int {
	failing := map[uint64]bool{}
	for _, v := range r.Violations {
		for _, seed := range v.Seeds {
			if property == "" || v.Property == property {
				failing[seed] = true
			}
		}
	}
	return len(failing)
}

const resultFormat = 1

type resultFile struct {
	Format    int       `json:"format"`
	Scenarios []*Result `json:"scenarios"`
}

// WriteJSON writes results in format 1.
func WriteJSON(w io.Writer, results []*Result) error {
	return encodeJSON(w, resultFile{resultFormat, results})
}

func encodeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
