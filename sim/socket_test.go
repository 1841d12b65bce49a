package sim_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/sim"
)

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// ordeal sends frames both ways through faults that a connection survives, and perhaps through some that it does not.
func ordeal(t *rapid.T, fatal ...func(*end)) *pair {
	p := newPair(rapid.Uint64().Draw(t, "seed"))
	ends := []*end{p.client, p.server}
	var repairs []func()
	for range rapid.IntRange(10, 60).Draw(t, "steps") {
		side := pick(t, "side", 0, 1)
		e, from, to := ends[side], ends[side].process, ends[1-side].process
		switch pick(t, "step", "send", "wait", "send", "wait", "repair", "cut", "delay", "loss", "freeze", "fatal") {
		case "send":
			for range 3 {
				e.send(pick(t, "size", 10, 5000))
			}
		case "wait":
			p.wait(pick(t, "span", latency, 4*latency, time.Second))
		case "repair":
			if len(repairs) > 0 {
				repairs[0]()
				repairs = repairs[1:]
			}
		case "cut":
			p.network.Cut(from, to)
			repairs = append(repairs, func() { p.network.Repair(from, to) })
		case "delay":
			from.AddDelay(time.Second)
			repairs = append(repairs, func() { from.AddDelay(-time.Second) })
		case "loss":
			from.SetLoss(pick(t, "loss", sim.Certain/2, 0))
		case "freeze":
			from.Freeze()
			repairs = append(repairs, from.Thaw)
		case "fatal":
			if len(fatal) > 0 {
				fatal[rapid.IntRange(0, len(fatal)-1).Draw(t, "how")](e)
			}
		}
	}
	for _, repair := range repairs {
		repair()
	}
	p.wait(time.Hour)
	return p
}

func upTo(count int) (numbers []int) {
	for i := range count {
		numbers = append(numbers, i)
	}
	return numbers
}

func TestALiveConnectionNeverSkipsOrReordersAFrame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := ordeal(t)
		for to, from := range map[*end]*end{p.server: p.client, p.client: p.server} {
			if !slices.Equal(to.received, upTo(from.sent)) || to.Closed() || len(to.lost) > 0 {
				t.Fatalf("of %d frames the %s received %v; closed: %v", from.sent, to.process.Name(), to.received, to.Closed())
			}
		}
	})
}

func TestADyingConnectionLosesOnlyASuffix(t *testing.T) {
	kill, powerOff := func(e *end) { e.process.Kill() }, func(e *end) { e.process.PowerOff() }
	for name, c := range map[string]struct {
		fatal []func(*end)
		noisy bool
	}{
		"noisily": {[]func(*end){(*end).Reset, (*end).Close, kill}, true},
		"anyhow":  {[]func(*end){(*end).Blackhole, powerOff, (*end).Reset, (*end).Close, kill}, false},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			p := ordeal(t, c.fatal...)
			for to, from := range map[*end]*end{p.server: p.client, p.client: p.server} {
				if all := slices.Concat(to.received, slices.Sorted(slices.Values(to.lost))); !slices.Equal(all, upTo(from.sent)) {
					t.Fatalf("of %d frames the %s received %v and lost %v", from.sent, to.process.Name(), to.received, to.lost)
				}
				if to.heardLate || len(to.disconnected) > 1 {
					t.Fatalf("the %s heard more after its end closed", to.process.Name())
				}
			}
			if c.noisy && p.client.Closed() != p.server.Closed() {
				t.Fatal("one end never found out")
			}
		}))
	}
}

func TestAResetDestroysWhatIsInFlightAndTellsBothEnds(t *testing.T) {
	p := newPair(1)
	p.client.send(1)
	p.server.send(1)
	p.client.Reset()
	p.wait(time.Hour)
	for _, e := range []*end{p.client, p.server} {
		e.expectFrames(t, 0)
		e.expectDisconnected(t, 0, slowestTrip)
	}
}

func TestFramesQueueForTheBandwidthOfTheirOwnDirection(t *testing.T) {
	p := newPair(1)
	for range 10 {
		p.client.send(100_000)
	}
	p.server.send(0)
	p.wait(time.Hour)
	expectBetween(t, "a megabyte", p.server.lastArrival, time.Second+latency/2, time.Second+slowestTrip)
	expectBetween(t, "the other way", p.client.lastArrival, latency/2, slowestTrip)
}

func TestDelayAndLossMakeAFrameLate(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*sim.Process)
		late  sim.Time
	}{
		"delay": {func(p *sim.Process) { p.AddDelay(time.Second) }, time.Second},
		"loss":  {func(p *sim.Process) { p.SetLoss(sim.Certain) }, (200 + 400 + 800 + 1600 + 3200) * time.Millisecond},
	} {
		p := newPair(1)
		c.fault(p.server.process)
		p.client.send(0)
		p.server.send(0)
		p.wait(time.Hour)
		expectBetween(t, name+" inbound", p.server.lastArrival, c.late, c.late+slowestTrip)
		expectBetween(t, name+" outbound", p.client.lastArrival, c.late, c.late+slowestTrip)
	}
}

func TestSendingAllocatesNothing(t *testing.T) {
	const runs, burst = 100, 8
	p := newPair(1)
	p.server.received = make([]int, 0, (runs+1)*burst)
	allocations := testing.AllocsPerRun(runs, func() {
		for range burst {
			p.client.send(100)
		}
		p.wait(time.Second)
	})
	if allocations != 0 {
		t.Errorf("%v allocations a burst", allocations)
	}
	p.server.expectFrames(t, (runs+1)*burst)
}

func TestFramesWithACostTakeTurnsWithTheirProcess(t *testing.T) {
	p := newPair(1)
	p.server.Cost = func(frame *int) sim.Time { return sim.Time(1-*frame%2) * time.Second }
	for range 6 {
		p.client.send(1)
	}
	p.wait(1500 * time.Millisecond)
	p.server.expectFrames(t, 4)
	p.wait(time.Second)
	p.server.expectFrames(t, 6)
}

func TestWhatDidNotFitInTheSendBufferDiesWithItsProcess(t *testing.T) {
	for name, die := range map[string]func(*sim.Process){"kill": (*sim.Process).Kill, "power": (*sim.Process).PowerOff} {
		for size, most := range map[int]int{100_000: 10, 1_000_000: 4, 5_000_000: 0} {
			p := newPair(1)
			for range 10 {
				p.client.send(size)
			}
			die(p.client.process)
			p.wait(time.Hour)
			got := len(p.server.received)
			if got > most || name == "kill" && (got != most || len(p.server.disconnected) != 1) || got+len(p.server.lost) != 10 {
				t.Errorf("%s, %d bytes each: received %v and lost %v, want %d received", name, size, p.server.received, p.server.lost, most)
			}
		}
	}
}
