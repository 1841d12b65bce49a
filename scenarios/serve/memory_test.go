package serve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/warren/warren/scenarios/serve"
)

// wantSteady repeats a round of work. A leak grows in every round, whereas a buffer grows only in some.
func wantSteady(t *testing.T, client *rawClient, round func()) {
	t.Helper()
	var growth []int64
	for range 5 {
		before := liveBytes()
		round()
		client.ask(qos(0), basicQosOK)
		time.Sleep(time.Minute)
		client.ask(qos(0), basicQosOK) // an idle server does not sweep
		synctest.Wait()
		growth = append(growth, liveBytes()-before)
	}
	if slices.Min(growth) > 32<<10 {
		t.Errorf("the rounds grew by %d bytes", growth)
	}
}

var clusters = []setup{{version: "3.10"}, {version: "4.2", nodes: 3}}

func TestMessagesThatAreGoneTakeNoMemory(t *testing.T) {
	for _, s := range clusters {
		for _, kind := range []string{"classic", "quorum"} {
			s.run(t, func(t *testing.T, server *serve.Server) {
				client := connect(t, server.Pipe(1), 0)
				client.send(declare("q", kind, field("x-dead-letter-exchange", ""), field("x-dead-letter-routing-key", "dead")) +
					declare("dead", kind) + consume("q", false) + consume("dead", true) + confirmSelect.on(1, "\x01"))
				batch := strings.Repeat(publish("q", 100), 100)
				wantSteady(t, client, func() {
					for range 25 {
						for _, settle := range []method{basicAck, basicNack} {
							client.ask(batch+qos(0), basicQosOK)
							client.count("q")
							client.send(settle.on(1, number(8, 0), "\x01"))
						}
					}
				})
			})
		}
	}
}

func TestConnectionsThatAreGoneTakeNoMemory(t *testing.T) {
	setup{nodes: 3}.run(t, func(t *testing.T, server *serve.Server) {
		client := connect(t, server.Pipe(1), 0)
		client.send(declare("classic", "classic") + declare("quorum", "quorum") + declare("stream", "stream"))
		use := consume("classic", true) + consume("quorum", true) + publish("classic", 1) + publish("quorum", 1) +
			queueDeclare.named("", "\x14", long("")) + qos(1) + consume("stream", false)
		wantSteady(t, client, func() {
			for i := range 500 {
				passing := connect(t, server.Pipe(1+i%3), time.Minute)
				if passing.ask(use, basicQosOK); i%2 == 0 {
					passing.ask(closeMethod.on(0, number(7, 0)), closeOK)
				}
				check(t, passing.socket.Close())
			}
		})
	})
}

func TestMoreQueuesComeAndGoThanAHistoryCouldName(t *testing.T) {
	for s, perRound := range map[setup]int{clusters[0]: 13_500, clusters[1]: 1000} {
		s.run(t, func(t *testing.T, server *serve.Server) {
			client, declared := connect(t, server.Pipe(1), 0), 0
			client.send(declare("kept", "classic") + publish("kept", 1))
			wantSteady(t, client, func() {
				for range perRound {
					declared++
					name, kind := fmt.Sprint("q", declared), "classic"
					if declared%10 < 2 {
						kind = [...]string{"quorum", "stream"}[declared%10]
					}
					client.send(declare(name, kind) + publish(name, 1) + remove(name))
				}
			})
			client.send(declare("new", "classic"))
			fresh, _ := client.count("new")
			if kept, _ := client.count("kept"); kept != 1 || fresh != 0 {
				t.Errorf("the old queue holds %d messages, and a new one %d", kept, fresh)
			}
			wantWorking(t, openChannel(t, server))
		})
	}
}

func TestALateAckDoesNotReachTheQueueThatTookADeletedOnesPlace(t *testing.T) {
	for _, kind := range []string{"classic", "quorum"} {
		setup{}.run(t, func(t *testing.T, server *serve.Server) {
			client := connect(t, server.Pipe(1), 0)
			client.ask(declare("old", kind)+publish("old", 1)+basicGet.named("old", "\x00")+remove("old")+qos(0), basicQosOK)
			time.Sleep(time.Minute)
			client.ask(qos(0), basicQosOK)
			client.send(declare("new", kind) + publish("new", 1) + basicGet.named("new", "\x00") +
				basicAck.on(1, number(8, 1), "\x00") + basicNack.on(1, number(8, 2), "\x02"))
			synctest.Wait()
			if ready, _ := client.count("new"); ready != 1 {
				t.Errorf("%s: holds %d messages", kind, ready)
			}
		})
	}
}

func TestTheMemoryAlarmBlocksPublishersUntilConsumersCatchUp(t *testing.T) {
	const limit, size, messages = 1 << 20, 50_000, 100
	setup{nodes: 3, memoryLimit: limit}.run(t, func(t *testing.T, server *serve.Server) {
		publisher, watcher := connect(t, server.Pipe(2), 2*time.Second), connect(t, server.Pipe(3), 0)
		publisher.send(declare("q", "classic"))
		go func() { _ = publisher.try(strings.Repeat(publish("q", size), messages)) }() // a failure shows in the count
		if reason := publisher.await(blocked); reason != short("low on memory") {
			t.Errorf("blocked for %q", reason)
		}
		time.Sleep(20 * time.Second) // ten heartbeats, which a blocked client is not held to
		if ready, _ := watcher.count("q"); ready*size < limit-size || ready*size > limit+limit/4 {
			t.Errorf("holds %d bytes", ready*size)
		}
		deliveries, err := openChannel(t, server).Consume("q", "", true, false, false, false, nil)
		check(t, err)
		publisher.await(unblocked)
		for range messages {
			if d := <-deliveries; len(d.Body) != size {
				t.Fatalf("got %d bytes", len(d.Body))
			}
		}
	})
}

func TestDeliveriesThatAClientHasYetToReadCountTowardsTheAlarm(t *testing.T) {
	setup{memoryLimit: 1 << 20}.run(t, func(t *testing.T, server *serve.Server) {
		deaf, publisher := connect(t, server.Pipe(1), 0), connect(t, server.Pipe(1), time.Minute)
		deaf.send(declare("q", "classic") + consume("q", true))
		synctest.Wait()
		began := time.Now()
		go func() { _ = publisher.try(strings.Repeat(publish("q", 100_000), 15)) }() // a failure ends the waits below
		publisher.await(blocked)
		if publisher.await(unblocked); time.Since(began).Round(time.Second) != 30*time.Second {
			t.Errorf("unblocked after %v, and not when the consumer was dropped", time.Since(began))
		}
	})
}
