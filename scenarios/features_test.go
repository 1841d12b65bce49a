package scenarios

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/warren/warren/model/app"
)

func TestAConfirmedMessageThatMissedOneQueueWasNotRouted(t *testing.T) {
	checkVerdicts(t, []verdictCase{{"after a restart took its binding", "queues=[{name: q}, {name: r, durable: false}] ; " +
		"exchanges=[{name: x, type: fanout}] ; bindings=[{source: x, destination: q}, {source: x, destination: r}] ; p.exchange=x ; " +
		"p.start=5s ; faults=[{kind: stop-node, target: n1, at: 1s, for: 1s}]", "no-loss/not-routed"}})
}

func TestBoundsOnTimeDepthAndOrder(t *testing.T) {
	const urgent = "q.x-max-priority=5 ; c.work=30ms ; p.mix=[{weight: 9}, {priority: 5}] ; c.max_overtakes=3 ; "
	checkVerdicts(t, []verdictCase{
		{"in time", "p.deadline=100ms", "pass"},
		{"late", "p.deadline=100ms ; c.work=20ms", "deadline/late"},
		{"early", "p.deadline=100ms ; p.due_after=1min", "deadline/early"},
		{"held until due", "p.deadline=100ms ; p.due_after=1min ; c.hold_until_due=true ; c.prefetch=0", "pass"},
		{"shallow", "c.max_backlog=10", "pass"},
		{"deep", "c.max_backlog=10 ; c.work=20ms", "backlog/over-bound"},
		{"deep in the client's buffer", "c.max_backlog=10 ; c.work=20ms ; c.prefetch=0", "backlog/over-bound"},
		{"throttled", "c.max_backlog=10 ; c.work=20ms ; p.throttle=40/s", "pass"},
		{"urgent first", urgent + "c.prefetch=1", "pass"},
		{"urgent behind the prefetch", urgent + "c.prefetch=50", "priority/overtaken"},
	})
}

func TestTheDatabaseServesOnlySoManyAtOnce(t *testing.T) {
	const slow = "p.deadline=200ms ; c.workers=10 ; c.prefetch=10 ; database={latency: 30ms} ; "
	checkVerdicts(t, []verdictCase{
		{"no limit", slow, "pass"},
		{"two connections", slow + "database.connections=2", "deadline/late"},
		{"two on each of four shards", slow + "database.connections=2 ; database.shards=4", "pass"},
	})
}

func TestSkewPutsMostMessagesOnFewKeys(t *testing.T) {
	const sharded = "p.messages=10000 ; p.rate=null ; p.keys=5 ; p.routing_key=k{key} ; consumers=[] ; " +
		"queues=[{name: k1}, {name: k2}, {name: k3}, {name: k4}, {name: k5}] ; p.skew="
	for skew, want := range map[string]float64{"50%": 2000, "80%": 8000} {
		var most int64
		for _, figures := range mustRun(t, mustLoad(t, careful, expand(sharded+skew)...), Options{Seeds: 1}).Queues {
			most = max(most, figures.PeakBacklog)
		}
		expectWithin(t, "the busiest of five keys at "+skew, float64(most), want, 0.05)
	}
}

func TestKeysThatConflictAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"p.rollback=1%":                   "rollback needs a database transaction",
		"p.skew=80%":                      "skew needs keys",
		"p.confirm_every=5":               "confirm_every needs confirm: each or tx",
		"p.rpc={}":                        "rpc cannot go with",
		"p.routing_key=q{key}":            "{key} needs keys",
		"p.phases=[{rate: 1/s}]":          "phases",
		"c.idempotency=callee-key":        "only with effect: external",
		"c.blocks_io=true ; c.workers=2":  "workers must be 1 under blocks_io",
		"c.on_error=publish":              "error_route is needed",
		"c.compensate={}":                 "compensate is unused",
		"c.ack=auto ; c.cumulative_ack=5": "cumulative_ack cannot go with",
		"c.client=pica":                   "pika",
	} {
		if _, err := loadText(careful, "", expand(settings)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestAPresetFillsInOnlyWhatIsLeftOut(t *testing.T) {
	for _, p := range presets {
		mustLoad(t, careful, expand("p.client="+string(p.name)+" ; c.client="+string(p.name))...)
	}
	for settings, want := range map[string]int{"c.client=spring-amqp": 5, "c.client=spring-amqp ; c.prefetch=null": 250, "c.client=pika ; c.prefetch=null": 0} {
		if got := mustLoad(t, careful, expand(settings)...).plan.Consumers[0].Prefetch; int(got) != want {
			t.Errorf("%s: prefetch %d, want %d", settings, got, want)
		}
	}
	const reset = "faults=[{kind: reset-connection, target: c, at: 200ms}] ; c.client="
	checkVerdicts(t, []verdictCase{{"Spring reconnects", reset + "spring-amqp", "pass"}, {"pika does not", reset + "pika", "drains/not-consuming"}})
}

func TestAScenarioIsLaidOverItsBase(t *testing.T) {
	over := func(text string) (*Scenario, error) {
		files := fstest.MapFS{"s.yaml": {Data: []byte(text)}, "b.yaml": {Data: []byte(careful + "expect: [no-loss]\nseeds: 7\n")}}
		return load(origin{"s.yaml", "s.yaml", files.Open}, nil)
	}
	s, err := over("base: b.yaml\nconsumers: [{name: c, workers: 2, idempotency: null}, {name: d, queue: q}]")
	if err != nil {
		t.Fatal(err)
	}
	if c := s.plan.Consumers[0]; c.Workers != 2 || c.Prefetch != 5 || c.Idempotency != app.NoStrategy || len(s.plan.Consumers) != 2 || s.seeds != 7 || len(s.expect) > 0 {
		t.Errorf("got %d seeds, expecting %v, with consumers %+v", s.seeds, s.expect, s.plan.Consumers)
	}
	if s, err := over("base: b.yaml\nconsumers: [{name: c, drop: true}]"); err != nil || len(s.plan.Consumers) > 0 {
		t.Errorf("the consumer was not dropped: %v", err)
	}
	for text, want := range map[string]string{"base: s.yaml": "round in a circle", "base: lost-akc": `did you mean "lost-ack"`} {
		if _, err := over(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestFeaturesHoldInCombination(t *testing.T) {
	const (
		fanOut = "exchanges=[{name: x, type: fanout}] ; bindings=[{source: x, destination: q}, {source: x, destination: r}] ; p.exchange=x ; p.deadline=1s ; " +
			`queues=[{name: q}, {name: dead}, {name: r, arguments: {x-message-ttl: 500, x-dead-letter-exchange: "", x-dead-letter-routing-key: dead}}] ; `
		starved = `queues=[{name: q, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: dead}}, {name: dead}] ; ` +
			"c.prefetch=1 ; c.max_overtakes=5 ; producers=[{name: bulk, routing_key: q, messages: 200}, " +
			"{name: urgent, routing_key: q, priority: 5, messages: 5, start: 100ms, expiration: 500ms}]"
		pika    = "c.client=pika ; c.prefetch=1 ; p.messages=10 ; "
		relayed = "q.x-max-length=3 ; q.x-overflow=reject-publish ; p.rate=500/s ; p.keys=2 ; p.outbox={every: 100ms} ; c.prefetch=1 ; c.work=1ms ; "
	)
	checkVerdicts(t, []verdictCase{
		{"a batch submitted twice has new ids", "p.batch={size: 2} ; p.submit_twice=50%", "idempotent/resent"},
		{"but the same business ids", "p.batch={size: 2} ; p.submit_twice=50% ; c.dedup_by=business-id", "pass"},
		{"a deadline binds each branch", fanOut + "consumers=[{name: c, queue: q}, {name: d, queue: r, start: 1h}]", "deadline/never-applied"},
		{"but none that nobody reads", fanOut, "pass"},
		{"or a superseded value", "p.keys=2 ; p.deadline=1h ; c.workers=4 ; c.work={uniform: [1ms, 90ms]} ; c.effect=set ; c.idempotency=version ; check=[deadline]", "pass"},
		{"a request is overtaken before it is owed", "p.resend=false ; p.window=null ; p.rpc={} ; p.mix=[{weight: 9}, {priority: 5}] ; " +
			"c.work=30ms ; c.max_overtakes=3 ; c.publish={reply: true}", "priority/overtaken"},
		{"starved until it expires", starved, "priority/overtaken"},
		{"short handlers let heartbeats out", pika + "c.work=25s", "pass"},
		{"short steps of one handler do not", pika + "c.work=25s ; p.batch={size: 10} ; check=[drains]", "drains/not-consuming"},
		{"a relay that does not wait reorders", relayed, "key-order/resent"},
		{"one that waits for each key does not", relayed + "p.one_per_key=true", "pass"},
		{"a batch is retried in its order", "p.keys=1 ; c.prefetch=10 ; c.batch={size: 10, wait: 100ms} ; c.retry={attempts: 100, delay: 1ms} ; c.fail.transient=5%", "pass"},
		{"nobody waits for a rolled-back predecessor", "p.keys=2 ; p.outbox={} ; p.rollback=10% ; c.wait_for_predecessor=10ms", "pass"},
		{"compensation comes late", "p.keys=1 ; c.on_error=park ; c.compensate={} ; c.fail.transient=5%", "key-order/set-aside"},
	})
}

func TestNotesAreTrue(t *testing.T) {
	for settings, want := range map[string]string{
		"p.confirm=each":       "window of p has no effect without confirm: async or rpc",
		"c.dedup_ttl=1s":       "dedup_ttl of c has no effect without idempotency: setnx or lease",
		"database.timeout=1ms": "timeout of the database has no effect without connections",
		"p.rate=null ; c.defer={store: cache} ; faults=[{kind: crash-consumer, target: c, at: 1200ms}]": "",
	} {
		if got := strings.Join(trialOf(t, settings).Notes, "\n"); got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}
