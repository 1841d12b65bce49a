package reports

import (
	"fmt"
	"slices"

	"github.com/warren/warren/checkers"
)

// Brief is what a result needs to know from its scenario. A merge has nothing else of that.
type Brief struct {
	Name        string              `json:"name"`
	Checked     []checkers.Property `json:"checked"`
	Expect      []checkers.Property `json:"expect"`
	Notes       []string            `json:"notes"`
	Undecided   []string            `json:"undecided"` // reasons why it cannot pass
	Command     []string            `json:"command"`   // replays a seed, given --seed
	Interrupted bool                `json:"interrupted"`
	SeedsLeft   int                 `json:"seeds_left"` // if that is known

	Producers    []string `json:"producers"` // that have messages to send
	Faults       []string `json:"faults"`    // requests that every seed has
	Chaos        []string `json:"chaos"`     // and those that a seed may draw
	WantsFaults  bool     `json:"wants_faults"`
	MostFirings  int      `json:"most_firings"`  // of a failpoint
	FaultsMet    int      `json:"faults_met"`    // in the run that a repro was made from
	HealsSplits  bool     `json:"heals_splits"`  // nothing else does
	LimitsMemory bool     `json:"limits_memory"` // or disk

	Recorded bool                       `json:"-"` // it is a history, and has no seeds to speak of
	Replay   func(seed string) []string `json:"-"` // in place of Command
}

// faultNotes tells of what may mislead.
func (b *Brief) faultNotes(t *Totals) (notes []string) {
	requests := b.Faults
	if t.Judged > 1 { // one seed is not meant to have every kind of chaos
		requests = slices.Concat(b.Faults, b.Chaos)
	}
	for _, asked := range requests {
		switch effect := t.Effects[asked]; {
		case effect.Impact == NeverStruck:
			notes = append(notes, asked+" never happened")
		case effect.Impact == MetNothing:
			notes = append(notes, asked+" never met a message in flight")
		case effect.MostStrikes >= b.MostFirings:
			notes = append(notes, fmt.Sprintf("%s was turned off once it had fired %d times, so that the run could end", asked, b.MostFirings))
		}
	}
	if t.Splits > 0 && b.HealsSplits {
		notes = append(notes, fmt.Sprintf("in %d of the seeds the cluster stayed split until healing restarted its minority, "+
			"as an operator must; that also frees the clients that were stuck there", t.Splits))
	}
	if t.Alarms > 0 && b.LimitsMemory {
		notes = append(notes, fmt.Sprintf("in %d of the seeds a node raised a memory or disk alarm", t.Alarms))
	}
	return notes
}

// untested gives the reasons, known only after running, why the runs do not amount to a pass.
func (b *Brief) untested(t *Totals) (reasons []string) {
	for _, name := range b.Producers {
		if t.Succeeded[name] == 0 {
			reasons = append(reasons, fmt.Sprintf("no publish of producer %s ever succeeded", name))
		}
	}
	struck := slices.ContainsFunc(slices.Concat(b.Faults, b.Chaos), func(asked string) bool { return t.Effects[asked].Impact != NeverStruck })
	switch {
	case t.FaultsMet < b.FaultsMet:
		reasons = append(reasons, fmt.Sprintf("%d of this repro's faults met a message when it was made, and now %d do, so it no longer tests what it did",
			b.FaultsMet, t.FaultsMet))
	case !struck && b.WantsFaults && (len(b.Chaos) == 0 || t.Judged > 1):
		reasons = append(reasons, "none of the faults asked for can have happened")
	}
	return reasons
}
