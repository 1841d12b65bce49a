package scenarios

import (
	"cmp"
	"slices"

	"github.com/warren/warren/scenarios/document"
)

// ofTheRun are the keys that say what happened in a repro, rather than how its system was set up.
var ofTheRun = []string{"name", "seed", "repro", "only", "faults", "failpoints"}

// loadAgainst puts a repro's seed, messages and faults on today's settings.
func loadAgainst(repro, today origin, sets []string) (*Scenario, error) {
	saved, _, err := repro.readWithBases(0)
	if err != nil {
		return nil, err
	}
	if saved.Get("repro") == nil || saved.Get("seed") == nil || saved.Get("name") == nil {
		return nil, saved.Errorf("--against takes repro files, and this is not one")
	}
	tree, namesExport, err := today.readWithBases(0)
	if err != nil {
		return nil, err
	}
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
	s, err := loadTree(tree, repro, namesExport, sets)
	if err == nil {
		s.flags = []string{"--against", today.argument}
	}
	return s, err
}
