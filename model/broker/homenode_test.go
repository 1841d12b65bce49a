package broker_test

import (
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
)

const (
	homeIsDown    = "NOT_FOUND - home node 'rabbit@n1' of durable queue 'd' in vhost '/' is down or inaccessible"
	queueStopped  = "NOT_FOUND - queue 'd' in vhost '/' process is stopped by supervisor"
	queueNotFound = "NOT_FOUND - no queue 'd' in vhost '/'"
)

// outage is a way for the unmirrored queue "d" to lose its home node, and what clients of other nodes then find.
type outage struct {
	name, fault string
	profile     *version.Profile
	durable     amqp.Flags

	publish          string
	returns          bool
	consume, declare string
	afterwards       string
}

var outages = []outage{
	{"3.10 durable", "kill", version.V3, amqp.Durable, acked, true, homeIsDown, homeIsDown, "1-10R"},
	{"3.10 durable", "stop", version.V3, amqp.Durable, acked, true, homeIsDown, homeIsDown, "1-2R 3-10"},
	{"3.10 transient", "kill", version.V3, 0, acked, true, queueNotFound, replyOK, ""},
	{"3.10 transient", "stop", version.V3, 0, acked, true, queueNotFound, replyOK, ""},
	{"4.2 durable", "kill", version.V4, amqp.Durable, nacked, false, noReply, noReply, "1-10R"},
	{"4.2 durable", "stop", version.V4, amqp.Durable, nacked, false, queueStopped, queueStopped, "1-2R 3-10"},
}

// duringOutages runs an experiment once n1 is down. The queue had 1-10, and a consumer on n2 held 1-2.
func duringOutages(t *testing.T, outages []outage, experiment func(l *lab, o outage, consumer *scriptedClient)) {
	for _, o := range outages {
		t.Run(o.name+" "+o.fault, func(t *testing.T) {
			setup{profile: o.profile, seeds: 5}.run(t, func(l *lab) {
				c := l.publisher(n1)
				c.must(amqp.QueueDeclare, o.durable, amqp.Args{Queue: "d"})
				c.must(amqp.QueueBind, 0, amqp.Args{Queue: "d", Exchange: "amq.fanout"})
				c.address(amqp.Content{RoutingKey: "d", Persistent: true})
				c.publish(1, 10)
				consumer := l.consumer(n2, "d", 2, nil)
				l.equal("held", consumer.got, "1-2")
				l.takeDown(n1, faultsByName[o.fault])
				experiment(l, o, consumer)
			})
		})
	}
}

func TestConsumerIsCancelledWhenHomeNodeGoesDown(t *testing.T) {
	duringOutages(t, outages, func(l *lab, _ outage, consumer *scriptedClient) {
		l.equal("cancelled", consumer.cancelledAt != 0, true)
		l.equal("error", consumer.ended, "")
	})
}

func TestPublishWhileHomeNodeIsDownNeverReachesTheQueue(t *testing.T) {
	duringOutages(t, outages, func(l *lab, o outage, _ *scriptedClient) {
		c := l.publisher(n2)
		c.address(amqp.Content{RoutingKey: "d", Persistent: true})
		c.publish(11, 11)
		c.flags = amqp.Mandatory
		c.publish(12, 12)
		l.wait(labSettle)
		l.equal(o.publish, c.answered(o.publish), "11-12")
		returned := ""
		if o.returns {
			returned = "12"
		}
		l.equal("returned", c.returned, returned)
		l.bringUp(n1)
		c.must(amqp.QueueDeclare, o.durable, amqp.Args{Queue: "d"})
		l.equal("queue", l.drainQueue(n2, "d"), o.afterwards)
	})
}

func TestMandatoryDoesNotRevealADownQueueBesideALiveOne(t *testing.T) {
	duringOutages(t, outages[:2], func(l *lab, o outage, _ *scriptedClient) {
		c := l.publisher(n2)
		c.must(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "live"})
		c.must(amqp.QueueBind, 0, amqp.Args{Queue: "live", Exchange: "amq.fanout"})
		c.address(amqp.Content{Exchange: "amq.fanout", Persistent: true})
		c.flags = amqp.Mandatory
		c.publish(11, 11)
		l.bringUp(n1)
		l.equal("acked", c.answered(acked), "11")
		l.equal("returned", c.returned, "")
		l.equal("live queue", l.drainQueue(n2, "live"), "11")
		l.equal("queue that was down", l.drainQueue(n2, "d"), o.afterwards)
	})
}

func TestConsumeWhileHomeNodeIsDownFailsOrWaitsForIt(t *testing.T) {
	duringOutages(t, outages, func(l *lab, o outage, _ *scriptedClient) {
		c := l.connect(n2)
		l.equal("reply", c.call(amqp.BasicConsume, 0, amqp.Args{Queue: "d"}), o.consume)
		l.equal("connection closed", c.socket.Closed(), false)
		if o.consume == noReply {
			l.bringUp(n1)
			l.equal("reply once n1 is back", c.await(3), replyOK)
			l.equal("deliveries", c.got, o.afterwards)
		}
	})
}

func TestOnlyATransientQueueCanBeDeclaredAgainWhileHomeNodeIsDown(t *testing.T) {
	duringOutages(t, outages, func(l *lab, o outage, _ *scriptedClient) {
		l.equal("reply", l.connect(n2).call(amqp.QueueDeclare, o.durable, amqp.Args{Queue: "d"}), o.declare)
		l.bringUp(n1)
		home := "n1"
		if o.declare == replyOK {
			home = "n2"
		}
		l.equal("home", l.node(n3).View(labQueue+1).Master, home)
		l.equal("queue", l.drainQueue(n1, "d"), o.afterwards)
	})
}

func TestPassiveDeclareGetAndBindFailWhileHomeNodeIsDown(t *testing.T) {
	duringOutages(t, outages[:4], func(l *lab, o outage, _ *scriptedClient) {
		l.equal("passive declare", l.connect(n2).call(amqp.QueueDeclare, amqp.Passive, amqp.Args{Queue: "d"}), o.consume)
		l.equal("get", l.connect(n2).call(amqp.BasicGet, 0, amqp.Args{Queue: "d"}), o.consume)
		l.equal("bind", l.connect(n2).call(amqp.QueueBind, 0, amqp.Args{Queue: "d", Exchange: "amq.direct"}), o.consume)
	})
}

func TestMandatoryStreamGetsAFewNacksThenReturns(t *testing.T) {
	for name, fault := range faultsByName {
		t.Run(name, func(t *testing.T) {
			setup{}.run(t, func(l *lab) {
				c := l.publisher(n2)
				c.flags = amqp.Mandatory
				stream := c.stream(1, 200)
				l.wait(l.random.Between(time.Second, 2*time.Second))
				l.takeDown(n1, fault)
				stream.Stop()
				l.wait(labSettle)
				nacks := c.answered(nacked)
				if len(nacks) < 4 || len(nacks) > 6 {
					l.Fatalf("nacked %v, want about 5", nacks)
				}
				l.equal("pending", c.answered(pending), "")
				l.equal("returned", c.returned, numbersFrom(nacks[0]+len(nacks), len(c.published)))
			})
		})
	}
}
