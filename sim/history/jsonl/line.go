// Package jsonl is a history as JSON Lines: with names in place of numbers, so that it can be written from an
// application's logs. It must know nothing of how a history is made or judged.
package jsonl

import (
	"github.com/warren/warren/sim/history"
)

// format is the version of the format that is written.
const format = 1

// Header says what a history is of, and how it is to be judged.
type Header struct {
	Format    int         `json:"format"`
	Warren    string      `json:"warren,omitempty"` // the version that wrote it, if one did
	Name      string      `json:"name,omitempty"`
	Seed      uint64      `json:"seed,omitempty"`
	Check     []string    `json:"check,omitempty"`
	Expect    []string    `json:"expect,omitempty"`
	Allow     []Allowance `json:"allow,omitempty"`
	Undecided []string    `json:"undecided,omitempty"`
	Notes     []string    `json:"notes,omitempty"`
	Line      int         `json:"-"` // where it was read
}

// Allowance tolerates violations of a property. An empty queue or cause matches any.
type Allowance struct {
	Property string `json:"property"`
	Queue    string `json:"queue,omitempty"`
	Cause    string `json:"cause,omitempty"`
}

// Line is an event or, with one of its last five fields, a declaration.
type Line struct {
	At       Time     `json:"at,omitzero"`
	Event    string   `json:"event,omitempty"`
	Message  Name     `json:"message,omitempty"`
	Key      Name     `json:"key,omitempty"`
	Producer string   `json:"producer,omitempty"`
	Consumer string   `json:"consumer,omitempty"`
	Instance string   `json:"instance,omitempty"`
	Node     string   `json:"node,omitempty"`
	Queue    string   `json:"queue,omitempty"`
	Queues   []string `json:"queues,omitempty"`
	Branch   *branch  `json:"branch,omitempty"`
	Cause    string   `json:"cause,omitempty"`
	Flags    []string `json:"flags,omitempty"`
	Since    Time     `json:"since,omitzero"`
	Copy     uint32   `json:"copy,omitempty"`
	Number   uint32   `json:"number,omitempty"`
	Value    uint32   `json:"value,omitempty"`
	Found    uint32   `json:"found,omitempty"`
	CutShort string   `json:"cut_short,omitempty"`

	History *Header    `json:"history,omitempty"`
	Group   *groupLine `json:"group,omitempty"`
	Route   *routeLine `json:"route,omitempty"`
	Order   *orderLine `json:"order,omitempty"`
	Fault   *faultLine `json:"fault,omitempty"`
}

type groupLine struct {
	Name         string          `json:"name"`
	Queue        string          `json:"queue"`
	Effect       string          `json:"effect,omitempty"`
	Stream       bool            `json:"stream,omitempty"`
	Share        string          `json:"share,omitempty"`
	Own          string          `json:"own,omitempty"`
	MaxBacklog   *int            `json:"max_backlog,omitempty"`
	MaxOvertakes *int            `json:"max_overtakes,omitempty"`
	Lives        map[uint32]Time `json:"lives,omitempty"`
}

type routeLine struct {
	Debts    []debtLine `json:"debts"`
	Priority uint8      `json:"priority,omitempty"`
	Awaited  bool       `json:"awaited,omitempty"`
	DueAfter Time       `json:"due_after,omitzero"`
	Deadline Time       `json:"deadline,omitzero"`
}

type debtLine struct {
	Branch   branch     `json:"branch"`
	Unbound  bool       `json:"unbound,omitempty"`
	Indirect bool       `json:"indirect,omitempty"`
	Unread   bool       `json:"unread,omitempty"`
	Splits   [][]branch `json:"splits,omitempty"`
}

type orderLine struct {
	Queue          string `json:"queue"`
	Levels         []int  `json:"levels,omitempty"` // by priority; the last holds for all above it
	TakeTurns      bool   `json:"take_turns,omitempty"`
	RequeuesToBack bool   `json:"requeues_to_back,omitempty"`
	Stream         bool   `json:"stream,omitempty"`
}

// faultLine has the fields of a history.Fault.
type faultLine struct {
	Kind   string `json:"kind,omitempty"`
	Asked  string `json:"asked,omitempty"`
	Site   string `json:"site,omitempty"`
	Store  string `json:"store,omitempty"`
	Begins string `json:"begins,omitempty"`
	Ends   string `json:"ends,omitempty"`
	Wipes  bool   `json:"wipes,omitempty"`
	Cuts   bool   `json:"cuts,omitempty"`
}

const endEvent = "end"

// needs is what a kind of event cannot do without.
type needs uint8

const (
	aMessage needs = 1 << iota
	aProducer
	aConsumer
	aClient
	aQueue
	aFault
)

// The names are stable.
var kinds = [history.KindCount]struct {
	name string
	needs
}{
	history.Sent: {"sent", aMessage | aProducer}, history.Packed: {"packed", aMessage | aProducer},
	history.Forwarded: {"forwarded", aMessage | aClient}, history.Resent: {"resent", aMessage | aProducer},
	history.Confirmed: {"confirmed", aMessage | aClient}, history.Owed: {"owed", aMessage | aProducer},
	history.Failed: {"failed", aMessage | aProducer}, history.RolledBack: {"rolled-back", aMessage | aProducer},

	history.Applied: {"applied", aMessage | aConsumer}, history.Skipped: {"skipped", aMessage | aConsumer},
	history.Errored: {"errored", aMessage | aConsumer}, history.Released: {"released", aMessage | aConsumer},
	history.Shelved: {"shelved", aMessage | aConsumer}, history.Scaled: {"scaled", aConsumer},
	history.CaughtUp: {"caught-up", aConsumer}, history.Livelocked: {"livelocked", aMessage | aConsumer},
	history.Unfinished: {"unfinished", aProducer}, history.Called: {"called", aMessage | aConsumer},

	history.Published: {"published", aMessage | aClient}, history.Subscribed: {"subscribed", aClient | aQueue},
	history.Received: {"received", aMessage | aClient | aQueue}, history.Settled: {"settled", aClient | aQueue},
	history.Unsubscribed: {"unsubscribed", aClient | aQueue}, history.StoreRead: {"store-read", aMessage | aConsumer},
	history.StoreClaimed: {"store-claimed", aMessage | aConsumer}, history.StoreWrote: {"store-wrote", aMessage | aConsumer},
	history.Held: {"held", aMessage},

	history.Enqueued: {"enqueued", aMessage | aQueue}, history.Refused: {"refused", aMessage},
	history.Delivered: {"delivered", aMessage | aQueue}, history.Requeued: {"requeued", aMessage | aQueue},
	history.Removed: {"removed", aMessage | aQueue}, history.Delayed: {"delayed", aMessage},
	history.QueueUp: {"queue-up", aQueue}, history.Restored: {"restored", aMessage | aQueue},
	history.LeftBehind: {"left-behind", aMessage | aQueue}, history.QueueDown: {"queue-down", aQueue},
	history.MirrorAdded: {"mirror-added", aQueue}, history.MirrorSynced: {"mirror-synced", aQueue},
	history.NodeChanged: {"node-changed", 0}, history.Disconnected: {"disconnected", aClient},
	history.FaultBegan: {"fault-began", aFault}, history.FaultEnded: {"fault-ended", aFault},
}

// EventNames lists the values of a line's event.
func EventNames() (names []string) {
	for _, kind := range kinds[1:] {
		names = append(names, kind.name)
	}
	return append(names, endEvent)
}

// flagNames is by bit. The last is a call's Cached, or an ack's Multiple.
var flagNames = [...]string{"redelivered", "auto-ack", "dead-lettered", "outage", "unacked", "retained", "parked", "cached"}

const multipleFlag = "multiple"

var effectNames = [...]string{
	history.Debit: "debit", history.Insert: "insert", history.Set: "set", history.External: "external", history.Upsert: "upsert", history.NoEffect: "none",
}
