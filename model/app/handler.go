package app

import (
	"github.com/warren/warren/model/store"
	"github.com/warren/warren/model/trap"
)

// step is one call that a handler makes. It happens all at once, at the end of the time that it takes.
type step struct {
	site  trap.Site // where the handler is once it is done; empty if no fault can be aimed there
	store StoreName
	works bool // the handler's own work comes before it
	do    func(*worker) outcome
}

// outcome is where a handler goes from a step.
type outcome uint8

const (
	proceed   outcome = iota
	duplicate         // skip the effect, and what goes with it
	blocked           // try this step again
	stalled           // likewise, but it may be for ever
	waiting           // until something resumes it
	failed
)

// StoreName is the database or the cache.
type StoreName string

// The stores.
const (
	Database StoreName = "database"
	Cache    StoreName = "cache"
)

// Choices lists the values.
func (StoreName) Choices() []StoreName { return []StoreName{Database, Cache} }

// Server returns a store, or nil for a name that is empty.
func (e *Env) Server(name StoreName) *store.Server {
	switch name {
	case Database:
		return &e.Database.Server
	case Cache:
		return &e.Cache.Server
	}
	return nil
}

// handler is the ways in which a group's workers go through a message.
type handler struct {
	usual       program
	intake      program // in place of that, for a delivery that is deferred
	park, route program // after a failure
}

// program is steps in order. A duplicate goes on from the step at rejoin.
type program struct {
	steps  []step
	rejoin int
}

func (c *ConsumerConfig) handler() handler {
	var steps []step
	add := func(wanted bool, s step) {
		if wanted {
			steps = append(steps, s)
		}
	}
	add(c.WaitForPredecessor > 0, step{store: Database, do: awaitPredecessor})
	add(c.CommitOffset == OffsetBefore, step{site: trap.AfterClaim, store: Database, do: storeOffset})
	steps = append(steps, c.effectSteps()...)
	rejoin := len(steps)
	add(c.Publish != nil && c.Code == nil, step{site: trap.AfterForward, do: func(w *worker) outcome { return w.forward(c.Publish) }})
	add(c.CommitOffset == OffsetAfter, step{site: trap.AfterMark, store: Database, do: storeOffset})

	h := handler{usual: program{steps, rejoin}}
	h.intake = h.usual
	if c.Defer != nil {
		h.intake = program{steps: []step{{site: trap.AfterShelving, store: c.Defer.Store, do: shelveOn(deferredShelf)}}}
	}
	if c.Uses(Park) {
		h.park.steps = []step{{site: trap.AfterShelving, store: c.parking().Store, do: shelveOn(parkedShelf)}}
	}
	if c.Uses(Republish) {
		h.route.steps = []step{{site: trap.AfterForward, do: func(w *worker) outcome { return w.forward(c.ErrorRoute) }}}
	}
	return h
}

func (h *handler) eachStep(visit func(*step)) {
	for _, p := range []*program{&h.intake, &h.usual, &h.park, &h.route} {
		for i := range p.steps {
			visit(&p.steps[i])
		}
	}
}

// Calls reports whether the consumer's handlers call a store.
func (c *ConsumerConfig) Calls(name StoreName) (calls bool) {
	h := c.handler()
	h.eachStep(func(s *step) { calls = calls || s.store == name })
	return calls || c.Code != nil
}

// IsOneWrite reports whether the effect and its guard are a single call, which can then take a whole batch.
func (c *ConsumerConfig) IsOneWrite() bool { return len(c.effectSteps()) == 1 }

func awaitPredecessor(w *worker) outcome {
	if !w.call().Answered {
		return w.heard(store.Call{})
	}
	id := w.item().Business
	if previous := w.consumer.env.sourceOf(id).predecessor(id); previous != 0 && !w.consumer.applied.Has(previous) {
		return stalled
	}
	return proceed
}
