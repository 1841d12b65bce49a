package scenarios

import (
	"fmt"
	"slices"

	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
)

// brief takes the tally of the seeds from a first one on.
func (s *Scenario) brief(tally *reports.Tally, first uint64) reports.Brief {
	b := reports.Brief{
		Name: s.Name, Checked: s.checked(), Replay: s.code.Replay, Expect: s.expect, Notes: append(s.reproNotes(tally, first), s.notes...),
		Undecided: slices.Clone(s.undecided), Command: append([]string{"warren", "replay", s.argument}, s.flags...),
		MostFirings: fault.MostFirings, HealsSplits: s.plan.Broker.PartitionHandling == broker.Ignore, LimitsMemory: s.plan.Broker.Limits != [2]int64{},
	}
	for _, set := range s.sets {
		b.Command = append(b.Command, asFlag(set)...)
	}
	noRoom := len(s.choices) > 0 && tally.Judged > 0 && !s.hasRoomForAnOutage()
	for _, choice := range s.choices {
		if b.Chaos = append(b.Chaos, chaosRequest(choice.kind.Name)); noRoom && choice.kind.TakesDown {
			b.Undecided = append(b.Undecided, fmt.Sprintf(
				"chaos can never have %s while messages move, as the faults listed use up chaos.nodes_down", choice.kind.Name))
		}
	}
	// A repro has so few messages that its faults may rightly fail them all. It is enough that they succeed without.
	var unhindered []int64
	if s.repro != nil && len(s.plan.Faults) > 0 && tally.Judged > 0 && len(tally.Succeeded) < len(s.plan.Producers) {
		unhindered = guarded(first, func() *reports.Run { return s.trial(first).withFaults(nil).run() }).Succeeded
	}
	for i, p := range s.parties[:len(s.plan.Producers)] {
		if s.plan.Only.Count(s.messagesOf(i)) > 0 && (unhindered == nil || unhindered[p.clients[0]] == 0) {
			b.Producers = append(b.Producers, p.name)
		}
	}
	if s.repro != nil {
		b.FaultsMet = s.repro.FaultsMet
		return b
	}
	for _, f := range s.plan.Faults {
		b.Faults = append(b.Faults, f.Asked)
	}
	for i := range s.plan.Failpoints {
		b.Faults = append(b.Faults, failpointRequest(&s.plan.Failpoints[i]))
	}
	b.WantsFaults = len(b.Faults)+len(s.chaos.Kinds) > 0
	return b
}
