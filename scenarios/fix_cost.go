package scenarios

import (
	"slices"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/reports"
)

// flatOutMessages is how many each producer sends to show the top throughput.
const flatOutMessages = 2000

// cost takes the result of the scenario under its faults, and runs it twice without any. It returns nil if that meets a bug.
func (s *Scenario) cost(result *reports.Result, bugs *bugLog) (cost *reports.Cost) {
	bugs.guard("measuring the cost of a fix on", s.FirstSeed(), func() { cost = s.measureCost(result) })
	return cost
}

func (s *Scenario) measureCost(result *reports.Result) *reports.Cost {
	sent := float64(max(1, result.Messages.Sent))
	cost := &reports.Cost{FailedShare: float64(result.Messages.Failed) / sent, ParkedShare: float64(result.Messages.Parked) / sent}
	calm := &trial{scenario: s, seed: s.FirstSeed(), plan: s.plan, cast: s.cast}
	calm.plan.Faults, calm.plan.Failpoints, calm.plan.Only = nil, nil, nil
	cost.MeanLatencyMS = calm.run().Meter.MeanLatencyMS()

	calm.plan.Producers, calm.plan.Consumers = slices.Clone(s.plan.Producers), slices.Clone(s.plan.Consumers)
	for i := range calm.plan.Producers {
		span := s.messagesOf(i)
		calm.plan.Producers[i].Schedule, calm.plan.Producers[i].Start = nil, 0
		calm.plan.Only = append(calm.plan.Only, app.Span{First: span.First, Last: min(span.Last, span.First+flatOutMessages-1)})
	}
	for i := range calm.plan.Consumers {
		calm.plan.Consumers[i].Start = 0
	}
	pace := reports.NewPace(&calm.cast)
	calm.run(pace)
	cost.MessagesPerSecond = pace.Achieved()
	return cost
}
