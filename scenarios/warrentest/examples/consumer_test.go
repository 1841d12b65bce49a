package examples_test

import (
	"context"
	"hash/crc32"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/warrentest"
)

// consumer is plain amqp091-go code, which knows nothing of Warren.
type consumer struct {
	url       string
	config    amqp.Config
	charge    func(id string)
	staleAcks bool // the bug

	channel atomic.Pointer[amqp.Channel]
	workers sync.WaitGroup
}

func (c *consumer) run(ctx context.Context) {
	for ctx.Err() == nil {
		_ = c.consume(ctx) // whatever went wrong, it connects again
		time.Sleep(100 * time.Millisecond)
	}
	c.workers.Wait()
}

func (c *consumer) consume(ctx context.Context) error {
	connection, err := amqp.DialConfig(c.url, c.config)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	channel, err := connection.Channel()
	if err != nil {
		return err
	}
	if err := channel.Qos(10, 0, false); err != nil {
		return err
	}
	deliveries, err := channel.Consume("billing", "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	c.channel.Store(channel)
	for d := range deliveries {
		c.workers.Go(func() { c.handle(ctx, channel, d) })
	}
	return nil
}

func (c *consumer) handle(ctx context.Context, channel *amqp.Channel, d amqp.Delivery) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(time.Duration(50+crc32.ChecksumIEEE(d.Body)%400) * time.Millisecond): // some take longer than others
	}
	if !channel.IsClosed() { // or else the broker will deliver it again
		c.charge(d.MessageId)
	}
	if c.staleAcks {
		channel = c.channel.Load() // a tag means another message, or none, on a channel opened since
	}
	_ = channel.Ack(d.DeliveryTag, false) // if it fails, the message comes again
}

func consuming(staleAcks bool) warrentest.Program {
	return func(ctx context.Context, cluster *warrentest.Cluster) error {
		var charged sync.Map // stands for a table with a unique key
		c := &consumer{url: cluster.URL(), config: cluster.Config(), staleAcks: staleAcks, charge: func(id string) {
			if _, seen := charged.LoadOrStore(id, true); !seen {
				cluster.Applied("billing", id)
			}
		}}
		go c.run(ctx)
		return nil
	}
}

var consumerScenario = warrentest.Load("billing.yaml").Set("chaos=[reset-connection, lose-ack, crash-node]").Simulate("checkout")

func TestAckingOnAReopenedChannelLosesMessages(t *testing.T) {
	consumerScenario.Set("expect=[no-loss]", "seeds=20").CheckProgram(t, consuming(true))
}

func TestAckingOnTheDeliverysOwnChannelLosesNone(t *testing.T) {
	consumerScenario.CheckProgram(t, consuming(false))
}
