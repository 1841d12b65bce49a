package broker

import (
	"cmp"
	"slices"
)

// watching is the queues that a channel has waited for, called or consumed. A change of record is told to
// its watchers alone, or a failover would take as long as the queues times the channels.
type watching struct {
	watched     map[*site]bool
	lastWatched *site
}

func (ch *channel) watch(s *site) {
	if s == ch.lastWatched {
		return
	}
	if ch.lastWatched = s; ch.watched[s] || ch.closed {
		return
	}
	if ch.watched == nil {
		ch.watched = map[*site]bool{}
	}
	place, _ := slices.BinarySearchFunc(s.watchers, ch, compareChannels)
	ch.watched[s], s.watchers = true, slices.Insert(s.watchers, place, ch)
}

func (ch *channel) stopWatching() {
	for s := range ch.watched {
		place, _ := slices.BinarySearchFunc(s.watchers, ch, compareChannels)
		s.watchers = slices.Delete(s.watchers, place, place+1)
	}
	ch.watched = nil
}

// eachWatcher visits those that are open, in the order of Node.eachChannel.
func (s *site) eachWatcher(visit func(*channel)) {
	for _, ch := range slices.Clone(s.watchers) {
		if !ch.closed {
			visit(ch)
		}
	}
}

func compareChannels(a, b *channel) int {
	switch {
	case a.connection != nil && b.connection != nil:
		return cmp.Or(cmp.Compare(a.connection.id, b.connection.id), cmp.Compare(a.number, b.number))
	case a.connection != nil:
		return -1
	case b.connection != nil:
		return 1
	}
	return cmp.Compare(a.address.ID, b.address.ID)
}
