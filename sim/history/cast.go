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

// Debt is a branch on which a message must be settled: a queue that it must reach, or a fork of one.
type Debt struct {
	Queue    QueueID
	Unbound  bool        // the producer counts on it, but its exchange does not lead there
	Indirect bool        // of an unbound one: dead-lettering can lead there
	Splits   [][]QueueID // the sets of forks that dead-lettering can turn this branch into
}

// MaxQueues is the greatest QueueID. The numbers above it name forks.
const MaxQueues = 1<<forkBits - 1

const forkBits = 16

// Fork returns the branch of one of several queues that a copy on this branch is dead-lettered to at once.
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
