package jsonl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/sim/history"
)

var kindsByName = func() map[string]history.Kind {
	byName := map[string]history.Kind{}
	for kind := history.Sent; kind < history.KindCount; kind++ {
		byName[kinds[kind].name] = kind
	}
	return byName
}()

func plain(value string) string { return strings.ReplaceAll(strings.ToLower(value), "_", "-") }

func (r *reader) takeEvent(line *Line) error {
	e := history.Event{Kind: kindsByName[plain(line.Event)], Copy: history.CopyID(line.Copy), Key: line.Number, Value: line.Value, Found: line.Found}
	if e.Kind == 0 {
		return fmt.Errorf("there is no event %.60q; the usual ones are sent, owed, failed, rolled-back, applied, held and end", line.Event)
	}
	err := cmp.Or(r.clock.stamp(&e, line), qualify(&e, line), r.place(&e, line))
	if err == nil && e.Kind == history.Sent {
		err = r.send(&e, line)
	}
	err = cmp.Or(err, r.noteKey(e.Message, line.Key))
	r.log.Events, r.lines = append(r.log.Events, e), append(r.lines, int32(r.line))
	return cmp.Or(err, r.tooMany(), r.lacking(&e, line))
}

// qualify reads what needs no cast.
func qualify(e *history.Event, line *Line) error {
	var known bool
	if e.Cause, known = history.CauseNamed(plain(line.Cause)); !known && line.Cause != "" {
		return fmt.Errorf("there is no cause %.60q", line.Cause)
	}
	for _, name := range line.Flags {
		switch bit := slices.Index(flagNames[:], plain(name)); {
		case bit >= 0:
			e.Flags |= 1 << bit
		case plain(name) == multipleFlag:
			e.Flags |= history.Multiple
		default:
			return fmt.Errorf("there is no flag %.60q; there are %s and %s", name, strings.Join(flagNames[:], ", "), multipleFlag)
		}
	}
	if line.Node != "" {
		number, err := strconv.ParseUint(strings.TrimPrefix(plain(line.Node), "n"), 10, 8)
		if e.Node = history.NodeID(number); err != nil || number == 0 {
			return fmt.Errorf("a node is n1, n2 and so on, not %.60q", line.Node)
		}
	}
	if e.Kind != history.Sent && line.Queues != nil {
		return errors.New("only a sent event has queues")
	}
	return nil
}

// place reads who an event happened to, and where.
func (r *reader) place(e *history.Event, line *Line) error {
	needs := kinds[e.Kind].needs
	e.Message = r.message(line.Message)
	switch isConsumer := needs&aConsumer != 0 || line.Consumer != "" || line.Instance != ""; {
	case isConsumer && (line.Producer != "" || needs&aProducer != 0):
		return fmt.Errorf("this %s event names the wrong one of producer and consumer, or both", line.Event)
	case isConsumer:
		group, err := r.group(line.Consumer, line.Queue)
		if err != nil {
			return err
		}
		g := &r.cast.Groups[group]
		if e.Client = r.client(cmp.Or(line.Instance, g.Name), group); needs&aConsumer != 0 {
			e.Queue = g.Queue
		}
		if needs&aConsumer != 0 && line.Queue != "" && line.Queue != r.cast.Queues[g.Queue] {
			return fmt.Errorf("the consumer %.60q has the queue %.60q; for another queue, name another or none", g.Name, r.cast.Queues[g.Queue])
		}
	case line.Producer != "":
		e.Client = r.client(line.Producer, history.NoGroup)
	}
	// A producer's event concerns all of a message's queues, whichever its line names.
	if line.Queue != "" && needs&aProducer == 0 && e.Kind != history.Confirmed {
		e.Queue = r.queue(line.Queue)
	}
	if line.Branch != nil {
		e.Branch = r.branch(*line.Branch)
	} else if e.Message != 0 {
		e.Branch = e.Queue
	}
	return nil
}

func (r *reader) send(e *history.Event, line *Line) error {
	if e.Client == 0 {
		e.Client = r.client("producer", history.NoGroup)
	}
	switch {
	case line.Queue != "" && line.Queues != nil:
		return errors.New("a sent event has queue or queues, not both")
	case line.Queue != "":
		e.Value = r.routeTo([]string{line.Queue})
	case line.Queues != nil:
		e.Value = r.routeTo(line.Queues)
	case int64(e.Value) >= int64(r.declaredRoutes):
		return errors.New("a sent event needs the queue, or the queues, that its message is owed to")
	}
	if r.debts += len(r.cast.Routes[e.Value]); r.debts > maxDebts {
		return errTooManyDebts
	}
	return nil
}

// noteKey takes a message's key from any of its lines.
func (r *reader) noteKey(message history.MessageID, key Name) error {
	if key == "" {
		return nil
	}
	if known := r.keyOf[message]; known != "" && known != key {
		return fmt.Errorf("an earlier line gives this message the key %.60q", known)
	}
	r.keyOf[message] = key
	return nil
}

func (r *reader) lacking(e *history.Event, line *Line) error {
	var lacks string
	switch needs := kinds[e.Kind].needs; {
	case needs&aMessage != 0 && e.Message == 0:
		lacks = "a message"
	case needs&aQueue != 0 && e.Queue == 0, e.Kind == history.Held && e.Queue == 0 && e.Client == 0:
		lacks = "a queue"
	case needs&aFault != 0 && int64(e.Value) >= int64(len(r.cast.Faults)):
		lacks = "a value that numbers a fault line before it, from 0"
	case e.Branch != 0 && (e.Kind == history.Forwarded || e.Kind == history.Held && e.Client != 0) && !r.isConsumer(e.Client):
		lacks = "a consumer"
	case needs&aClient != 0 && e.Client == 0 && e.Kind != history.Confirmed:
		lacks = "a producer or a consumer"
	default:
		return nil
	}
	return fmt.Errorf("this %s event needs %s", line.Event, lacks)
}
