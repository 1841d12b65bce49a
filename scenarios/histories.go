package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
	"github.com/warren/warren/sim/history/jsonl"
)

// header has what a history needs to be judged as the result of its seed was.
func (c *criteria) header(result *reports.Result, seed uint64, cast *history.Cast) jsonl.Header {
	header := jsonl.Header{
		Warren: Version(), Name: result.Name, Seed: seed, Check: phrase.Names(result.Checked), Expect: phrase.Names(c.expect),
		Undecided: result.Reservations(), Notes: result.Notes,
	}
	for _, a := range c.allow {
		header.Allow = append(header.Allow, jsonl.Allowance{
			Property: string(a.property), Queue: cast.Queues[a.queue], Cause: phrase.When(a.cause != history.NoCause, a.cause.String()),
		})
	}
	return header
}

// WriteHistory runs a seed again, whose result is given, and writes its history.
func (s *Scenario) WriteHistory(ctx context.Context, seed uint64, result *reports.Result, to io.Writer) error {
	if s.unrunnable {
		return fmt.Errorf("%s cannot be simulated, so it has no history", s.Name)
	}
	problem, done := interruptibly(ctx, func() (err error) {
		if bug := bugIn(func() {
			t := s.trial(seed)
			writer := jsonl.NewWriter(to, s.header(result, seed, &t.cast), &t.cast)
			err = writer.End(t.play(writer).CutShort)
		}); bug != "" {
			return fmt.Errorf("seed %d %w (%s)", seed, ErrBug, bug)
		}
		return err
	})
	if !done {
		return ErrInterrupted
	}
	return problem
}

// CheckHistory judges a history in JSON Lines, which errors call by a source.
func CheckHistory(source string, from io.Reader) (*reports.Result, error) {
	header, log, err := jsonl.Read(source, from)
	if err != nil {
		return nil, err
	}
	lacking := lackedBy(log)
	c, err := criteriaOf(header, log, lacking)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", source, header.Line, err)
	}
	brief := reports.Brief{
		Name: cmp.Or(header.Name, strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))), Checked: c.check, Expect: c.expect,
		Notes: header.Notes, Undecided: header.Undecided, Recorded: true,
	}
	run, tally := c.judgeLog(header.Seed, log), reports.NewTally()
	if tally.Add(run); header.Warren == "" { // Warren's own come with their reservations
		brief.Notes, brief.Undecided = append(brief.Notes, sharedQueues(&log.Cast)...), append(brief.Undecided, untested(c, log, run, lacking)...)
	}
	if len(log.Cast.Groups) == 0 && header.Warren == "" {
		brief.Notes = append(brief.Notes, "no line names a consumer or has anything applied, so only loss is judged")
	}
	result := tally.Result(brief, nil)
	tellLog(log, result.Violations, false)
	return result, nil
}

// lackedBy says what a history lacks for each property that it gives nothing to judge.
func lackedBy(log *history.Log) map[checkers.Property]string {
	lacking := unjudgeable(&log.Cast, len(log.Cast.KeyNames) > 0)
	if !slices.ContainsFunc(log.Events, func(e history.Event) bool { return e.Kind == history.Applied }) {
		for _, property := range []checkers.Property{checkers.Idempotent, checkers.KeyOrder, checkers.NoPhantom} {
			lacking[property] = "nothing is applied"
		}
	}
	if log.Cast.ClientsOnly {
		lacking[checkers.Backlog] = "nothing is enqueued"
	}
	if log.Cast.Disciplines == nil {
		lacking[checkers.Linearizable] = "only the history of a simulation that checks it has every frame"
	}
	return lacking
}

func criteriaOf(header jsonl.Header, log *history.Log, lacking map[checkers.Property]string) (*criteria, error) {
	c := &criteria{}
	var problems error
	property := func(name string) checkers.Property {
		found, err := parseProperty(text(name))
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("a property %w", err))
		}
		return found
	}
	for _, name := range header.Check {
		c.check = append(c.check, property(name))
	}
	if len(c.check) == 0 {
		c.check = usualChecks(lacking)
	}
	for _, name := range header.Expect {
		if c.expect = append(c.expect, property(name)); !slices.Contains(c.check, property(name)) {
			problems = errors.Join(problems, fmt.Errorf("%s is expected to fail, but is not checked", name))
		}
	}
	for _, written := range header.Allow {
		allowed, queue := allowance{property: property(written.Property)}, slices.Index(log.Cast.Queues, written.Queue)
		if written.Cause != "" {
			var err error
			allowed.cause, err = causeNamed(allowed.property, written.Cause)
			problems = errors.Join(problems, err)
		}
		if allowed.queue = history.QueueID(queue); queue >= 0 {
			c.allow = append(c.allow, allowed)
		}
	}
	return c, problems
}

func causeNamed(property checkers.Property, name string) (history.Cause, error) {
	var names []string
	for _, cause := range property.Causes() {
		names = append(names, cause.String())
	}
	i, err := document.Choose(name, names)
	if err != nil {
		return history.NoCause, fmt.Errorf("a cause of %s %w", property, err)
	}
	return property.Causes()[i], nil
}

// untested gives the reasons why a history that breaks nothing is still no pass.
func untested(c *criteria, log *history.Log, run *reports.Run, lacking map[checkers.Property]string) (reasons []string) {
	for _, property := range c.check {
		if lacking[property] != "" {
			reasons = append(reasons, fmt.Sprintf("%s is checked, but %s", property, lacking[property]))
		}
	}
	sends := make([]bool, len(log.Cast.Clients))
	for i := range log.Events {
		sends[log.Events[i].Client] = sends[log.Events[i].Client] || log.Events[i].Kind == history.Sent
	}
	for id, succeeded := range run.Succeeded {
		if sends[id] && succeeded == 0 {
			reasons = append(reasons, fmt.Sprintf("no message of %s is ever owed, so none could be lost", log.Cast.Clients[id].Name))
		}
	}
	if !slices.Contains(sends, true) {
		reasons = append(reasons, "no message is sent")
	}
	return reasons
}

func sharedQueues(cast *history.Cast) (notes []string) {
	first := map[history.QueueID]string{}
	for _, g := range cast.Groups {
		if other, shared := first[g.Queue]; !shared {
			first[g.Queue] = g.Name
		} else if !g.Stream {
			notes = append(notes, sharedQueueNote(other, g.Name, cast.Queues[g.Queue]))
		}
	}
	return notes
}

func sharedQueueNote(first, second, queue string) string {
	return fmt.Sprintf("%s and %s share %s but not their effects, so a repeat or a reordering between them is no violation; "+
		"for copies of one service, use instances", first, second, queue)
}
