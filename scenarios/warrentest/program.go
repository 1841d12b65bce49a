package warrentest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

const (
	idleTime      = time.Minute
	usualPatience = 2 * time.Hour
)

// Program is your own AMQP clients, started afresh for each seed. It starts its consumers in goroutines that end with
// the context, and returns once it has finished publishing. An error is a violation of drains.
type Program func(ctx context.Context, cluster *Cluster) error

// Simulate keeps some of the scenario's producers simulated under CheckProgram. Their messages have the message-ids m1, m2
// and on, and bodies such as {"id":"m17","key":3}.
func (s Scenario) Simulate(producers ...string) Scenario {
	s.simulated = slices.Concat(s.simulated, producers)
	return s
}

// Patience sets how long, in virtual time, a Program may get nowhere with work left before it is stuck. The default is two hours.
func (s Scenario) Patience(span time.Duration) Scenario {
	s.patience = span
	return s
}

// CheckProgram has real clients take the place of the scenario's producers and consumers, under testing/synctest, and fails
// the test unless the result is as expected. It stops at the first seed that fails, runs that again, and says whether it repeated.
func (s Scenario) CheckProgram(t *testing.T, program Program) Result {
	t.Helper()
	result, err := s.exploreProgram(t, program)
	return conclude(t, result, err)
}

func (s Scenario) exploreProgram(t *testing.T, program Program) (*reports.Result, error) {
	if s.handlers != nil {
		return nil, errors.New("a handler cannot go with CheckProgram, whose consumers are the program's")
	}
	scenario, err := s.source.Load(scenarios.Code{Properties: s.properties, Program: &scenarios.Program{Simulate: s.simulated}, Replay: replayCommand(t)})
	if err != nil {
		return nil, err
	}
	p := &player{t: t, program: program, waits: outside.Waits{Virtual: true, Idle: idleTime, Patience: cmp.Or(max(0, s.patience), usualPatience)}}
	played, err := scenario.RunProgram(context.Background(), scenarios.ProgramOptions{Seed: onlySeed, Seeds: *seedCount, Play: p.play, Repeatable: true})
	if err != nil {
		return nil, err
	}
	if p.failure != nil {
		t.Logf("%v", p.failure)
	}
	return played.Result, nil
}

type player struct {
	t       *testing.T
	program Program
	waits   outside.Waits
	failure error // the first that the program has returned
}

func (p *player) play(_ context.Context, seed uint64, run *outside.Run) error {
	var trial atomic.Pointer[serve.Trial]
	clock := func() (now time.Duration) {
		if t := trial.Load(); t != nil {
			now = t.Clock()
		}
		return now
	}
	err := inBubble(p.t, clock, func() {
		trial.Store(serve.NewTrial(run, serve.DefaultMemoryLimit))
		p.playOut(&Cluster{trial: trial.Load(), seed: seed, nodes: run.Cluster().Size()})
	})
	switch {
	case err == nil:
		return nil
	case seed == 0:
		return fmt.Errorf("in the first run, which has no chaos, %w", err)
	}
	return fmt.Errorf("in seed %d, %w", seed, err)
}

func (p *player) playOut(cluster *Cluster) {
	ctx, cancel := context.WithCancel(context.Background())
	returned, state := make(chan error, 1), outside.Publishing
	go func() {
		err := errors.New("it called t.Fatal, or the like")
		defer func() {
			if problem := recover(); problem != nil {
				err = fmt.Errorf("panic: %v\n%s", problem, debug.Stack())
			}
			returned <- err
		}()
		err = p.program(ctx, cluster)
	}()
	for left := p.waits.Idle; left > 0 && state != outside.Failed; left = cluster.trial.Left(p.waits, state) {
		select {
		case <-time.After(min(left, p.waits.Idle)):
		case err := <-returned:
			if state = outside.Running; err != nil {
				state, p.failure = outside.Failed, cmp.Or(p.failure, fmt.Errorf("in seed %d the program failed: %w", cluster.seed, err))
				cluster.trial.HangUp()
			}
		}
	}
	cluster.trial.End(state)
	cluster.trial.HangUp() // first, so that closing a client needs no round trip
	cancel()
	time.Sleep(idleTime) // for the program's goroutines to end
}
