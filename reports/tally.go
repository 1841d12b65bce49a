package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// Run is what one seed came to.
type Run struct {
	Seed       uint64
	Bug        string // what Warren itself panicked with; then nothing below is set
	Digest     uint64
	Steps      uint64 // what it cost, in events
	Bytes      int64  // sent over the network
	CutShort   string // why it did not get to its end
	Violations []checkers.Violation
	Allowed    []checkers.Violation
	Counts     checkers.Counts
	Succeeded  []int64 // by ClientID
	Meter      *Meter
}

// Tally adds up runs. What it comes to does not depend on their order.
type Tally struct {
	Totals
	violations map[violationKey]*Violation
	allowed    map[violationKey]*Violation
}

type violationKey struct {
	property checkers.Property
	queue    string // by name, as real code may declare queues in any order
	cause    history.Cause
}

// NewTally returns an empty tally.
func NewTally() *Tally {
	return &Tally{newTotals(), map[violationKey]*Violation{}, map[violationKey]*Violation{}}
}

// Add counts a run.
func (t *Tally) Add(run *Run) {
	t.add(run.totals())
	addViolations(t.violations, run, run.Violations)
	addViolations(t.allowed, run, run.Allowed)
}

// share is the run's part of a digest of many seeds, which is the sum of their parts.
func (r *Run) share() uint64 {
	hash := sha256.Sum256(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, r.Seed), r.Digest))
	return binary.BigEndian.Uint64(hash[:])
}

// DigestText returns the digest of a result of this run alone.
func (r *Run) DigestText() string { return digestText(r.share()) }

func digestText(digest uint64) string { return fmt.Sprintf("%016x", digest) }

// addViolations keeps each violation's lowest seed first, with that seed's witness.
func addViolations(into map[violationKey]*Violation, run *Run, found []checkers.Violation) {
	for _, witness := range found {
		key := violationKey{witness.Property, run.Meter.cast.Queues[witness.Queue], witness.Cause}
		if into[key] == nil {
			into[key] = &Violation{}
		}
		v := into[key]
		v.Count += witness.Count
		v.Seeds = append(v.Seeds, run.Seed)
		if last := len(v.Seeds) - 1; run.Seed <= v.Seeds[0] {
			v.Seeds[0], v.Seeds[last] = v.Seeds[last], v.Seeds[0]
			v.witness, v.cast, v.Digest = witness, run.Meter.cast, run.DigestText()
		}
	}
}

// Kinds returns how many kinds of violation there have been.
func (t *Tally) Kinds() int { return len(t.violations) }

// Troubled reports whether some run has failed, or not finished.
func (t *Tally) Troubled() bool { return len(t.violations)+len(t.Unfinished) > 0 }

// Result closes the tally. A shard, if given, is filled in for a merge.
func (t *Tally) Result(brief Brief, shard *Shard) *Result {
	r := t.result(&brief, listed(t.violations), listed(t.allowed), shard != nil)
	if r.Shard = shard; shard != nil {
		shard.Brief, shard.Totals = brief, t.Totals
	}
	return r
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func listed(found map[violationKey]*Violation) (list []*Violation) {
	for key, v := range found {
		v.Property, v.Queue, v.Cause = key.property, key.queue, key.cause.String()
		v.summarise()
		list = append(list, v)
	}
	return list
}

// inOrder never returns nil, which JSON would have as null.
func inOrder(list []*Violation) []*Violation {
	for _, v := range list {
		slices.Sort(v.Seeds)
	}
	rank := func(v *Violation) uint { return uint(slices.Index(checkers.Properties(), v.Property)) } // a user's own come last
	slices.SortFunc(list, func(a, b *Violation) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Property, b.Property), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Cause, b.Cause))
	})
	return append([]*Violation{}, list...)
}
