package scenarios

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

// mayBreak reports whether RabbitMQ promises less than one sequential queue, under the faults of a seed.
func (s *Scenario) mayBreak(v *reports.Violation, all []*reports.Violation, seed uint64) bool {
	q, settings := s.plan.Broker.Topology.QueueByID(v.Witness().Queue)
	has := func(kinds ...fault.Name) bool {
		return slices.ContainsFunc(s.trial(seed).plan.Faults, func(f fault.Fault) bool { return slices.Contains(kinds, f.Kind) })
	}
	outage := has("crash-node", "stop-node", "power-loss", "wipe-node", "partition", "pause-node")
	// A message that has vanished can come back out of its place, as a later copy.
	ofALoss := v.Witness().Cause != history.Reappeared && slices.ContainsFunc(all, func(w *reports.Violation) bool { return w.Queue == v.Queue && w.Witness().Cause == history.Vanished })
	unrouted := outage && s.tree.Get("exchanges").Items[0].Get("durable").Text == "false"
	switch {
	case q.Type() != topology.Classic:
		return ofALoss && (has("wipe-node") || q.Type() == topology.Stream && has("power-loss") || unrouted)
	case settings.Mirroring.Mode != "" && has("partition", "pause-node"):
		return true
	default:
		return ofALoss && (outage || q.AutoDelete || settings.Expires != 0)
	}
}

func TestNoQueueFailsLinearizableButWhereRabbitMQPromisesLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, first := anyScenario(t), rapid.Uint64Range(1, 1000).Draw(t, "seed")
		s := mustLoad(t, text, "check=[linearizable]", "max_events=300000")
		for seed := first; seed < first+4; seed++ {
			result := mustRun(t, s, Options{Seed: &seed})
			bug := slices.ContainsFunc(result.Undecided, func(reason string) bool {
				return strings.Contains(reason, "bug in Warren") || strings.Contains(reason, "linearizable")
			})
			if bug || slices.ContainsFunc(result.Violations, func(v *reports.Violation) bool { return !s.mayBreak(v, result.Violations, seed) }) {
				t.Fatalf("%s\n%s", text, mustRun(t, s, Options{Seed: &seed, Shrink: true}).Text(reports.Stories))
			}
		}
	})
}

func TestLinearizable(t *testing.T) {
	const checked = "check=[linearizable] ; "
	checkVerdicts(t, []verdictCase{
		{"one node loses what is transient", checked + "p.persistent=false ; c.start=5s ; faults=[{kind: crash-node, target: n1, at: 2s, for: 1s}]", "linearizable/vanished"},
		{"expiry and overflow are operations", checked + "c.start=5s ; q.x-message-ttl=4500 ; q.x-max-length=70", "pass"},
		{"so is a wipe", checked + "c.idempotency=setnx ; chaos=[cache-wipe, lose-ack, store-timeout]", "pass"},
		{"and a key's expiry", checked + "c.idempotency=lease ; c.lease=1s ; c.dedup_ttl=500ms ; chaos=[crash-consumer, lose-confirm]", "pass"},
		{"a key on two shards is not one register", checked + "database.shards=2 ; c.instances=2 ; c.shard_by=instance ; chaos=[lose-ack]", "linearizable/store-inconsistent"},
	})
}
