package scenarios

import (
	"time"

	"github.com/warren/warren/model"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// activity is an even sample of the moments at which messages move, in a run with no chaos.
// A scenario cannot say when that is: it follows from rates, work, windows and TTLs.
type activity struct {
	moments []sim.Time
	stride  int
	seen    int
}

const mostMoments = 512

func (s *Scenario) measureActivity() *activity {
	a := &activity{stride: 1}
	model.Run(&s.plan, 0, a)
	return a
}

func (a *activity) Read(events []history.Event) {
	for i := range events {
		if kind := events[i].Kind; kind != history.Sent && kind != history.Applied && kind != history.Enqueued {
			continue
		}
		if a.seen%a.stride == 0 {
			a.moments = append(a.moments, events[i].At)
		}
		a.seen++
		if len(a.moments) == mostMoments {
			for j := range mostMoments / 2 {
				a.moments[j] = a.moments[2*j]
			}
			a.moments, a.stride = a.moments[:mostMoments/2], 2*a.stride
		}
	}
}

// draw mostly picks a time when messages are moving, and otherwise any time up to the last of those,
// since a message that only waits in a queue can be lost too.
func (a *activity) draw(random *sim.Rand) sim.Time {
	if len(a.moments) == 0 {
		return 0
	}
	at := random.Between(a.moments[0], a.moments[len(a.moments)-1])
	if random.IntN(4) > 0 {
		const nearby = 2 * time.Millisecond // about one round trip and one sync
		at = max(0, sim.Pick(random, a.moments)+random.Between(-nearby/2, nearby))
	}
	return at.Truncate(time.Microsecond)
}
