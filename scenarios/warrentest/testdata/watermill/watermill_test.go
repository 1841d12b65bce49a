// Package watermill_test runs Watermill's AMQP publisher and subscriber, unmodified, under chaos. `make watermill` gives it a module.
package watermill_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-amqp/v3/pkg/amqp"
	"github.com/ThreeDotsLabs/watermill/message"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/warrentest"
)

var scenario = warrentest.Parse(`
name: watermill
seeds: 200
broker: {nodes: 3}
queues: [{name: orders, type: quorum}]
chaos: [reset-connection, blackhole, lose-ack, lose-confirm, crash-node, stop-node]`)

// countless drops the header that a quorum queue adds to a redelivery, which the default marshaler refuses as it is no string.
type countless struct{ amqp.DefaultMarshaler }

func (m countless) Unmarshal(d amqp091.Delivery) (*message.Message, error) {
	delete(d.Headers, "x-delivery-count")
	return m.DefaultMarshaler.Unmarshal(d)
}

type care struct{ dropsCount, confirms, deduplicates bool }

// shop publishes 100 orders, each until Publish returns no error, and charges them.
func shop(c care) warrentest.Program {
	return func(ctx context.Context, cluster *warrentest.Cluster) error {
		config := amqp.NewDurableQueueConfig(cluster.URL())
		config.Connection.AmqpConfig, config.Publish.ConfirmDelivery = new(cluster.Config()), c.confirms
		if c.dropsCount {
			config.Marshaler = countless{}
		}
		config.Queue.Arguments = map[string]any{"x-queue-type": "quorum"}
		subscriber := untilItWorks(ctx, func() (*amqp.Subscriber, error) { return amqp.NewSubscriber(config, watermill.NopLogger{}) })
		orders := untilItWorks(ctx, func() (<-chan *message.Message, error) { return subscriber.Subscribe(ctx, "orders") })
		publisher := untilItWorks(ctx, func() (*amqp.Publisher, error) { return amqp.NewPublisher(config, watermill.NopLogger{}) })
		context.AfterFunc(ctx, func() { _, _ = publisher.Close(), subscriber.Close() })
		go func() {
			var charged sync.Map
			for order := range orders {
				time.Sleep(5 * time.Millisecond)
				if _, seen := charged.LoadOrStore(order.UUID, true); !seen || !c.deduplicates {
					cluster.Applied("orders", string(order.Payload))
				}
				order.Ack()
			}
		}()
		for i := range 100 {
			order := message.NewMessage(watermill.NewUUID(), fmt.Append(nil, "order-", i+1))
			untilItWorks(ctx, func() (bool, error) { return true, publisher.Publish("orders", order) })
			cluster.Owed(string(order.Payload))
			time.Sleep(10 * time.Millisecond)
		}
		return nil
	}
}

func untilItWorks[T any](ctx context.Context, try func() (T, error)) T {
	for {
		if result, err := try(); err == nil || ctx.Err() != nil {
			return result
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func TestWithoutConfirmsItLosesPublishes(t *testing.T) {
	scenario.Set("expect=[no-loss]").CheckProgram(t, shop(care{dropsCount: true, deduplicates: true}))
}

func TestItsDefaultMarshalerLosesWhatAQuorumQueueRedelivers(t *testing.T) {
	result := scenario.Set("expect=[no-loss]").CheckProgram(t, shop(care{confirms: true, deduplicates: true}))
	if cause := result.Violations[0].Cause; cause != "delivery-limit" {
		t.Errorf("they are lost by %s", cause)
	}
}

func TestWithoutDeduplicationItRepeatsEffects(t *testing.T) {
	scenario.Set("expect=[idempotent]").CheckProgram(t, shop(care{dropsCount: true, confirms: true}))
}

func TestWithAllThreeItPasses(t *testing.T) {
	scenario.CheckProgram(t, shop(care{dropsCount: true, confirms: true, deduplicates: true}))
}
