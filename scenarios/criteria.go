package scenarios

import (
	"cmp"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

// criteria is what counts in a history, however that was made.
type criteria struct {
	check  []checkers.Property
	expect []checkers.Property
	allow  []allowance
	own    []OwnProperty
}

// allowance tolerates violations of a property. A zero queue or cause matches any.
type allowance struct {
	property checkers.Property
	queue    history.QueueID
	cause    history.Cause
}

// OwnProperty is one that a user has written. Judge is given a whole history and the database's rows. It returns
// what is wrong, or "", and the message to tell the story of, or zero.
type OwnProperty struct {
	Name  checkers.Property
	Judge func(log *history.Log, rows map[string]string) (wrong string, witness history.MessageID)
}

func (c *criteria) allows(v *checkers.Violation) bool {
	return slices.ContainsFunc(c.allow, func(a allowance) bool {
		return a.property == v.Property && (a.queue == 0 || a.queue == v.Queue) && (a.cause == history.NoCause || a.cause == v.Cause)
	})
}

// checked lists the built-in properties that count, and then the user's.
func (c *criteria) checked() []checkers.Property {
	all := slices.Clone(c.check)
	for _, p := range c.own {
		all = append(all, p.Name)
	}
	return all
}

// judge checks and measures the history that play feeds to its readers.
func (c *criteria) judge(seed uint64, cast *history.Cast, meter *reports.Meter, play func(...history.Reader) model.Ending, readers ...history.Reader) *reports.Run {
	suite, log := checkers.NewSuite(cast), &history.Log{Cast: *cast}
	suite.OnFirstEffect(meter.FirstEffect)
	if readers = append(readers, suite, meter); c.own != nil {
		readers = append(readers, log)
	}
	ending := play(readers...)
	judgement := suite.Judge(ending.CutShort == "")
	run := &reports.Run{
		Seed: seed, Digest: ending.Digest, Steps: ending.Steps, Bytes: ending.Bytes, CutShort: cmp.Or(ending.CutShort, judgement.GaveUp), Meter: meter,
		Counts: judgement.Counts, Succeeded: judgement.Succeeded,
	}
	for _, v := range judgement.Violations {
		switch {
		case !slices.Contains(c.check, v.Property):
		case c.allows(&v):
			run.Allowed = append(run.Allowed, v)
		default:
			run.Violations = append(run.Violations, v)
		}
	}
	if ending.CutShort == "" {
		run.Violations = append(run.Violations, c.judgeOwn(log, ending.Rows)...)
	}
	return run
}

func (c *criteria) judgeOwn(log *history.Log, rows map[string]string) (violations []checkers.Violation) {
	for _, p := range c.own {
		wrong, witness := p.Judge(log, rows)
		if first := slices.IndexFunc(log.Events, func(e history.Event) bool { return e.Kind == history.Sent }); witness == 0 && first >= 0 {
			witness = log.Events[first].Message
		}
		if wrong != "" {
			violations = append(violations, checkers.Violation{Property: p.Name, Cause: history.OwnProperty, Message: witness, Count: 1, Detail: wrong})
		}
	}
	return violations
}

// judgeLog is judge for a history that is in memory.
func (c *criteria) judgeLog(seed uint64, log *history.Log, readers ...history.Reader) *reports.Run {
	return guarded(seed, func() *reports.Run {
		return c.judge(seed, &log.Cast, reports.NewMeter(&log.Cast), func(readers ...history.Reader) model.Ending {
			return model.Ending{CutShort: log.CutShort, Digest: log.Replay(readers...)}
		}, readers...)
	})
}

// tellLog gives violations their stories from the history that they were found in.
func tellLog(log *history.Log, violations []*reports.Violation, everyFault bool) {
	if len(violations) > 0 {
		narrator := reports.NewNarrator(&log.Cast, violations, everyFault)
		narrator.Read(log.Events)
		narrator.Tell()
	}
}
