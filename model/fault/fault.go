// Package fault breaks things, only in ways that can really happen, and mends them again.
// It must not decide what follows: that is for the broker and the applications to find out.
package fault

import (
	"cmp"
	"slices"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/failpoint"
	"github.com/warren/warren/sim/history"
)

// Fault is one fault, exactly as it is written in a scenario or a repro file.
type Fault struct {
	Kind   Name     `yaml:"kind" usual:"required" doc:"What happens"`
	Target string   `yaml:"target" usual:"a store, or whoever passes the site" doc:"A node, leader:QUEUE, a client or one of its processes, database or cache"`
	At     sim.Time `yaml:"at" default:"0s" doc:"When it begins"`
	For    sim.Time `yaml:"for" usual:"until healing" doc:"How long it lasts"`

	Site       trap.Site         `yaml:"site" doc:"Wait from at until this is passed"`
	Message    history.MessageID `yaml:"message" usual:"any" doc:"With that message, such as m17"`
	Occurrence int               `yaml:"occurrence" usual:"the first" doc:"For the so-manyth time"`
	Until      sim.Time          `yaml:"until" usual:"the end" doc:"Give up waiting then"`

	By        sim.Time       `yaml:"by" usual:"100ms" doc:"What delay, slow-disk or slow-handler adds"`
	Loss      sim.Chance     `yaml:"loss" usual:"10%" doc:"The share of packets under drop-packets"`
	From      history.NodeID `yaml:"from" usual:"all" doc:"The one node that a partition cuts it off from"`
	Direction Direction      `yaml:"direction" usual:"both" doc:"Which of its packets a partition drops"`

	// Asked is the request in the scenario that it comes of.
	Asked string `yaml:"-"`
	// Aim is Target, resolved.
	Aim Aim `yaml:"-"`
}

// Aim is what a fault strikes. With no field set, that is whoever passes its site.
type Aim struct {
	Node     history.NodeID
	LeaderOf history.QueueID
	Clients  []history.ClientID // one of these
	Store    app.StoreName
	// Bystander is set for clients that do not pass the site themselves.
	Bystander bool
}

// Failpoint is a site with terms, and the fault that each of those stands for.
type Failpoint struct {
	Site   trap.Site
	Text   string // the terms as written
	Terms  []failpoint.Term
	Faults []Fault // by term; zero for off
}

// MostFirings is how often a failpoint can fire in a run. Then it is healed like any fault, so that the run can end.
const MostFirings = 1000

// Where returns the site that the fault waits for, if any.
func (f *Fault) Where() trap.Site { return cmp.Or(f.Site, f.Kind.Kind().Site) }

// OnNode reports whether the fault strikes a node.
func (f *Fault) OnNode() bool {
	return f.Aim.Node != 0 || f.Aim.LeaderOf != 0 || f.Aim.Clients == nil && f.Aim.Store == "" && f.Site.InBroker()
}

// Awaits reports whether a passage of its site is one that the fault counts. A target that can pass the site must be who does.
func (f *Fault) Awaits(at trap.Passage) bool {
	switch aim := &f.Aim; {
	case f.Message != 0 && f.Message != at.Message:
		return false
	case at.Client != 0:
		return len(aim.Clients) == 0 || aim.Bystander || slices.Contains(aim.Clients, at.Client)
	case aim.LeaderOf != 0:
		return at.Queue == 0 || at.Queue == aim.LeaderOf
	default:
		return aim.Node == 0 || aim.Node == at.Node
	}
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
	words := history.Fault{Kind: string(f.Kind), Asked: f.Asked, Site: string(f.Site), Store: string(f.Aim.Store), Begins: kind.begins, Ends: kind.ends, Wipes: f.Kind == "cache-wipe", Cuts: kind.cuts}
	if f.From != 0 {
		words.Begins = "is cut off from " + f.From.String()
	}
	if f.Direction == Inbound || f.Direction == Outbound {
		words.Begins += ", " + string(f.Direction) + "bound only"
	}
	return words
}
