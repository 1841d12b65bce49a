package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
)

// gap is something in a topology that the model does not have. A workload that meets one cannot pass.
type gap struct {
	feature  string
	noun     string        // of what has it: queue, exchange, policy, vhost, or "" for the broker
	name     topology.Name // with no Vhost, that name in any
	stopsRun bool          // simulating without it would be guesswork
	served   bool          // it is a gap for simulated clients only

	binding *topology.Binding // if it leads to nothing; then only messages that match it meet the gap
	entry   *document.Node    // if a scenario can close the gap by giving this entry again
}

func (g *gap) isOn(noun string, name topology.Name) bool {
	return g.noun == noun && g.name.Name == name.Name && (g.name.Vhost == "" || g.name.Vhost == name.Vhost)
}

// describeGaps puts each feature on one line, with the first few things that have it.
func describeGaps(gaps []*gap, usualVhost string) []string {
	type kind struct{ feature, noun string }
	var kinds []kind
	names := map[kind][]string{}
	for _, g := range gaps {
		k, name := kind{g.feature, g.noun}, queueLabel(usualVhost, g.name.Vhost, g.name.Name)
		if names[k] == nil {
			kinds = append(kinds, k)
		}
		names[k] = append(names[k], name)
	}
	var lines []string
	for _, k := range kinds {
		line := k.feature
		if k.noun != "" {
			line += fmt.Sprintf(" on %s %s", k.noun, firstFew(slices.Compact(slices.Sorted(slices.Values(names[k])))))
		}
		lines = append(lines, line)
	}
	return lines
}

func firstFew(names []string) string {
	const listed = 3
	if len(names) > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listed], ", "), len(names)-listed)
	}
	return strings.Join(names, ", ")
}
