package replica

import (
	"time"

	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// Kind says what a command does. The zero Kind does nothing.
type Kind uint8

// What channels ask.
const (
	Publish Kind = iota + 1
	Settle
	Register // before its first publish to a queue that may refuse it
	Wait     // for all before it
	Consume
	Cancel
	Get
	Purge
	Close
)

// What a leader tells its own machine.
const (
	Expire Kind = iota + Close + 1
	Configure
	NodeDown  // From's node is unreachable
	NodeUp    // From's node is there, in From's life
	Forwarded // the dead letter of that Number is confirmed
)

// Command is an entry of a queue's Raft log.
type Command struct {
	Kind     Kind
	Outcome  queue.Outcome
	More     bool          // another Settle of the same run follows
	Dead     bool          // a Publish of a dead letter
	Why      history.Cause // of a Close
	From     queue.Subscription
	Number   uint64 // counts a channel's commands from 1; zero on a Publish that nobody will resend
	At       time.Duration
	Receipt  queue.Receipt // for a Get, Seq is the delivery tag to come
	Entry    queue.Entry
	Consumer *queue.Consumer
	Settings *Settings
}
