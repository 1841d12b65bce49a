package scenarios

import (
	"slices"
	"time"

	"github.com/warren/warren/model"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// activity is when messages move, and which sites are passed when, in a run with no chaos.
// A scenario cannot say that: it follows from rates, work, windows and TTLs.
type activity struct {
	moments  sample[sim.Time]
	passages map[trap.Site]*sample[timedPassage]
	sites    []trap.Site // that have passages, in order
}

type timedPassage struct {
	trap.Passage
	at sim.Time
}

// sample is an even selection from a sequence of any length.
type sample[T any] struct {
	items         []T
	halvings, met int
}

func (s *sample[T]) add(item T) {
	const most = 512
	if s.met%(1<<s.halvings) == 0 {
		s.items = append(s.items, item)
	}
	if s.met++; len(s.items) == most {
		for i := range most / 2 {
			s.items[i] = s.items[2*i]
		}
		s.items, s.halvings = s.items[:most/2], s.halvings+1
	}
}

func (s *Scenario) measureActivity() *activity {
	a, plan := &activity{passages: map[trap.Site]*sample[timedPassage]{}}, s.plan
	plan.Watcher = a
	model.Run(&plan, 0, a)
	_, last := a.span()
	for _, site := range trap.Site("").Choices() {
		if passed := a.passages[site]; passed != nil {
			// What comes long after the last message has moved on is a livelock.
			if passed.items = slices.DeleteFunc(passed.items, func(p timedPassage) bool { return p.at > last+last/8 }); len(passed.items) > 0 {
				a.sites = append(a.sites, site)
			}
		}
	}
	return a
}

func (a *activity) Read(events []history.Event) {
	for i := range events {
		if kind := events[i].Kind; kind == history.Sent || kind == history.Applied || kind == history.Enqueued {
			a.moments.add(events[i].At)
		}
	}
}

func (a *activity) Passed(at trap.Passage, now sim.Time) {
	if a.passages[at.Site] == nil {
		a.passages[at.Site] = &sample[timedPassage]{}
	}
	a.passages[at.Site].add(timedPassage{at, now})
}

func (*activity) Sprung(*fault.Fault, trap.Passage) {}

// span returns the first and the last moment.
func (a *activity) span() (first, last sim.Time) {
	if moments := a.moments.items; len(moments) > 0 {
		return moments[0], moments[len(moments)-1]
	}
	return 0, 0
}

// draw mostly picks a time when messages are moving, and otherwise any time up to the last of those,
// since a message that only waits in a queue can be lost too.
func (a *activity) draw(random *sim.Rand) sim.Time {
	at := random.Between(a.span())
	if len(a.moments.items) > 0 && random.IntN(4) > 0 {
		const nearby = 2 * time.Millisecond // about one round trip and one sync
		at = max(0, sim.Pick(random, a.moments.items)+random.Between(-nearby/2, nearby))
	}
	return at.Truncate(time.Microsecond)
}

// drawPassage picks a site before a passage of it, so that one that is seldom passed is aimed at as often as any.
func (a *activity) drawPassage(random *sim.Rand, wanted func(trap.Site) bool) (timedPassage, bool) {
	sites := slices.DeleteFunc(slices.Clone(a.sites), func(site trap.Site) bool { return !wanted(site) })
	if len(sites) == 0 {
		return timedPassage{}, false
	}
	return sim.Pick(random, a.passages[sim.Pick(random, sites)].items), true
}
