package scenarios

import (
	"fmt"
	"testing"
)

func crashAt(site string) string {
	return fmt.Sprintf("faults=[{kind: crash-consumer, target: c, site: consumer/%s, message: m7, for: 1s}]", site)
}

func TestWhenAConsumerAcknowledges(t *testing.T) {
	const stop = "faults=[{kind: stop-consumer, target: c, at: 302ms, for: 1s}] ; c.idempotency=none ; c.work=20ms"
	checkVerdicts(t, []verdictCase{
		{"after", crashAt("after-delivery"), "pass"},
		{"before", crashAt("after-delivery") + " ; c.ack=before", "no-loss/acked-before-effect"},
		{"auto", crashAt("after-delivery") + " ; c.ack=auto", "no-loss/auto-ack"},
		{"a graceful stop finishes its handler", stop, "pass"},
		{"however long that takes", stop + " ; c.work=2s ; c.ack=before", "pass"},
		{"but not its auto-ack buffer", stop + " ; c.ack=auto", "no-loss/auto-ack"},
		{"one that never reconnects", "faults=[{kind: reset-connection, target: c, at: 300ms}] ; c.reconnect=false", "drains/not-consuming"},
	})
}

func TestWhatAConsumerDoesOnAnError(t *testing.T) {
	const poison, parking = "c.fail.poison=5% ; c.on_error=", `queues=[{name: q}, {name: dead}] ; q.x-dead-letter-exchange="" ; q.x-dead-letter-routing-key=dead ; `
	checkVerdicts(t, []verdictCase{
		{"requeue, transient", "c.fail.transient=30%", "pass"},
		{"requeue, which reorders", "c.fail.transient=30% ; p.keys=2 ; c.work=20ms", "key-order/requeued"},
		{"requeue, poison", poison + "requeue", "drains/livelock"},
		{"requeue until a short TTL parks it", parking + "q.x-message-ttl=5000 ; " + poison + "requeue", "pass"},
		{"requeue until a short TTL drops it", "p.expiration=5s ; " + poison + "requeue", "no-loss/expired"},
		{"requeue until a long TTL drops it", "p.expiration=1d ; " + poison + "requeue", "no-loss/expired drains/livelock"},
		{"auto-ack, and poison published to its own queue", "c.ack=auto ; c.error_route={routing_key: q} ; " + poison + "publish", "drains/livelock"},
		{"crash, poison", poison + "crash", "drains/livelock"},
		{"crash, transient", "c.fail.transient=5% ; c.on_error=crash", "pass"},
		{"reject", poison + "reject", "no-loss/rejected"},
		{"reject to a parking queue", parking + poison + "reject", "pass"},
		{"reject to a missing exchange", "q.x-dead-letter-exchange=gone ; " + poison + "reject", "no-loss/dead-letter-unroutable"},
		{"ack", poison + "ack", "no-loss/error-swallowed"},
		{"ignore", poison + "ignore", "drains/livelock"},
		{"ignore, with no timeout", "broker.consumer_timeout=0s ; " + poison + "ignore", "drains/never-acked"},
	})
}

func TestEachStrategyUnderEachHazard(t *testing.T) {
	const twice, ok = "idempotent/consumer-lost", "pass"
	const lostAck = "faults=[{kind: lose-ack, target: c, message: m7}] ; c.prefetch=1"
	// The ack of m7 is lost, and the cache is emptied before m7 comes again.
	const wipe = "faults=[{kind: lose-ack, target: c, message: m7}, {kind: cache-wipe, at: 500ms}] ; c.prefetch=1"
	// Two instances get two copies of m7 while the first is still at work.
	const race = "faults=[{kind: lose-confirm, target: p, message: m7}] ; p.messages=7 ; p.reconnect_delay=1ms ; c.instances=2 ; c.workers=8 ; c.prefetch=0 ; c.work=100ms"
	var cases []verdictCase
	for strategy, want := range map[string][5]string{
		"none":           {twice, twice, twice, "idempotent/resent", twice},
		"check-then-act": {ok, twice, ok, "idempotent/resent", twice},
		"setnx":          {ok, ok, twice, ok, ok},
		"lease":          {ok, twice, twice, ok, twice},
		"unique-key":     {ok, ok, ok, ok, twice},
		"version":        {ok, ok, ok, ok, twice},
		"upsert":         {ok, ok, ok, ok, ""},
	} {
		hazards := []verdictCase{
			{name: "lost ack", settings: lostAck}, {name: "crash after effect", settings: crashAt("after-effect")},
			{name: "cache wipe", settings: wipe}, {name: "race", settings: race},
			{name: "crash after external call", settings: crashAt("after-effect") + " ; c.effect=external"},
		}
		for i, hazard := range hazards {
			if want[i] != "" {
				cases = append(cases, verdictCase{strategy + " and " + hazard.name, hazard.settings + " ; c.idempotency=" + strategy, want[i]})
			}
		}
	}
	checkVerdicts(t, append(cases, []verdictCase{
		{"setnx and crash after claim", crashAt("after-claim") + " ; c.idempotency=setnx", "no-loss/claimed-not-applied"},
		{"setnx and an error", "c.fail.transient=5% ; c.idempotency=setnx", "no-loss/claimed-not-applied"},
		{"lease and crash after claim", crashAt("after-claim") + " ; c.idempotency=lease", ok},
		{"lease shorter than the work", race + " ; c.idempotency=lease ; c.lease=1ms", "idempotent/resent"},
		{"insert twice", lostAck + " ; c.idempotency=none ; c.effect=insert", twice},
		{"set twice running", lostAck + " ; c.idempotency=none ; c.effect=set ; p.keys=1", ok},
	}...))
}

func TestOrderAmongInstancesAndWorkers(t *testing.T) {
	const uneven = "p.keys=2 ; c.work={uniform: [1ms, 40ms]} ; "
	const unordered = uneven + "c.instances=3 ; c.idempotency=version ; check=[no-loss, idempotent]"
	checkVerdicts(t, []verdictCase{
		{"one worker", uneven, "pass"},
		{"two workers", uneven + "c.workers=2", "key-order/concurrent-workers"},
		{"two instances", uneven + "c.instances=2", "key-order/competing-consumers"},
		{"a single active instance", uneven + "c.instances=2 ; q.x-single-active-consumer=true", "pass"},
		{"skipping a stale set loses nothing", unordered + " ; c.effect=set", "pass"},
		{"skipping a stale debit does", unordered, "no-loss/stale-version"},
	})
}
