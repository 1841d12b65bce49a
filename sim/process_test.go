package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/sim"
)

func TestWhatAKilledProcessWroteArrivesBeforeItsPeerFindsOut(t *testing.T) {
	p := newPair(1)
	p.client.send(1_000_000)
	p.client.process.Kill()
	p.wait(time.Hour)
	p.server.expectFrames(t, 1)
	p.server.expectDisconnected(t, p.server.lastArrival, time.Second+slowestTrip)
}

func TestADeadProcessRefusesConnections(t *testing.T) {
	p := newPair(1)
	p.server.process.Kill()
	p.connect(p.client.process, p.server.process)
	p.wait(time.Hour)
	p.client.expectDisconnected(t, 0, 2*slowestTrip)
}

func TestTimersDieWithTheirProcessEvenIfOverdue(t *testing.T) {
	for name, end := range map[string]func(*sim.Process){"kill": (*sim.Process).Kill, "power off": (*sim.Process).PowerOff} {
		p := newPair(1)
		victim := p.server.process
		var fired []string
		victim.NewTimer(func() { fired = append(fired, "overdue") }).Set(time.Second)
		victim.NewTimer(func() { fired = append(fired, "pending") }).Set(time.Minute)
		p.client.process.NewTimer(func() { fired = append(fired, "bystander") }).Set(time.Minute)
		victim.Freeze()
		p.wait(2 * time.Second)
		end(victim)
		victim.Start()
		victim.Thaw()
		if p.wait(time.Hour); !slices.Equal(fired, []string{"bystander"}) {
			t.Errorf("%s: fired %v", name, fired)
		}
	}
}

func TestAThawedProcessCatchesUpInOrder(t *testing.T) {
	p := newPair(1)
	frozen := p.server.process
	var fired []sim.Time
	var timers []*sim.Timer
	for _, due := range []sim.Time{3, 1, 2} {
		timers = append(timers, frozen.NewTimer(func() { fired = append(fired, due) }))
		timers[len(timers)-1].Set(due)
	}
	frozen.Freeze()
	p.client.send(1)
	p.client.send(1)
	if p.wait(time.Minute); len(fired) > 0 || !timers[0].IsSet() {
		t.Errorf("while frozen, fired %v", fired)
	}
	p.server.expectFrames(t, 0)
	timers[2].Stop()
	frozen.Thaw()
	if p.wait(0); !slices.Equal(fired, []sim.Time{1, 3}) {
		t.Errorf("on thawing, fired %v", fired)
	}
	p.server.expectFrames(t, 2)
}

func TestAPeerGivesUpOnAProcessFrozenForLongerThanItsHeartbeat(t *testing.T) {
	p := newPair(1)
	p.client.Expect(heartbeat)
	freezeFor := func(span sim.Time) {
		p.server.process.Freeze()
		p.wait(span)
		p.server.process.Thaw()
	}
	freezeFor(10 * time.Second)
	p.RunUntil(time.Hour)
	p.client.expectConnected(t)

	freezeFor(time.Minute)
	p.wait(time.Hour)
	expectGaveUpAfterAnHour(t, p.client)
	p.server.expectDisconnected(t, time.Hour+time.Minute, time.Hour+time.Minute)
}
