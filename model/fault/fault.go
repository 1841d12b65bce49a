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
	Kind   Name     `yaml:"kind" usual:"required" doc:"What happens"`
	Target string   `yaml:"target" usual:"required, but for a store" doc:"A node, leader:QUEUE, a client or one of its processes, database or cache"`
	At     sim.Time `yaml:"at" default:"0s" doc:"When it begins"`
	For    sim.Time `yaml:"for" usual:"until healing" doc:"How long it lasts"`

	Site       app.Site          `yaml:"site" doc:"Wait from at until the client gets there"`
	Message    history.MessageID `yaml:"message" usual:"any" doc:"With that message, such as m17"`
	Occurrence int               `yaml:"occurrence" usual:"the first" doc:"For the so-manyth time"`

	By        sim.Time       `yaml:"by" usual:"100ms" doc:"What delay or slow-disk adds"`
	Loss      sim.Chance     `yaml:"loss" usual:"10%" doc:"The share of packets under drop-packets"`
	From      history.NodeID `yaml:"from" usual:"all" doc:"The one node that a partition cuts it off from"`
	Direction Direction      `yaml:"direction" usual:"both" doc:"Which of its packets a partition drops"`

	// Aim is Target, resolved.
	Aim Aim `yaml:"-"`
}

// Aim is what a fault strikes. One field is set.
type Aim struct {
	Node     history.NodeID
	LeaderOf history.QueueID
	Clients  []history.ClientID // one of these
	Store    app.StoreName
}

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
