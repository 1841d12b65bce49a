package serve_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

func Example() {
	broker, err := scenarios.LoadBroker("", "4.2", 1)
	if err != nil {
		panic(err)
	}
	server := serve.New(broker.Config, serve.DefaultMemoryLimit)
	defer server.Close()

	connection, err := amqp091.DialConfig("amqp://", amqp091.Config{
		Dial: func(_, _ string) (net.Conn, error) { return server.Pipe(1), nil },
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(connection.Properties["platform"], connection.Properties["version"])
	// Output: Warren 4.2.0
}

func TestEachNodeHasAPortUntilTheContextEnds(t *testing.T) {
	listeners, err := serve.Listen(":0", 3)
	check(t, err)
	server, served := setup{nodes: 3}.start(t), make(chan error)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() { served <- server.Serve(ctx, listeners) }()

	var clients []*rawClient
	for i, listener := range listeners {
		address := listener.Addr().String()
		if !strings.HasPrefix(address, "127.0.0.1:") {
			t.Fatalf("listens on %s", address)
		}
		socket, err := net.Dial("tcp", address)
		check(t, err)
		client := connect(t, socket, 0)
		client.ask(confirmSelect.on(1, "\x01")+declare("q", "quorum")+publish("q", 1), basicAck)
		if ready, _ := client.count("q"); int(ready) != i+1 {
			t.Errorf("node %d sees %d messages", i+1, ready)
		}
		clients = append(clients, client)
	}
	if _, err := serve.Listen(listeners[0].Addr().String(), 1); err == nil || !strings.Contains(err.Error(), listeners[0].Addr().String()) {
		t.Errorf("listening on a port in use: %v", err)
	}
	stop()
	for _, client := range clients {
		client.wantClosed(closeMethod, amqp.ConnectionForced)
		client.send(closeOK.on(0))
		check(t, client.socket.Close())
	}
	check(t, <-served)
}

func TestCloseWaitsForNoClient(t *testing.T) {
	setup{memoryLimit: 1}.run(t, func(t *testing.T, server *serve.Server) {
		closed := openChannel(t, server).NotifyClose(make(chan *amqp091.Error, 1))
		stalled, deaf, held := newRawClient(t, server.Pipe(1)), connect(t, server.Pipe(1), 0), connect(t, server.Pipe(1), 0)
		deaf.send(qos(1))
		held.ask(declare("q", "classic")+publish("q", 1)+qos(1), basicQosOK)
		held.ask(publish("q", 1), blocked)
		synctest.Wait()
		server.Close()
		if err := <-closed; err == nil || err.Code != amqp091.ConnectionForced {
			t.Errorf("a client was told %v", err)
		}
		if rest := stalled.rest() + newRawClient(t, server.Pipe(1)).rest(); rest != "" {
			t.Errorf("clients that had not logged in were told %q", rest)
		}
	})
}

func TestTheTopologyComesFromAScenarioOrAnExport(t *testing.T) {
	for name, c := range map[string]struct{ vhost, text string }{
		"scenario.yaml": {"", `
exchanges: [{name: orders, type: topic}]
queues: [{name: paid}]
bindings: [{source: orders, destination: paid, routing_key: "*.paid"}]
policies: [{name: short, pattern: paid, definition: {max-length: 1}}]`},
		"export.json": {"shop", `{"rabbit_version": "3.10.8", "vhosts": [{"name": "shop"}],
"exchanges": [{"vhost": "shop", "name": "orders", "type": "topic", "durable": true}],
"queues": [{"vhost": "shop", "name": "paid", "durable": true}],
"bindings": [{"vhost": "shop", "source": "orders", "destination": "paid", "destination_type": "queue", "routing_key": "*.paid"}],
"policies": [{"vhost": "shop", "name": "short", "pattern": "paid", "definition": {"max-length": 1}}]}`},
	} {
		file := filepath.Join(t.TempDir(), name)
		check(t, os.WriteFile(file, []byte(c.text), 0o600))
		t.Run(name, func(t *testing.T) { // in real time, as matching a policy starts a clock that would outlive a bubble
			connection, err := dial(setup{file: file}.start(t), "amqp://localhost/"+c.vhost)
			check(t, err)
			ch, err := connection.Channel()
			check(t, err)
			for _, key := range []string{"first.paid", "second.paid", "third.sent"} {
				check(t, ch.Publish("orders", key, false, false, amqp091.Publishing{}))
			}
			if got, _, err := ch.Get("paid", true); got.RoutingKey != "second.paid" || got.MessageCount != 0 {
				t.Errorf("got %q and %d more, %v", got.RoutingKey, got.MessageCount, err)
			}
		})
	}
}
