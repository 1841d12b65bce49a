package outside

import (
	"slices"

	"github.com/warren/warren/sim/history"
)

// debts is what one message owes, over all the times that it was published.
type debts map[history.QueueID]history.Debt

// add returns the branches that the route begins with.
func (d debts) add(route history.Route) (roots []history.QueueID) {
	for _, debt := range route {
		if known, has := d[debt.Queue]; has {
			debt.Unbound, debt.Indirect = debt.Unbound && known.Unbound, debt.Indirect && known.Indirect
			debt.Splits = slices.Clone(debt.Splits)
			d[debt.Queue] = debt
			for _, split := range known.Splits {
				d.split(debt.Queue, split...)
			}
		} else {
			d[debt.Queue] = debt
		}
		if !debt.Queue.IsFork() {
			roots = append(roots, debt.Queue)
		}
	}
	return roots
}

// split lets a branch be settled by all of some others.
func (d debts) split(branch history.QueueID, others ...history.QueueID) {
	if debt, has := d[branch]; has && !slices.ContainsFunc(debt.Splits, func(known []history.QueueID) bool { return slices.Equal(known, others) }) {
		debt.Splits = append(slices.Clip(debt.Splits), others)
		d[branch] = debt
	}
}

// addPublishes takes the routes of those that the producer saw succeed. Of an address where none did, its last try counts
// if the producer has told its caller all the same, or has no other.
func (d debts) addPublishes(publishes []*publish, told bool) history.Urgency {
	if len(publishes) == 0 {
		d[0] = history.Debt{Unbound: true}
		return history.Urgency{}
	}
	told = told || !slices.ContainsFunc(publishes, func(p *publish) bool { return p.accepted })
	var counted []*publish
	for _, p := range slices.Backward(publishes) {
		if p.accepted || told && !slices.ContainsFunc(counted, func(later *publish) bool { return later.goesTo(p.link, p.content) }) {
			counted = append(counted, p)
		}
	}
	for _, p := range counted {
		// One that found no queue is made good by a resend that does.
		madeGood := p.route[0].Queue == 0 && slices.ContainsFunc(publishes, func(other *publish) bool {
			return other.route[0].Queue != 0 && other.goesTo(p.link, p.content)
		})
		if !madeGood {
			d.add(p.route)
		}
	}
	if len(d) == 0 {
		d.add(publishes[slices.IndexFunc(publishes, func(p *publish) bool { return p.route[0].Queue != 0 })].route)
	}
	return publishes[0].urgency
}

// handOn has a consumer's publish take the place of its effect. It reports whether the delivery's own debt is then over.
func (d debts) handOn(f *forward, from *delivery) (over bool) {
	var added []history.QueueID
	for _, debt := range f.route {
		if _, has := d[debt.Queue]; !has && !debt.Queue.IsFork() {
			added = append(added, debt.Queue)
		}
	}
	d.split(from.branch, d.add(f.route)...)
	if _, has := d[from.branch]; !has || f.accepted && !from.superseded {
		return has
	}
	for _, target := range added { // it may have been handled where it was after all
		d.split(target, from.branch)
	}
	return false
}

// drop removes debts that are over, in the order that they ended, unless another is settled by way of them. So one loss is not counted at every step.
func (d debts) drop(branches []history.QueueID) {
	for _, branch := range branches {
		needed := false
		for _, debt := range d {
			needed = needed || slices.ContainsFunc(debt.Splits, func(split []history.QueueID) bool { return slices.Contains(split, branch) })
		}
		if !needed && !branch.IsFork() {
			delete(d, branch)
		}
	}
}
