package scenarios

import (
	"regexp"
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// role is what a queue is for, which no export says.
type role uint8

const (
	workQueue    role = iota // an application consumes it
	delayQueue               // messages wait there to be dead-lettered onward
	parkingQueue             // dead or unroutable messages end there
)

// Where the topology allows two readings, the name decides.
var (
	delayName   = regexp.MustCompile(`(?i)retry|retries|delay|wait|back.?off|defer|redeliver`)
	parkingName = regexp.MustCompile(`(?i)dead|dlq|dlx|park|poison|error|fail|unrout|quarantine|reject|expired|(^|[^a-z])dl($|[^a-z])`)
)

// layout is how messages are meant to move through a topology.
type layout struct {
	roles map[history.QueueID]role
	aside map[topology.Name]bool // exchanges that take dead letters or unroutable messages, and those that only they feed

	published map[history.QueueID]bool              // an exchange that is not aside leads there
	catches   map[history.QueueID]bool              // dead letters or unroutable messages can get there
	targets   map[history.QueueID][]history.QueueID // of each queue's dead letters
}

func (s *survey) layout() *layout {
	l := &layout{
		roles: map[history.QueueID]role{}, aside: map[topology.Name]bool{}, published: map[history.QueueID]bool{},
		catches: map[history.QueueID]bool{}, targets: map[history.QueueID][]history.QueueID{},
	}
	s.traceDeadLetters(l)
	s.traceExchanges(l)
	queues, released := s.topology.Queues(), map[history.QueueID]bool{}
	for _, q := range queues {
		if s.isDelayQueue(l, q) {
			l.roles[q.ID] = delayQueue
			for _, target := range l.targets[q.ID] {
				released[target] = true
			}
		}
	}
	for _, q := range queues {
		named := parkingName.MatchString(q.Name.Name)
		onlyCatches := l.catches[q.ID] && !l.published[q.ID] && !released[q.ID] && !s.passesWorkOn(l, q)
		if l.roles[q.ID] == workQueue && (onlyCatches || named && l.catches[q.ID]) {
			l.roles[q.ID] = parkingQueue
		}
	}
	return l
}

func (s *survey) traceDeadLetters(l *layout) {
	for _, q := range s.topology.Queues() {
		exchange, keys := s.deadLetters(q)
		for _, k := range keys {
			l.aside[exchange] = true
			for _, way := range s.waysFrom(exchange, k) {
				if way.Queue != q.ID {
					l.catches[way.Queue], l.targets[q.ID] = true, append(l.targets[q.ID], way.Queue)
				}
			}
		}
	}
}

func (s *survey) traceExchanges(l *layout) {
	exchanges, feeders := s.topology.Exchanges(), map[topology.Name][]topology.Name{}
	for _, x := range exchanges {
		for _, b := range s.topology.Bindings(x.Name) {
			if to := (topology.Name{Vhost: x.Vhost, Name: b.Destination}); b.ToExchange {
				feeders[to] = append(feeders[to], x.Name)
			}
		}
		if alternate, has := s.topology.Alternate(x.Name); has && alternate != x.Name {
			l.aside[alternate] = true
			for _, way := range s.waysFrom(alternate, topology.AnyKey) {
				l.catches[way.Queue] = true
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for name, from := range feeders {
			if !l.aside[name] && !slices.ContainsFunc(from, func(feeder topology.Name) bool { return !l.aside[feeder] }) {
				l.aside[name], grew = true, true
			}
		}
	}
	for _, x := range exchanges {
		for _, way := range s.waysFrom(x.Name, topology.AnyKey) {
			l.published[way.Queue] = l.published[way.Queue] || !l.aside[x.Name] && !x.Internal && !way.Fallback
		}
	}
}

// passesWorkOn reports whether a queue dead-letters to another and is not named as a parking place, so that
// it is a stage of work and not an end.
func (s *survey) passesWorkOn(l *layout, q *topology.Queue) bool {
	return len(l.targets[q.ID]) > 0 && !parkingName.MatchString(q.Name.Name)
}

// isDelayQueue tells a queue whose messages are meant to expire from a work queue that has a TTL as a safeguard.
func (s *survey) isDelayQueue(l *layout, q *topology.Queue) bool {
	settings := s.settings(q.ID)
	endsBadly := func(id history.QueueID) bool {
		target, _ := s.topology.QueueByID(id)
		return parkingName.MatchString(target.Name.Name)
	}
	waitsAgain := func(id history.QueueID) bool { return s.expiresOnward(id) && !l.published[id] }
	targets := l.targets[q.ID]
	switch {
	case settings.DeadLetterExchange == nil || len(targets) > 0 && !slices.ContainsFunc(targets, func(id history.QueueID) bool { return !endsBadly(id) }):
		return false
	case delayName.MatchString(q.Name.Name): // with no TTL of its own, each message has one
		return s.expiresOnward(q.ID) || len(targets) > 0 && !slices.ContainsFunc(targets, waitsAgain)
	case !s.expiresOnward(q.ID) || slices.ContainsFunc(targets, func(id history.QueueID) bool {
		target, _ := s.topology.QueueByID(id)
		return waitsAgain(id) && delayName.MatchString(target.Name.Name)
	}):
		return false
	case l.catches[q.ID] && !l.published[q.ID]:
		return len(targets) == 0 && *settings.DeadLetterExchange == "" ||
			slices.ContainsFunc(targets, func(id history.QueueID) bool { return l.published[id] || slices.Contains(l.targets[id], q.ID) })
	}
	return slices.ContainsFunc(targets, func(id history.QueueID) bool { return l.published[id] || s.arrivals[id] == nil }) ||
		len(targets) > 0 && s.arrivals[q.ID] == nil
}

func (s *survey) expiresOnward(id history.QueueID) bool {
	return s.settings(id).DeadLetterExchange != nil && s.settings(id).TTL < amqp.Forever
}
