package scenarios

import (
	"strings"
	"testing"
)

func TestTheFixIsTheSmallestThatStillDoesTheWork(t *testing.T) {
	for _, c := range []struct{ name, settings, want string }{
		{"one cause behind another", "p.persistent=false ; c.idempotency=none ; broker.version=3.10 ; c.work=20ms ; chaos=[crash-node]",
			"consumers.c.idempotency=unique-key producers.p.persistent=true"},
		{"not by parking everything", "q.x-message-ttl=100 ; c.start=5s", "queues.q.arguments.x-message-ttl=null"},
		{"a kind in a mix has its own setting", "p.mix=[{weight: 1}, {persistent: false}] ; c.start=5s ; faults=[{kind: stop-node, target: n1, at: 2s, for: 1s}]",
			"producers.p.mix.1.persistent=true"},
		{"however that is spelled", "p.mix=[{weight: 1}, {persistent: no}] ; c.start=5s ; faults=[{kind: stop-node, target: n1, at: 2s, for: 1s}]",
			"producers.p.mix.1.persistent=true"},
		{"not by taking a failpoint's site away", mirrored + `c.start=1min ; broker.nodes=2 ; broker.partition_handling=ignore ; policies.ha.definition.ha-sync-mode=manual ; ` +
			`faults=[{kind: wipe-node, target: n1, at: 2s, for: 1s}] ; failpoints.broker/after-promotion=1*return("wipe-node")`, ""},
	} {
		result := mustRun(t, mustLoad(t, careful, expand(c.settings)...), Options{Seeds: 20, Jobs: 2, Fix: true})
		if result.Fix == nil || strings.Join(result.Fix.Sets, " ") != c.want {
			t.Errorf("%s: got %+v", c.name, result.Fix)
		}
	}
}

func TestARepeatIsBlamedOnTheSecondCopyIfNoRedeliveryCameOfTheFirst(t *testing.T) {
	checkVerdicts(t, []verdictCase{{
		"a crash before any effect", "p.messages=1 ; p.outbox.relays=2 ; c.idempotency=none ; failpoints.consumer/after-delivery=1*sleep(100) ; " +
			"faults=[{kind: crash-consumer, target: c, at: 1050ms, for: 1s}]", "idempotent/resent",
	}})
}
