package reports

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/warren/warren/sim/history"
)

// mostBuckets bounds a timeline: when a run outgrows them, they are merged in pairs.
const mostBuckets = 240

// Timeline is one run's rates, backlogs and latencies over time, in a number of buckets that does not grow with the run.
type Timeline struct {
	cast    *history.Cast
	width   time.Duration
	until   time.Duration
	buckets []bucket
	latest  map[levelKey]*level
	out     []outstanding // by QueueID
	faults  []faultSpan
	alarms  []faultSpan     // that no fault imposed
	masters []history.Event // each promotion
}

type bucket struct {
	counts  [flowCount]int64
	levels  map[levelKey]levelSpan // those that changed
	latency latencies
}

type levelKey struct {
	of levelKind
	id uint32 // of a queue, or of a group
}

type levelKind uint32 // as wide as an id, so that a key hashes as one word

const (
	readyCount levelKind = iota
	unackedCount
	instanceCount
)

type level struct {
	value int64
	since time.Duration
}

type levelSpan struct{ peak, last int64 }

// outstanding is what a queue's consumers have been given and not finished.
type outstanding struct {
	copies    map[heldCopy]bool
	autoAcked int64
}

type heldCopy struct {
	copy history.CopyID
	item history.MessageID // of a batch
}

// flow is a stage that messages are counted at.
type flow int

const (
	published flow = iota
	confirmed
	delivered
	applied
	flowCount
)

var flows = [history.KindCount]flow{history.Confirmed: confirmed, history.Delivered: delivered, history.Applied: applied}

type faultSpan struct {
	began history.Event
	ended time.Duration // when it began, if it is over at once
}

// KeepTimeline makes the meter also keep a timeline, which it returns. It ends at a time, unless that is zero.
func (m *Meter) KeepTimeline(until time.Duration) *Timeline {
	m.timeline = &Timeline{cast: m.cast, width: time.Millisecond, until: cmp.Or(until, math.MaxInt64), latest: map[levelKey]*level{}, out: make([]outstanding, len(m.cast.Queues))}
	for i, g := range m.cast.Groups {
		m.timeline.setLevel(levelKey{instanceCount, uint32(i)}, 0, int64(g.Scales))
	}
	return m.timeline
}

// observe takes an event, and its queue's backlog after it.
func (t *Timeline) observe(e *history.Event, backlog int64) {
	if e.At > t.until && e.Kind != history.FaultEnded {
		t.bucketAt(t.until)
		return
	}
	if e.Queue != 0 {
		unacked := min(t.out[e.Queue].follow(e), backlog)
		t.setLevel(levelKey{readyCount, uint32(e.Queue)}, e.At, backlog-unacked)
		t.setLevel(levelKey{unackedCount, uint32(e.Queue)}, e.At, unacked)
	}
	switch e.Kind {
	case history.Sent, history.Resent, history.Confirmed, history.Delivered, history.Applied:
		t.bucketAt(e.At).counts[flows[e.Kind]]++
	case history.Forwarded:
		if e.Branch != 0 { // from an outbox, it was counted as it was sent
			t.bucketAt(e.At).counts[published]++
		}
	case history.Scaled:
		t.setLevel(levelKey{instanceCount, uint32(t.cast.Clients[e.Client].Group)}, e.At, int64(e.Value))
	case history.FaultBegan:
		t.faults = append(t.faults, faultSpan{*e, e.At})
	case history.FaultEnded:
		// A failpoint's firings share a number.
		if i := slices.IndexFunc(t.faults, func(f faultSpan) bool { return f.began.Value == e.Value && f.ended == f.began.At }); i >= 0 {
			t.faults[i].ended = e.At
		}
	case history.NodeChanged:
		t.followAlarms(e)
	case history.QueueUp:
		if e.Cause == history.MirrorPromoted || e.Cause == history.LeaderElected {
			t.masters = append(t.masters, *e)
		}
	}
}

func (o *outstanding) follow(e *history.Event) int64 {
	switch here := (heldCopy{e.Copy, e.Message}); {
	case e.Flags&history.AutoAck != 0 && e.Kind == history.Delivered:
		o.autoAcked++
	case e.Flags&history.AutoAck != 0 && e.Kind == history.Released:
		o.autoAcked--
	case e.Kind == history.Delivered && e.Flags&history.Retained == 0:
		if o.copies == nil {
			o.copies = map[heldCopy]bool{}
		}
		o.copies[here] = true
	case e.Kind == history.Requeued, e.Kind == history.Removed && e.Flags&history.Outage == 0:
		delete(o.copies, here)
	case e.Kind == history.QueueUp && e.Cause != history.LeaderElected: // a new leader knows what is out
		clear(o.copies)
	}
	return int64(len(o.copies)) + o.autoAcked
}

func (t *Timeline) followAlarms(e *history.Event) {
	const stillOn = time.Duration(math.MaxInt64)
	open := slices.IndexFunc(t.alarms, func(a faultSpan) bool { return a.began.Node == e.Node && a.ended == stillOn })
	imposed := len(t.faults) > 0 && t.faults[len(t.faults)-1].began.At == e.At
	switch {
	case e.Cause == history.AlarmRaised && open < 0 && !imposed && len(t.alarms) < mostBuckets:
		t.alarms = append(t.alarms, faultSpan{*e, stillOn})
	case e.Cause == history.AlarmCleared && open >= 0:
		t.alarms[open].ended = e.At
	}
}

// setLevel leaves out of the peak a value that lasted no time, as when a message is enqueued for a waiting consumer.
func (t *Timeline) setLevel(key levelKey, at time.Duration, value int64) {
	old := t.latest[key]
	if old == nil && value != 0 {
		old = &level{}
		t.latest[key] = old
	}
	if old == nil || old.value == value {
		return
	}
	b := t.bucketAt(at)
	if b.levels == nil {
		b.levels = map[levelKey]levelSpan{}
	}
	span := b.levels[key]
	if span.last = value; at > old.since {
		span.peak = max(span.peak, old.value)
	}
	b.levels[key], *old = span, level{value, at}
}

func (t *Timeline) addLatency(effect *history.Event, latency time.Duration) {
	if effect.At <= t.until {
		t.bucketAt(effect.At).latency.add(latency)
	}
}

func (t *Timeline) bucketAt(at time.Duration) *bucket {
	for at/t.width >= mostBuckets {
		t.halve()
	}
	for int(at/t.width) >= len(t.buckets) {
		t.buckets = append(t.buckets, bucket{})
	}
	return &t.buckets[at/t.width]
}

func (t *Timeline) halve() {
	merged := make([]bucket, (len(t.buckets)+1)/2)
	for i := range t.buckets {
		from, into := &t.buckets[i], &merged[i/2]
		if i%2 == 0 {
			*into = *from
			continue
		}
		for f, n := range from.counts {
			into.counts[f] += n
		}
		if into.levels == nil {
			into.levels = map[levelKey]levelSpan{}
		}
		for key, span := range from.levels {
			into.levels[key] = levelSpan{max(into.levels[key].peak, span.peak), span.last}
		}
		into.latency.merge(&from.latency)
	}
	t.buckets, t.width = merged, 2*t.width
}

// levels returns the greatest value in each bucket, and then the final one, of each level that was ever above zero.
func (t *Timeline) levels() map[levelKey][]float64 {
	all := map[levelKey][]float64{}
	for key := range t.latest {
		var value int64
		for _, b := range t.buckets {
			span, changed := b.levels[key]
			if changed {
				value = span.last
			}
			all[key] = append(all[key], float64(max(value, span.peak)))
		}
		all[key] = append(all[key], float64(value))
	}
	return all
}
