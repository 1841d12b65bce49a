package outside

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// ReportExchange is where a program publishes what no broker could see.
const ReportExchange = "warren"

// Fact is what a report says of a message.
type Fact string

// The facts.
const (
	Applied Fact = "applied" // its business effect has taken hold
	Owed    Fact = "owed"    // its producer's caller has been told that it succeeded
	Keyed   Fact = "key"     // only what its business key is
)

// Report is something that a program says of a message.
type Report struct {
	Fact     Fact
	Message  string // its message-id, or else its body
	Consumer string // or the queue; may be left out if one alone is given the message
	Key      string
	Once     string // a later report with the same is a repeat of this one, and is ignored
}

// ReportOf reads a publish to ReportExchange.
func ReportOf(content *amqp.Content) Report {
	return Report{
		Fact: Fact(strings.ToLower(content.RoutingKey)), Message: identityOf(content), Key: textOf(content.Headers, "key"), Once: textOf(content.Headers, "once"),
		Consumer: cmp.Or(textOf(content.Headers, "consumer"), textOf(content.Headers, "queue")),
	}
}

// Report puts a report in the history.
func (r *Run) Report(report Report) {
	if !slices.Contains([]Fact{Applied, Owed, Keyed}, report.Fact) {
		r.doubt("a report has the routing key %.40q, which is none of applied, owed and key", report.Fact)
		return
	}
	if token := fmt.Sprintf("%s %q %q %q", report.Fact, report.Consumer, report.Message, report.Once); r.once[token] {
		return
	} else if report.Once != "" {
		r.once[token] = true
	}
	m := r.named(report.Message)
	switch m.key = cmp.Or(m.key, report.Key); {
	case report.Fact == Applied:
		r.apply(m, report.Consumer)
	case report.Fact == Owed && !m.simulated:
		if m.told = true; !m.owed {
			r.introduce(m)
			r.owe(m)
			m.promised = true
			r.promises++
		}
	}
}

func (r *Run) apply(m *message, consumer string) {
	g := r.reporter(m, consumer)
	if g == nil {
		return
	}
	s := r.standing(g, m)
	if s.latest == nil { // it shares its queue with the group that deliveries are put down to
		s.latest = &delivery{standing: s, message: m, branch: g.queue}
		if shared := r.standings[standingKey{r.byQueue[g.queue], m.id}]; shared != nil && shared.latest != nil {
			s.latest.branch, shared.latest.reported = shared.latest.branch, true
			r.resolve(shared)
		}
	}
	d := s.latest
	g.reports, g.subscribed, r.byQueue[g.queue].reports, s.applied, d.effective, d.reported = true, true, true, true, true, true
	event := d.note(r, history.Applied)
	event.Since = event.At
	if r.resolve(s); d.link != nil && !r.ended {
		d.link.pass(g.party, trap.AfterEffect, m)
	}
}

// reporter returns the group that a report of an effect is from, or nil if there is no telling.
func (r *Run) reporter(m *message, consumer string) *group {
	cast := &r.log.Cast
	matches := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool {
		if consumer == "" {
			return len(r.groups) > 1 && r.standings[standingKey{g, m.id}] == nil
		}
		return cast.Groups[g.index].Name != consumer
	})
	if len(matches) == 0 && consumer != "" {
		matches = slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool { return int(g.queue) >= len(cast.Queues) || cast.Queues[g.queue] != consumer })
	}
	switch {
	case len(matches) == 1:
		return matches[0]
	case len(matches) == 0 && consumer != "":
		r.doubt("an effect is reported for %.60q, which is no consumer of the scenario and no queue that is consumed", consumer)
	case len(matches) == 0:
		r.doubt("an effect of %.60q is reported, which no consumer was given", m.name)
	default:
		r.doubt("an effect of %.60q is reported with no consumer's name, and could be that of several", cmp.Or(m.name, m.id.String()))
	}
	return nil
}

// doubt keeps the first few reasons why the run cannot pass.
func (r *Run) doubt(format string, args ...any) {
	const most = 3
	if text := fmt.Sprintf(format, args...); len(r.doubts) < most && !slices.Contains(r.doubts, text) {
		r.doubts = append(r.doubts, text)
	}
}
