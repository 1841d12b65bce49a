package scenarios

import (
	"maps"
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

func newActivity() *activity { return &activity{passages: map[trap.Site]*sample[timedPassage]{}} }

func (s *Scenario) measureActivity() *activity {
	a, plan := newActivity(), s.plan
	if plan.Watcher = a; s.code.Program != nil { // only its description can be run
		plan.Faults, plan.Failpoints = nil, nil
	}
	if model.Run(&plan, 0, a); s.code.Program != nil {
		a.fitToProgram(s.parties)
	}
	a.close()
	return a
}

// fitToProgram keeps the sites that real clients pass, and guesses at those that their description does not get to.
// With no description at all, every scale of time from a millisecond to a few seconds is as likely.
func (a *activity) fitToProgram(parties []party) {
	sites := []trap.Site{trap.Routed, trap.Enqueued, trap.Stored, trap.Confirmed, trap.Delivered, trap.Removed}
	for i := range parties {
		sites = append(sites, parties[i].sites...)
	}
	maps.DeleteFunc(a.passages, func(site trap.Site, _ *sample[timedPassage]) bool {
		return !site.InBroker() && !slices.Contains(sites, site)
	})
	for at, undescribed := time.Millisecond, a.moments.met == 0; undescribed && at < 3*time.Second; at += at / 8 {
		a.moments.add(at)
	}
	for _, site := range sites {
		if a.passages[site] == nil {
			for _, at := range a.moments.items {
				a.Passed(trap.Passage{Site: site}, at)
			}
		}
	}
}

// close lists the sites that are passed.
func (a *activity) close() {
	_, last := a.span()
	for _, site := range trap.Site("").Choices() {
		if passed := a.passages[site]; passed != nil {
			// What comes long after the last message has moved on is a livelock.
			if passed.items = slices.DeleteFunc(passed.items, func(p timedPassage) bool { return p.at > last+last/8 }); len(passed.items) > 0 {
				a.sites = append(a.sites, site)
			}
		}
	}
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
