package broker_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/sim/history"
)

// withEachMaster runs an experiment on a queue mirrored everywhere, with each node as its master in turn.
func withEachMaster(t *testing.T, experiment func(l *lab, master, survivor history.NodeID)) {
	for master := n1; master <= n3; master++ {
		t.Run("master "+master.String(), func(t *testing.T) {
			setup{policy: automaticSync, home: master, seeds: 6}.run(t, func(l *lab) { experiment(l, master, master%3+1) })
		})
	}
}

func TestEldestMirrorIsPromotedWhateverItsName(t *testing.T) {
	for _, order := range [][2]history.NodeID{{n2, n3}, {n3, n2}} {
		t.Run(fmt.Sprint(order), func(t *testing.T) {
			setup{}.run(t, func(l *lab) {
				nodes := []any{"rabbit@n1"}
				for _, id := range order {
					nodes = append(nodes, "rabbit@"+id.String())
					l.setPolicy(amqp.Table{"ha-mode": "nodes", "ha-params": slices.Clone(nodes), "ha-sync-mode": "automatic"})
				}
				l.equal("mirrors", l.view(n1).Mirrors, order)
				l.takeDown(n1, kill)
				l.equal("master", l.view(order[1]).Master, order[0])
			})
		})
	}
}

func TestMirrorsThatStartTogetherAgeByChance(t *testing.T) {
	fromTheStart, byPolicy := map[history.NodeID]bool{}, map[history.NodeID]bool{}
	setup{policy: automaticSync}.run(t, func(l *lab) { fromTheStart[l.view(n1).Mirrors[0]] = true })
	setup{}.run(t, func(l *lab) {
		l.setPolicy(automaticSync)
		byPolicy[l.view(n1).Mirrors[0]] = true
	})
	if len(fromTheStart) != 2 || len(byPolicy) != 2 {
		t.Errorf("eldest mirrors: got %v and %v, want both n2 and n3 in each", fromTheStart, byPolicy)
	}
}

func TestOldMasterRejoinsAsYoungestMirror(t *testing.T) {
	withEachMaster(t, func(l *lab, master, _ history.NodeID) {
		l.fill(master, 1, 20)
		mirrors := l.view(master).Mirrors
		l.restart(master, kill)
		l.requireWholeCluster(2)
		l.equal("master", l.view(master).Master, mirrors[0])
		l.equal("mirrors", l.view(master).Mirrors, []history.NodeID{mirrors[1], master})
	})
}

// holdFourToEight fills q with 1-20 and returns a consumer that has acked 1-3 and holds 4-8.
func holdFourToEight(l *lab, id history.NodeID, arguments amqp.Table) *scriptedClient {
	l.fill(id, 1, 20)
	c := l.consumer(id, "q", 5, arguments)
	for tag := range uint64(3) {
		c.ack(tag + 1)
	}
	l.wait(labSettle)
	l.equal("before the fault", c.got, "1-8")
	c.got = nil
	return c
}

func TestSurvivingConsumerSilentlyGetsWhatItHoldsAgain(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := holdFourToEight(l, survivor, nil)
		killedAt := l.takeDown(master, kill)
		l.equal("deliveries", c.got, "4-8R")
		l.equal("cancelled or closed", c.cancelledAt != 0 || c.ended != "", false)
		for i, d := range c.got {
			l.equal("delivery tag", d.tag, 9+i)
			between(l, "delay", d.at-killedAt, 150*ms, 210*ms)
		}
		c.close()
		l.equal("queue", l.drain(survivor), "4-20R")
	})
}

func TestDeliveryTagFromBeforeAFailoverStillAcks(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := holdFourToEight(l, survivor, nil)
		l.takeDown(master, kill)
		c.ack(4)
		l.wait(labSettle)
		l.equal("deliveries", c.got, "4-9R")
		l.equal("error", c.ended, "")
		c.close()
		l.equal("queue", l.drain(survivor), "5-20R")
	})
}

func TestCancelOnFailoverCancelsAtOnceAndKeepsTheChannel(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := holdFourToEight(l, survivor, amqp.Table{"x-cancel-on-ha-failover": true})
		killedAt := l.takeDown(master, kill)
		between(l, "time to basic.cancel", c.cancelledAt-killedAt, 0, 20*ms)
		l.equal("deliveries", c.got, "")
		c.must(amqp.QueueDeclare, amqp.Passive, amqp.Args{Queue: "q"})
		l.equal("queue", l.drain(survivor), "4-20R")
	})
}

func TestConsumerOnKilledMasterSeesOnlyItsSocketClose(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := holdFourToEight(l, master, nil)
		l.takeDown(master, kill)
		l.equal("end", c.ended, socketClosed)
		l.equal("queue", l.drain(survivor), "4-20R")
	})
}

func TestPromotionFlagsMessagesThatWereNeverDelivered(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		l.fill(survivor, 1, 20)
		l.takeDown(master, kill)
		l.fill(survivor, 21, 25)
		l.equal("queue", l.drain(survivor), "1-20R 21-25")
	})
}

func TestTransientMessagesSurvivePromotion(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := l.publisher(survivor)
		c.address(amqp.Content{RoutingKey: "q"})
		c.publish(1, 20)
		l.wait(labSettle)
		l.takeDown(master, kill)
		l.equal("queue", l.drain(survivor), "1-20R")
	})
}

func TestPublisherOnASurvivorOnlyStalls(t *testing.T) {
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := l.publisher(survivor)
		stream := c.stream(1, 200)
		l.wait(l.random.Between(time.Second, 2*time.Second))
		l.takeDown(master, kill)
		stream.Stop()
		l.wait(labSettle)
		all := numbersFrom(1, len(c.published))
		l.equal("acked", c.answered(acked), all)
		between(l, "stall", c.stall(), 140*ms, 200*ms)
		l.equal("queue", l.drain(survivor).numbers(), all)
	})
}

func TestPublisherOnKilledMasterCannotTellWhichPendingMessagesArrived(t *testing.T) {
	arrived := map[bool]int{}
	withEachMaster(t, func(l *lab, master, survivor history.NodeID) {
		c := l.publisher(master)
		c.stream(1, 200)
		l.wait(time.Second + l.random.Between(0, 400*time.Microsecond)) // while a publish is in flight
		l.takeDown(master, kill)
		l.equal("end", c.ended, socketClosed)
		l.equal("nacked", c.answered(nacked), "")
		between(l, "pending", len(c.answered(pending)), 1, 4)
		held := l.drain(survivor).numbers()
		l.equal("lost", c.answered(acked).without(held), "")
		l.equal("queue", held, numbersFrom(1, len(held)))
		arrived[len(held) > len(c.answered(acked))]++
	})
	if arrived[true] == 0 || arrived[false] == 0 {
		t.Errorf("whether a pending message was in the queue: got %v, want both", arrived)
	}
}

func TestLiveTrafficCrossesAFaultInOrderWithNoNackOrLoss(t *testing.T) {
	const flaggedStretch = `^1-\d+ \d+-\d+R \d+-\d+$`
	for _, test := range []struct {
		name           string
		fault          func(*broker.Node)
		victim         history.NodeID
		perSecond      int
		mostDuplicates int
		shape          string
	}{
		{"kill master", kill, n1, 200, 0, flaggedStretch},
		{"kill busy master", kill, n1, 6500, 100, flaggedStretch},
		{"stop master", stop, n1, 200, 0, flaggedStretch},
		{"kill mirror", kill, n3, 200, 0, `^1-\d+$`},
	} {
		t.Run(test.name, func(t *testing.T) {
			rewound := false
			setup{policy: automaticSync}.run(t, func(l *lab) {
				consumer, publisher := l.consumer(n2, "q", 100, nil), l.publisher(n2)
				consumer.acksAtOnce = true
				stream := publisher.stream(1, test.perSecond)
				l.wait(203 * ms) // at the lower rate, between two messages
				l.takeDown(test.victim, test.fault)
				stream.Stop()
				l.wait(labSettle)
				all := numbersFrom(1, len(publisher.published))
				l.equal("acked", publisher.answered(acked), all)
				between(l, "stall", publisher.stall(), 110*ms, 200*ms)
				l.equal("first deliveries", consumer.got.numbers().firsts(), all)
				between(l, "duplicates", len(consumer.got)-len(all), 0, test.mostDuplicates)
				if !regexp.MustCompile(test.shape).MatchString(consumer.got.String()) {
					l.Errorf("deliveries: got %v, want the shape %s", consumer.got, test.shape)
				}
				rewound = rewound || len(consumer.got) > len(all)
			})
			if test.mostDuplicates > 0 && !rewound {
				t.Error("no seed rewound the stream")
			}
		})
	}
}

func TestNodesKilledInTurnWaitForTheLastToDie(t *testing.T) {
	withEachMaster(t, func(l *lab, _, _ history.NodeID) {
		l.fillWithBothKinds()
		for id := n1; id <= n3; id++ {
			l.takeDown(id, kill)
		}
		l.bringUp(n1)
		l.bringUp(n2)
		l.wait(14 * time.Second)
		l.equal("connecting to n1", l.dial(n1).await(1), socketClosed)
		l.equal("connecting to n2", l.dial(n2).await(1), socketClosed)
		l.bringUp(n3)
		l.requireWholeCluster(2)
		l.equal("queue", l.drain(n1), "1-10R")
	})
}
