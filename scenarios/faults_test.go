package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
)

const mirrored = `broker={version: "3.10", nodes: 3, partition_handling: pause_minority, net_ticktime: 5s} ; ` +
	`policies=[{name: ha, pattern: "", definition: {ha-mode: all, ha-sync-mode: automatic, ha-promote-on-failure: when-synced}}] ; `

func TestEachFaultDoesItsOwnHarm(t *testing.T) {
	at := func(kind, target, rest string) string {
		return fmt.Sprintf("faults=[{kind: %s, target: %s, at: 505ms, %s}] ; ", kind, target, rest)
	}
	twice := func(first, second string) string {
		return fmt.Sprintf("faults=[{kind: %s, target: n1, at: 505ms, for: 2s}, {kind: %s, target: n1, at: 1s, for: 2s}] ; ", first, second)
	}
	const waiting, naive = "c.start=20s", "c.idempotency=none ; c.work=20ms"
	checkVerdicts(t, []verdictCase{
		{"crash-node keeps what was written", at("crash-node", "n1", "for: 1s") + waiting, "pass"},
		{"power-loss does not", at("power-loss", "n1", "for: 1s") + waiting, "no-loss/unsynced-disk"},
		{"unless confirms wait for a sync", at("power-loss", "n1", "for: 1s") + waiting + " ; broker.version=3.10", "pass"},
		{"which queue-version 2 does not", at("power-loss", "n1", "for: 1s") + waiting + " ; broker.version=3.10 ; q.x-queue-version=2", "no-loss/unsynced-disk"},
		{"stop-node flushes", at("stop-node", "n1", "for: 1s") + waiting + " ; p.confirm=none", "pass"},
		{"wipe-node", at("wipe-node", "n1", "for: 1s") + waiting, "no-loss/disk-wiped"},
		{"power-loss of a node that is down", twice("crash-node", "power-loss") + waiting, "no-loss/unsynced-disk"},
		{"wipe-node of a node that is down", twice("stop-node", "wipe-node") + waiting, "no-loss/disk-wiped"},
		{"wipe-node with mirrors", mirrored + at("wipe-node", "n1", "for: 1s") + waiting, "pass"},
		{"crash-node forgets acks", at("crash-node", "n1", "for: 1s") + "p.messages=50 ; " + naive, "idempotent/node-restarted"},
		{"partition", mirrored + at("partition", "n1", "for: 20s") + "p.node=n1 ; broker.partition_handling=ignore ; c.node=n2 ; p.rate=5/s", "no-loss/partition-loser"},
		{"partition under pause_minority", mirrored + at("partition", "n1", "for: 20s") + "p.node=n1 ; c.node=n2 ; p.rate=5/s", "pass"},
		{"pause-node", mirrored + at("pause-node", "leader:q", "for: 20s") + "c.node=n2 ; " + naive, "idempotent/mirror-promoted"},
		{"reset-connection", at("reset-connection", "c", "") + naive, "idempotent/consumer-lost"},
		{"blackhole", at("blackhole", "c", "") + naive, "idempotent/consumer-lost"},
		{"pause-consumer past its heartbeat", at("pause-consumer", "c", "for: 200s") + naive, "idempotent/consumer-lost"},
		{"pause-consumer within it", at("pause-consumer", "c", "for: 50s") + naive, "pass"},
		{"store-outage", at("store-outage", "database", "for: 1s") + naive, "pass"},
		{"store-outage with reject", at("store-outage", "database", "for: 1s") + "c.on_error=reject", "no-loss/rejected"},
		{"store-outage of the only store in use", at("store-outage", "store", "for: 1s") + "c.on_error=reject ; c.effect=external ; c.idempotency=setnx", "no-loss/rejected"},
		{"lose-ack, many times over", "c.prefetch=1 ; faults=[" + strings.Repeat("{kind: lose-ack, target: c}, ", 30) + "]", "pass"},
		{"store-timeout", at("store-timeout", "database", "for: 1s") + naive, "idempotent/requeued"},
		{"store-timeout with a unique key", at("store-timeout", "database", "for: 1s"), "pass"},
	})
}

func TestWhatMayMisleadIsNoted(t *testing.T) {
	for settings, want := range map[string]string{
		"faults=[{kind: crash-node, target: n1, at: 1h}]":                                                            "the fault crash-node n1 at 1h0m0s never met a message in flight",
		"faults=[{kind: lose-ack, target: c, at: 1h}]":                                                               "the fault lose-ack c at 1h0m0s never happened",
		"broker.nodes=2 ; p.node=n1 ; c.node=n1 ; faults=[{kind: crash-node, target: n2, at: 500ms, for: 100ms}]":    "n2 at 500ms for 100ms never met a message",
		"c.start=5s ; faults=[{kind: reset-connection, target: c, at: 500ms}, {kind: blackhole, target: p, at: 1h}]": "blackhole p at 1h0m0s never met",
		"failpoints.broker/during-sync=panic":                                                                        "the failpoint broker/during-sync=panic never happened",
		"failpoints.consumer/after-delivery=panic":                                                                   "was turned off once it had fired 1000 times",
		"faults=[{kind: blackhole, target: p, at: 505ms}]":                                                           "",
		"faults=[{kind: cache-wipe}]":                                                                                "strikes the cache, which no client uses",
		"faults=[{kind: blackhole, target: c, for: 1s}]":                                                             "its `for` changes nothing",
		"broker.nodes=3 ; broker.version=3.10 ; faults=[{kind: partition, target: n1}]":                              "healing restarted its minority",
		"broker.memory_limit=1kB ; " + noConsumer:                                                                    "raised a memory or disk alarm",
		"chaos=[crash-node, partition]":                                                                              "chaos has partition, but nothing",
		"consumers=[{name: a, queue: q}, {name: b, queue: q}]":                                                       "a and b share q but not their effects",
		"faults=[{kind: crash-node, target: n1, at: 1h}] ; " + noConsumer:                                            "",
	} {
		if notes := strings.Join(trialOf(t, settings).Notes, "\n"); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: want %q, got %q", settings, want, notes)
		}
	}
}

func TestSlownessOnlyDelays(t *testing.T) {
	const naive = "broker.version=3.10 ; c.idempotency=none ; p.keys=2 ; p.confirm=each ; "
	usual := trialOf(t, naive).Queues["q"].P99LatencyMS
	for _, slow := range []string{"drop-packets, target: c", "drop-packets, target: n1", "delay, target: p", "slow-disk, target: n1"} {
		result := trialOf(t, naive+"faults=[{kind: "+slow+", at: 100ms, for: 1s}]")
		if p99 := result.Queues["q"].P99LatencyMS; verdictOf(result) != "pass" || p99 < usual+100 {
			t.Errorf("%s: %s with a p99 of %v ms, against %v ms without", slow, verdictOf(result), p99, usual)
		}
	}
}

func TestCarefulClientsOnASafeClusterRaiseNoAlarm(t *testing.T) {
	kinds := slices.DeleteFunc(fault.Name("").Choices(), func(n fault.Name) bool { return n == "cache-wipe" })
	chaos := fmt.Sprintf("c.instances=2 ; c.work=30ms ; chaos={faults: 6, kinds: %s} ; ", strings.ReplaceAll(fmt.Sprint(kinds), " ", ", "))
	// Of two copies, one can be wiped while the other is being refilled.
	allButWipes := fmt.Sprintf("chaos.kinds.%d=null", slices.Index(kinds, "wipe-node"))
	for _, variant := range []string{"", "broker.nodes=5", "p.confirm=tx", twoCopies + allButWipes} {
		result := mustRun(t, mustLoad(t, careful, expand(mirrored+chaos+variant)...), Options{Seeds: 1000, Jobs: 2})
		if result.Verdict != reports.Pass {
			t.Errorf("%s\n%s", variant, result.Text(reports.Stories))
		}
	}
}

const twoCopies = "policies.ha.definition.ha-mode=exactly ; policies.ha.definition.ha-params=2 ; "

func TestRacesWithAJoiningNode(t *testing.T) {
	for name, faults := range map[string]string{
		"a promotion is refused while the old master joins": `[
			{kind: delay, target: n2, at: 756ms, for: 9818ms, by: 761ms},
			{kind: power-loss, target: "leader:q", at: 1170ms, for: 6904ms},
			{kind: power-loss, target: "leader:q", at: 8617ms, for: 4593ms}]`,
		"the master is cut off before it hears that a node has joined": `[
			{kind: crash-node, target: n3, at: 671ms, for: 544ms},
			{kind: drop-packets, target: n1, at: 1024ms, for: 4669ms, loss: 18%},
			{kind: partition, target: n1, at: 1719ms, for: 9979ms}]`,
	} {
		sets := expand(mirrored + twoCopies + "p.messages=200 ; c.work=15ms ; faults=" + faults)
		result := mustRun(t, mustLoad(t, careful, sets...), Options{Seeds: 400, Jobs: 2})
		if got := verdictOf(result); strings.Contains(got, "node-lost") || strings.Contains(got, "partition-loser") || strings.Contains(got, "drains") {
			t.Errorf("%s\n%s", name, result.Text(reports.Stories))
		}
	}
}

func TestChaosKeepsToItsLimits(t *testing.T) {
	for _, limit := range []int{1, 2} {
		s := mustLoad(t, careful, expand(fmt.Sprintf("%schaos={kinds: [crash-node, partition], faults: 6, nodes_down: %d}", mirrored, limit))...)
		mostDown, mostFaults := 0, 0
		for seed := range uint64(300) {
			mostDown, mostFaults = max(mostDown, strikesOf(s.trial(seed)).mostDown), max(mostFaults, len(s.trial(seed).plan.Faults))
		}
		if mostDown != limit || mostFaults != 6 {
			t.Errorf("nodes_down %d: at most %d down at once, and %d faults", limit, mostDown, mostFaults)
		}
	}
}

func TestChaosFallsWhileMessagesMove(t *testing.T) {
	s := mustLoad(t, careful, expand("p.start=10d ; chaos=[reset-connection]")...)
	for seed := range uint64(100) {
		if began := strikesOf(s.trial(seed)).began; len(began) > 0 {
			if since := (began[0].At - 10*day).Seconds(); since < -0.01 || since > 1.1 {
				t.Fatalf("seed %d: the first fault falls %v s after the second of traffic begins", seed, since)
			}
		}
	}
}

func strikesOf(t *trial) *strikes {
	struck := &strikes{cast: &t.cast}
	t.run(struck)
	return struck
}

func TestFailpointsStrikeAtTheirSites(t *testing.T) {
	const naive = "c.idempotency=none ; broker.version=3.10 ; failpoints."
	checkVerdicts(t, []verdictCase{
		{"a crash between effect and ack", naive + "consumer/after-effect=2*off->1*panic", "idempotent/consumer-lost"},
		{"a crash before the effect", naive + "consumer/after-delivery=2*off->1*panic", "pass"},
		{"the ack never leaves a process that dies", naive + "consumer/ack-in-flight=1*panic", "idempotent/consumer-lost"},
		{"return resets the connection", naive + "producer/confirm-in-flight=1*return", "idempotent/resent"},
		{"enqueued is not yet stored", naive + "broker/after-enqueue=1*panic", "pass"},
		{"stored is not yet confirmed", "c.start=5s ; " + naive + "broker/before-confirm=1*panic", "idempotent/resent"},
		{"confirmed is", "c.start=5s ; " + naive + "broker/after-confirm=1*panic", "pass"},
		{"but on 4.2 not synced", `c.start=5s ; failpoints.broker/after-confirm=1*return("power-loss")`, "no-loss/unsynced-disk"},
		{"sleep holds up one handler, so that another overtakes", "p.keys=1 ; c.workers=2 ; " + naive + "consumer/after-delivery=1*sleep(50)", "key-order/concurrent-workers"},
		{"one that never fires tests nothing", naive + "broker/after-election=panic", "unknown"},
	})
}

func TestTheCountInATermIsOfPasses(t *testing.T) {
	began := strikesOf(mustLoad(t, careful, "failpoints.consumer/after-effect=2*off->1*sleep(1)->3*off->1*panic").trial(1)).began
	if len(began) != 2 || began[0].Message != 3 || began[1].Message != 7 {
		t.Errorf("got %+v", began)
	}
}

func TestAPassNamesWhatItReached(t *testing.T) {
	result := trialOf(t, mirrored+"c.work=30ms ; p.node=n1 ; c.node=n2 ; faults=[{kind: crash-node, site: broker/before-confirm, message: m50, for: 1s}]")
	for _, situation := range []string{"promotion", "failover-with-unacked", "mirror-sync", "resend", "redelivery", "duplicate-suppressed"} {
		if count := result.Situations[situation]; count < 10 || strings.Contains("promotion failover-with-unacked", situation) && count != 10 {
			t.Errorf("%s: %d in ten seeds", situation, count)
		}
	}
	if text := trialOf(t, "").Text(reports.Surprises); !strings.Contains(text, "reached only the happy path") {
		t.Error(text)
	}
}
