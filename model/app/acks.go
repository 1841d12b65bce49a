package app

import (
	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// StalePolicy is what a consumer does with a delivery tag from a channel that it has lost.
type StalePolicy string

// The policies.
const (
	DropStale StalePolicy = "drop"
	SendStale StalePolicy = "send" // on the channel that it has now
)

// Choices lists the values.
func (StalePolicy) Choices() []StalePolicy { return []StalePolicy{DropStale, SendStale} }

// acks is what a consumer has yet to tell the broker on its current channel.
type acks struct {
	unsettled int // deliveries that it will never settle

	run     int // handled since the last cumulative ack
	highest uint64
	last    history.MessageID
	covered uint64 // by that ack
}

// settle sends an ack, a nack or a reject.
func (c *consumer) settle(d *delivery, method amqp.Method, flags amqp.Flags) {
	switch {
	case d.shelf != notShelved:
	case d.channel != c.channel && (c.config.StaleAcks == DropStale || !c.link.online):
	case method != amqp.BasicAck:
		c.link.send(&amqp.Frame{Method: method, Flags: flags, Tag: d.tag}, amqp.MethodSize)
	case c.config.CumulativeAck > 0:
		if c.run++; d.tag > c.highest {
			c.highest, c.last = d.tag, d.Business
		}
		if c.run >= c.config.CumulativeAck {
			c.flushAcks()
		}
	case c.pass(trap.AckInFlight, d.Business):
		c.link.send(&amqp.Frame{Method: method, Tag: d.tag}, amqp.MethodSize)
	}
}

func (c *consumer) flushAcks() {
	if c.run = 0; c.highest <= c.covered {
		return
	}
	if c.covered = c.highest; c.pass(trap.AckInFlight, c.last) {
		c.link.send(&amqp.Frame{Method: amqp.BasicAck, Flags: amqp.Multiple, Tag: c.covered}, amqp.MethodSize)
	}
}
