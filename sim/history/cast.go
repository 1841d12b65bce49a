package history

import (
	"cmp"
	"strconv"
	"time"
)

// Cast names everything that events refer to by number. Index 0 of Queues and Clients is unused.
type Cast struct {
	Queues      []string
	Clients     []Client
	Groups      []Group
	Routes      []Route
	Urgencies   []Urgency // by route, if any route has one
	Faults      []Fault
	Disciplines []Discipline // by queue; nil unless the history has every frame and every call to a store
	Messages    int          // a hint of the greatest MessageID

	ClientsOnly bool // the history has none of the broker's inner events, and so explains little

	// What real applications call their messages, by MessageID, and each producer's keys. Those without go by number.
	MessageNames []string
	KeyNames     map[ClientID][]string
}

// MessageName returns what reports call a message.
func (c *Cast) MessageName(id MessageID) string {
	if int64(id) < int64(len(c.MessageNames)) && c.MessageNames[id] != "" {
		return c.MessageNames[id]
	}
	return id.String()
}

// KeyName returns what reports call one of a producer's keys.
func (c *Cast) KeyName(producer ClientID, key uint32) string {
	if names := c.KeyNames[producer]; int64(key) < int64(len(names)) {
		return names[key]
	}
	return strconv.FormatUint(uint64(key), 10)
}

// Discipline is the order that a queue keeps.
type Discipline struct {
	Levels         [256]uint8 // by a message's priority; a higher level goes first
	TakeTurns      bool       // unless there are two, which share the deliveries
	RequeuesToBack bool
	Stream         bool // a delivery takes nothing out
}

// Urgency is when, and how far ahead of others, the messages of a route are meant to be handled.
type Urgency struct {
	Priority uint8
	Awaited  bool          // its caller waits for its effect, so it is owed only after that
	DueAfter time.Duration // from when it is due to be sent
	Deadline time.Duration // how far from then its effects may land; zero for any time
}

// Route is what a message owes, in ascending order of queue. An unroutable message owes queue zero.
type Route []Debt

// Debt is a branch on which a message must be settled: a queue that it must reach, or a fork of one.
type Debt struct {
	Queue    QueueID
	Unbound  bool        // the producer counts on it, but its exchange does not lead there
	Indirect bool        // of an unbound one: dead-lettering or a relay can lead there
	Unread   bool        // no consumer with an effect lies on this branch
	Splits   [][]QueueID // the sets of forks that dead-lettering or consumers can turn this branch into
}

// MaxQueues is the greatest QueueID. The numbers above it name forks.
const MaxQueues = 1<<forkBits - 1

const forkBits = 16

// Fork returns the branch of one of several queues that a copy on this branch is dead-lettered to at once,
// of any that it is published onward to, or of a Group's Share or Own.
func (q QueueID) Fork(target QueueID) QueueID { return q.Root()<<forkBits | target }

// Root returns the queue that a branch began at.
func (q QueueID) Root() QueueID {
	if q.IsFork() {
		return q >> forkBits
	}
	return q
}

// IsFork reports whether a branch is a fork, which is owed only if the message takes it.
func (q QueueID) IsFork() bool { return q > MaxQueues }

// Client is a producer, or one instance of a consumer.
type Client struct {
	Name  string
	Group int // an index of Cast.Groups, or NoGroup for a producer
}

// NoGroup is the Group of a producer.
const NoGroup = -1

// Group is the instances of one consumer, which share their effects.
type Group struct {
	Name   string
	Queue  QueueID
	Effect Effect

	// A group that reads a stream or publishes onward does not settle a branch with its effect alone. Share is then
	// the fork of all that it must do, and Own that of its effect. Both are above every queue's number.
	Share, Own QueueID
	Stream     bool

	Scales                   int // how many instances it starts with, if an autoscaler changes that
	MaxBacklog, MaxOvertakes *int
	Lives                    map[uint32]time.Duration // how long each value lasts in the cache; zero for ever
}

// ShareOf returns the branch that the group settles by being done with a copy on a branch.
func (g *Group) ShareOf(branch QueueID) QueueID {
	if g.Share == 0 {
		return branch
	}
	return branch.Fork(g.Share)
}

// OwnOf returns the branch that the group settles by applying a copy on a branch.
func (g *Group) OwnOf(branch QueueID) QueueID {
	if g.Share == 0 {
		return branch
	}
	return branch.Fork(cmp.Or(g.Own, g.Share))
}

// Effect is what handling a message does to the world.
type Effect uint8

// The effects. Set and Upsert overwrite the row of the message's key; NoEffect changes nothing, and
// the others add to what is there.
const (
	Debit Effect = iota
	Insert
	Set
	External
	Upsert
	NoEffect
)

// Overwrites reports whether doing the effect twice running is the same as doing it once.
func (e Effect) Overwrites() bool { return e == Set || e == Upsert }

func (e Effect) String() string {
	return [...]string{"debit", "insert", "set", "external call", "upsert", "no effect of its own"}[e]
}

// Fault is an injected fault, in words.
type Fault struct {
	Kind   string
	Asked  string // the request that it stands for, which several may share
	Site   string // where it was aimed, if anywhere
	Store  string // the target, if it is neither a node nor a client
	Begins string // what its target does, as in "crashes"
	Ends   string // empty if the fault is over at once
	Wipes  bool   // it empties the cache
	Cuts   bool   // it ends a client's connections, which that may never notice
}

func (m MessageID) String() string { return "m" + strconv.FormatUint(uint64(m), 10) }

func (n NodeID) String() string { return "n" + strconv.Itoa(int(n)) }
