package reports

import (
	"bufio"
	"fmt"
	"unicode/utf8"

	"github.com/warren/warren/sim/history"
)

// Tracer tells a history line by line as it is read, and keeps none of it.
type Tracer struct {
	cast     *history.Cast
	follow   history.MessageID
	to       *bufio.Writer // keeps any error for its Flush
	whoWidth int
}

// NewTracer returns a tracer of every event or, given a message, of its own and those of faults and failovers.
func NewTracer(cast *history.Cast, follow history.MessageID, to *bufio.Writer) *Tracer {
	t := &Tracer{cast: cast, follow: follow, to: to, whoWidth: len("database")}
	for _, client := range cast.Clients {
		t.whoWidth = max(t.whoWidth, utf8.RuneCountInString(client.Name))
	}
	return t
}

// Read implements history.Reader.
func (t *Tracer) Read(events []history.Event) {
	for i := range events {
		e := &events[i]
		shared := e.Kind == history.FaultBegan || e.Kind > history.Held && e.Message == 0 && e.Cause != history.Declared
		if t.follow == 0 || e.Message == t.follow || shared {
			who, what := describe(t.cast, e)
			_, _ = t.to.WriteString(Printable(fmt.Sprintf("%12s  %-*s  %s", clockTime(e.At), t.whoWidth, who, what)) + "\n")
		}
	}
}
