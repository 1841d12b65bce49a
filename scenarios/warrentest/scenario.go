// Package warrentest puts your own Go code under Warren's simulated RabbitMQ, from `go test`.
//
// A handler can take the place of a scenario's consumer: see [Scenario.Handle] and [Scenario.Check]. Or unmodified
// amqp091-go code can take the place of all its clients: see [Scenario.CheckProgram].
//
// It is the only package of Warren to import. The others can change in any release.
package warrentest

import (
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/scenarios"
)

// Scenario is a scenario, with your code in it. Its methods return changed copies, and report no errors: a mistake
// is found when it is run.
type Scenario struct {
	source     scenarios.Source
	handlers   map[string]func() Handler
	properties []scenarios.OwnProperty
	simulated  []string
	patience   time.Duration
}

// Load names a scenario file, or a scenario of the library.
func Load(fileOrName string) Scenario {
	return Scenario{source: scenarios.Source{Argument: fileOrName}}
}

// Parse takes the text of a scenario file.
func Parse(yaml string) Scenario {
	return Scenario{source: scenarios.Source{Argument: "scenario", Text: yaml + "\n"}}
}

// Set changes settings as the command's --set does, as in "seeds=500", "consumers.billing.prefetch=50" or
// "queues[+]={name: audit}".
func (s Scenario) Set(settings ...string) Scenario {
	s.source.Sets = slices.Concat(s.source.Sets, settings)
	return s
}

// Handle has a function take the place of a consumer's idempotency, effect and onward publish. The scenario still says
// how the consumer subscribes, when it acknowledges, and what it does about an error.
func (s Scenario) Handle(consumer string, handler Handler) Scenario {
	return s.HandleEach(consumer, func() Handler { return handler })
}

// HandleEach is Handle for a handler that keeps something in memory. Each of the consumer's processes makes its own,
// and makes another after a crash.
func (s Scenario) HandleEach(consumer string, newHandler func() Handler) Scenario {
	handlers := map[string]func() Handler{}
	maps.Copy(handlers, s.handlers)
	handlers[consumer], s.handlers = newHandler, handlers
	return s
}

// String describes the scenario, as rapid does when it has drawn one.
func (s Scenario) String() string {
	text := s.source.Text
	if text == "" {
		text = s.source.Argument + "\n"
	}
	for _, set := range s.source.Sets {
		text += "--set " + set + "\n"
	}
	return text
}

// GoString is String, for the verb %#v.
func (s Scenario) GoString() string { return s.String() }
