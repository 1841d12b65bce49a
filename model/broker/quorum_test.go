package broker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// withQuorumQueue runs an experiment on both versions. n1 leads at first.
func withQuorumQueue(t *testing.T, nodes int, experiment func(l *lab, profile *version.Profile)) {
	for _, profile := range []*version.Profile{version.V3, version.V4} {
		t.Run(profile.Name, func(t *testing.T) {
			setup{profile: profile, nodes: nodes, arguments: quorum}.run(t, func(l *lab) { experiment(l, profile) })
		})
	}
}

func (l *lab) leaders() (found []history.NodeID) {
	for _, n := range l.cluster.Nodes() {
		if _, leads := n.Leads(labQueue); leads {
			found = append(found, n.ID())
		}
	}
	return found
}

func (l *lab) fillWithBothKinds() {
	l.fill(n1, 1, 10)
	c := l.publisher(n1)
	c.address(amqp.Content{RoutingKey: "q"})
	c.publish(11, 20)
	l.wait(labSettle)
}

func TestQuorumQueueKeepsTransientMessagesWhenEveryNodeIsKilled(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		l.fillWithBothKinds()
		for id := n1; id <= n3; id++ {
			l.takeDown(id, kill)
		}
		for id := n1; id <= n3; id++ {
			l.bringUp(id)
		}
		l.equal("queue", l.drain(n1), "1-20")
	})
}

func TestQuorumQueueRestartsAlikeAfterAKillAndAStop(t *testing.T) {
	for name, fault := range faultsByName {
		t.Run(name+" with nothing delivered", func(t *testing.T) {
			withQuorumQueue(t, 1, func(l *lab, _ *version.Profile) {
				l.fillWithBothKinds()
				l.restart(n1, fault)
				l.equal("queue", l.drain(n1), "1-20")
			})
		})
		t.Run(name+" with five unacknowledged", func(t *testing.T) {
			withQuorumQueue(t, 1, func(l *lab, _ *version.Profile) {
				l.fill(n1, 1, 20)
				l.equal("held", l.consumer(n1, "q", 5, nil).got, "1-5")
				l.restart(n1, fault)
				l.equal("queue", l.drain(n1), "1-5R 6-20")
			})
		})
		t.Run(name+" just after acks", func(t *testing.T) {
			withQuorumQueue(t, 1, func(l *lab, _ *version.Profile) {
				l.fill(n1, 1, 50)
				l.consumer(n1, "q", 0, nil).ackAll()
				l.wait(5 * ms)
				l.restart(n1, fault)
				l.equal("queue", l.drain(n1), "")
			})
		})
	}
}

func TestKilledLeaderOnlyStallsPublishersOnOtherNodes(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		onLeader, onSurvivor := l.publisher(n1), l.publisher(n2)
		onLeader.stream(10001, 200)
		stream := onSurvivor.stream(1, 200)
		l.wait(200*ms + 100*time.Microsecond) // with a publish on its way
		l.takeDown(n1, kill)
		stream.Stop()
		l.wait(labSettle)
		all := numbersFrom(1, len(onSurvivor.published))
		l.equal("acked through n2", onSurvivor.answered(acked), all)
		between(l, "stall", onSurvivor.stall(), 100*ms, 620*ms)
		l.equal("end on n1", onLeader.ended, socketClosed)
		between(l, "pending on n1", len(onLeader.answered(pending)), 1, 3)
		held := l.drain(n2).numbers()
		l.equal("stored from n2", held.without(onLeader.answered(acked)), all)
		l.equal("stored from n1", held.without(all), onLeader.answered(acked))
	})
}

func TestConsumerOnASurvivorKeepsItsDeliveriesAcrossAnElection(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		c := holdFourToEight(l, n2, nil)
		l.takeDown(n1, kill)
		l.equal("deliveries", c.got, "")
		l.equal("cancelled or closed", c.cancelledAt != 0 || c.ended != "", false)
		c.ack(4)
		l.wait(labSettle)
		l.equal("after an ack", c.got, "9")
	})
}

func TestDeliveriesHeldOnAKilledLeaderComeBackCounted(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		holdFourToEight(l, n1, nil)
		l.takeDown(n1, kill)
		got := l.drain(n2)
		l.equal("queue", got, "4-8R 9-20")
		l.equal("counts of 8 and 9", []uint64{got[4].count, got[5].count}, "[1 0]")
	})
}

func TestRestartedLeaderDoesNotTakeTheLeadBack(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		l.fill(n1, 1, 20)
		l.takeDown(n1, kill)
		elected := l.leaders()
		l.equal("leaders", len(elected), 1)
		l.bringUp(n1)
		l.wait(time.Minute)
		l.equal("leaders", l.leaders(), elected)
	})
}

func TestMinorityConsumersAcksAreForgotten(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, _ *version.Profile) {
		l.fill(n1, 1, 20)
		c := l.consumer(n1, "q", 5, nil)
		l.cut(n1, n2, n3)
		c.ackAll()
		l.wait(14 * time.Second)
		l.equal("delivered by n1", c.got, "1-5")
		l.equal("error", c.ended, "")
		l.equal("delivered by the majority", l.drain(n2), "1-5R 6-20")
	})
}

func TestMinorityPublisherIsConfirmedAfterHealingOnlyOnTheNewerVersion(t *testing.T) {
	withQuorumQueue(t, 3, func(l *lab, profile *version.Profile) {
		s := startSplit(l)
		heal := s.cut(n1, n2, n3)
		s.publishFor(14 * time.Second)
		between(l, "stall on the majority side", s.majority.stall(), 5*time.Second, 9*time.Second)
		l.equal("pending on the majority side", s.majority.answered(pending), "")
		l.equal("confirmed by n1 during the cut", s.confirmedSinceCut(s.minority), "")
		cutOff, healedAt := s.minority.answered(pending), l.now()
		heal()
		l.wait(43 * time.Second)
		l.equal("error or nack", s.minority.ended != "" || len(s.minority.answered(nacked)) > 0, false)
		if profile == version.V3 {
			l.equal("still pending", s.minority.answered(pending), cutOff)
			l.fill(n1, 20001, 20001)
		} else {
			l.equal("confirmed late", s.confirmedSinceCut(s.minority), cutOff)
			between(l, "first ack", s.minority.published[cutOff[0]-1].answeredAt-healedAt, 0, 1200*ms)
		}
		held := l.drain(n2).numbers().without(numbers{20001})
		l.equal("stored from n1", held.without(s.majority.answered(acked)), s.minority.answered(acked))
		l.equal("stored from n2", held.without(s.minority.answered(acked)), s.majority.answered(acked))
	})
}

func TestNoPartitionHandlingLosesAQuorumQueuesMessages(t *testing.T) {
	for name, mode := range partitionModes {
		t.Run(name, func(t *testing.T) {
			setup{arguments: quorum, partitions: mode}.run(t, func(l *lab) {
				s := startSplit(l)
				s.addClients(n1, 3) // so that autoheal lets the minority win
				heal := s.cut(n1, n2, n3)
				s.publishFor(18 * time.Second)
				heal()
				if s.wait(healingTime); mode == broker.Ignore {
					s.restart(n1, stop)
				}
				between(l, "confirmed by n2 during the cut", len(s.confirmedSinceCut(s.majority)), 899, 901)
				confirmed := slices.Concat(s.minority.answered(acked), s.majority.answered(acked))
				l.equal("lost", confirmed.without(l.drain(n2).numbers()), "")
			})
		})
	}
}

func TestLoneSurvivorWaitsForAMajority(t *testing.T) {
	for name, survivor := range map[string]history.NodeID{"leader": n1, "follower": n2} {
		t.Run(name, func(t *testing.T) {
			withQuorumQueue(t, 3, func(l *lab, profile *version.Profile) {
				publisher, consumer, declarer := l.publisher(survivor), l.connect(survivor), l.connect(survivor)
				killed := []history.NodeID{n3, n1 + n2 - survivor}
				for _, id := range killed {
					l.takeDown(id, kill)
				}
				publisher.publish(1, 10)
				l.equal("consume", consumer.call(amqp.BasicConsume, 0, amqp.Args{Queue: "q"}), noReply)
				l.equal("pending", publisher.answered(pending), "1-10")
				declared := declarer.call(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "d"})
				answer := noReply
				if profile == version.V3 {
					answer = replyOK
				}
				l.equal("declare", declared, answer)
				consumer.close()
				for _, id := range killed {
					l.bringUp(id)
				}
				l.equal("acked", publisher.answered(acked), "1-10")
				l.equal("queue", l.drain(survivor).numbers(), "1-10")
			})
		})
	}
}

func TestDefaultDeliveryLimitDiscardsAfterTwentyOneDeliveries(t *testing.T) {
	setup{profile: version.V4, arguments: quorum}.run(t, func(l *lab) {
		l.fill(n1, 1, 1)
		var got deliveries
		for range 25 {
			c := l.consumer(n2, "q", 1, nil)
			got = append(got, c.got...)
			c.close()
		}
		l.equal("deliveries", len(got), 21)
		l.equal("last x-delivery-count", got[len(got)-1].count, 20)
	})
}
