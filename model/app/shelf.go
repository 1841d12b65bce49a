package app

import (
	"cmp"

	"github.com/warren/warren/model/store"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// ShelfConfig describes a table or a list that a consumer sets messages aside in, and the timer that handles them.
type ShelfConfig struct {
	Store    StoreName `yaml:"store" default:"database" doc:"A row stays until it is handled. A list in the cache loses what was popped in a crash, and all in a wipe"`
	Every    sim.Time  `yaml:"every" default:"1s" doc:"How often each instance takes some"`
	Take     int       `yaml:"take" default:"100" doc:"The most that it takes at a time"`
	Attempts uint16    `yaml:"attempts" default:"3" doc:"After this many failures a message stays there, parked"`
}

// parking returns where the policy park puts messages. Without a compensation job they stay there.
func (c *ConsumerConfig) parking() *ShelfConfig {
	return cmp.Or(c.Compensate, &ShelfConfig{Store: Database})
}

type shelfKind uint8

const (
	notShelved shelfKind = iota
	deferredShelf
	parkedShelf
	shelfKinds
)

// shelf is shared by a group's instances.
type shelf struct {
	group           *group
	kind            shelfKind
	config          *ShelfConfig
	waiting, parked *deque.Deque[delivery]
	timers          []*sim.Timer // by instance
}

func (g *group) addShelves(e *Env) {
	add := func(kind shelfKind, config *ShelfConfig) {
		s := &shelf{group: g, kind: kind, config: config}
		s.waiting, s.parked = s.newList(e), s.newList(e)
		for _, c := range g.instances {
			s.timers = append(s.timers, c.process.NewTimer(func() { s.take(c) }))
		}
		g.shelves[kind] = s
	}
	if g.config.Defer != nil {
		add(deferredShelf, g.config.Defer)
	}
	if g.config.Uses(Park) {
		add(parkedShelf, g.config.parking())
	}
}

func (s *shelf) newList(e *Env) *deque.Deque[delivery] {
	if s.config.Store == Database {
		return &deque.Deque[delivery]{}
	}
	return store.NewList(e.Cache, func(d *delivery) { s.group.instances[0].noteDelivery(history.Released, &d.Message, history.CacheWiped) })
}

func shelveOn(kind shelfKind) func(*worker) outcome {
	return func(w *worker) outcome {
		c, call := w.consumer, w.call()
		for _, it := range w.unit() {
			if call.Executes {
				c.noteDelivery(history.Shelved, &it.Message, history.NoCause).Flags = map[shelfKind]history.Flags{parkedShelf: history.Parked}[kind]
				c.shelves[kind].put(&delivery{Message: it.Message, shelf: kind})
				if c.shelved.Add(it.Business) {
					c.env.advance()
				}
			}
		}
		return w.heard(call)
	}
}

func (s *shelf) put(d *delivery) {
	if d.tries >= s.config.Attempts {
		s.parked.Push(*d)
		return
	}
	s.waiting.Push(*d)
	if s.waiting.Len() == 1 {
		for _, c := range s.group.instances {
			s.watch(c)
		}
	}
}

// abandon is for a message whose instance has died with it.
func (s *shelf) abandon(d *delivery) {
	if s.config.Store == Database {
		s.put(d)
	} else {
		s.group.instances[0].noteDelivery(history.Released, &d.Message, history.ClientCrashed)
	}
}

func (c *consumer) watchShelves() {
	for _, s := range c.shelves {
		if s != nil {
			s.watch(c)
		}
	}
}

// watch skips the ticks that would find nothing.
func (s *shelf) watch(c *consumer) {
	if timer := s.timers[c.index]; s.waiting.Len() > 0 && c.process.Running() && !c.dormant && !c.boot.IsSet() && !timer.IsSet() {
		timer.Set(nextTick(c.env.now()+1, s.config.Every))
	}
}

// take stops the ticks while the instance has as many in hand already. The end of a job starts them again.
func (s *shelf) take(c *consumer) {
	kept := 0
	for _, l := range c.lanes {
		if l != nil {
			kept += l.kept.Len()
		}
	}
	if c.stopping || kept >= s.config.Take {
		return
	}
	if c.env.Server(s.config.Store).Call().Answered {
		for range min(s.config.Take, s.waiting.Len()) {
			d := s.waiting.Pop()
			d.at = c.env.now()
			c.keep(&d)
		}
	}
	s.watch(c)
	c.dispatchAll()
}

func (s *shelf) recordLeftovers() {
	if s == nil {
		return
	}
	hold := func(list *deque.Deque[delivery], parked bool) {
		for d := range list.All() {
			event := s.group.instances[0].note(history.Held, d.Business)
			if event.Branch = d.Branch; parked {
				event.Flags = history.Parked
			}
		}
	}
	hold(s.waiting, s.kind == parkedShelf)
	hold(s.parked, true)
}
