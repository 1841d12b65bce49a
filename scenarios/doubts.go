package scenarios

import (
	"fmt"

	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

func (s *Scenario) faultNotes(tally *reports.Tally) []string {
	var notes []string
	for i, f := range s.plan.Faults {
		switch impact := tally.Impact(i); {
		case tally.Judged() == 0:
		case impact == reports.NeverStruck:
			notes = append(notes, fmt.Sprintf("%s of %s never happened: nothing set it off from %v on", f.Kind, f.Target, f.At))
		case impact == reports.TooLate:
			notes = append(notes, fmt.Sprintf("%s of %s at %v came after the last message was handled", f.Kind, f.Target, f.At))
		}
	}
	if seeds := tally.SeedsWith(history.PartitionLoser); seeds > 0 && s.plan.Broker.PartitionHandling == broker.Ignore {
		notes = append(notes, fmt.Sprintf("in %d of the seeds the cluster stayed split until healing restarted its minority, "+
			"as an operator must; that also frees the clients that were stuck there", seeds))
	}
	if seeds := tally.SeedsWith(history.AlarmRaised); seeds > 0 && s.plan.Broker.Limits != [2]int64{} {
		notes = append(notes, fmt.Sprintf("in %d of the seeds a node raised a memory or disk alarm", seeds))
	}
	return notes
}

// untested gives the reasons, known only after running, why the runs do not amount to a pass.
func (s *Scenario) untested(tally *reports.Tally) []string {
	if tally.Judged() == 0 {
		return nil
	}
	var reasons []string
	for _, p := range s.parties[:len(s.plan.Producers)] {
		if tally.Succeeded(p.clients[0]) == 0 {
			reasons = append(reasons, fmt.Sprintf("no publish of producer %s ever succeeded", p.name))
		}
	}
	if s.wantedFaultsAndGotNone(tally) {
		reasons = append(reasons, "none of the faults asked for can have happened")
	}
	noRoom := len(s.choices) > 0 && !s.hasRoomForAnOutage()
	for _, choice := range s.choices {
		if noRoom && choice.kind.TakesDown {
			reasons = append(reasons, fmt.Sprintf(
				"chaos can never have %s while messages move, as the faults listed use up chaos.nodes_down", choice.kind.Name))
		}
	}
	return reasons
}

func (s *Scenario) wantedFaultsAndGotNone(tally *reports.Tally) bool {
	for i := range s.plan.Faults {
		if tally.Impact(i) != reports.NeverStruck {
			return false
		}
	}
	return len(s.plan.Faults)+len(s.chaos.Kinds) > 0 && len(s.choices) == 0
}
