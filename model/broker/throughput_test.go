package broker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
)

// publishRate returns the thousands of messages a second of a client that waits after each batch.
func publishRate(l *lab, mode amqp.Method, batch, window int) float64 {
	count := min(20000, 200*batch+20*window)
	c := l.connect(n1)
	if mode != 0 {
		c.must(mode, 0, amqp.Args{})
	}
	c.address(amqp.Content{RoutingKey: "q", Persistent: true, Size: 100})
	began, calls := l.now(), c.replies
	waitUntil := func(done func() bool) {
		for !done() {
			if !l.kernel.Step() {
				l.Fatal("the broker fell silent")
			}
		}
	}
	call := func(frame amqp.Frame) {
		c.send(frame)
		calls++
		waitUntil(func() bool { return c.replies == calls })
	}
	for sent := 0; sent < count; sent += batch {
		switch c.publish(sent+1, sent+batch); mode {
		case amqp.TxSelect:
			call(amqp.Frame{Method: amqp.TxCommit})
		case amqp.ConfirmSelect:
			waitUntil(func() bool { return sent+batch <= window || c.published[sent+batch-1-window].answer == acked })
		}
	}
	call(amqp.Frame{Method: amqp.QueueDeclare, Flags: amqp.Passive, Args: &amqp.Args{Queue: "q"}})
	return float64(count) / (l.now() - began).Seconds() / 1000
}

// The real rates were measured over loopback with an fsync of 0.1 ms, as the lowest and highest of six runs.
func TestPublishRatesAreWithinAFactorOfTwoOfRealOnes(t *testing.T) {
	brokers := []setup{{}, {arguments: quorum}, {profile: version.V4}, {profile: version.V4, arguments: quorum}}
	for _, style := range []struct {
		name          string
		mode          amqp.Method
		batch, window int
		real          [4][2]float64
	}{
		{"no confirms", 0, 100, 0, [4][2]float64{{45, 53}, {81, 89}, {91, 113}, {77, 89}}},
		{"a window of 1,000", amqp.ConfirmSelect, 1, 999, [4][2]float64{{33, 36}, {66, 71}, {70, 80}, {53, 64}}},
		{"waiting every 100", amqp.ConfirmSelect, 100, 0, [4][2]float64{{28, 31}, {38, 44}, {43, 52}, {40, 46}}},
		{"transactions of 100", amqp.TxSelect, 100, 0, [4][2]float64{{28, 30}, {40, 44}, {51, 59}, {49, 54}}},
		{"waiting for each", amqp.ConfirmSelect, 1, 0, [4][2]float64{{2.7, 3.2}, {2.5, 2.7}, {2.4, 3}, {2.7, 3}}},
		{"transactions of one", amqp.TxSelect, 1, 0, [4][2]float64{{2.7, 3.1}, {2.5, 2.7}, {2.2, 3}, {2.7, 3}}},
	} {
		for i, s := range brokers {
			t.Run(fmt.Sprint(style.name, "/", []string{"3.10 classic", "3.10 quorum", "4.2 classic", "4.2 quorum"}[i]), func(t *testing.T) {
				s.nodes, s.latency = 1, 10*time.Microsecond
				l := s.start(t, 1)
				rate, real := publishRate(l, style.mode, style.batch, style.window), style.real[i]
				t.Logf("%.1f against %v", rate, real)
				between(l, "thousands a second", rate, real[1]/2, real[0]*2)
			})
		}
	}
}
