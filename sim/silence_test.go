package sim_test

import (
	"testing"
	"time"

	"github.com/warren/warren/sim"
)

func (p *pair) cutFor(span sim.Time) {
	p.network.Cut(p.client.process, p.server.process)
	p.wait(span)
	p.network.Repair(p.client.process, p.server.process)
}

func TestAfterACutAFrameWaitsForItsNextRetransmission(t *testing.T) {
	const ms = time.Millisecond
	for cut, arrival := range map[sim.Time]sim.Time{
		10 * ms: 200 * ms, 201 * ms: 600 * ms, time.Second: 1400 * ms, time.Minute: 102_200 * ms,
		400 * time.Second: 444_600 * ms, // by now they come every two minutes
	} {
		p := newPair(1)
		p.client.send(0)
		p.server.send(0)
		p.cutFor(cut)
		p.wait(time.Hour)
		expectBetween(t, "after a cut of "+cut.String(), p.server.lastArrival, arrival, arrival+slowestTrip)
		expectBetween(t, "the other way", p.client.lastArrival, latency/2, slowestTrip)
	}
}

func TestACutThatDroppedNothingDelaysNothing(t *testing.T) {
	p := newPair(1)
	p.cutFor(time.Minute)
	p.client.send(0)
	p.wait(time.Hour)
	expectBetween(t, "a frame sent after the repair", p.server.lastArrival, time.Minute, time.Minute+slowestTrip)
}

func TestHeartbeatsOutlastAShortCutButNotALongOne(t *testing.T) {
	p := newPair(1)
	p.server.Expect(heartbeat)
	p.cutFor(10 * time.Second)
	p.RunUntil(time.Hour)
	p.server.expectConnected(t)

	p.cutFor(time.Minute)
	expectGaveUpAfterAnHour(t, p.server)
}

// expectGaveUpAfterAnHour holds an end to its heartbeat, its peer having fallen silent an hour into the run.
func expectGaveUpAfterAnHour(t *testing.T, e *end) {
	t.Helper()
	e.expectDisconnected(t, time.Hour-heartbeat.Interval+heartbeat.Soonest, time.Hour+heartbeat.Latest)
}

func TestOnlyAnEndWithHeartbeatsNoticesABlackhole(t *testing.T) {
	for seed := range uint64(20) {
		p := newPair(seed)
		p.client.Expect(heartbeat)
		p.wait(time.Hour)
		p.client.send(1)
		p.client.Blackhole()
		p.client.send(1)
		p.wait(1000 * time.Hour)
		expectGaveUpAfterAnHour(t, p.client)
		p.server.expectConnected(t)
		p.server.expectFrames(t, 0)
	}
}

func TestHeartbeatsOnAHealthyConnectionCostNoSteps(t *testing.T) {
	p := newPair(1)
	p.client.Expect(heartbeat)
	p.server.Expect(heartbeat)
	if p.wait(1000 * time.Hour); p.Steps() != 0 {
		t.Errorf("%d steps", p.Steps())
	}
}

func TestAPowerLossSendsNoReset(t *testing.T) {
	p := newPair(1)
	p.server.process.PowerOff()
	p.client.send(1)
	p.wait(time.Hour)
	p.client.expectConnected(t)

	p.client.Expect(heartbeat)
	p.wait(time.Hour)
	expectGaveUpAfterAnHour(t, p.client)
}

func TestARebootedMachineResetsAPeerAtItsNextPacket(t *testing.T) {
	const reboot = 10 * time.Second
	for name, c := range map[string]struct {
		whileDown       func(*pair)
		soonest, latest sim.Time
	}{
		"a retransmission": {func(p *pair) { p.client.send(1) }, 12600 * time.Millisecond, 12600*time.Millisecond + 2*slowestTrip},
		"a heartbeat":      {func(p *pair) { p.client.Expect(heartbeat) }, reboot, reboot + heartbeat.Interval},
		"a later write":    {func(*pair) {}, time.Hour, time.Hour + 2*slowestTrip},
		"on a connection dialled while it was down": {func(p *pair) {
			p.connect(p.client.process, p.server.process)
			p.client.send(1)
		}, reboot, 12600*time.Millisecond + 2*slowestTrip},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(1)
			p.server.process.PowerOff()
			c.whileDown(p)
			p.RunUntil(reboot)
			p.server.process.Start()
			p.RunUntil(time.Hour)
			p.client.send(1)
			p.wait(time.Hour)
			p.client.expectDisconnected(t, c.soonest, c.latest)
			p.server.expectFrames(t, 0)
		})
	}
}

func TestSuspicionComesAndGoesWithSilenceAndClosesNothing(t *testing.T) {
	p := newPair(1)
	var changes []sim.Time
	suspected := false
	p.client.Suspect(6*time.Second, 11*time.Second, func(now bool) { changes, suspected = append(changes, p.Now()), now })
	p.server.process.Freeze()
	if p.wait(time.Minute); !suspected {
		t.Fatal("a minute's silence raised no suspicion")
	}
	p.server.process.Thaw()
	if p.wait(time.Minute); suspected || len(changes) != 2 {
		t.Fatalf("suspected is %v after changes at %v", suspected, changes)
	}
	expectBetween(t, "the suspicion", changes[0], 6*time.Second, 11*time.Second)
	p.client.expectConnected(t)
}
