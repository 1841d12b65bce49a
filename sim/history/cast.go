package history

import "strconv"

// Cast names everything that events refer to by number. Index 0 of Queues and Clients is unused.
type Cast struct {
	Queues   []string
	Clients  []Client
	Groups   []Group
	Routes   []Route
	Faults   []Fault
	Messages int // a hint of the greatest MessageID
}

// Route is what a message owes, in ascending order of queue. An unroutable message owes queue zero.
type Route []Debt

// Debt is a queue that a message must reach.
type Debt struct {
	Queue   QueueID
	Unbound bool // the producer counts on it, but the declared topology does not lead there
}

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
}

// Effect is what handling a message does to the world.
type Effect uint8

// The effects. Set and Upsert overwrite the row of the message's key; the others add to what is there.
const (
	Debit Effect = iota
	Insert
	Set
	External
	Upsert
)

// Overwrites reports whether doing the effect twice running is the same as doing it once.
func (e Effect) Overwrites() bool { return e == Set || e == Upsert }

func (e Effect) String() string {
	return [...]string{"debit", "insert", "set", "external call", "upsert"}[e]
}

// Fault is an injected fault, in words.
type Fault struct {
	Kind   string
	Store  string // the target, if it is neither a node nor a client
	Begins string // what its target does, as in "crashes"
	Ends   string // empty if the fault is over at once
}

func (m MessageID) String() string { return "m" + strconv.FormatUint(uint64(m), 10) }

func (n NodeID) String() string { return "n" + strconv.Itoa(int(n)) }
