package scenarios

import (
	"fmt"
	"slices"

	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

// requests lists the faults that the scenario asks for, as its trials name them.
func (s *Scenario) requests() (asked []string) {
	for _, f := range s.plan.Faults {
		asked = append(asked, f.Asked)
	}
	for i := range s.plan.Failpoints {
		asked = append(asked, failpointRequest(&s.plan.Failpoints[i]))
	}
	for _, choice := range s.choices {
		asked = append(asked, chaosRequest(choice.kind.Name))
	}
	return asked
}

func (s *Scenario) faultNotes(tally *reports.Tally) []string {
	var notes []string
	for i, asked := range s.requests() {
		// One seed is not meant to have every kind of chaos.
		switch effect, drawn := tally.Effect(asked), i >= len(s.plan.Faults)+len(s.plan.Failpoints); {
		case tally.Judged() == 0 || drawn && tally.Judged() == 1:
		case effect.Impact == reports.NeverStruck:
			notes = append(notes, asked+" never happened")
		case effect.Impact == reports.MetNothing:
			notes = append(notes, asked+" never met a message in flight")
		case effect.MostStrikes >= fault.MostFirings:
			notes = append(notes, fmt.Sprintf("%s was turned off once it had fired %d times, so that the run could end", asked, fault.MostFirings))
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
	for i, p := range s.parties[:len(s.plan.Producers)] {
		if tally.Succeeded(p.clients[0]) == 0 && s.plan.Only.Count(s.messagesOf(i)) > 0 {
			reasons = append(reasons, fmt.Sprintf("no publish of producer %s ever succeeded", p.name))
		}
	}
	struck := slices.ContainsFunc(s.requests(), func(asked string) bool { return tally.Effect(asked).Impact != reports.NeverStruck })
	switch {
	case s.repro != nil && tally.MostFaultsMet() < s.repro.FaultsMet:
		reasons = append(reasons, fmt.Sprintf("%d of this repro's faults met a message when it was made, and now %d do, so it no longer tests what it did",
			s.repro.FaultsMet, tally.MostFaultsMet()))
	case !struck && len(s.requests())+len(s.chaos.Kinds) > 0 && (len(s.choices) == 0 || tally.Judged() > 1):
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
