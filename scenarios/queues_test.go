package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
)

const (
	threeNodes  = "broker={nodes: 3, net_ticktime: 5s} ; "
	quorumQueue = threeNodes + "q.x-queue-type=quorum ; "
	streamQueue = threeNodes + "q.x-queue-type=stream ; "
	fromFirst   = "c.arguments={x-stream-offset: first} ; "
)

func strike(kind, target, rest string) string {
	return fmt.Sprintf("faults=[{kind: %s, target: %q, at: 505ms, %s}] ; ", kind, target, rest)
}

func TestQuorumQueues(t *testing.T) {
	const naive, poison = "c.idempotency=none ; c.work=20ms ; ", "c.fail.poison=5% ; "
	const parking = `queues=[{name: q}, {name: dead, node: n3}] ; ` + quorumQueue + `q.x-dead-letter-exchange="" ; q.x-dead-letter-routing-key=dead ; `
	const atLeastOnce = "q.x-overflow=reject-publish ; q.x-dead-letter-strategy=at-least-once ; "
	const rejecting = parking + poison + "c.on_error=reject ; p.node=n1 ; c.node=n1 ; "
	checkVerdicts(t, []verdictCase{
		{"a power loss", quorumQueue + strike("power-loss", "leader:q", "for: 1s") + "c.start=20s", "pass"},
		{"a wiped disk", quorumQueue + strike("wipe-node", "leader:q", "for: 1s") + "c.start=20s", "pass"},
		{"a wiped disk that was the only one", "q.x-queue-type=quorum ; " + strike("wipe-node", "n1", "for: 1s") + "c.start=20s", "no-loss/disk-wiped"},
		{"an election redelivers nothing", quorumQueue + strike("crash-node", "n1", "for: 1s") + naive + "p.node=n2 ; c.node=n2", "pass"},
		{"but to the dead node's consumer", quorumQueue + strike("crash-node", "n1", "for: 1s") + naive + "p.node=n2 ; c.node=n1", "idempotent/consumer-lost"},
		{"the default delivery limit drops poison", quorumQueue + poison, "no-loss/delivery-limit"},
		{"unless it has somewhere to go", parking + poison, "pass"},
		{"3.10 has no such limit", quorumQueue + poison + "broker.version=3.10", "drains/livelock"},
		{"and 4.3 counts no nack", quorumQueue + poison + "broker.version=4.3", "drains/livelock"},
		{"though it does count a crash", quorumQueue + poison + "broker.version=4.3 ; c.on_error=crash", "no-loss/delivery-limit"},
		{"a TTL", parking + "q.x-message-ttl=50 ; c.start=2s ; max_events=20000", "pass"},
		{"a dead letter whose target is down", rejecting + strike("stop-node", "n3", "for: 5s"), "no-loss/queue-unavailable"},
		{"waits for it under at-least-once", rejecting + atLeastOnce + strike("stop-node", "n3", "for: 5s"), "pass"},
		{"but not with drop-head", rejecting + atLeastOnce + strike("stop-node", "n3", "for: 5s") + "q.x-overflow=drop-head", "no-loss/queue-unavailable"},
		{"and waits for ever for a missing exchange", rejecting + atLeastOnce + "q.x-dead-letter-exchange=gone", "drains/dead-letter-stuck"},
		{"a cut-off publisher on 4.2", quorumQueue + strike("partition", "n1", "for: 20s") + "p.node=n1 ; c.node=n2", "pass"},
	})
}

func TestStreams(t *testing.T) {
	const reset = "faults=[{kind: reset-connection, target: c, at: 300ms}] ; "
	const small = "q.x-max-length-bytes=2000 ; q.x-stream-max-segment-size-bytes=1000 ; "
	reader := func(name, more string) string {
		return fmt.Sprintf("{name: %s, queue: q, prefetch: 5, arguments: {x-stream-offset: first}, %s}, ", name, more)
	}
	checkVerdicts(t, []verdictCase{
		{"read from the first", streamQueue + fromFirst + "c.start=2s", "pass"},
		{"read from the next", streamQueue + "c.start=500ms", "no-loss/stream-skipped"},
		{"read again after a reconnect", streamQueue + fromFirst + reset + "c.idempotency=none", "idempotent/stream-reread"},
		{"with a unique key", streamQueue + fromFirst + reset, "pass"},
		{"a leader's crash", streamQueue + fromFirst + strike("crash-node", "leader:q", "for: 1s"), "pass"},
		{"a power loss of the only copy", "q.x-queue-type=stream ; " + fromFirst + strike("power-loss", "n1", "for: 1s") + "c.start=20s", "no-loss/unsynced-disk"},
		{"an idle stream's old segments", streamQueue + fromFirst + "q.x-max-age=1h ; q.x-stream-max-segment-size-bytes=1000 ; c.start=1d", "no-loss/truncated"},
		{"which 3.10 keeps", streamQueue + fromFirst + "q.x-max-age=1h ; q.x-stream-max-segment-size-bytes=1000 ; c.start=1d ; broker.version=3.10", "pass"},
		{"a reader that is gone has skipped nothing", streamQueue + fromFirst + reset + "c.reconnect=false", "drains/not-consuming"},
		{"each group is owed it all", streamQueue + small + "consumers=[" + reader("quick", "") + reader("late", "start: 2s") + "]", "no-loss/truncated"},
		{"whatever the others do", streamQueue + "consumers=[" + reader("a", "") + reader("b", "fail: {poison: 5%}, on_error: ack") + "]", "no-loss/error-swallowed"},
		{"but for what it filters out", streamQueue + "p.mix=[{headers: {x-stream-filter-value: eu}}, {headers: {x-stream-filter-value: us}}] ; " +
			"c.arguments={x-stream-offset: first, x-stream-filter: eu}", "pass"},
		{"retention", streamQueue + fromFirst + small + "c.start=2s", "no-loss/truncated"},
	})
}

func TestPluginExchanges(t *testing.T) {
	const delayed = "exchanges=[{name: x, type: x-delayed-message, arguments: {x-delayed-type: direct}}] ; " +
		"bindings=[{source: x, destination: q, routing_key: q}] ; p.exchange=x ; p.mandatory=false ; p.headers={x-delay: 60000} ; "
	const hashed = "queues=[{name: q}, {name: r}] ; exchanges=[{name: x, type: x-consistent-hash}] ; p.exchange=x ; " +
		"bindings=[{source: x, destination: q, routing_key: '1'}, {source: x, destination: r, routing_key: '1'}] ; "
	checkVerdicts(t, []verdictCase{
		{"a delay outlasts a clean stop", delayed + strike("stop-node", "n1", "for: 1s"), "pass"},
		{"but not a crash just after the confirm", delayed + strike("crash-node", "n1", "for: 1s"), "no-loss/delayed-lost"},
		{"nor its node's disk, whatever the queue", quorumQueue + delayed + "p.node=n2 ; " + strike("wipe-node", "n2", "for: 1s"), "no-loss/delayed-lost"},
		{"a release is unconfirmed", delayed + threeNodes + "p.node=n2 ; faults=[{kind: stop-node, target: n1, at: 59s, for: 5s}]", "no-loss/queue-unavailable"},
		{"and a crash can repeat it", delayed + "c.idempotency=none ; faults=[{kind: crash-node, target: n1, at: 61500ms, for: 1s}] ; p.persistent=false", "idempotent/node-restarted"},
		{"every delayed message is returned", delayed + "p.mandatory=true", "unknown"},
		{"one key hashes to one queue", hashed + "consumers=[{name: c, queue: q}, {name: d, queue: r}]", "unknown"},
		{"many spread over the ring", hashed + "consumers=[{name: c, queue: q}, {name: d, queue: r}] ; p.keys=20 ; p.routing_key=user-{key}", "pass"},
	})
	if mean := trialOf(t, delayed).Queues["q"].MeanLatencyMS; mean < 60000 || mean > 60100 {
		t.Errorf("a delay of a minute took %v ms", mean)
	}
}

func TestQueuesThatDeleteThemselves(t *testing.T) {
	const crash = "faults=[{kind: crash-consumer, target: c, at: 300ms, for: 5s}] ; c.work=20ms ; "
	checkVerdicts(t, []verdictCase{
		{"auto-delete", crash + "queues.q.auto_delete=true", "no-loss/auto-deleted"},
		{"auto-delete with its consumer there", "queues.q.auto_delete=true", "pass"},
		{"expiry", crash + "q.x-expires=2000", "no-loss/queue-expired"},
		{"expiry that is long enough", crash + "q.x-expires=60000", "pass"},
	})
}

func TestTheConsumerTimeout(t *testing.T) {
	const slow = "p.messages=5 ; c.idempotency=none ; c.work=10min ; "
	checkVerdicts(t, []verdictCase{
		{"runs while a delivery waits its turn", slow, "idempotent/consumer-timeout"},
		{"so a prefetch of one avoids it", slow + "c.prefetch=1", "pass"},
		{"as does a longer one", slow + "broker.consumer_timeout=1h", "pass"},
		{"or the queue's own", slow + "q.x-consumer-timeout=3600000", "pass"},
		{"which 3.10 does not know", slow + "q.x-consumer-timeout=3600000 ; broker.version=3.10", "idempotent/consumer-timeout"},
		{"3.7 has none", slow + "broker.version=3.7", "pass"},
		{"4.3 spares a classic queue", slow + "broker.version=4.3", "pass"},
		{"but not a quorum queue", slow + "broker.version=4.3 ; q.x-queue-type=quorum", "idempotent/consumer-timeout"},
		{"a handler that always outlasts it", "p.messages=1 ; c.effect=set ; c.idempotency=none ; c.work=1h", "drains/livelock"},
	})
}

func TestAlarmsBlockPublishers(t *testing.T) {
	const filling = "broker={version: '3.10', memory_limit: 30kB} ; p.size=1000 ; p.rate=20/s ; " + noConsumer + " ; "
	checkVerdicts(t, []verdictCase{
		{"a backlog in memory", filling, "drains/blocked"},
		{"a lazy one", filling + "q.x-queue-mode=lazy", "pass"},
		{"which still takes disk", filling + "q.x-queue-mode=lazy ; broker.disk_limit=30kB", "drains/blocked"},
		{"4.2 is always lazy", filling + "broker.version=4.2", "pass"},
		{"a consumer clears it", strings.Replace(filling, noConsumer, "c.start=1min", 1), "pass"},
	})
	for _, kind := range []string{"memory-alarm", "disk-alarm"} {
		result := trialOf(t, threeNodes+"p.node=n1 ; "+strike(kind, "n3", "for: 10s"))
		if p99 := result.Queues["q"].P99LatencyMS; verdictOf(result) != "pass" || p99 < 9500 {
			t.Errorf("%s on another node: %s with a p99 of %v ms", kind, verdictOf(result), p99)
		}
	}
}

func TestAnUnverifiedVersionSaysHowItDiffers(t *testing.T) {
	for version, want := range map[string]string{"3.10.8": "", "4.2": "", "3.8": "no streams", "3.13.7": "x-last-death", "4.3": "basic.nack"} {
		if notes := strings.Join(trialOf(t, "broker.version="+version).Notes, "\n"); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: want %q, got %q", version, want, notes)
		}
	}
}

func TestCarefulClientsOnReplicatedQueuesRaiseNoAlarm(t *testing.T) {
	kinds := slices.DeleteFunc(fault.Name("").Choices(), func(n fault.Name) bool { return n == "cache-wipe" })
	// A store that is out for a few seconds uses up the default delivery limit of 4.x.
	chaos := fmt.Sprintf("q.x-delivery-limit=1000 ; c.instances=2 ; c.work=30ms ; p.confirm_timeout=30s ; chaos={faults: 6, kinds: %s} ; ", strings.ReplaceAll(fmt.Sprint(kinds), " ", ", "))
	for _, variant := range []string{"", "broker.version=3.10", "broker.version=3.10 ; broker.partition_handling=pause_minority", "broker.nodes=5", "broker.version=4.3"} {
		result := mustRun(t, mustLoad(t, careful, expand(quorumQueue+chaos+variant)...), Options{Seeds: 500, Jobs: 2})
		if result.Verdict != reports.Pass {
			t.Errorf("%s\n%s", variant, result.Text(reports.Stories))
		}
	}
}

func TestADeposedOrRestartedLeaderDoesNoHarm(t *testing.T) {
	const elsewhere = "p.node=n2 ; p.rate=10/s ; p.messages=600 ; c.node=n3 ; c.start=20s ; "
	const cutOff = "faults=[{kind: partition, target: n1, at: 5s, for: 45s}] ; "
	const waiting = `queues=[{name: q}, {name: wait, arguments: {x-message-ttl: 10000, x-dead-letter-exchange: "", x-dead-letter-routing-key: q}}] ; `
	checkVerdicts(t, []verdictCase{
		{"by saying that the queue is full", quorumQueue + elsewhere + cutOff + "q.x-max-length=10 ; q.x-overflow=reject-publish", "pass"},
		{"by finding it unused", quorumQueue + elsewhere + cutOff + "q.x-expires=30000 ; c.work=150ms", "pass"},
		{"by dead-lettering to itself", waiting + quorumQueue + "p.routing_key=wait ; faults=[{kind: stop-node, target: n1, at: 5s, for: 30s}]", "pass"},
	})
}

func TestChaosLetsAWipedMemberCatchUpBeforeItWipesAnother(t *testing.T) {
	sets := expand(quorumQueue + "p.size=1000000 ; p.messages=600 ; p.rate=200/s ; p.window=0 ; chaos={kinds: [wipe-node], faults: 6} ; " + noConsumer)
	if result := mustRun(t, mustLoad(t, careful, sets...), Options{Seeds: 40, Jobs: 2}); result.Verdict != reports.Pass {
		t.Error(result.Text(reports.Stories))
	}
}
