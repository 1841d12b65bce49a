package linear

import (
	"cmp"
	"hash/fnv"
	"io"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Verdict is what a search came to.
type Verdict uint8

// The verdicts.
const (
	Linearizable Verdict = iota
	NotLinearizable
	GaveUp
)

// mostSteps bounds a search. Porcupine's own bound is a time, which would make a verdict depend on the machine.
const mostSteps = 200_000

// Search is operations, and the model that porcupine holds them against.
type Search struct {
	model      porcupine.Model
	operations []porcupine.Operation
}

func (s *Search) add(in Interval, input any) {
	s.operations = append(s.operations, porcupine.Operation{Input: input, Call: int64(in.Call), Return: int64(in.Return)})
}

// bounded returns a model that refuses every step once it has taken too many, and says so.
func (s *Search) bounded(spent *bool) porcupine.Model {
	model, left := s.model, mostSteps+100*len(s.operations)
	model.StepContext = nil
	model.Step = func(state, input, output any) (bool, any) {
		if left--; left < 0 {
			*spent = true
			return false, state
		}
		return s.model.Step(state, input, output)
	}
	return model
}

// Run searches for an order of the operations.
func (s *Search) Run() Verdict {
	var spent bool
	switch found := porcupine.CheckOperations(s.bounded(&spent), s.operations); {
	case found:
		return Linearizable
	case spent:
		return GaveUp
	}
	return NotLinearizable
}

// Write writes porcupine's page of the operations, with the longest orders that it found.
func (s *Search) Write(page io.Writer) error {
	operations := slices.SortedStableFunc(slices.Values(s.operations), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var lanes []int64 // when each is free
	for i := range operations {
		o := &operations[i]
		if o.ClientId = slices.IndexFunc(lanes, func(free int64) bool { return free < o.Call }); o.ClientId < 0 {
			o.ClientId, lanes = len(lanes), append(lanes, 0)
		}
		lanes[o.ClientId], o.Metadata = o.Return, Interval{time.Duration(o.Call), time.Duration(o.Return)}
	}
	model := s.bounded(new(bool))
	_, orders := porcupine.CheckOperationsVerbose(model, operations, 0)
	return porcupine.Visualize(s.model, orders, page)
}

func (in Interval) String() string {
	switch {
	case in.Call >= Forever:
		return "at the end"
	case in.Return >= Forever:
		return "from " + in.Call.String() + " on"
	}
	return in.Call.String() + " to " + in.Return.String()
}

func hashOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}
