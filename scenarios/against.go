package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// ofTheRun are the keys that say what happened in a repro, rather than how its system was set up.
var ofTheRun = []string{"name", "seed", "repro", "only", "faults", "failpoints"}

// loadAgainst puts a repro's seed, messages and faults on today's settings.
func loadAgainst(repro, today origin, sets []string) (*Scenario, error) {
	then, err := load(repro, nil)
	if err != nil {
		return nil, err
	}
	saved := then.written.Clone()
	if then.repro == nil || then.seed == nil || saved.Get("name") == nil {
		return nil, saved.Errorf("--against takes repro files, and this is not one")
	}
	now, err := load(today, sets)
	if err != nil {
		return nil, err
	}
	if err := renumber(saved, then, now); err != nil {
		return nil, err
	}
	tree := now.written.Clone()
	tree.Keep(func(f document.Field) bool {
		return !slices.Contains(ofTheRun, f.Key) && f.Key != "chaos" && f.Key != "expect"
	})
	for _, field := range saved.Fields {
		switch {
		case slices.Contains(ofTheRun, field.Key):
			tree.Put(field.Key, field.Value)
		case field.Key == "network" || field.Key == "disk": // the seed may have varied what today's settings leave unsaid
			tree.Put(field.Key, overlay("", field.Value, cmp.Or(tree.Get(field.Key), field.Value)))
		}
	}
	now.written = tree
	s, err := now.with(nil)
	if err != nil {
		return nil, err
	}
	s.argument, s.flags = repro.argument, []string{"--against", today.argument}
	for _, p := range then.parties {
		if !slices.ContainsFunc(now.parties, func(other party) bool { return other.name == p.name && other.role == p.role }) {
			s.undecided = append(s.undecided, fmt.Sprintf("%s no longer has the repro's %s %s", now.Name, p.roleName(), p.name))
		}
	}
	return s, nil
}

// renumber keeps each message that a repro names with its producer, wherever that now comes in the list.
func renumber(repro *document.Node, then, now *Scenario) (err error) {
	moved := func(id history.MessageID) history.MessageID {
		for i, p := range then.plan.Producers {
			if old := then.messagesOf(i); id <= old.Last {
				j := slices.IndexFunc(now.plan.Producers, func(other app.ProducerConfig) bool { return other.Name == p.Name })
				if j < 0 || int(id-old.First) >= now.plan.Producers[j].Messages {
					err = repro.Errorf("%s is message %d of producer %s, which %s does not send", id, id-old.First+1, p.Name, now.Name)
					return id
				}
				return now.messagesOf(j).First + id - old.First
			}
		}
		return id - history.MessageID(then.cast.Messages) + history.MessageID(now.cast.Messages) // a batch
	}
	var only app.Selection
	for i := range then.plan.Producers {
		own := then.messagesOf(i)
		for _, span := range then.plan.Only {
			if first, last := max(span.First, own.First), min(span.Last, own.Last); first <= last {
				only = append(only, app.Span{First: moved(first), Last: moved(last)})
			}
		}
	}
	if slices.SortFunc(only, func(a, b app.Span) int { return cmp.Compare(a.First, b.First) }); only != nil {
		repro.Put("only", listOf(only, spanNode))
	}
	for i, f := range then.plan.Faults {
		if f.Message != 0 {
			repro.Get("faults").Items[i].Put("message", text(moved(f.Message).String()))
		}
	}
	return err
}
