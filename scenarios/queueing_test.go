package scenarios

import (
	"fmt"
	"math"
	"testing"
)

// waitingLine leaves nothing but the handler's work to take noticeable time.
const waitingLine = `
queues: [{name: q}]
producers: [{name: p, routing_key: q}]
consumers: [{name: c, queue: q, prefetch: 1}]
`

// erlangC is the chance that an arrival finds every server busy, when the load offered would keep so many busy.
func erlangC(servers int, load float64) float64 {
	blocked := 1.0
	for n := 1; n <= servers; n++ {
		blocked = load * blocked / (float64(n) + load*blocked)
	}
	return blocked / (1 - load/float64(servers)*(1-blocked))
}

func expectWithin(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	t.Logf("%s: %.0f against %.0f (%+.1f%%)", what, got, want, 100*(got/want-1))
	if math.Abs(got-want) > share*want {
		t.Errorf("%s is not within %.0f%%", what, 100*share)
	}
}

func TestMeanLatencyIsThatOfQueueingTheory(t *testing.T) {
	for _, c := range []struct {
		key                string
		servers, perMinute int
	}{{"instances", 1, 30}, {"instances", 1, 48}, {"instances", 4, 180}, {"workers", 4, 180}, {"instances", 10, 510}} {
		sets := fmt.Sprintf("p.messages=50000 ; p.arrivals=poisson ; p.rate=%d/min ; c.work={exponential: 1s} ; c.%s=%d", c.perMinute, c.key, c.servers)
		if c.key == "workers" {
			sets += " ; c.prefetch=0"
		}
		result := mustRun(t, mustLoad(t, waitingLine, expand(sets)...), Options{Seeds: 4})
		load := float64(c.perMinute) / 60
		seconds := 1 + erlangC(c.servers, load)/(float64(c.servers)-load)
		expectWithin(t, fmt.Sprintf("ms with %d %s at %d a minute", c.servers, c.key, c.perMinute), result.Queues["q"].MeanLatencyMS, 1000*seconds, 0.05)
	}
}

func TestABurstsPeakBacklogIsItsExcessOverService(t *testing.T) {
	for sets, want := range map[string]float64{
		"p.phases=[{rate: 10/s, for: 1min}, {rate: 500/s, for: 1min}, {rate: 10/s, for: 1min}]": (500 - 100) * 60,
		"p.phases=[{rate: 500/s, for: 2min}] ; p.arrivals=poisson ; c.work={exponential: 10ms}": (500 - 100) * 120,
		"p.phases=[{rate: 500/s, for: 1min}] ; c.instances=3":                                   (500 - 300) * 60,
		"p.phases=[{rate: 100/s, to: 500/s, for: 1min}]":                                        (500 - 100) * 60 / 2,
		"p.phases=[{rate: 500/s, for: 30s}, {for: 1min}, {rate: 500/s, for: 30s}]":              500*60 - 100*120,
	} {
		result := mustRun(t, mustLoad(t, waitingLine, expand("c.prefetch=10 ; c.work=10ms ; "+sets)...), Options{Seeds: 1})
		expectWithin(t, sets, float64(result.Queues["q"].PeakBacklog), want, 0.02)
	}
}
