package scenarios

import (
	"fmt"

	"github.com/warren/warren/reports"
)

// Faults describes every fault of a seed, as a scenario file would.
func (s *Scenario) Faults(seed uint64) []string {
	var lines []string
	if !s.unrunnable {
		for _, f := range s.trial(seed).plan.Faults {
			lines = append(lines, faultLine(&f))
		}
	}
	return lines
}

// Plot runs one seed, writes its plots into a folder, and returns their paths.
func (s *Scenario) Plot(seed uint64, out string) ([]string, error) {
	if s.unrunnable {
		return nil, fmt.Errorf("%s cannot be simulated: %s", s.Name, s.undecided[len(s.undecided)-1])
	}
	t := s.trial(seed)
	meter := reports.NewMeter(&t.cast)
	timeline := meter.KeepTimeline()
	t.measure(meter)
	return timeline.WritePlots(fmt.Sprintf("%s, seed %d", s.Name, seed), out)
}
