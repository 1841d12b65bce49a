package broker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim"
)

// onOneNode runs an experiment on both versions, with a kill and with a stop.
func onOneNode(t *testing.T, experiment func(l *lab, profile *version.Profile, fault string)) {
	for _, profile := range []*version.Profile{version.V3, version.V4} {
		for fault := range faultsByName {
			t.Run(profile.Name+" "+fault, func(t *testing.T) {
				setup{profile: profile, nodes: 1, seeds: 5}.run(t, func(l *lab) { experiment(l, profile, fault) })
			})
		}
	}
}

func TestRestartKeepsOnlyPersistentMessages(t *testing.T) {
	onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
		l.fill(n1, 1, 10)
		c := l.publisher(n1)
		c.address(amqp.Content{RoutingKey: "q"})
		c.publish(11, 20)
		l.wait(labSettle)
		l.equal("confirmed", c.answered(acked), "11-20")
		l.restart(n1, faultsByName[fault])
		l.equal("queue", l.drain(n1), map[string]string{"kill": "1-10R", "stop": "1-10"}[fault])
	})
}

func TestRestartDeletesATransientQueue(t *testing.T) {
	onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
		c := l.publisher(n1)
		c.must(amqp.QueueDeclare, 0, amqp.Args{Queue: "d"})
		c.address(amqp.Content{RoutingKey: "d", Persistent: true})
		c.publish(1, 10)
		c.address(amqp.Content{RoutingKey: "d"})
		c.publish(11, 20)
		l.wait(labSettle)
		l.restart(n1, faultsByName[fault])
		l.equal("passive declare", l.passiveDeclare(n1), queueNotFound)
		l.connect(n1).must(amqp.QueueDeclare, 0, amqp.Args{Queue: "d"})
		l.equal("queue, declared again", l.drainQueue(n1, "d"), "")
	})
}

func TestOnlyACleanStopRemembersWhatWasDelivered(t *testing.T) {
	onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
		l.fill(n1, 1, 20)
		l.equal("held", l.consumer(n1, "q", 5, nil).got, "1-5")
		l.restart(n1, faultsByName[fault])
		l.equal("queue", l.drain(n1), map[string]string{"kill": "1-20R", "stop": "1-5R 6-20"}[fault])
	})
}

func TestRestartLosesNoConfirmedMessage(t *testing.T) {
	onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
		c := l.publisher(n1)
		c.stream(1, 900)
		l.wait(2*time.Second + l.random.Between(0, 2*ms))
		l.restart(n1, faultsByName[fault])
		between(l, "confirmed", len(c.answered(acked)), 1795, 1805)
		l.equal("lost", c.answered(acked).without(l.drain(n1).numbers()), "")
	})
}

func TestKillLosesAWholeBusyStreamWithoutConfirms(t *testing.T) {
	onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
		l.connect(n1).stream(1, 900)
		l.wait(2*time.Second - 500*time.Microsecond) // between two messages
		l.restart(n1, faultsByName[fault])
		l.equal("queue", l.drain(n1), map[string]string{"kill": "", "stop": "1-1800"}[fault])
	})
}

// afterIdling runs an experiment for each time between some work and the fault, and says whether the work should last.
func afterIdling(t *testing.T, experiment func(l *lab, idleThenRestart func(), lasts bool)) {
	for idle, flushedBy := range map[sim.Time]map[*version.Profile]bool{
		5 * ms: {}, 50 * ms: {}, 500 * ms: {version.V3: true}, 2 * time.Second: {version.V3: true, version.V4: true},
	} {
		t.Run(idle.String(), func(t *testing.T) {
			onOneNode(t, func(l *lab, profile *version.Profile, fault string) {
				experiment(l, func() {
					l.wait(idle)
					l.restart(n1, faultsByName[fault])
				}, fault == "stop" || flushedBy[profile])
			})
		})
	}
}

func TestUnconfirmedPublishesReachTheDiskOnceTheQueueIsIdle(t *testing.T) {
	afterIdling(t, func(l *lab, idleThenRestart func(), lasts bool) {
		l.connect(n1).publish(1, 100)
		idleThenRestart()
		kept := ""
		if lasts {
			kept = "1-100"
		}
		l.equal("queue", l.drain(n1).numbers(), kept)
	})
}

func TestAcksReachTheDiskOnceTheQueueIsIdle(t *testing.T) {
	afterIdling(t, func(l *lab, idleThenRestart func(), lasts bool) {
		l.fill(n1, 1, 50)
		l.wait(3 * time.Second)
		l.consumer(n1, "q", 0, nil).ackAll()
		idleThenRestart()
		back := "1-50R"
		if lasts {
			back = ""
		}
		l.equal("queue", l.drain(n1), back)
	})
}

func TestSteadyPublishingKeepsAQueueFromFlushing(t *testing.T) {
	for perSecond, kept := range map[int]string{2: "1-20R", 20: "", 100: "", 900: ""} {
		t.Run(fmt.Sprint(perSecond, " a second"), func(t *testing.T) {
			setup{nodes: 1, seeds: 5}.run(t, func(l *lab) {
				l.connect(n1).stream(1, perSecond)
				l.wait(10*time.Second + 10*ms)
				l.restart(n1, kill)
				l.equal("queue", l.drain(n1), kept)
			})
		})
	}
}

func TestSteadyAckingKeepsAQueueFromFlushing(t *testing.T) {
	setup{nodes: 1, seeds: 5}.run(t, func(l *lab) {
		l.fill(n1, 1, 1200)
		c := l.consumer(n1, "q", 10, nil)
		acking := l.repeat(100, func(i int) { c.ack(uint64(i + 1)) })
		l.wait(10 * time.Second)
		acking.Stop()
		l.equal("deliveries", c.got, "1-1010")
		l.restart(n1, kill)
		l.equal("queue", l.drain(n1), "1-1200R")
	})
}

// publishExpiring publishes a message that is dead-lettered into q when its TTL runs out, and returns the time of publishing.
func publishExpiring(l *lab, ttl sim.Time, perMessage bool) sim.Time {
	arguments := amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "q"}
	content := amqp.Content{RoutingKey: "d", Persistent: true}
	if perMessage {
		content.Expiration = fmt.Sprint(ttl.Milliseconds())
	} else {
		arguments["x-message-ttl"] = ttl.Milliseconds()
	}
	c := l.publisher(n1)
	c.must(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "d", Arguments: arguments})
	c.address(content)
	c.publish(1, 1)
	return l.now()
}

func TestTTLRunsOnWhileTheNodeIsDown(t *testing.T) {
	for name, perMessage := range map[string]bool{"per queue": false, "per message": true} {
		t.Run(name, func(t *testing.T) {
			onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
				publishedAt := publishExpiring(l, 12*time.Second, perMessage)
				l.wait(time.Second)
				l.restart(n1, faultsByName[fault])
				c := l.consumer(n1, "q", 0, nil)
				l.wait(15 * time.Second)
				l.equal("dead letters", c.got, "1")
				for _, d := range c.got {
					between(l, "time to expiry", d.at-publishedAt, 12*time.Second, 12*time.Second+50*ms)
				}
			})
		})
	}
}

func TestTTLThatRanOutDuringDowntimeIsDeadLetteredAtStart(t *testing.T) {
	check := func(l *lab, fault, target string) {
		l.wait(time.Second)
		l.takeDown(n1, faultsByName[fault])
		l.wait(5 * time.Second)
		l.node(n1).Start()
		l.equal("dead letters", l.consumer(n1, target, 0, nil).got, "1")
	}
	// Queues start one after another, which must not decide whether the target is there.
	t.Run("target declared first", func(t *testing.T) {
		onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
			publishExpiring(l, 3500*ms, false)
			check(l, fault, "q")
		})
	})
	t.Run("target declared last", func(t *testing.T) {
		onOneNode(t, func(l *lab, _ *version.Profile, fault string) {
			l.connect(n1).must(amqp.QueueDeclare, amqp.Durable, amqp.Args{Queue: "dead"})
			l.setPolicy(amqp.Table{"message-ttl": int64(3500), "dead-letter-exchange": "", "dead-letter-routing-key": "dead"})
			l.fill(n1, 1, 1)
			check(l, fault, "dead")
		})
	})
}
