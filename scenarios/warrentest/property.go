package warrentest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/sim/history"
	"github.com/warren/warren/sim/history/jsonl"
)

// History is one whole run.
type History struct {
	Events []Event
	Rows   map[string]string // that handlers have left in the database
}

// Event is a line of a history, as `warren check` reads them. A field that does not apply is empty.
type Event struct {
	At                           time.Duration
	Kind                         string // such as sent, owed, delivered or applied
	Message, Key                 string
	Producer, Consumer, Instance string
	Node, Queue, Cause           string
	Flags                        []string // such as redelivered

	id history.MessageID
}

// Errorf returns an error for a property, whose story is then that of the event's message.
func (e Event) Errorf(format string, args ...any) error {
	return &breach{fmt.Errorf(format, args...), e.id}
}

type breach struct {
	error
	message history.MessageID
}

// Property adds one of your own, which fails by returning an error. It is also given the runs of shrinking, so it must not
// count on how many messages there are. A scenario's expect cannot name it: to want it to fail, use Explore.
func (s Scenario) Property(name string, holds func(History) error) Scenario {
	judge := func(log *history.Log, rows map[string]string) (wrong string, witness history.MessageID) {
		defer func() {
			if problem := recover(); problem != nil {
				wrong = fmt.Sprint("the property panicked: ", problem)
			}
		}()
		err := holds(History{eventsOf(log), rows})
		if err == nil {
			return "", 0
		}
		if blamed, found := errors.AsType[*breach](err); found {
			witness = blamed.message
		}
		return name + " does not hold: " + err.Error(), witness
	}
	s.properties = append(slices.Clip(s.properties), scenarios.OwnProperty{Name: checkers.Property(name), Judge: judge})
	return s
}

func eventsOf(log *history.Log) []Event {
	events, namer, keys := make([]Event, len(log.Events)), jsonl.NewNamer(&log.Cast), map[history.MessageID]string{}
	for i := range log.Events {
		e, line := &log.Events[i], namer.Line(&log.Events[i])
		if e.Kind == history.Sent {
			keys[e.Message] = string(line.Key)
		}
		events[i] = Event{
			At: e.At, Kind: line.Event, Message: string(line.Message), Key: keys[e.Message], Producer: line.Producer, Consumer: line.Consumer,
			Instance: line.Instance, Node: line.Node, Queue: line.Queue, Cause: line.Cause, Flags: line.Flags, id: e.Message,
		}
	}
	return events
}
