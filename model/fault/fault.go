// Package fault breaks things, only in ways that can really happen, and mends them again.
// It must not decide what follows: that is for the broker and the applications to find out.
package fault

import (
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Fault is one fault, exactly as it is written in a scenario or a repro file.
type Fault struct {
	Kind   Name     `yaml:"kind"`
	Target string   `yaml:"target"`
	At     sim.Time `yaml:"at"`
	For    sim.Time `yaml:"for"` // zero for until healing

	// With a site, it strikes when its target gets there, from At on.
	Site       app.Site          `yaml:"site"`
	Message    history.MessageID `yaml:"message"`
	Occurrence int               `yaml:"occurrence"`

	By        sim.Time       `yaml:"by"`        // delay, slow-disk
	Loss      sim.Chance     `yaml:"loss"`      // drop-packets
	From      history.NodeID `yaml:"from"`      // partition: only that node
	Direction Direction      `yaml:"direction"` // partition

	// Aim is Target, resolved.
	Aim Aim `yaml:"-"`
}

// Aim is what a fault strikes. One field is set.
type Aim struct {
	Node     history.NodeID
	LeaderOf history.QueueID
	Clients  []history.ClientID // one of these
	Store    Store
}

// Store names the database or the cache.
type Store string

// The stores.
const (
	Database Store = "database"
	Cache    Store = "cache"
)

// Direction is which of its target's packets a partition drops.
type Direction string

// The directions.
const (
	Both     Direction = "both"
	Inbound  Direction = "in"
	Outbound Direction = "out"
)

// Choices lists the values.
func (Direction) Choices() []Direction { return []Direction{Both, Inbound, Outbound} }

// Describe returns the fault in a history's words.
func (f *Fault) Describe() history.Fault {
	kind := f.Kind.Kind()
	words := history.Fault{Kind: string(f.Kind), Store: string(f.Aim.Store), Begins: kind.begins, Ends: kind.ends}
	if f.From != 0 {
		words.Begins = "is cut off from " + f.From.String()
	}
	if f.Direction == Inbound || f.Direction == Outbound {
		words.Begins += ", " + string(f.Direction) + "bound only"
	}
	return words
}
