package warrentest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// blockedLooks is how long a handler may wait for a lock or a channel before it is taken to wait for ever.
const blockedLooks = 8

// watch ends an exploration whose handler has panicked, or is blocked.
type watch struct {
	ctx        context.Context
	stop       context.CancelCauseFunc
	deliveries atomic.Int64
}

func newWatch() *watch {
	w := &watch{}
	w.ctx, w.stop = context.WithCancelCause(context.Background())
	return w
}

func (w *watch) over(explore func(context.Context)) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		explore(w.ctx)
	}()
	look := time.NewTicker(lookInterval)
	defer look.Stop()
	for last, looks := int64(0), 0; ; {
		select {
		case <-done:
			return context.Cause(w.ctx)
		case <-w.ctx.Done():
			return context.Cause(w.ctx)
		case <-look.C:
		}
		var blocked []goroutine
		if now := w.deliveries.Load(); now == last {
			blocked = slices.DeleteFunc(goroutines(), func(g goroutine) bool {
				return !strings.Contains(g.stack, "(*Delivery).guard(") || !g.waitsForLock() && !strings.HasPrefix(g.state, "chan ") && g.state != "select"
			})
		} else {
			last = now
		}
		if looks++; len(blocked) == 0 {
			looks = 0
		}
		if looks == blockedLooks {
			w.stop(fmt.Errorf("a handler is blocked: %v.\nOnly one handler runs at a time, and another gets its turn only at a call of the Delivery, "+
				"so none may wait for a mutex or a channel.\n\n%s", blocked[0], blocked[0].stack))
		}
	}
}
