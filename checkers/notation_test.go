package checkers_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// A history is written as events, a millisecond apart, between semicolons or line ends. An event is
// its kind and then, in any order, a message, a client, a queue, a cause, flags and options:
//
//	sent m1 to=billing,audit key=1; owed m1
//	removed m1 billing rejected dead-lettered; enqueued m1 parking of=billing
//
// Unless it says otherwise, shop sends to billing, a consumer acts on its own queue, and a copy is
// on the branch of the queue it is in. In to=, "audit?" is a queue that no binding leads to.
// With forks=audit,retry the last route's first queue dead-letters to both, on branches such as of=billing>audit.
// With relays=audit the billers publish onward there. urgency=PRIORITY/DUE_AFTER/DEADLINE is in milliseconds, and
// bound= is the billers' for overtakes and for backlog.

var (
	queues  = []string{"nowhere", "billing", "audit", "retry", "parking"}
	clients = []history.Client{
		{},
		{Name: "shop", Group: history.NoGroup}, {Name: "kiosk", Group: history.NoGroup},
		{Name: "biller", Group: 0}, {Name: "biller2", Group: 0},
		{Name: "auditor", Group: 1}, {Name: "retrier", Group: 2}, {Name: "rival", Group: 3},
	}
	kinds = map[string]history.Kind{
		"sent": history.Sent, "resent": history.Resent, "confirmed": history.Confirmed, "owed": history.Owed,
		"failed": history.Failed, "rolled-back": history.RolledBack, "applied": history.Applied,
		"skipped": history.Skipped, "errored": history.Errored, "released": history.Released,
		"livelocked": history.Livelocked, "unfinished": history.Unfinished, "held": history.Held,
		"enqueued": history.Enqueued, "refused": history.Refused, "delivered": history.Delivered,
		"requeued": history.Requeued, "removed": history.Removed, "restored": history.Restored,
		"left-behind": history.LeftBehind, "packed": history.Packed, "forwarded": history.Forwarded,
	}
	flags = map[string]history.Flags{"dead-lettered": history.DeadLettered, "outage": history.Outage, "unacked": history.Unacked}
)

const shop history.ClientID = 1

type story struct {
	name    string
	effect  history.Effect // of the billers
	cut     bool           // the run did not reach its end
	history string
	want    string // as describe writes violations; empty if the property holds
}

// checkStories judges each story twice, as the broker's inner events may explain a verdict but never change it.
func checkStories(t *testing.T, property checkers.Property, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			cast, events := s.parse()
			found := violationsOf(property, judge(cast, events, !s.cut))
			if got := describe(found); got != s.want {
				t.Errorf("%s:\n got %q\nwant %q", property, got, s.want)
			}
			for _, v := range found {
				if !slices.Contains(property.Causes(), v.Cause) {
					t.Errorf("%s is not among the documented causes of %s", v.Cause, property)
				}
			}
			observed := slices.DeleteFunc(events, func(e history.Event) bool { return e.Kind > history.Held })
			if blind := violationsOf(property, judge(cast, observed, !s.cut)); breaches(blind) != breaches(found) {
				t.Errorf("without the broker's inner events the verdict is %q", describe(blind))
			}
		})
	}
}

func judge(cast *history.Cast, events []history.Event, complete bool) checkers.Judgement {
	suite := checkers.NewSuite(cast)
	unpacker := history.NewUnpacker(suite)
	for batch := range slices.Chunk(events, 3) {
		unpacker.Read(batch)
	}
	return suite.Judge(complete)
}

func violationsOf(property checkers.Property, j checkers.Judgement) []checkers.Violation {
	return slices.DeleteFunc(j.Violations, func(v checkers.Violation) bool { return v.Property != property })
}

func breaches(violations []checkers.Violation) (count int64) {
	for _, v := range violations {
		count += v.Count
	}
	return count
}

// describe writes each violation as QUEUE CAUSE MESSAGE [after OTHER] [by CLIENT] [xCOUNT].
func describe(violations []checkers.Violation) string {
	var texts []string
	for _, v := range violations {
		text := fmt.Sprint(queues[v.Queue], " ", v.Cause, " ", v.Message)
		if v.Other != 0 {
			text += " after " + v.Other.String()
		}
		if v.Client != 0 {
			text += " by " + clients[v.Client].Name
		}
		if v.Count != 1 {
			text += fmt.Sprint(" x", v.Count)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

func (s story) parse() (*history.Cast, []history.Event) {
	cast := &history.Cast{
		Queues: queues, Clients: clients, Routes: []history.Route{{{Queue: queueNamed("billing")}}},
		Groups: []history.Group{
			{Name: "billers", Queue: queueNamed("billing"), Effect: s.effect},
			{Name: "auditors", Queue: queueNamed("audit")},
			{Name: "retriers", Queue: queueNamed("retry")},
			{Name: "rivals", Queue: queueNamed("billing")},
		},
	}
	var events []history.Event
	for text := range strings.FieldsFuncSeq(s.history, func(r rune) bool { return r == ';' || r == '\n' }) {
		if words := strings.Fields(text); len(words) > 0 {
			events = append(events, parseEvent(cast, words, time.Duration(len(events))*time.Millisecond))
		}
	}
	return cast, events
}

func parseEvent(cast *history.Cast, words []string, at time.Duration) history.Event {
	e := history.Event{At: at, Since: at, Kind: kinds[words[0]]}
	if e.Kind == 0 {
		panic("unknown kind " + words[0])
	}
	for _, word := range words[1:] {
		if option, value, isOption := strings.Cut(word, "="); isOption {
			setOption(cast, &e, option, value)
		} else {
			setWord(&e, word)
		}
	}
	if e.Client == 0 && e.Kind <= history.RolledBack {
		e.Client = shop
	}
	if group := clients[e.Client].Group; e.Client != 0 && group != history.NoGroup {
		home := cast.Groups[group].Queue
		e.Branch = cmp.Or(e.Branch, home)
		if e.Kind != history.Held { // what a client holds is in no queue
			e.Queue = home
		}
	}
	e.Branch = cmp.Or(e.Branch, e.Queue)
	return e
}

func setWord(e *history.Event, word string) {
	switch client := slices.IndexFunc(clients, func(c history.Client) bool { return c.Name == word }); {
	case client > 0:
		e.Client = history.ClientID(client)
	case slices.Contains(queues, word):
		e.Queue = queueNamed(word)
	case flags[word] != 0:
		e.Flags |= flags[word]
	case strings.ContainsAny(word, "0123456789"):
		e.Message = history.MessageID(number(word))
	default:
		for e.Cause.String() != word { // runs off the table if there is no such cause
			e.Cause++
		}
	}
}

func setOption(cast *history.Cast, e *history.Event, option, value string) {
	switch option {
	case "key":
		e.Key = number(value)
	case "left":
		e.Value = number(value)
	case "parent":
		e.Parent = history.MessageID(number(value))
	case "of":
		root, target, forked := strings.Cut(value, ">")
		if e.Branch = queueNamed(root); forked {
			e.Branch = e.Branch.Fork(queueNamed(target))
		}
	case "forks":
		route := &cast.Routes[len(cast.Routes)-1]
		var forks []history.QueueID
		for name := range strings.SplitSeq(value, ",") {
			forks = append(forks, (*route)[0].Queue.Fork(queueNamed(name)))
			*route = append(*route, history.Debt{Queue: forks[len(forks)-1]})
		}
		(*route)[0].Splits = [][]history.QueueID{forks}
	case "relays":
		billers, root := &cast.Groups[0], queueNamed("billing")
		billers.Share, billers.Own = history.QueueID(len(queues)), history.QueueID(len(queues)+1)
		onward, share, own := root.Fork(queueNamed(value)), billers.ShareOf(root), billers.OwnOf(root)
		cast.Routes[0] = history.Route{
			{Queue: root, Splits: [][]history.QueueID{{share}}}, {Queue: onward}, {Queue: share, Splits: [][]history.QueueID{{onward, own}}}, {Queue: own},
		}
	case "urgency":
		parts := strings.Split(value, "/")
		for len(cast.Urgencies) < len(cast.Routes) {
			cast.Urgencies = append(cast.Urgencies, history.Urgency{})
		}
		e.Value, cast.Routes = uint32(len(cast.Routes)), append(cast.Routes, cast.Routes[0])
		cast.Urgencies = append(cast.Urgencies, history.Urgency{
			Priority: uint8(number(parts[0])), DueAfter: time.Duration(number(parts[1])) * time.Millisecond, Deadline: time.Duration(number(parts[2])) * time.Millisecond,
		})
	case "bound":
		cast.Groups[0].MaxOvertakes, cast.Groups[0].MaxBacklog = new(int(number(value))), new(int(number(value)))
	case "to":
		var route history.Route
		for name := range strings.SplitSeq(value, ",") {
			name, unbound := strings.CutSuffix(name, "?")
			route = append(route, history.Debt{Queue: queueNamed(name), Unbound: unbound})
		}
		e.Value, cast.Routes = uint32(len(cast.Routes)), append(cast.Routes, route)
	default:
		panic("unknown option " + option)
	}
}

func queueNamed(name string) history.QueueID {
	if !slices.Contains(queues, name) {
		panic("unknown queue " + name)
	}
	return history.QueueID(slices.Index(queues, name))
}

func number(word string) uint32 {
	n, err := strconv.ParseUint(strings.TrimPrefix(word, "m"), 10, 32)
	if err != nil {
		panic(err)
	}
	return uint32(n)
}
