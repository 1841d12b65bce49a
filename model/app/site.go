package app

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

// Site names a moment between two steps of an application, at which a fault can be aimed.
type Site string

// The sites.
const (
	AfterCommit     Site = "producer/after-commit"
	AfterPublishing Site = "producer/after-publish"
	ConfirmInFlight Site = "producer/confirm-in-flight"
	AfterConfirm    Site = "producer/after-confirm"
	AfterDelivery   Site = "consumer/after-delivery"
	AfterClaim      Site = "consumer/after-claim"
	AfterEffect     Site = "consumer/after-effect"
	AfterMark       Site = "consumer/after-mark"
	AfterForward    Site = "consumer/after-publish"
	AfterShelving   Site = "consumer/after-store"
	AckInFlight     Site = "consumer/ack-in-flight"
)

// Choices lists the values.
func (Site) Choices() []Site {
	return []Site{
		AfterCommit, AfterPublishing, ConfirmInFlight, AfterConfirm,
		AfterDelivery, AfterClaim, AfterEffect, AfterMark, AfterForward, AfterShelving, AckInFlight,
	}
}

// InFlight reports whether the site is a frame on the wire, rather than a place in the program.
func (s Site) InFlight() bool { return s == ConfirmInFlight || s == AckInFlight }

// Sites lists those that the producer passes.
func (c *ProducerConfig) Sites() []Site {
	sites := []Site{AfterPublishing}
	if c.Commit != NoCommit {
		sites = append(sites, AfterCommit)
	}
	if c.Outbox != nil {
		sites = append(sites, AfterConfirm)
	}
	if c.Confirm != NoConfirms {
		sites = append(sites, ConfirmInFlight)
	}
	return sites
}

// Sites lists those that the consumer passes.
func (c *ConsumerConfig) Sites() []Site {
	sites := []Site{AfterDelivery}
	h := c.handler()
	h.eachStep(func(s *step) {
		if s.site != "" && !slices.Contains(sites, s.site) {
			sites = append(sites, s.site)
		}
	})
	if c.Ack != AckAuto {
		sites = append(sites, AckInFlight)
	}
	return sites
}

// Trap springs once, when one of the clients that it is set for passes a site.
type Trap struct {
	Site    Site
	Message history.MessageID // zero for any
	Spares  int               // how many such passes to let go first
	Spring  func(*Client, history.MessageID)
	sprung  bool
}

// SetTrap makes the client look out for a trap, which other clients may share.
func (c *Client) SetTrap(trap *Trap) { c.traps = append(c.traps, trap) }

// pass reports whether the client gets past a site with its process, and a frame in flight with its connection.
func (c *Client) pass(site Site, message history.MessageID) bool {
	return len(c.traps) == 0 || c.passTraps(site, message)
}

func (c *Client) passTraps(site Site, message history.MessageID) bool {
	c.traps = slices.DeleteFunc(c.traps, func(t *Trap) bool { return t.sprung })
	for _, t := range c.traps {
		if t.Site != site || t.Message != 0 && t.Message != message {
			continue
		}
		if t.Spares--; t.Spares < 0 {
			t.sprung = true
			t.Spring(c, message)
			return c.process.Running() && !site.InFlight()
		}
	}
	return true
}
