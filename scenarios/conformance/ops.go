package conformance

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// execute performs one command and returns its direct result, if it has one.
func (r *runner) execute(ch *channel, c *command) (string, error) {
	arg := func(i int) string { return r.names.toWire(c.operands[i]) }
	flag, args := c.flags, r.table(c, "")
	switch c.op {
	case "exchange":
		declare := ch.ExchangeDeclare
		if flag["passive"] {
			declare = ch.ExchangeDeclarePassive
		}
		return "", declare(arg(0), c.operands[1], flag["durable"], flag["auto-delete"], flag["internal"], false, args)
	case "queue":
		return r.declareQueue(ch, c, args)
	case "bind":
		return "", ch.QueueBind(arg(1), arg(2), arg(0), false, args)
	case "unbind":
		return "", ch.QueueUnbind(arg(1), arg(2), arg(0), args)
	case "bind-exchange":
		return "", ch.ExchangeBind(arg(1), arg(2), arg(0), false, args)
	case "unbind-exchange":
		return "", ch.ExchangeUnbind(arg(1), arg(2), arg(0), false, args)
	case "delete-exchange":
		return "", ch.ExchangeDelete(arg(0), flag["if-unused"], false)
	case "delete-queue":
		n, err := ch.QueueDelete(arg(0), flag["if-unused"], flag["if-empty"], false)
		return strconv.Itoa(n), err
	case "purge":
		n, err := ch.QueuePurge(arg(0), false)
		return strconv.Itoa(n), err
	case "count":
		q, err := ch.QueueDeclarePassive(arg(0), false, false, false, false, nil)
		return fmt.Sprintf("ready=%d consumers=%d", q.Messages, q.Consumers), err
	case "confirm":
		ch.confirming = true
		return "", ch.Confirm(false)
	case "publish":
		return "", r.publish(ch, c, arg(0), arg(1), c.operands[2])
	case "reply":
		request, err := ch.find(c.operands[0])
		if request == nil {
			return "none", err
		}
		return "", r.publish(ch, c, "", request.ReplyTo, c.operands[1])
	case "tx-select":
		return "", ch.Tx()
	case "tx-commit":
		return "", ch.TxCommit()
	case "tx-rollback":
		return "", ch.TxRollback()
	case "qos":
		count, err := strconv.Atoi(c.operands[0])
		if err != nil {
			return "", err
		}
		return "", ch.Qos(count, 0, flag["global"])
	case "consume":
		return "", consume(ch, c, arg(0), args)
	case "cancel":
		return "", ch.Cancel(c.operands[0], false)
	case "recv":
		return r.recv(ch, c), nil
	case "get", "drain":
		return r.get(ch, c, arg(0))
	case "ack", "nack", "reject":
		return acknowledge(ch, c)
	case "recover":
		ch.markSettled(0, true)
		return "", ch.Recover(flag["requeue"]) //nolint:staticcheck // deprecated, but brokers still answer it
	case "close-channel":
		return "", ch.Close()
	case "close-connection":
		return "", r.connections[c.connection].Close()
	case "sleep":
		d, err := time.ParseDuration(c.operands[0])
		time.Sleep(d)
		return "", err
	}
	return "", fmt.Errorf("unknown operation %q", c.op)
}

// table builds a field table from the options that start with prefix; nil if none do.
func (r *runner) table(c *command, prefix string) amqp.Table {
	t := amqp.Table{}
	for key, text := range c.options {
		if field, ok := strings.CutPrefix(key, prefix); ok {
			t[field], _ = parseValue(text, r.names.toWire) // parseCommand has validated it
		}
	}
	if len(t) == 0 {
		return nil
	}
	return t
}

func (r *runner) declareQueue(ch *channel, c *command, args amqp.Table) (string, error) {
	declare := ch.QueueDeclare
	if c.flags["passive"] {
		declare = ch.QueueDeclarePassive
	}
	delete(args, "as")
	q, err := declare(r.names.toWire(c.operands[0]), c.flags["durable"], c.flags["auto-delete"], c.flags["exclusive"], false, args)
	alias, aliased := c.options["as"]
	if err != nil || !aliased {
		return "", err
	}
	r.names.alias(alias, q.Name)
	r.names.queues[q.Name] = true
	if strings.HasPrefix(q.Name, "amq.gen-") {
		return "amq.gen-*", nil
	}
	return q.Name, nil
}

func (r *runner) publish(ch *channel, c *command, exchange, key, bodies string) error {
	property := func(name string) string { return unquote(c.options[name]) }
	priority, err := strconv.ParseUint(cmp.Or(property("priority"), "0"), 10, 8)
	if err != nil {
		return err
	}
	msg := amqp.Publishing{
		Headers:       r.table(c, "h."),
		Priority:      uint8(priority),
		Expiration:    property("expiration"),
		ReplyTo:       r.names.toWire(property("reply-to")),
		CorrelationId: property("correlation-id"),
		MessageId:     property("message-id"),
		UserId:        property("user-id"),
	}
	if c.flags["persistent"] {
		msg.DeliveryMode = amqp.Persistent
	}
	for i, body := range strings.Split(bodies, ",") {
		if i > 0 {
			r.settle(ch)
		}
		msg.Body = []byte(body)
		if err := ch.Publish(exchange, key, c.flags["mandatory"], c.flags["immediate"], msg); err != nil {
			return err
		}
		if ch.confirming {
			select {
			case <-ch.confirmed:
			case <-time.After(confirmTimeout):
				ch.notice("unconfirmed")
			}
		}
	}
	return nil
}

func consume(ch *channel, c *command, queue string, args amqp.Table) error {
	autoAck := c.flags["auto-ack"]
	stream, err := ch.Consume(queue, c.operands[1], autoAck, c.flags["exclusive"], false, false, args)
	if err != nil {
		return err
	}
	go func() {
		for d := range stream {
			ch.add(&delivery{Delivery: d, settled: autoAck})
		}
	}()
	return nil
}

func (r *runner) recv(ch *channel, c *command) string {
	var items []string
	fresh, cancelled := ch.take(c.operands[0])
	for _, d := range fresh {
		items = append(items, renderDelivery(d, c, r.names))
	}
	if cancelled {
		items = append(items, "cancelled")
	}
	return renderList(items)
}

// get fetches one message or, for drain, auto-acks messages until none is left.
func (r *runner) get(ch *channel, c *command, queue string) (string, error) {
	var items []string
	autoAck := c.op == "drain" || c.flags["auto-ack"]
	for len(items) == 0 || c.op == "drain" {
		d, ok, err := ch.Get(queue, autoAck)
		if err != nil {
			return "", err
		}
		if !ok {
			break
		}
		ch.add(&delivery{Delivery: d, reported: true, settled: autoAck})
		items = append(items, renderDelivery(d, c, r.names))
	}
	return renderList(items), nil
}

func acknowledge(ch *channel, c *command) (string, error) {
	d, err := ch.find(c.operands[0])
	if d == nil {
		return "none", err
	}
	multiple, requeue := c.flags["multiple"], c.flags["requeue"]
	ch.markSettled(d.DeliveryTag, multiple)
	switch c.op {
	case "ack":
		err = ch.Ack(d.DeliveryTag, multiple)
	case "nack":
		err = ch.Nack(d.DeliveryTag, multiple, requeue)
	default:
		err = ch.Reject(d.DeliveryTag, requeue)
	}
	if strings.HasPrefix(c.operands[0], "nth:") {
		return string(d.Body), err
	}
	return "", err
}
