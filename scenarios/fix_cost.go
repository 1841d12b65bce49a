package scenarios

import (
	"slices"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// flatOutMessages is how many each producer sends to show the top throughput.
const flatOutMessages = 2000

// cost takes the result of the scenario under its faults, and runs it twice without any.
func (s *Scenario) cost(result *reports.Result) *reports.Cost {
	sent := float64(max(1, result.Messages.Sent))
	cost := &reports.Cost{FailedShare: float64(result.Messages.Failed) / sent, ParkedShare: float64(result.Messages.Parked) / sent}
	calm := &trial{scenario: s, seed: s.FirstSeed(), plan: s.plan, cast: s.cast}
	calm.plan.Faults, calm.plan.Failpoints, calm.plan.Only = nil, nil, nil
	if run := guarded(calm.seed, func() *reports.Run { return calm.run() }); run.Bug == "" {
		cost.MeanLatencyMS = run.Meter.MeanLatencyMS()
	}

	calm.plan.Producers, calm.plan.Consumers = slices.Clone(s.plan.Producers), slices.Clone(s.plan.Consumers)
	for i := range calm.plan.Producers {
		span := s.messagesOf(i)
		calm.plan.Producers[i].Schedule, calm.plan.Producers[i].Start = nil, 0
		calm.plan.Only = append(calm.plan.Only, app.Span{First: span.First, Last: min(span.Last, span.First+flatOutMessages-1)})
	}
	for i := range calm.plan.Consumers {
		calm.plan.Consumers[i].Start = 0
	}
	pace := &pace{last: history.Applied}
	if len(s.plan.Consumers) == 0 {
		pace.last = history.Enqueued
	}
	if guarded(calm.seed, func() *reports.Run { return calm.run(pace) }); pace.ended > pace.began {
		cost.MessagesPerSecond = float64(pace.count) / (pace.ended - pace.began).Seconds()
	}
	return cost
}

// pace counts the messages that get to their last stage.
type pace struct {
	last         history.Kind
	done         history.MessageSet
	count        int
	began, ended sim.Time
}

func (p *pace) Read(events []history.Event) {
	for i := range events {
		switch e := &events[i]; {
		case e.Kind == history.Sent && p.began == 0:
			p.began = e.At
		case e.Kind == p.last:
			if p.ended = e.At; p.done.Add(e.Message) {
				p.count++
			}
		}
	}
}
