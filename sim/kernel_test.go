package sim_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/sim"
)

func TestTimersFireByTimeAndThenInTheOrderSet(t *testing.T) {
	type setting struct {
		timer int
		at    sim.Time
	}
	const timerCount, backgroundBelow = 60, 30 // more than the agenda keeps out of its heap
	rapid.Check(t, func(t *rapid.T) {
		kernel := sim.NewKernel(1)
		var fired, agenda []setting // the agenda is kept in firing order
		var timers [timerCount]*sim.Timer
		for i := range timers {
			if timers[i] = kernel.NewTimer(func() { fired = append(fired, setting{i, kernel.Now()}) }); i < backgroundBelow {
				timers[i].InBackground()
			}
		}
		takeOff := func(t *rapid.T) int {
			i := rapid.IntRange(0, timerCount-1).Draw(t, "timer")
			agenda = slices.DeleteFunc(agenda, func(s setting) bool { return s.timer == i })
			return i
		}
		dueBy := func(at sim.Time) int {
			return len(slices.DeleteFunc(slices.Clone(agenda), func(s setting) bool { return s.at > at }))
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				for range 25 {
					i, at := takeOff(t), kernel.Now()+sim.Time(rapid.IntRange(-2, 30).Draw(t, "delay"))
					timers[i].Set(at)
					at = max(at, kernel.Now())
					agenda = slices.Insert(agenda, dueBy(at), setting{i, at})
				}
			},
			"stop": func(t *rapid.T) { timers[takeOff(t)].Stop() },
			"run": func(t *rapid.T) {
				deadline := kernel.Now() + sim.Time(rapid.IntRange(0, 10).Draw(t, "span"))
				kernel.RunUntil(deadline)
				if want := agenda[:dueBy(deadline)]; !slices.Equal(fired, want) || kernel.Now() != deadline {
					t.Fatalf("fired %v by %v, want %v by %v", fired, kernel.Now(), want, deadline)
				}
				fired, agenda = nil, agenda[len(fired):]
			},
			"": func(t *rapid.T) {
				if next, isSet := kernel.Next(); isSet != (len(agenda) > 0) || isSet && next != agenda[0].at {
					t.Fatalf("Next is %v, %v with %v set", next, isSet, agenda)
				}
				if kernel.Quiet() == slices.ContainsFunc(agenda, func(s setting) bool { return s.timer >= backgroundBelow }) {
					t.Fatalf("Quiet is %v with %v set", kernel.Quiet(), agenda)
				}
				for i, timer := range timers {
					if timer.IsSet() != slices.ContainsFunc(agenda, func(s setting) bool { return s.timer == i }) {
						t.Fatalf("IsSet of timer %d is %v with %v set", i, timer.IsSet(), agenda)
					}
				}
			},
		})
	})
}

func TestSchedulingAllocatesNothing(t *testing.T) {
	kernel := sim.NewKernel(1)
	fired, stopped := kernel.NewTimer(func() {}), kernel.NewTimer(func() {})
	allocations := testing.AllocsPerRun(100, func() {
		fired.SetAfter(5)
		stopped.SetAfter(3)
		fired.SetAfter(1)
		kernel.Step()
		stopped.Stop()
	})
	if allocations != 0 {
		t.Errorf("%v allocations a round", allocations)
	}
}
