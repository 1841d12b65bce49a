package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warren/warren/checkers"
)

// Shard is what a merge needs of one part of a scenario's seeds.
type Shard struct {
	Index       int    `json:"index"` // from 1
	Count       int    `json:"count"`
	Fingerprint string `json:"fingerprint"` // of the scenario, its seeds and Warren's version
	Brief       Brief  `json:"brief"`
	Totals      Totals `json:"totals"`
}

// Merge returns what one run would have found, from the results of all its shards.
func Merge(paths []string) ([]*Result, error) {
	var shards [][]*Result
	pathOf := map[int]string{}
	for _, path := range paths {
		results, err := readResults(path)
		if err != nil {
			return nil, err
		}
		isNoShard := func(r *Result) bool {
			return r.Shard == nil || r.Shard.Fingerprint == "" || r.Shard.Brief.Name != r.Name || r.Shard.Totals.Judged+r.Shard.Totals.Crashed != r.Seeds
		}
		if shards = append(shards, results); slices.ContainsFunc(results, isNoShard) {
			return nil, fmt.Errorf("%s is not the result of a run with --shard", path)
		}
		if err := checkMatch(shards[0], results); err != nil {
			return nil, fmt.Errorf("%s and %s are not shards of one run: %w", paths[0], path, err)
		}
		shard := results[0].Shard
		if other, taken := pathOf[shard.Index]; taken {
			return nil, fmt.Errorf("%s and %s are both shard %d/%d", other, path, shard.Index, shard.Count)
		}
		pathOf[shard.Index] = path
	}
	for index, all := 1, shards[0][0].Shard.Count; index <= max(all, len(paths)); index++ {
		if pathOf[index] == "" {
			return nil, fmt.Errorf("shard %d/%d is missing", index, all)
		}
	}
	slices.SortFunc(shards, func(a, b []*Result) int { return a[0].Shard.Index - b[0].Shard.Index })
	merged := make([]*Result, len(shards[0]))
	for i, first := range shards[0] {
		var parts []*Result
		for _, results := range shards {
			parts = append(parts, named(results, first.Name))
		}
		merged[i] = mergeOne(parts)
	}
	return merged, nil
}

func named(results []*Result, name string) *Result {
	if i := slices.IndexFunc(results, func(r *Result) bool { return r.Name == name }); i >= 0 {
		return results[i]
	}
	return nil
}

func checkMatch(first, other []*Result) error {
	for _, r := range slices.Concat(first, other) {
		switch a, b := named(first, r.Name), named(other, r.Name); {
		case a == nil || b == nil:
			return fmt.Errorf("only one has the scenario %q", r.Name)
		case a.Shard.Count != b.Shard.Count:
			return fmt.Errorf("one is of %d shards, and the other of %d", a.Shard.Count, b.Shard.Count)
		case a.Shard.Fingerprint != b.Shard.Fingerprint:
			return fmt.Errorf("they differ in the settings or the seeds of %q, or in Warren's version", r.Name)
		}
	}
	return nil
}

func mergeOne(parts []*Result) *Result {
	totals, brief := newTotals(), parts[0].Shard.Brief
	var found, tolerated []*Violation
	for i, part := range parts {
		totals.add(&part.Shard.Totals)
		found, tolerated = append(found, part.Violations...), append(tolerated, part.Allowed...)
		if i > 0 {
			brief.Interrupted, brief.SeedsLeft = brief.Interrupted || part.Shard.Brief.Interrupted, brief.SeedsLeft+part.Shard.Brief.SeedsLeft
		}
	}
	violations := mergeViolations(found)
	r := totals.result(&brief, violations, mergeViolations(tolerated), false)
	// A shard's fix is for the failures that it saw, so it stands only if those were all.
	for _, part := range parts {
		if part.Fix != nil && len(part.Violations) == len(violations) && (r.Fix == nil || len(r.Fix.Sets) == 0) {
			r.Fix = part.Fix
		}
		for _, note := range part.Notes {
			if doing, isBug := strings.CutPrefix(note, bugNote); isBug {
				r.NoteBug(doing)
			}
		}
	}
	return r
}

// mergeViolations has each told by the shard that holds its lowest seed.
func mergeViolations(all []*Violation) (merged []*Violation) {
	var order []likeness
	alike := map[likeness][]*Violation{}
	for _, v := range all {
		if alike[v.likeness()] == nil {
			order = append(order, v.likeness())
		}
		alike[v.likeness()] = append(alike[v.likeness()], v)
	}
	for _, key := range order {
		whole := *slices.MinFunc(alike[key], func(a, b *Violation) int { return cmp.Compare(slices.Min(a.Seeds), slices.Min(b.Seeds)) })
		whole.Seeds, whole.Count, whole.Known = nil, 0, false // only the merge's own baseline counts
		for _, part := range alike[key] {
			whole.Seeds, whole.Count = append(whole.Seeds, part.Seeds...), whole.Count+part.Count
		}
		merged = append(merged, &whole)
	}
	return merged
}

// likeness is what makes violations of different runs the same one.
type likeness struct {
	property     checkers.Property
	queue, cause string
}

func (v *Violation) likeness() likeness { return likeness{v.Property, v.Queue, v.Cause} }

func (v *Violation) isLike(other *Violation) bool { return v.likeness() == other.likeness() }

// Baseline is an earlier run, whose failures are known.
type Baseline struct {
	results []*Result
	anyName bool
}

// ReadBaseline takes the number of scenarios to be compared with it. One is compared with one whatever their names.
func ReadBaseline(path string, scenarios int) (*Baseline, error) {
	results, err := readResults(path)
	if err == nil && results[0].Shard != nil {
		err = fmt.Errorf("%s is one shard; a baseline must be a whole run, or a merge", path)
	}
	return &Baseline{results, scenarios == 1 && len(results) == 1}, err
}

// Apply marks the violations that the baseline has too. It does nothing on nil.
func (b *Baseline) Apply(r *Result) {
	if b == nil {
		return
	}
	old := named(b.results, r.Name)
	if b.anyName {
		old = b.results[0]
	}
	if r.baselined = old != nil; old == nil {
		old, r.Notes = &Result{}, append(slices.Clone(r.Notes), "the baseline has no scenario of this name")
	}
	var gone []string
	for _, v := range r.Violations {
		v.Known = slices.ContainsFunc(old.Violations, v.isLike)
	}
	for _, v := range old.Violations {
		if !r.partial && !slices.ContainsFunc(r.Violations, v.isLike) {
			gone = append(gone, v.kind())
		}
	}
	if len(gone) > 0 {
		r.Notes = append(slices.Clone(r.Notes), "in the baseline, and not seen now: "+strings.Join(gone, "; "))
	}
	r.AsExpected = r.Outcome() == AsExpected
}
