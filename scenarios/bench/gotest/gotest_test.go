// Package gotest_test is what make bench times of the two Go interfaces: careful code, under chaos.
package gotest_test

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/warrentest"
)

var messages = flag.Int("messages", 100, "in each seed")

func scenario() warrentest.Scenario {
	return warrentest.Parse(fmt.Sprintf(`
seeds: 5
broker: {nodes: 3}
queues: [{name: work, type: quorum}]
producers: [{name: source, routing_key: work, messages: %d, rate: 200/s, persistent: true, confirm: async, resend: true}]
consumers: [{name: sink, queue: work, prefetch: 10}]
faults: [{kind: lose-ack, message: m50}]
chaos: [reset-connection, lose-ack, lose-confirm, crash-node]`, *messages))
}

func TestHandler(t *testing.T) {
	scenario().Handle("sink", func(d *warrentest.Delivery) error {
		return d.DB.Transact(func(tx *warrentest.Tx) error {
			if tx.Insert(d.ID, "") {
				tx.Apply()
			}
			return nil
		})
	}).Check(t)
}

func TestProgram(t *testing.T) {
	scenario().CheckProgram(t, func(ctx context.Context, cluster *warrentest.Cluster) error {
		sent, applied := 0, map[string]bool{}
		go keepConnected(ctx, cluster, func(ch *amqp.Channel) error {
			_ = ch.Qos(10, 0, false) // Consume would fail too
			deliveries, _ := ch.Consume("work", "", false, false, false, false, nil)
			for deliveries != nil {
				d, open := <-deliveries
				if !open {
					break
				}
				if time.Sleep(time.Millisecond); !applied[d.MessageId] {
					applied[d.MessageId] = true
					cluster.Applied("sink", d.MessageId)
				}
				_ = d.Ack(false) // it will come again
			}
			return amqp.ErrClosed
		})
		keepConnected(ctx, cluster, func(ch *amqp.Channel) error {
			for err := ch.Confirm(false); sent < *messages; sent++ {
				confirm, unsent := ch.PublishWithDeferredConfirm("", "work", false, false, amqp.Publishing{MessageId: strconv.Itoa(sent), DeliveryMode: amqp.Persistent})
				if err != nil || unsent != nil || !confirm.Wait() {
					return amqp.ErrClosed
				}
			}
			return nil
		})
		return nil
	})
}

func keepConnected(ctx context.Context, cluster *warrentest.Cluster, use func(*amqp.Channel) error) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		connection, err := amqp.DialConfig(cluster.URL(), cluster.Config())
		if err != nil {
			continue
		}
		ch, err := connection.Channel()
		if err == nil {
			err = use(ch)
		}
		if _ = connection.Close(); err == nil {
			return
		}
	}
}
