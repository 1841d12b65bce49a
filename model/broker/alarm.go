package broker

import (
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Resource is something that a node can run short of.
type Resource uint8

// The resources.
const (
	Memory Resource = iota
	DiskSpace
	resourceCount
)

const (
	// gaugeDelay is how long a node takes to notice that it has crossed a limit.
	gaugeDelay = time.Second
	// indexBytes is what a message takes in memory while its body is on disk.
	indexBytes = 32
)

// usage is bytes of each resource.
type usage [resourceCount]int64

// alarms is what a node knows of shortages.
type alarms struct {
	imposed [resourceCount]int // by faults
	used    usage
	gauge   *sim.Timer
	over    [resourceCount]bool
	raised  [resourceCount]bool
	alarm   string // why it blocks publishers: for its own shortage, or a member's
}

// AddShortage changes how many things outside the broker use a resource up. A negative number takes them back.
func (n *Node) AddShortage(of Resource, count int) {
	n.imposed[of] += count
	n.raiseAlarms()
	n.readMail()
}

// weigh updates what a queue takes of its node.
func (s *site) weigh(q *queue.Queue, lazy bool) {
	var now usage
	if q != nil {
		ready, unacked := q.Bytes()
		now = usage{Memory: unacked + indexBytes*int64(q.Len()), DiskSpace: ready + unacked}
		if !lazy {
			now[Memory] += ready
		}
	}
	s.use(now)
}

func (s *site) use(now usage) {
	n := s.node
	for resource := range now {
		n.used[resource] += now[resource] - s.used[resource]
	}
	if s.used = now; n.overLimits() != n.over && !n.gauge.IsSet() {
		n.gauge.SetAfter(gaugeDelay)
	}
}

func (n *Node) overLimits() (over [resourceCount]bool) {
	for resource, limit := range n.cluster.config.Limits {
		over[resource] = limit != 0 && n.used[resource] > limit
	}
	return over
}

func (n *Node) raiseAlarms() {
	was := n.raised
	n.over = n.overLimits()
	for resource := range n.raised {
		n.raised[resource] = n.over[resource] || n.imposed[resource] > 0
	}
	if n.raised != was && n.running {
		what := history.AlarmCleared
		if slices.Contains(n.raised[:], true) {
			what = history.AlarmRaised
		}
		n.noteChange(what, 0)
		n.announce()
	}
	n.heedAlarms()
}

// heedAlarms follows any change in this node's alarms, its members' or who those are.
func (n *Node) heedAlarms() {
	var short []string
	for resource, name := range [...]string{Memory: "memory", DiskSpace: "disk"} {
		if n.raised[resource] || n.peersWhere(func(p *peer) bool { return p.member != 0 && p.status != nil && p.status.alarms[resource] }) != 0 {
			short = append(short, name)
		}
	}
	was := n.alarm
	if n.alarm = ""; len(short) > 0 {
		n.alarm = "low on " + strings.Join(short, " & ")
	} else if was != "" {
		n.tell(n.id, (*Node).unblock)
	}
}

func (n *Node) unblock() {
	for _, c := range slices.Clone(n.connections) {
		if c.blocked && n.alarm == "" {
			c.unblock()
		}
	}
}
