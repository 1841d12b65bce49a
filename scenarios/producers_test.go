package scenarios

import (
	"testing"

	"github.com/warren/warren/checkers"
)

const (
	nodeCrash  = "faults=[{kind: crash-node, target: n1, at: 505ms, for: 1s}]"
	noConsumer = "consumers=null"
	fullQueue  = "q.x-max-length=10 ; q.x-overflow=reject-publish"
)

func TestWhatProducersLose(t *testing.T) {
	const lostConfirm = "faults=[{kind: lose-confirm, target: p, message: m7}]"
	const silence = "faults=[{kind: blackhole, target: p, at: 505ms}] ; p.heartbeat=0s"
	const killed = "faults=[{kind: crash-producer, target: p, site: producer/after-commit, message: m7, for: 1s}]"
	checkVerdicts(t, []verdictCase{
		{"a careful one, nothing", nodeCrash, "pass"},
		{"without confirms, what was not flushed", nodeCrash + " ; p.confirm=none ; c.start=5s", "no-loss/unflushed"},
		{"without confirms, what went into a dead connection", silence + " ; p.confirm=none", "no-loss/publish-lost"},
		{"transient messages", nodeCrash + " ; p.persistent=false ; c.start=5s", "no-loss/transient-message"},
		{"a transient queue", nodeCrash + " ; queues.q.durable=false ; c.work=50ms", "no-loss/transient-queue"},
		{"in a transaction, nothing", nodeCrash + " ; p.confirm=tx ; c.start=5s", "pass"},
		{"an unroutable message", "p.routing_key=typo ; p.mandatory=false ; " + noConsumer, "no-loss/unroutable"},
		{"mandatory is no help without confirms", "p.routing_key=typo ; p.confirm=none ; " + noConsumer, "no-loss/unroutable"},
		{"a queue that it counts on", "queues=[{name: q}, {name: audit}] ; p.reaches=[q, audit]", "no-loss/not-routed"},
		{"what expires", "p.expiration=100ms ; c.start=5s", "no-loss/expired"},
		{"what overflows", "q.x-max-length=10 ; c.start=5s", "no-loss/overflow"},
		{"what is refused and resent, nothing", fullQueue + " ; c.start=1h", "pass"},
		{"a resend is a duplicate", lostConfirm + " ; c.idempotency=none", "idempotent/resent"},
		{"giving up is not", lostConfirm + " ; c.idempotency=none ; p.resend=false", "pass"},
		{"with no heartbeats it waits for ever", silence, "drains/awaiting-confirm"},
		{"unless confirms time out", silence + " ; p.confirm_timeout=5s", "pass"},
		{"one that never reconnects", nodeCrash + " ; p.reconnect=false", "drains/cannot-connect"},
		{"a queue that stays full", fullQueue + " ; " + noConsumer, "drains/always-refused"},
		{"a crash between commit and publish", killed + " ; p.commit=before-publish", "no-loss/never-published"},
		{"a rollback after the publish", "p.commit=after-publish ; p.rollback=10%", "no-phantom/rolled-back"},
		{"a rollback before it", "p.commit=before-publish ; p.rollback=10%", "pass"},
		{"a resend overtaken by later messages", fullQueue + " ; c.work=20ms ; p.keys=2", "key-order/resent"},
		{"one at a time, never overtaken", fullQueue + " ; c.work=20ms ; p.keys=2 ; p.confirm=each", "pass"},
	})
}

func TestResendsThatOneQueueTakesAndAnotherRefusesStillEnd(t *testing.T) {
	const fanout = "queues=[{name: q}, {name: full, arguments: {x-max-length: 3, x-overflow: reject-publish}}] ; " +
		"exchanges=[{name: x, type: fanout}] ; bindings=[{source: x, destination: q}, {source: x, destination: full}] ; p.exchange=x ; "
	checkVerdicts(t, []verdictCase{
		{"with a consumer slower than the resends", fanout + "c.work=200ms ; c.idempotency=none", "idempotent/resent drains/always-refused"},
	})
}

func TestACommittedMessageIsLostRatherThanFailed(t *testing.T) {
	result := trialOf(t, "p.commit=before-publish ; faults=[{kind: crash-producer, target: p, site: producer/after-commit, for: 1s}]")
	if want := (checkers.Counts{Sent: 1000, Applied: 990, Lost: 10}); result.Messages != want {
		t.Errorf("got %+v, want %+v", result.Messages, want)
	}
}

func TestAReturnedMessageFailsAndIsNotOwed(t *testing.T) {
	result := trialOf(t, "p.routing_key=typo ; "+noConsumer)
	if want := (checkers.Counts{Sent: 1000, Failed: 1000}); result.Messages != want || verdictOf(result) != "unknown" {
		t.Errorf("got %s with %+v, want unknown with %+v", verdictOf(result), result.Messages, want)
	}
}

func TestLatencyRunsFromWhenAMessageWasDue(t *testing.T) {
	// One at a time on a 20 ms round trip falls 10 ms further behind with each message due every 10 ms.
	figures := trialOf(t, "p.confirm=each ; network.latency=10ms ; p.persistent=false ; c.prefetch=0").Queues["q"]
	if figures.P99LatencyMS < 1000 || figures.P99LatencyMS > 1250 || figures.PeakBacklog > 10 {
		t.Errorf("got %+v, want about a second of latency and no backlog", figures)
	}
}

func TestPoissonArrivalsQueueAsTheoryHasIt(t *testing.T) {
	// M/D/1 at half load: a message waits half a service time on average, and steady arrivals never wait.
	for arrivals, want := range map[string]float64{"steady": 5, "poisson": 7.5} {
		result := trialOf(t, "p.messages=3000 ; p.start=1s ; network.latency=1us ; p.arrivals="+arrivals)
		if got := result.Queues["q"].MeanLatencyMS; got < want*0.96 || got > want*1.04 {
			t.Errorf("%s: mean latency %v ms, want about %v", arrivals, got, want)
		}
	}
}

func TestAHigherPriorityGoesFirst(t *testing.T) {
	const two = `
queues: [{name: q, arguments: {x-max-priority: 5, x-message-ttl: 2050}}]
producers:
  - {name: bulk, routing_key: q, messages: 50}
  - {name: urgent, routing_key: q, messages: 5, start: 100ms, priority: 5}
consumers: [{name: c, queue: q, start: 2s, prefetch: 1, work: 20ms}]
`
	// There is time to take only three before the bulk expires.
	for priority, firstLost := range map[string]string{"5": "m1", "0": "m4"} {
		result := mustRun(t, mustLoad(t, two, "producers.urgent.priority="+priority), Options{Seeds: 1})
		if got := result.Violations[0].Message; got != firstLost {
			t.Errorf("priority %s: the first lost is %s, want %s", priority, got, firstLost)
		}
	}
}
