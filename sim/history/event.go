// Package history is the record of a run: who took part, and what happened, in order.
// A history stands alone, so this package must know neither the model nor the checkers.
package history

import "time"

// Every kind of identifier counts from 1; zero means none.
type (
	// MessageID names a business message: one order or payment, however often it is published.
	MessageID uint32
	// CopyID names one publish, or one dead-lettering, of a message into one queue.
	CopyID uint32
	// QueueID indexes Cast.Queues.
	QueueID uint32
	// ClientID indexes Cast.Clients.
	ClientID uint16
	// NodeID is the number in a node's name.
	NodeID uint8
)

// Event is one thing that happened. It holds no pointers; each Kind says which fields it sets.
type Event struct {
	At      time.Duration
	Since   time.Duration // when the message was due to be sent, or the call began
	Message MessageID
	Parent  MessageID // the batch that it travels in
	Copy    CopyID
	Queue   QueueID
	Branch  QueueID // whose debt the copy carries: the queue that it first entered, or a fork of that
	Key     uint32  // the business key
	Value   uint32
	Found   uint32 // in a store
	Client  ClientID
	Node    NodeID
	Kind    Kind
	Cause   Cause
	Flags   Flags
}

// Flags qualify an event.
type Flags uint8

const (
	// Redelivered is AMQP's flag on a delivery.
	Redelivered Flags = 1 << iota
	// AutoAck marks a delivery that the broker forgot as it sent it.
	AutoAck
	// DeadLettered marks a copy that leaves for, or arrives from, a dead-letter exchange.
	DeadLettered
	// Outage marks a copy that left with its queue's master, and may come back with the next.
	Outage
	// Unacked marks a held copy that is out with a consumer.
	Unacked
	// Retained marks a copy in a stream, which keeps it whether or not it has been handled.
	Retained
	// Parked marks a message that a consumer has set aside in a table, for good or until someone looks.
	Parked
	// Cached marks a call to the cache, not the database.
	Cached
	// Multiple is AMQP's flag on an ack. No event can have both that and Cached.
	Multiple = Cached
)

// Kind says what happened.
type Kind uint8

// What clients observe. With Held, these decide every verdict.
const (
	// Sent: a producer first hands over Message. Key, Since, Value (an index of Cast.Routes), Client.
	Sent Kind = iota + 1
	// Packed: Client puts Message in the batch Parent, whose events are then its own. See Unpacker.
	Packed
	// Forwarded: Client publishes Message from an outbox or, with Branch and Queue, onward from a delivery.
	Forwarded
	// Resent: Client publishes Message again, for Cause.
	Resent
	// Confirmed: Node's confirm or commit-ok for Message reaches Client.
	Confirmed
	// Owed: Client tells its caller that Message succeeded.
	Owed
	// Failed: Client gives up on Message, for Cause.
	Failed
	// RolledBack: the database transaction behind Message is undone, for Cause.
	RolledBack
	// Applied: Client's effect for Message, of Branch, from Queue, takes hold. Since.
	Applied
	// Skipped: Client takes Message for a duplicate, for Cause. Branch, Queue.
	Skipped
	// Errored: Client's handler fails on Message, for Cause. Branch, Queue.
	Errored
	// Released: Client is done with an AutoAck delivery, or acknowledges one that failed. Cause, Branch, Queue.
	Released
	// Shelved: Client puts Message, of Branch, from Queue, in a table or a list. Parked.
	Shelved
	// Scaled: Client's group, which consumes Queue, is to have Value instances.
	Scaled
	// CaughtUp: at the end Client has been sent all that it will be of its stream.
	CaughtUp
	// Livelocked: Client has failed on Message so often that the run stops repeating it. Branch, Queue.
	Livelocked
	// Unfinished: at the end Client still has Value messages to send, the first being Message, for Cause.
	Unfinished

	// A history has the next eight only if its Cast has Disciplines. In the first five, Value numbers Client's connections.

	// Published: Client writes a publish of Message, of Branch.
	Published
	// Subscribed: Client writes a basic.consume or a basic.get for Queue. AutoAck.
	Subscribed
	// Received: Client reads a delivery of Message from Queue, with the tag Key. Redelivered.
	Received
	// Settled: Client writes an ack, a nack or a reject, as Cause says, for the tag Key. Queue, Multiple.
	Settled
	// Unsubscribed: Client has lost its subscription to Queue, or its channel.
	Unsubscribed
	// StoreRead: Client, for Message, has Found at Key. Since, Queue, Cached.
	StoreRead
	// StoreClaimed: likewise, and writes Value if Found is zero or, in the database, less. With a Cause, it hears nothing.
	StoreClaimed
	// StoreWrote: Client writes Value at Key, whatever is there. Since, Queue, Cached, Cause.
	StoreWrote

	// Held: at the end Queue, or else Client's memory or store, holds Message, of Branch.
	// Unacked, Retained, DeadLettered, Parked.
	Held
)

// What happens inside the broker. These explain a verdict. Only a dead letter's Enqueued, which x-death
// would show to a client, can help to decide one.
const (
	// Enqueued: Node's Queue takes Copy of Message, of Branch. DeadLettered.
	Enqueued Kind = iota + Held + 1
	// Refused: Message, of Branch, does not get into Queue (or any, if that is zero), for Cause.
	Refused
	// Delivered: Node writes Message, of Branch, from Queue, to Client. Redelivered, AutoAck.
	Delivered
	// Requeued: Copy goes back into Queue, for Cause.
	Requeued
	// Removed: Copy leaves Node's Queue, for Cause. DeadLettered, Outage, Unacked.
	Removed
	// Delayed: Node's delayed exchange keeps Message, of Branch, for Value milliseconds; or with
	// Value zero releases it, again if there is a Cause.
	Delayed
	// QueueUp: Node becomes Queue's master or leader, for Cause. Restored events follow.
	QueueUp
	// Restored: a new master has Copy, for Cause.
	Restored
	// LeftBehind: Node was promoted, or will restart, without Message, which Queue's last master held. Cause.
	LeftBehind
	// QueueDown: Queue has no master, for Cause.
	QueueDown
	// MirrorAdded: Node starts to mirror Queue, and lacks Value of its messages.
	MirrorAdded
	// MirrorSynced: Node's mirror of Queue has caught up.
	MirrorSynced
	// NodeChanged: Node does what Cause says, about node Value if that is set.
	NodeChanged
	// Disconnected: Client finds its connection to Node dead.
	Disconnected
	// FaultBegan: the fault of index Value in Cast.Faults strikes Node, Client or a store; at Message, if aimed.
	// Unacked, if its target has a message in hand or in flight; else Retained, if that is a node with a client or a queue.
	FaultBegan
	// FaultEnded: that fault is undone. Outage, if another still does the same to its target.
	FaultEnded

	// Called: Client's own code, for Message, of Branch, from Queue, has called a store and written Value keys.
	// Found counts those that it read and were there, and Key those that were not. Cached; Cause if it failed.
	Called

	// KindCount is one more than the greatest Kind.
	KindCount
)
