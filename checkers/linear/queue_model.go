package linear

import (
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// queueState is in strings so that it can be compared. Each but ready has a byte for each item.
type queueState struct {
	ready   string // items, in the order put
	takes   string // 1 once it has had its first
	returns string
	finals  string
}

type queueOperation struct {
	do    func(queueState) (queueState, bool)
	words string
}

// SearchQueue is the definition that CheckQueue must agree with, one operation at a time.
// It counts in bytes, so it takes fewer than 256 operations.
func SearchQueue(items []Item) *Search {
	zeros := strings.Repeat("\x00", len(items))
	s := &Search{model: porcupine.Model{
		Init: func() any { return queueState{"", zeros, zeros, zeros} },
		Step: func(state, input, _ any) (bool, any) {
			next, legal := input.(*queueOperation).do(state.(queueState))
			return legal, next
		},
		Hash: func(state any) uint64 {
			return hashOf(state.(queueState).ready + state.(queueState).returns)
		},
		DescribeOperation: func(input, _ any) string { return input.(*queueOperation).words },
		DescribeState: func(state any) string {
			var names []string
			for _, i := range []byte(state.(queueState).ready) {
				names = append(names, items[i].Name)
			}
			return "ready: [" + strings.Join(names, " ") + "]"
		},
	}}
	for i := range items {
		s.addItem(items, byte(i))
	}
	s.add(Interval{Forever + 1, Forever + 1}, &queueOperation{words: "end: nothing is missing", do: func(q queueState) (queueState, bool) {
		for i := range items {
			if int(q.finals[i]) < items[i].Owed {
				return q, false
			}
		}
		return q, true
	}})
	return s
}

func (s *Search) addItem(items []Item, i byte) {
	item := &items[i]
	if item.Put.Call < Forever {
		s.add(item.Put, &queueOperation{words: "publish " + item.Name, do: func(q queueState) (queueState, bool) {
			q.ready += string([]byte{i})
			return q, true
		}})
	}
	for _, from := range item.Returns {
		s.add(Interval{from, Forever}, &queueOperation{words: item.Name + " may come again", do: func(q queueState) (queueState, bool) {
			q.returns = plus(q.returns, i, 1)
			return q, true
		}})
	}
	for _, take := range item.Takes {
		s.add(take.Interval, &queueOperation{words: take.Words + " " + item.Name, do: func(q queueState) (queueState, bool) {
			if take.Final {
				q.finals = plus(q.finals, i, 1)
			}
			if q.takes[i] > 0 {
				returned := q.returns[i] > 0
				q.returns = plus(q.returns, i, -1)
				return q, returned
			}
			ready := []byte(q.ready)
			head := slices.IndexFunc(ready, func(j byte) bool {
				return !slices.ContainsFunc(ready, func(k byte) bool { return items[k].Level > items[j].Level })
			})
			if head < 0 || ready[head] != i {
				return q, false
			}
			q.ready, q.takes = q.ready[:head]+q.ready[head+1:], plus(q.takes, i, 1)
			return q, true
		}})
	}
}

func plus(counts string, i byte, change int) string {
	return counts[:i] + string([]byte{byte(int(counts[i]) + change)}) + counts[i+1:]
}
