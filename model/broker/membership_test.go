package broker_test

import (
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

func (l *lab) passiveDeclare(through history.NodeID) string {
	return l.connect(through).call(amqp.QueueDeclare, amqp.Passive, amqp.Args{Queue: "d"})
}

func (c *scriptedClient) startDeclaring(queue string) {
	c.send(amqp.Frame{Method: amqp.QueueDeclare, Flags: amqp.Durable, Args: &amqp.Args{Queue: queue}})
}

func TestNodeFindsAQueueWhoseMasterItHeardOfBeforeItsDeclaration(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		heal := l.cut(n1, n3)
		l.connect(n2).startDeclaring("d")
		l.wait(100 * ms)
		heal()
		l.wait(labSettle)
		l.equal("passive declare", l.passiveDeclare(n3), replyOK)
	})
}

func TestDeclarationWaitsForEveryMemberOrUnderKhepriForAMajority(t *testing.T) {
	for profile, want := range map[*version.Profile]string{version.V3: noReply, version.V4: replyOK} {
		t.Run(profile.Name, func(t *testing.T) {
			setup{profile: profile}.run(t, func(l *lab) {
				c := l.connect(n1)
				l.node(n3).LosePower()
				l.equal("while n3 is silent", c.call(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "d"}), want)
				l.equal("once n3 is given up", c.await(3), replyOK)
			})
		})
	}
}

func TestSurvivorsAgreeOnADeclarationThatReachedOnlyOneOfThem(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		l.cut(n1, n3)
		l.connect(n1).startDeclaring("d")
		l.wait(100 * ms)
		l.takeDown(n1, kill)
		l.wait(healingTime)
		l.equal("through n2", l.passiveDeclare(n2), homeIsDown)
		l.equal("through n3", l.passiveDeclare(n3), homeIsDown)
	})
}

func TestRejoiningNodeDropsItsTransientQueue(t *testing.T) {
	setup{}.run(t, func(l *lab) {
		l.connect(n3).must(amqp.QueueDeclare, 0, amqp.Args{Queue: "d"})
		l.takeDown(n3, kill)
		l.bringUp(n3)
		l.equal("passive declare", l.passiveDeclare(n3), queueNotFound)
	})
}

func TestNodesWaitForAPausedOneThatOutlivedThem(t *testing.T) {
	setup{policy: automaticSync, partitions: broker.PauseMinority}.run(t, func(l *lab) {
		l.fill(n1, 1, 10)
		kill(l.node(n1))
		kill(l.node(n3))
		l.wait(500 * ms)
		l.node(n1).Start()
		l.bringUp(n3)
		l.equal("n1 or n3 running before n2", l.node(n1).Running() || l.node(n3).Running(), false)
		l.wait(healingTime)
		l.requireWholeCluster(2)
		l.equal("queue", l.drain(n2), "1-10R")
	})
}

func TestClientThatDialledADeadMachineIsResetOnceItIsBack(t *testing.T) {
	setup{nodes: 1}.run(t, func(l *lab) {
		l.node(n1).LosePower()
		c := l.dial(n1)
		l.wait(2 * time.Second)
		l.equal("while it is off", c.ended, "")
		l.node(n1).Start()
		l.equal("once it is back", c.await(1), socketClosed)
	})
}

func TestOfTwoNodesThatCannotReachEachOtherOnlyOneJoins(t *testing.T) {
	setup{policy: automaticSync}.run(t, func(l *lab) {
		l.takeDown(n2, kill)
		l.takeDown(n3, kill)
		heal := l.cut(n2, n3)
		l.node(n2).Start()
		l.bringUp(n3)
		l.equal("nodes seen by n1", l.node(n1).ClusterSize(), 2)
		heal()
		l.wait(healingTime)
		l.requireWholeCluster(2)
	})
}

func TestNodeThatDiesWhileWelcomingAnotherWaitsForIt(t *testing.T) {
	setup{nodes: 2}.run(t, func(l *lab) {
		l.takeDown(n2, kill)
		l.node(n2).Start()
		for more := true; more && !l.node(n2).Running(); {
			more = l.kernel.Step()
		}
		l.takeDown(n1, kill)
		l.connect(n2).must(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "d"})
		l.takeDown(n2, kill)
		l.bringUp(n1)
		l.bringUp(n2)
		l.equal("passive declare", l.passiveDeclare(n1), replyOK)
	})
}
