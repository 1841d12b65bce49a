package broker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/sim/history"
)

const (
	unset      = ""
	always     = "always"
	whenSynced = "when-synced"
)

var faultsByName = map[string]func(*broker.Node){"kill": kill, "stop": stop}

func promoting(onFailure, onShutdown string) amqp.Table {
	return withKeys(manualSync, "ha-promote-on-failure", onFailure, "ha-promote-on-shutdown", onShutdown)
}

// mirrorLate leaves 1-15 in q, and only 11-15 in its mirrors.
func mirrorLate(l *lab, policy amqp.Table) {
	l.fill(n1, 1, 10)
	l.setPolicy(policy)
	l.fill(n1, 11, 15)
	l.equal("mirrors", len(l.view(n1).Mirrors), 2)
	l.equal("synchronised mirrors", l.view(n1).Synced, 0)
}

func TestPolicyDecidesWhetherAnUnsynchronisedMirrorIsPromoted(t *testing.T) {
	anyValue := []string{unset, always, whenSynced}
	for _, row := range []struct {
		fault                 string
		onFailure, onShutdown []string
		promoted              bool
		publish, drained      string
	}{
		{"kill", []string{always, unset}, anyValue, true, acked, "11-15R 16"},
		{"kill", []string{whenSynced}, anyValue, false, pending, "1-15R"},
		{"stop", anyValue, []string{whenSynced, unset}, false, nacked, "1-15"},
		{"stop", []string{always, unset}, []string{always}, true, acked, "11-15R 16"},
		{"stop", []string{whenSynced}, []string{always}, false, pending, "1-15"},
	} {
		for _, onFailure := range row.onFailure {
			for _, onShutdown := range row.onShutdown {
				t.Run(fmt.Sprintf("%s on-failure=%s on-shutdown=%s", row.fault, onFailure, onShutdown), func(t *testing.T) {
					setup{seeds: 5}.run(t, func(l *lab) {
						mirrorLate(l, promoting(onFailure, onShutdown))
						l.takeDown(n1, faultsByName[row.fault])
						l.equal("promoted", l.view(n2).Master != 0, row.promoted)
						c := l.publisher(n2)
						c.publish(16, 16)
						l.wait(2 * time.Second)
						l.equal("publish", c.published[0].answer, row.publish)
						l.bringUp(n1)
						l.equal("drained", l.drain(n2), row.drained)
					})
				})
			}
		}
	}
}

func TestOldMasterRejoinsUnsynchronisedAndWithoutItsMessages(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		mirrorLate(l, manualSync)
		l.restart(n1, kill)
		l.requireWholeCluster(1)
		l.equal("youngest mirror", l.view(n1).Mirrors[1], n1)
		l.takeDown(n2, kill)
		l.takeDown(n3, kill)
		l.equal("queue, once n1 is master again", l.drain(n1), "")
	})
}

func TestPassiveDeclareHangsWhileNoMirrorIsPromoted(t *testing.T) {
	for name, fault := range faultsByName {
		t.Run(name, func(t *testing.T) {
			setup{}.run(t, func(l *lab) {
				mirrorLate(l, promoting(whenSynced, unset))
				l.takeDown(n1, fault)
				l.equal("reply", l.connect(n2).call(amqp.QueueDeclare, amqp.Passive, amqp.Args{Queue: "q"}), noReply)
			})
		})
	}
}

func TestRefusedPromotionHoldsPublishesThenNacksThemAndKeepsConsumers(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		mirrorLate(l, promoting(whenSynced, unset))
		consumer, publisher := l.consumer(n3, "q", 2, nil), l.publisher(n2)
		kill(l.node(n1))
		stream := publisher.stream(16, 50)
		l.wait(6 * time.Second)
		stream.Stop()
		all := numbersFrom(16, 15+len(publisher.published))
		l.equal("pending", publisher.answered(pending), all)
		l.bringUp(n1)
		l.equal("nacked", publisher.answered(nacked), all)
		l.equal("cancelled", consumer.cancelledAt != 0, false)
		l.equal("deliveries", consumer.got, "1-2 1-2R")
		consumer.close()
		l.equal("queue", l.drain(n2), "1-15R")
	})
}

func TestMirrorFallsIntoSyncWhenOlderMessagesAreAckedNotDelivered(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		mirrorLate(l, manualSync)
		c := l.consumer(n2, "q", 10, nil)
		l.wait(labSettle)
		l.equal("deliveries", c.got, "1-10")
		l.requireWholeCluster(0)
		c.ackAll()
		l.wait(labSettle)
		l.requireWholeCluster(2)
	})
}

func TestReplacementMirrorHoldsOlderMessagesOnlyIfSyncIsAutomatic(t *testing.T) {
	for mode, want := range map[string]string{"manual": "11-15R", "automatic": "1-15R"} {
		t.Run(mode, func(t *testing.T) {
			setup{policy: amqp.Table{"ha-mode": "exactly", "ha-params": int64(2), "ha-sync-mode": mode}}.run(t, func(l *lab) {
				l.fill(n1, 1, 10)
				heir := l.view(n1).Mirrors[0]
				third := n2 + n3 - heir
				l.takeDown(n1, kill)
				l.equal("master", l.view(third).Master, heir)
				l.equal("mirrors", l.view(third).Mirrors, []history.NodeID{third})
				l.fill(third, 11, 15)
				l.takeDown(heir, kill)
				l.equal("queue", l.drain(third), want)
			})
		})
	}
}

func TestRollingRestartLosesEverythingUnlessThePolicyGuardsIt(t *testing.T) {
	for _, test := range []struct {
		name, fault     string
		policy          amqp.Table
		kept            int
		masterWithoutN3 bool
	}{
		{"manual", "stop", manualSync, 100, false},
		{"manual", "kill", manualSync, 0, true},
		{"always on shutdown", "stop", promoting(unset, always), 0, true},
		{"always on shutdown", "kill", promoting(unset, always), 0, true},
		{"when-synced on failure", "stop", promoting(whenSynced, unset), 100, false},
		{"when-synced on failure", "kill", promoting(whenSynced, unset), 100, false},
		{"automatic", "stop", automaticSync, 100, true},
		{"automatic", "kill", automaticSync, 100, true},
	} {
		for _, home := range []history.NodeID{n1, n3} {
			t.Run(fmt.Sprintf("%s %s home %s", test.name, test.fault, home), func(t *testing.T) {
				setup{policy: test.policy, home: home, seeds: 6}.run(t, func(l *lab) {
					fault := faultsByName[test.fault]
					l.fill(home, 1, 100)
					l.restart(n1, fault)
					l.restart(n2, fault)
					l.takeDown(n3, fault)
					l.equal("a master while n3 is down", l.view(n1).Master != 0, test.masterWithoutN3)
					l.bringUp(n3)
					if test.kept == 0 {
						l.requireWholeCluster(2) // nothing shows that anything was lost
					}
					l.equal("queue", l.drain(n1).numbers(), numbersFrom(1, test.kept))
				})
			})
		}
	}
}
