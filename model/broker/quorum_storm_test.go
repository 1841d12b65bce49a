package broker_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// keepsMajorityWithout reports whether most nodes would still have a voting member on their disks.
func (l *lab) keepsMajorityWithout(wiped *broker.Node) bool {
	voters := slices.DeleteFunc(slices.Clone(l.cluster.Nodes()), func(n *broker.Node) bool { return n == wiped || !n.Votes(labQueue) })
	return 2*len(voters) > l.cluster.Size()
}

func anyQuorumStorm(t *rapid.T) *storm {
	nodes := rapid.SampledFrom([]int{3, 5}).Draw(t, "nodes")
	l := setup{
		profile: rapid.SampledFrom([]*version.Profile{version.V3, version.V4}).Draw(t, "version"), nodes: nodes,
		partitions: rapid.SampledFrom([]broker.PartitionHandling{broker.Ignore, broker.Autoheal, broker.PauseMinority}).Draw(t, "mode"),
		arguments:  amqp.Table{"x-queue-type": "quorum", "x-quorum-initial-group-size": int64(nodes)},
	}.start(t, rapid.Uint64().Draw(t, "seed"))
	return &storm{lab: l, mayWipe: l.keepsMajorityWithout, weather: weather{
		kinds: rapid.SliceOfN(rapid.SampledFrom(anyFault), 1, 7).Draw(t, "faults"), atOnce: rapid.IntRange(1, 4).Draw(t, "at once"),
		lull: rapid.SampledFrom([]time.Duration{0, time.Second}).Draw(t, "lull"),
	}}
}

func TestQuorumQueueLosesNothingConfirmedWhileAMajorityKeepsItsDisks(t *testing.T) {
	confirmed := 0
	rapid.Check(t, func(t *rapid.T) {
		s := anyQuorumStorm(t)
		s.blow()
		s.equal("idle", s.kernel.Quiet(), true)
		held := s.drain(n1).numbers()
		s.equal("stored twice", len(held)-len(held.firsts()), 0)
		for _, c := range s.consumers {
			held = append(held, c.got.numbers()...)
		}
		for _, c := range s.publishers {
			s.equal("lost", c.answered(acked).without(held), "")
			confirmed += len(c.answered(acked))
		}
		s.fill(n2, 1, 3)
		for _, n := range s.cluster.Nodes() {
			s.equal(n.ID().String()+" votes", n.Votes(labQueue), true)
		}
	})
	if confirmed < 1000 {
		t.Errorf("only %d messages were confirmed, which is too few to tell", confirmed)
	}
}

func TestQuorumQueueNeverHasTwoLeadersInOneTerm(t *testing.T) {
	elections := 0
	rapid.Check(t, func(t *rapid.T) {
		s, leaders := anyQuorumStorm(t), map[broker.Reign]history.NodeID{}
		s.watch = func() {
			for _, n := range s.cluster.Nodes() {
				if reign, leads := n.Leads(labQueue); leads {
					if other, taken := leaders[reign]; taken && other != n.ID() {
						t.Fatalf("%s and %s both lead term %d", other, n.ID(), reign.Term)
					}
					leaders[reign] = n.ID()
				}
			}
		}
		s.blow()
		s.equal("leaders at the end", len(s.leaders()), 1)
		elections += len(leaders) - 1
	})
	if elections < 50 {
		t.Errorf("only %d elections, which is too few to tell", elections)
	}
}
