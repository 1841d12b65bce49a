package scenarios

import (
	"cmp"
	"slices"
	"strconv"
)

// Served is a scenario as `warren serve` is given it.
type Served struct {
	File      string // a scenario, an export or nothing
	Selection Selection
	Version   string // in place of the file's, unless zero; as is Nodes
	Nodes     int
	Simulate  []string
	Command   []string // or nil
}

// LoadServed reads a scenario for real clients on a port.
func LoadServed(served Served) (*Scenario, error) {
	sets, err := served.Selection.settings()
	if err != nil {
		return nil, err
	}
	if served.Version != "" {
		sets = append(sets, "broker.version="+served.Version)
	}
	if served.Nodes != 0 {
		sets = append(sets, "broker.nodes="+strconv.Itoa(served.Nodes))
	}
	namesExport, tree, err := readBrokerTree(served.File)
	if err != nil {
		return nil, err
	}
	replay := slices.DeleteFunc([]string{"warren", "serve", served.File}, func(word string) bool { return word == "" })
	for _, set := range sets {
		replay = append(replay, asFlag(set)...)
	}
	for _, name := range served.Simulate {
		replay = append(replay, "--simulate", name)
	}
	code := Code{Program: &Program{Simulate: served.Simulate, Killable: served.Command != nil}, Replay: func(seed string) []string {
		if served.Command == nil {
			return slices.Concat(replay, []string{"--seed", seed})
		}
		return slices.Concat(replay, []string{"--seed", seed, "--"}, served.Command)
	}}
	return origin{argument: served.File, path: cmp.Or(served.File, programName)}.compileTree(tree, namesExport, sets, code)
}
