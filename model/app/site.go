package app

import (
	"slices"

	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// Sites lists those that the producer passes.
func (c *ProducerConfig) Sites() []trap.Site {
	sites := []trap.Site{trap.AfterPublishing}
	if c.Commit != NoCommit {
		sites = append(sites, trap.AfterCommit)
	}
	if c.Outbox != nil || c.Confirm != NoConfirms {
		sites = append(sites, trap.AfterConfirm)
	}
	if c.Confirm != NoConfirms {
		sites = append(sites, trap.ConfirmInFlight)
	}
	return sites
}

// Sites lists those that the consumer passes.
func (c *ConsumerConfig) Sites() []trap.Site {
	sites := []trap.Site{trap.AfterDelivery, trap.AfterError}
	if c.Code != nil {
		sites = append(sites, codeSites...)
	}
	if c.Code != nil && c.Publish != nil {
		sites = append(sites, trap.AfterForward)
	}
	h := c.handler()
	h.eachStep(func(s *step) {
		if s.site != "" && !slices.Contains(sites, s.site) {
			sites = append(sites, s.site)
		}
	})
	if c.Ack != AckAuto {
		sites = append(sites, trap.AckInFlight)
	}
	return sites
}

// pass reports whether the client gets past a site with its process, and a frame in flight with its connection.
func (c *Client) pass(site trap.Site, message history.MessageID) bool {
	return !c.env.Traps.Armed || c.passTraps(site, message)
}

func (c *Client) passTraps(site trap.Site, message history.MessageID) bool {
	cut := c.env.Traps.Pass(trap.Passage{Site: site, Client: c.id, Message: message})
	return c.process.Running() && (!cut || !site.InFlight())
}
