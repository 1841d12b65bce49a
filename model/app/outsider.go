package app

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Outsider is a real application in one of a scenario's roles, as faults reach it.
type Outsider interface {
	Sockets() []*sim.Socket[amqp.Frame]
	HasMessages() bool
	Crash()
	Stop()
	Restart()
}

// AddOutsider gives the next client's number to a real application that runs on a process.
func (e *Env) AddOutsider(process *sim.Process, outsider Outsider) *Client {
	c := &Client{env: e, id: history.ClientID(len(e.clients) + 1), process: process, outsider: outsider}
	e.clients = append(e.clients, c)
	return c
}

// IsOutsider reports whether there is a client, and it is a real one. Its simulated process is shared, and never dies.
func (c *Client) IsOutsider() bool { return c != nil && c.outsider != nil }

// Pass is for an outsider: it reports whether a frame in flight at a site gets through.
func (c *Client) Pass(site trap.Site, message history.MessageID) bool { return c.pass(site, message) }

// NewMessage numbers a message that no simulated producer has. They must all have been added.
func (e *Env) NewMessage() history.MessageID { return history.MessageID(e.newID()) }

// Calm reports whether no fault is under way or scheduled.
func (e *Env) Calm() bool { return e.calm }

// KeyOf returns the business key of a simulated producer's message, and zero for a batch.
func (e *Env) KeyOf(id history.MessageID) uint32 {
	if uint32(id) > e.messages {
		return 0
	}
	return e.sourceOf(id).key(id)
}

// Producing reports whether a simulated producer has messages left.
func (e *Env) Producing() bool {
	return slices.ContainsFunc(e.producers, func(p *producer) bool { return p.open > 0 || p.begun < p.config.Messages })
}
