package linear

import (
	"fmt"
	"time"

	"github.com/anishathalye/porcupine"
)

// Verb is what an access does to a register, which holds zero until it is written.
type Verb uint8

// The verbs. Those before Write also see what was there.
const (
	Read  Verb = iota
	Claim      // writes only over zero
	Raise      // writes only over less
	Write
	expire
)

// Access is one operation on a register.
type Access struct {
	Interval
	Verb         Verb
	Value, Found uint32
	Life         time.Duration // of what it writes; zero for no end
	Unanswered   bool          // it may or may not have taken effect, and saw nothing

	number int
}

type registerState struct {
	value  uint32
	writer int // whose expiry applies
}

// SearchRegister returns the search for an order of accesses. An expiry is an operation of its own.
func SearchRegister(accesses []Access) *Search {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{registerState{}} },
		Step: func(state, input, _ any) []any { return input.(*Access).outcomes(state.(registerState)) },
		Hash: func(state any) uint64 { return uint64(state.(registerState).value) },

		DescribeOperation: func(input, _ any) string { return input.(*Access).words() },
		DescribeState:     func(state any) string { return fmt.Sprint(state.(registerState).value) },
	}
	s := &Search{model: model.ToModel()}
	for i, a := range accesses {
		a.number = i + 1
		if s.add(a.Interval, &a); a.Life > 0 && (a.Unanswered || a.writesOver(a.Found)) {
			s.add(Interval{a.Call + a.Life, a.Return + a.Life}, &Access{Verb: expire, number: a.number})
		}
	}
	return s
}

func (a *Access) writesOver(old uint32) bool {
	return a.Verb == Write || a.Verb == Claim && old == 0 || a.Verb == Raise && old < a.Value
}

func (a *Access) outcomes(before registerState) []any {
	after := before
	switch {
	case a.Verb == expire && before.writer == a.number:
		after = registerState{}
	case a.writesOver(before.value) && a.Life > 0:
		after = registerState{a.Value, a.number}
	case a.writesOver(before.value):
		after = registerState{value: a.Value}
	}
	switch {
	case a.Unanswered:
		return []any{before, after}
	case a.Verb < Write && a.Found != before.value:
		return nil
	}
	return []any{after}
}

func (a *Access) words() string {
	words := [...]string{Read: "read", Claim: "set if absent", Raise: "raise to", Write: "set", expire: "expire"}[a.Verb]
	if a.Verb != Read && a.Verb != expire {
		words += fmt.Sprint(" ", a.Value)
	}
	switch {
	case a.Unanswered:
		return words + ": no answer"
	case a.Verb < Write:
		return words + fmt.Sprint(": found ", a.Found)
	}
	return words
}
