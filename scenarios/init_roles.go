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

// layout is how messages are meant to move through a topology. Its slices are indexed by queue.
type layout struct {
	roles []role
	aside map[topology.Name]bool // exchanges that only take dead letters or unroutable messages

	namedDelay, namedParking []bool
	published                []bool              // an exchange that is not aside leads there
	behindAside              []bool              // one that is aside does
	catches                  []bool              // dead letters or unroutable messages can get there
	targets                  [][]history.QueueID // of its dead letters
}

func (s *survey) layout() *layout {
	queues, size := s.topology.Queues(), len(s.cast.Queues)
	flags := func() []bool { return make([]bool, size) }
	l := &layout{
		roles: make([]role, size), aside: map[topology.Name]bool{}, namedDelay: flags(), namedParking: flags(),
		published: flags(), behindAside: flags(), catches: flags(), targets: make([][]history.QueueID, size),
	}
	for _, q := range queues {
		l.namedDelay[q.ID], l.namedParking[q.ID] = delayName.MatchString(q.Name.Name), parkingName.MatchString(q.Name.Name)
	}
	s.traceDeadLetters(l)
	s.traceAlternates(l)
	s.extendAside(l)
	s.tracePublishes(l)
	released := flags()
	for _, q := range queues {
		if s.isDelayQueue(l, q.ID) {
			l.roles[q.ID] = delayQueue
			for _, target := range l.targets[q.ID] {
				released[target] = true
			}
		}
	}
	for _, q := range queues {
		if l.roles[q.ID] == workQueue && l.isParkingQueue(q.ID, released[q.ID]) {
			l.roles[q.ID] = parkingQueue
		}
	}
	return l
}

func (s *survey) traceDeadLetters(l *layout) {
	targets := map[waysQuery][]history.QueueID{}
	for _, q := range s.topology.Queues() {
		exchange, keys := s.deadLetters(q)
		for _, k := range keys {
			query := waysQuery{exchange, k}
			if _, known := targets[query]; !known {
				l.aside[exchange], targets[query] = true, nil
				for _, way := range s.someWaysFrom(exchange, k) {
					l.catches[way.Queue], targets[query] = true, append(targets[query], way.Queue)
				}
			}
			l.targets[q.ID] = append(l.targets[q.ID], targets[query]...)
		}
		l.targets[q.ID] = slices.DeleteFunc(l.targets[q.ID], func(id history.QueueID) bool { return id == q.ID })
	}
}

func (s *survey) traceAlternates(l *layout) {
	for _, x := range s.topology.Exchanges() {
		if alternate, has := s.topology.Alternate(x.Name); has && alternate != x.Name {
			l.aside[alternate] = true
			for _, way := range s.waysFrom(alternate, topology.AnyKey) {
				l.catches[way.Queue] = true
			}
		}
	}
}

// extendAside adds the exchanges that only those aside are bound to.
func (s *survey) extendAside(l *layout) {
	feeders := map[topology.Name][]topology.Name{}
	for _, x := range s.topology.Exchanges() {
		for _, b := range s.topology.Bindings(x.Name) {
			if to := (topology.Name{Vhost: x.Vhost, Name: b.Destination}); b.ToExchange {
				feeders[to] = append(feeders[to], x.Name)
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
}

func (s *survey) tracePublishes(l *layout) {
	for _, x := range s.topology.Exchanges() {
		ways := s.waysFrom(x.Name, topology.AnyKey)
		// Clients must publish to it if it leads to an ordinary queue that no dead letter gets to.
		l.aside[x.Name] = (l.aside[x.Name] || parkingName.MatchString(x.Name.Name)) && !slices.ContainsFunc(ways, func(w topology.Way) bool {
			return !l.catches[w.Queue] && !l.namedParking[w.Queue] && !l.namedDelay[w.Queue]
		})
		for _, way := range ways {
			l.published[way.Queue] = l.published[way.Queue] || !l.aside[x.Name] && !x.Internal && !way.Fallback
			l.behindAside[way.Queue] = l.behindAside[way.Queue] || l.aside[x.Name]
		}
	}
}

// isParkingQueue takes whether a delay queue leads there.
func (l *layout) isParkingQueue(id history.QueueID, released bool) bool {
	passesOn := len(l.targets[id]) > 0
	if l.namedParking[id] {
		retried := released && (l.published[id] || passesOn)
		return !retried && (l.catches[id] || l.behindAside[id] && !l.published[id])
	}
	return l.catches[id] && !l.published[id] && !released && !passesOn
}

// isDelayQueue tells a queue whose messages are meant to expire from a work queue that has a TTL as a safeguard.
func (s *survey) isDelayQueue(l *layout, id history.QueueID) bool {
	exchange, targets := s.settings(id).DeadLetterExchange, l.targets[id]
	leadsTo := func(test func(target history.QueueID) bool) bool { return slices.ContainsFunc(targets, test) }
	leadsBack := func(target history.QueueID) bool { return slices.Contains(l.targets[target], id) }
	waitsAgain := func(target history.QueueID) bool { return s.expiresOnward(target) && !l.published[target] }
	onlyParks := len(targets) > 0 && !leadsTo(func(target history.QueueID) bool { return !l.namedParking[target] || leadsBack(target) })
	switch {
	case exchange == nil || onlyParks:
		return false
	case l.namedDelay[id]: // with no TTL of its own, each message has one
		return s.expiresOnward(id) || len(targets) > 0 && !leadsTo(waitsAgain)
	case !s.expiresOnward(id) || leadsTo(func(target history.QueueID) bool { return waitsAgain(target) && l.namedDelay[target] }):
		return false
	case l.catches[id] && !l.published[id]:
		return len(targets) == 0 && *exchange == "" || leadsTo(func(target history.QueueID) bool { return l.published[target] || leadsBack(target) })
	}
	// Beside its target on one exchange, it is more likely another step of the work, with a time limit.
	q, _ := s.topology.QueueByID(id)
	beside := slices.ContainsFunc(s.waysFrom(topology.Name{Vhost: q.Vhost, Name: *exchange}, topology.AnyKey), func(w topology.Way) bool { return w.Queue == id })
	return leadsTo(func(target history.QueueID) bool {
		return l.published[target] && !beside || s.arrivals[target] == nil || s.arrivals[id] == nil
	})
}

func (s *survey) expiresOnward(id history.QueueID) bool {
	return s.settings(id).DeadLetterExchange != nil && s.settings(id).TTL < amqp.Forever
}
