// Package trap names the sites between the steps of clients and nodes, and springs failpoints as they are passed.
// It must know nothing of what springing one does.
package trap

import (
	"slices"

	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/failpoint"
	"github.com/warren/warren/sim/history"
)

// Passage is one pass of a site, by a client or by a node.
type Passage struct {
	Site    Site
	Client  history.ClientID
	Node    history.NodeID
	Queue   history.QueueID // zero for a client, and for what concerns no one queue
	Message history.MessageID
}

// Trap evaluates its terms whenever its site is passed.
type Trap struct {
	Site    Site
	Matches func(Passage) bool
	Terms   []failpoint.Term
	Springs int // at most this often
	// Spring acts on any term but off, and reports whether that has cut the passer's connection.
	Spring func(term int, at Passage) (cut bool)

	point *failpoint.Point
}

// Traps is those of one run. The zero value has none.
type Traps struct {
	// Armed is false while there is no need to call Pass.
	Armed bool

	registry failpoint.Registry
	sites    []armedSite
	watch    func(Passage)
}

// armedSite has at least one trap. Its list is never changed in place, since a trap may spring in the middle of it.
type armedSite struct {
	site  Site
	traps []*Trap
}

func (t *Traps) indexOf(site Site) int {
	return slices.IndexFunc(t.sites, func(s armedSite) bool { return s.site == site })
}

// Watch has every passage told, before any trap springs.
func (t *Traps) Watch(tell func(Passage)) { t.watch, t.Armed = tell, true }

// Set arms a trap, whose percentages come from a stream.
func (t *Traps) Set(trap *Trap, random sim.Rand) {
	trap.point = t.registry.Enable(trap.Terms, random)
	i := t.indexOf(trap.Site)
	if i < 0 {
		i, t.sites = len(t.sites), append(t.sites, armedSite{site: trap.Site})
	}
	t.sites[i].traps, t.Armed = append(t.sites[i].traps, trap), true
}

// Remove disarms a trap.
func (t *Traps) Remove(trap *Trap) {
	if i := t.indexOf(trap.Site); i >= 0 {
		left := slices.DeleteFunc(slices.Clone(t.sites[i].traps), func(each *Trap) bool { return each == trap })
		if t.sites[i].traps = left; len(left) == 0 {
			t.sites = slices.Delete(t.sites, i, i+1)
		}
	}
	t.Armed = len(t.sites) > 0 || t.watch != nil
}

// Pass springs the traps that are due, and reports whether that has cut the passer's connection.
func (t *Traps) Pass(at Passage) (cut bool) {
	if t.watch != nil {
		t.watch(at)
	}
	i := t.indexOf(at.Site)
	if i < 0 {
		return false
	}
	for _, trap := range t.sites[i].traps {
		if trap.Springs == 0 || !trap.Matches(at) {
			continue
		}
		if term, applies := trap.point.Eval(); applies && trap.Terms[term].Action != failpoint.Off {
			if trap.Springs--; trap.Springs == 0 {
				t.Remove(trap)
			}
			cut = trap.Spring(term, at) || cut
		}
	}
	return cut
}
