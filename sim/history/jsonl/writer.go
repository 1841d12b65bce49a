package jsonl

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/warren/warren/sim/history"
)

// Namer turns the events of one cast into lines.
type Namer struct {
	cast   *history.Cast
	queues map[history.QueueID]string // with the shares of groups, and no name twice
}

// NewNamer returns a namer for a cast.
func NewNamer(cast *history.Cast) *Namer {
	n, taken := &Namer{cast, map[history.QueueID]string{}}, map[string]bool{}
	add := func(id history.QueueID, name string) {
		if _, named := n.queues[id]; named {
			return
		}
		for taken[name] {
			name += "'"
		}
		n.queues[id], taken[name] = name, true
	}
	for id, name := range cast.Queues {
		add(history.QueueID(id), name)
	}
	for _, g := range cast.Groups {
		add(g.Share, "share of "+g.Name)
		add(g.Own, "effect of "+g.Name)
	}
	return n
}

func (n *Namer) branch(id history.QueueID) branch {
	if id.IsFork() {
		return branch{n.queues[id.Root()], n.queues[id&history.MaxQueues], true}
	}
	return branch{root: n.queues[id]}
}

// Line returns an event with its names.
func (n *Namer) Line(e *history.Event) Line {
	line := Line{At: timeOf(e.At), Event: kinds[e.Kind].name, Queue: n.queues[e.Queue], Copy: uint32(e.Copy), Number: e.Key, Value: e.Value, Found: e.Found}
	if e.Message != 0 {
		line.Message = Name(n.cast.MessageName(e.Message))
	}
	if client := n.cast.Clients[e.Client]; e.Client == 0 || client.Group == history.NoGroup {
		line.Producer = client.Name
	} else if line.Consumer = n.cast.Groups[client.Group].Name; client.Name != line.Consumer {
		line.Instance = client.Name
	}
	if e.Node != 0 {
		line.Node = e.Node.String()
	}
	if e.Branch != e.Queue && e.Message != 0 {
		line.Branch = new(n.branch(e.Branch))
	}
	if e.Cause != history.NoCause {
		line.Cause = e.Cause.String()
	}
	if hasSince(e.Kind) && e.Since != e.At {
		line.Since = timeOf(e.Since)
	}
	if e.Kind == history.Sent && e.Key != 0 {
		line.Key, line.Number = Name(n.cast.KeyName(e.Client, e.Key)), 0
	}
	for bit, name := range flagNames {
		switch flag := e.Flags & (1 << bit); {
		case flag == history.Multiple && e.Kind == history.Settled:
			line.Flags = append(line.Flags, multipleFlag)
		case flag != 0:
			line.Flags = append(line.Flags, name)
		}
	}
	return line
}

func hasSince(kind history.Kind) bool {
	return kind == history.Sent || kind == history.Applied || kind >= history.StoreRead && kind <= history.StoreWrote
}

// Writer writes a history as it is read.
type Writer struct {
	*Namer
	out     *bufio.Writer // keeps any error for its Flush
	encoder *json.Encoder
}

// NewWriter writes the header and the declarations. End must follow the events.
func NewWriter(to io.Writer, header Header, cast *history.Cast) *Writer {
	w := &Writer{Namer: NewNamer(cast), out: bufio.NewWriter(to)}
	w.encoder, header.Format = json.NewEncoder(w.out), format
	w.encoder.SetEscapeHTML(false)
	w.write(&Line{History: &header})
	for i := range cast.Groups {
		w.write(&Line{Group: w.group(&cast.Groups[i])})
	}
	for i := range cast.Routes {
		w.write(&Line{Route: w.route(i)})
	}
	for id := 1; id < len(cast.Disciplines); id++ {
		w.write(&Line{Order: w.order(history.QueueID(id))})
	}
	for _, f := range cast.Faults {
		w.write(&Line{Fault: new(faultLine(f))})
	}
	return w
}

func (w *Writer) write(line *Line) { _ = w.encoder.Encode(line) } // it can only fail to write

// Read implements history.Reader.
func (w *Writer) Read(events []history.Event) {
	for i := range events {
		w.write(new(w.Line(&events[i])))
	}
}

// End writes the last line, with why the run was cut short if it was, and returns the first error in writing.
func (w *Writer) End(cutShort string) error {
	w.write(&Line{Event: endEvent, CutShort: cutShort})
	return w.out.Flush()
}

func (w *Writer) group(g *history.Group) *groupLine {
	line := &groupLine{
		Name: g.Name, Queue: w.queues[g.Queue], Effect: effectNames[g.Effect], Stream: g.Stream, Share: w.queues[g.Share], Own: w.queues[g.Own],
		MaxBacklog: g.MaxBacklog, MaxOvertakes: g.MaxOvertakes, Lives: map[uint32]Time{},
	}
	for value, life := range g.Lives {
		if w.cast.Disciplines != nil {
			line.Lives[value] = timeOf(life)
		}
	}
	return line
}

func (w *Writer) route(index int) *routeLine {
	line := &routeLine{}
	if index < len(w.cast.Urgencies) {
		u := w.cast.Urgencies[index]
		line = &routeLine{Priority: u.Priority, Awaited: u.Awaited, DueAfter: spanOf(u.DueAfter), Deadline: spanOf(u.Deadline)}
	}
	for _, debt := range w.cast.Routes[index] {
		written := debtLine{Branch: w.branch(debt.Queue), Unbound: debt.Unbound, Indirect: debt.Indirect, Unread: debt.Unread}
		for _, split := range debt.Splits {
			forks := make([]branch, len(split))
			for i, fork := range split {
				forks[i] = w.branch(fork)
			}
			written.Splits = append(written.Splits, forks)
		}
		line.Debts = append(line.Debts, written)
	}
	return line
}

func (w *Writer) order(id history.QueueID) *orderLine {
	d := &w.cast.Disciplines[id]
	line := &orderLine{Queue: w.queues[id], TakeTurns: d.TakeTurns, RequeuesToBack: d.RequeuesToBack, Stream: d.Stream}
	for _, level := range d.Levels {
		line.Levels = append(line.Levels, int(level))
	}
	for last := len(line.Levels) - 1; last > 0 && line.Levels[last] == line.Levels[last-1]; last-- {
		line.Levels = line.Levels[:last]
	}
	return line
}
