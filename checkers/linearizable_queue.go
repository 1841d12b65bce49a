package checkers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/warren/warren/checkers/linear"
	"github.com/warren/warren/sim/history"
)

const (
	// fewOperations is as many as porcupine is asked about too.
	fewOperations = 40
	// mostDrawn bounds the takes and the returns of one message in a drawing.
	mostDrawn = 12
	// theEnd is when the queues are looked into.
	theEnd = linear.Forever - 1

	unseenTake = "perhaps deliver"
)

var flawCauses = [...]history.Cause{
	linear.Vanished: history.Vanished, linear.NeverPut: history.NeverSent, linear.Reappeared: history.Reappeared,
	linear.OutOfOrder: history.OutOfOrder, linear.Outranked: history.Outranked,
}

// queueCase is one queue's log on its way to a verdict.
type queueCase struct {
	*queueLogs
	*queueLog
	id         history.QueueID
	discipline *history.Discipline
	opened     time.Duration // the first subscription
	blind      bool          // a message may have been settled that no client saw
}

func (q *queueLogs) judge(id history.QueueID, found *findings) {
	c := &queueCase{queueLogs: q, queueLog: &q.logs[id], id: id, discipline: &q.cast.Disciplines[id], opened: theEnd}
	for _, ch := range c.queueLog.channels {
		c.opened = min(c.opened, ch.first)
		c.blind = c.blind || ch.autoAck && c.disturbed || ch.highest > ch.lastTag
	}
	// Levels that take turns are each a queue of their own.
	var items [2][]linear.Item
	var messages [2][]history.MessageID
	for _, s := range c.stays {
		for _, item := range c.itemsOf(s) {
			part := 0
			if c.discipline.TakeTurns {
				part = int(item.Level)
			}
			items[part], messages[part] = append(items[part], item), append(messages[part], s.message)
		}
	}
	for part := range items {
		for _, b := range checkQueue(items[part]) {
			// What only an unseen delivery could account for, and that cannot, is simply gone.
			waiting, other := b.Item, b.Other
			if b.Flaw == linear.Outranked {
				waiting, other = other, waiting
			}
			if takes := items[part][waiting].Takes; len(takes) > 0 && takes[0].Words == unseenTake {
				b = linear.Breach{Flaw: linear.Vanished, Item: waiting, Other: other}
			}
			c.report(found, flawCauses[b.Flaw], messages[part][b.Item], messages[part][b.Other], func() []linear.Item {
				return []linear.Item{items[part][b.Item], items[part][b.Other]}
			})
		}
	}
	for _, ch := range c.queueLog.channels {
		c.checkOrderOn(ch, found)
	}
}

// checkQueue has porcupine decide a small history as well. If the two differ, the bug is Warren's.
func checkQueue(items []linear.Item) []linear.Breach {
	breaches, operations := linear.CheckQueue(items), 0
	for i := range items {
		operations += 1 + len(items[i].Takes) + len(items[i].Returns)
	}
	if operations == 0 || operations > fewOperations {
		return breaches
	}
	if verdict := linear.SearchQueue(items).Run(); verdict != linear.GaveUp && (verdict == linear.Linearizable) != (len(breaches) == 0) {
		panic(fmt.Sprintf("porcupine and the quick check disagree on %+v", items))
	}
	return breaches
}

func (c *queueCase) report(found *findings, cause history.Cause, message, other history.MessageID, witness func() []linear.Item) {
	v := Violation{Queue: c.id, Cause: cause, Message: message}
	if other != message {
		v.Other = other
	}
	if !found.has(v) && witness != nil {
		items := witness()
		if v.Other == 0 {
			items = items[:1]
		}
		for i := range items {
			items[i].Takes, items[i].Returns = items[i].Takes[:min(len(items[i].Takes), mostDrawn)], items[i].Returns[:min(len(items[i].Returns), mostDrawn)]
		}
		v.Drawing = linear.SearchQueue(items)
	}
	found.add(v)
}

func (c *queueCase) levelOf(s *stayLog) uint8 {
	if m := c.message(s.message); int(m.route) < len(c.cast.Urgencies) && m.order != 0 {
		return c.discipline.Levels[c.cast.Urgencies[m.route].Priority]
	}
	return c.discipline.Levels[0]
}

// itemsOf returns one item, or one for each time that a message was certainly requeued to the back.
func (c *queueCase) itemsOf(s *stayLog) (items []linear.Item) {
	item := linear.Item{Name: s.message.String(), Level: c.levelOf(s), Put: linear.Interval{Call: linear.Forever, Return: s.confirmed}, Owed: s.confirms}
	if len(s.puts) > 0 {
		item.Put.Call, item.Returns = s.puts[0], slices.Clone(s.puts[1:])
	}
	for _, d := range s.deliveries {
		ch, take := d.channel, linear.Take{Interval: d.Interval, Words: "deliver"}
		take.Final = !c.discipline.Stream && (ch.autoAck || ch.finished[d.tag] || d.tag <= ch.ackedUpTo)
		if c.disturbed && (d.redelivered || len(s.puts) > 1) {
			take.Call = c.opened // its first delivery may have been one that never arrived
		}
		if c.discipline.Stream {
			take.Call = 0
		}
		item.Takes = append(item.Takes, take)
		switch nacked := ch.nacked[d.tag]; {
		case c.discipline.Stream:
			item.Returns = append(item.Returns, 0)
		case d.subscription.lost:
			item.Returns = append(item.Returns, min(cmp.Or(nacked, theEnd), max(d.Call, d.subscription.aliveAt)))
		case nacked != 0 && c.discipline.RequeuesToBack && !c.disturbed && len(s.puts) == 1 && !take.Final:
			next := linear.Item{Name: item.Name, Level: c.discipline.Levels[0], Put: linear.Interval{Call: nacked, Return: linear.Forever}, Owed: item.Owed}
			item.Owed = 0
			items, item = append(items, item), next
		case nacked != 0:
			item.Returns = append(item.Returns, nacked)
		}
	}
	c.addEnds(&item, s)
	// A failover returns each copy that can have been taken by then.
	soonest := theEnd
	for _, take := range item.Takes {
		soonest = min(soonest, max(take.Call, item.Put.Call))
	}
	first, _ := slices.BinarySearch(c.failovers, soonest)
	copies := max(1, len(s.puts))
	for i := 0; i < len(item.Takes)-1 && first+i/copies < len(c.failovers); i++ {
		item.Returns = append(item.Returns, c.failovers[first+i/copies])
	}
	return append(items, item)
}

// addEnds adds the takes that no client made, and if need be those that one may have made unawares.
func (c *queueCase) addEnds(item *linear.Item, s *stayLog) {
	add := func(words string, in linear.Interval, mayBeOut bool) {
		if mayBeOut && len(item.Takes) > 0 {
			item.Returns = append(item.Returns, 0)
		}
		item.Takes = append(item.Takes, linear.Take{Interval: in, Final: true, Words: words})
	}
	for _, e := range s.ends {
		words, at, unacked := "drop ("+e.Cause.String()+")", e.At, e.Flags&history.Unacked != 0
		if e.Kind == history.Held {
			words, at = "still hold", theEnd
		}
		in := linear.Interval{Call: at, Return: at}
		if c.discipline.Stream {
			in.Call = 0
		} else if c.disturbed || unacked {
			in.Call = min(at, c.opened)
		}
		add(words, in, unacked || e.Kind == history.Removed)
	}
	finals := 0
	for _, take := range item.Takes {
		if take.Final {
			finals++
		}
	}
	for ; c.blind && !c.discipline.Stream && finals < item.Owed; finals++ {
		add(unseenTake, linear.Interval{Call: c.opened, Return: theEnd}, true)
	}
}

// checkOrderOn holds a subscription to what linearizability alone lets pass: that its deliveries take effect in the
// order they arrive, and one channel's publishes in the order they were written.
func (c *queueCase) checkOrderOn(ch *channelLog, found *findings) {
	type line struct {
		level  uint8
		origin channelKey // zero for all
	}
	latest := map[line]*stayLog{}
	for _, s := range ch.received {
		if s == nil {
			clear(latest)
		}
		if s == nil || len(s.puts) != 1 || s.order == 0 {
			continue
		}
		all, own := line{level: c.levelOf(s)}, line{c.levelOf(s), s.origin}
		for _, ahead := range []*stayLog{latest[own], latest[all]} {
			if ahead != nil && (ahead.origin == s.origin && ahead.order > s.order || ahead.puts[0] > s.confirmed) {
				c.report(found, history.OutOfOrder, s.message, ahead.message, nil)
				break
			}
		}
		for _, each := range []line{own, all} {
			if latest[each] == nil || latest[each].order < s.order {
				latest[each] = s
			}
		}
	}
}
