// Package scenarios reads scenario files and runs them: it turns a file and a seed into a plan for the
// model, hands the history to the checkers, and gathers the verdicts of many seeds. It must know nothing
// of flags or exit codes.
package scenarios

import (
	"github.com/warren/warren/model"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// Scenario is a checked scenario file, ready to run with any seed, on any number of goroutines.
type Scenario struct {
	Name        string
	Description string
	Base        string // the scenario that it changes, if any

	argument string
	flags    []string // that it takes, beside the sets, to run it again
	sets     []string
	tree     *document.Node // with the definitions merged in and the sets applied
	written  *document.Node // the same, without what presets and mixes fill in
	imported *export
	unbound  []*document.Node // the definitions' bindings to nothing

	seeds int
	seed  *uint64
	repro *reproEntry

	plan         model.Plan
	cast         history.Cast
	parties      []party
	keys         int
	originations []origination   // by route
	filters      []stream.Filter // by consumer
	busyQueues   []history.QueueID
	tiedPolicies []topology.Name

	chaos    chaosEntry
	choices  []chaosChoice
	activity func() *activity // measured once, when first needed

	criteria
	code Code

	// Only with a Program.
	simulated   []bool // by producer
	vhost       string
	programGaps []gap
	insists     bool // it lists what to check

	notes      []string
	undecided  []string // why no run of it can pass
	unrunnable bool
}
