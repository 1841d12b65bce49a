package examples_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/warrentest"
)

// publisher is plain amqp091-go code, which takes orders and publishes them in the background.
type publisher struct {
	url     string
	config  amqp.Config
	forgets bool // the bug

	unconfirmed []string
}

// run returns once orders is closed and all are confirmed.
func (p *publisher) run(ctx context.Context, orders <-chan string) {
	for ctx.Err() == nil && p.publish(ctx, orders) != nil {
		if p.forgets {
			p.unconfirmed = nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (p *publisher) publish(ctx context.Context, orders <-chan string) error {
	connection, err := amqp.DialConfig(p.url, p.config)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	channel, err := connection.Channel()
	if err != nil {
		return err
	}
	if err := channel.Confirm(false); err != nil {
		return err
	}
	for {
		for len(p.unconfirmed) > 0 {
			message := amqp.Publishing{MessageId: p.unconfirmed[0], DeliveryMode: amqp.Persistent}
			confirm, err := channel.PublishWithDeferredConfirmWithContext(ctx, "", "billing", false, false, message)
			if err != nil {
				return err
			}
			if !confirm.Wait() {
				return fmt.Errorf("%s is not confirmed", message.MessageId)
			}
			p.unconfirmed = p.unconfirmed[1:]
		}
		order, more := <-orders
		if !more {
			return nil
		}
		p.unconfirmed = append(p.unconfirmed, order)
	}
}

func publishing(forgets bool) warrentest.Program {
	return func(ctx context.Context, cluster *warrentest.Cluster) error {
		orders := make(chan string, 100)
		go func() {
			defer close(orders)
			for i := range 100 {
				time.Sleep(10 * time.Millisecond)
				id := fmt.Sprint("order-", i+1)
				cluster.Owed(id) // the customer is told that it has gone through
				orders <- id
			}
		}()
		(&publisher{url: cluster.URL(), config: cluster.Config(), forgets: forgets}).run(ctx, orders)
		return nil
	}
}

var publisherScenario = warrentest.Load("billing.yaml").Set("consumers=[]", "chaos=[reset-connection, lose-confirm, blackhole, crash-node]")

func TestForgettingUnconfirmedMessagesLosesThem(t *testing.T) {
	publisherScenario.Set("expect=[no-loss]", "seeds=20").CheckProgram(t, publishing(true))
}

func TestResendingUnconfirmedMessagesLosesNone(t *testing.T) {
	publisherScenario.CheckProgram(t, publishing(false))
}
