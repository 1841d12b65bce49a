package reports

import (
	"slices"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// Pace measures how fast one run's messages were offered and got through, and how long its backlogs took to drain.
type Pace struct {
	last   history.Kind // the stage at which a message has got through
	done   history.MessageSet
	gauges []checkers.Gauge
	drains []drain // by QueueID
	cast   *history.Cast

	sent, through     int
	firstDue, lastDue time.Duration
	ended             time.Duration
}

type drain struct {
	peak            int64 // since it was last empty
	peakAt, longest time.Duration
}

// NewPace returns a reader for a history with that cast.
func NewPace(cast *history.Cast) *Pace {
	p := &Pace{last: history.Applied, cast: cast, gauges: checkers.NewGauges(cast), drains: make([]drain, len(cast.Queues))}
	if len(cast.Groups) == 0 {
		p.last = history.Enqueued
	}
	return p
}

// Read implements history.Reader.
func (p *Pace) Read(events []history.Event) {
	for i := range events {
		e := &events[i]
		switch e.Kind {
		case history.Sent:
			if p.sent++; p.sent == 1 {
				p.firstDue = e.Since
			}
			p.firstDue, p.lastDue = min(p.firstDue, e.Since), max(p.lastDue, e.Since)
		case history.Confirmed:
			if p.last == history.Enqueued {
				p.ended = e.At
			}
		case p.last:
			if p.ended = e.At; p.done.Add(e.Message) {
				p.through++
			}
		}
		switch g, d := &p.gauges[e.Queue], &p.drains[e.Queue]; {
		case e.Queue == 0 || !g.Follow(e):
		case g.Level() > d.peak:
			d.peak, d.peakAt = g.Level(), e.At
		case g.Level() == 0 && d.peak > 0 && e.Kind != history.QueueUp: // a new master is about to restore its messages
			*d = drain{longest: max(d.longest, e.At-d.peakAt)}
		}
	}
}

func perSecond(count int, span time.Duration) float64 {
	if span <= 0 {
		return 0
	}
	return float64(count) / span.Seconds()
}

// Offered returns how fast messages fell due. For a producer with no rate, that is as fast as it took them.
func (p *Pace) Offered() float64 { return perSecond(p.sent-1, p.lastDue-p.firstDue) }

// Achieved returns how fast messages were applied or, if nothing consumes, enqueued and confirmed.
func (p *Pace) Achieved() float64 { return perSecond(p.through, max(p.ended, p.lastDue)-p.firstDue) }

// DrainTime returns the longest that a queue with a consumer took from a peak to be empty. It reports false if one ends with a backlog.
func (p *Pace) DrainTime() (longest time.Duration, drained bool) {
	stuck := slices.ContainsFunc(p.cast.Groups, func(g history.Group) bool {
		longest = max(longest, p.drains[g.Queue].longest)
		return p.gauges[g.Queue].Level() > 0
	})
	return longest, !stuck && len(p.cast.Groups) > 0
}
