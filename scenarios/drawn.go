package scenarios

import (
	"fmt"
	"strings"

	"github.com/warren/warren/sim"
)

// MostFaults returns how many a seed can draw.
func (s *Scenario) MostFaults() int { return s.chaos.Faults }

// DrawFaults returns a fault for each number, if nodes_down leaves room for it, each as an entry of a scenario's faults.
func (s *Scenario) DrawFaults(numbers []uint64) (entries []string, err error) {
	if len(s.choices) == 0 {
		return nil, fmt.Errorf("%s has no chaos to draw faults from", s.Name)
	}
	w := &swarm{Scenario: s, choices: s.choices}
	var episodes []episode
	for _, number := range numbers {
		w.random = sim.NewRand(number, "fault")
		episodes = append(episodes, episode{w.drawFault(w.pick(anyKind))})
	}
	for _, f := range s.limitNodesDown(episodes, new(sim.NewRand(0, "outages"))) {
		var fields []string
		for _, field := range faultNode(&f).Fields {
			fields = append(fields, fmt.Sprintf("%s: %q", field.Key, field.Value.Text))
		}
		entries = append(entries, "{"+strings.Join(fields, ", ")+"}")
	}
	return entries, nil
}
