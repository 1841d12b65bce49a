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

// addPublishes takes the routes of those that the producer saw succeed or, if none did, of its last try.
func (d debts) addPublishes(publishes []*publish) history.Urgency {
	if len(publishes) == 0 {
		d[0] = history.Debt{Unbound: true}
		return history.Urgency{}
	}
	counted := slices.DeleteFunc(slices.Clone(publishes), func(p *publish) bool { return !p.accepted })
	if len(counted) == 0 {
		counted = publishes[len(publishes)-1:]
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

// addForward counts a consumer's publish as owed on top of its effect or, if it had none, in place of that.
func (d debts) addForward(f *forward) {
	switch from := f.from; {
	case from.group.reports && !from.effective:
		var added []history.QueueID
		for _, debt := range f.route {
			if _, has := d[debt.Queue]; !has && !debt.Queue.IsFork() {
				added = append(added, debt.Queue)
			}
		}
		d.split(from.branch, d.add(f.route)...)
		if _, has := d[from.branch]; has && (from.superseded || !f.accepted) { // so it may have been handled there after all
			for _, target := range added {
				d.split(target, from.branch)
			}
		}
	case from.group.reports || !from.superseded:
		d.add(f.route)
	}
}
