package warrentest

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	lookInterval = 250 * time.Millisecond
	// A clock that waits for a mutex, with nothing running, will never move. Anything else may only be slow.
	lockedLooks = 4
	busyLooks   = 120
)

// inBubble runs work in virtual time. If the clock stops, it leaves the bubble behind and says which goroutine holds it up.
func inBubble(t *testing.T, clock func() time.Duration, work func()) error {
	var bubble atomic.Pointer[string]
	var finished atomic.Bool
	done := make(chan error, 1)
	go func() {
		defer func() {
			// Once work has finished, this is only synctest's complaint of goroutines that the program never ends.
			if problem := recover(); problem != nil && !finished.Load() {
				done <- fmt.Errorf("%v", problem)
			}
			close(done)
		}()
		synctest.Test(t, func(*testing.T) {
			defer func() {
				if problem := recover(); problem != nil {
					done <- fmt.Errorf("there is a bug in Warren: %v\n%s", problem, debug.Stack())
				}
			}()
			bubble.Store(new(parseGoroutine(string(debug.Stack())).bubble))
			work()
			finished.Store(true)
		})
	}()
	look := time.NewTicker(lookInterval)
	defer look.Stop()
	for last, stopped, locked := clock(), 0, 0; ; {
		select {
		case err := <-done:
			return err
		case <-look.C:
		}
		if now := clock(); now != last || bubble.Load() == nil {
			last, stopped, locked = now, 0, 0
			continue
		}
		awake := awakeIn(*bubble.Load())
		if stopped, locked = stopped+1, locked+1; slices.ContainsFunc(awake, func(g goroutine) bool { return !g.waitsForLock() }) {
			locked = 0
		}
		if len(awake) > 0 && (locked >= lockedLooks || stopped >= busyLooks) {
			return stall(awake)
		}
	}
}

// awakeIn returns the goroutines of a bubble that synctest does not count as idle.
func awakeIn(bubble string) []goroutine {
	return slices.DeleteFunc(goroutines(), func(g goroutine) bool { return g.bubble != bubble || strings.Contains(g.state, "durable") })
}

func stall(awake []goroutine) error {
	first := awake[max(0, slices.IndexFunc(awake, func(g goroutine) bool { return !g.waitsForLock() }))]
	advice := "Virtual time passes only while every goroutine waits for a channel, a timer, a WaitGroup or a Cond that was made inside the Program."
	if first.waitsForLock() {
		advice = "Virtual time cannot pass while a goroutine waits for a mutex or a sync.Once, whose holder here waits for the broker or a timer. " +
			"Guard that with a channel of one slot, give each goroutine its own AMQP channel, or use `warren serve`."
	}
	var stacks []string
	for _, g := range awake[:min(len(awake), 5)] {
		stacks = append(stacks, g.stack)
	}
	return errors.New("the clock has stopped: " + first.String() + ".\n" + advice + "\n\n" + strings.Join(stacks, "\n\n"))
}
