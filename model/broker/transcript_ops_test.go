package broker_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
)

var transcriptOps = map[string]struct {
	method   amqp.Method
	operands int
}{
	"exchange": {amqp.ExchangeDeclare, 2}, "delete-exchange": {amqp.ExchangeDelete, 1},
	"queue": {amqp.QueueDeclare, 1}, "count": {amqp.QueueDeclare, 1},
	"delete-queue": {amqp.QueueDelete, 1}, "purge": {amqp.QueuePurge, 1},
	"bind": {amqp.QueueBind, 3}, "unbind": {amqp.QueueUnbind, 3},
	"bind-exchange": {amqp.ExchangeBind, 3}, "unbind-exchange": {amqp.ExchangeUnbind, 3},
	"confirm": {amqp.ConfirmSelect, 0}, "publish": {amqp.BasicPublish, 3},
	"tx-select": {amqp.TxSelect, 0}, "tx-commit": {amqp.TxCommit, 0}, "tx-rollback": {amqp.TxRollback, 0},
	"qos": {amqp.BasicQos, 1}, "consume": {amqp.BasicConsume, 2}, "cancel": {amqp.BasicCancel, 1},
	"recv": {amqp.BasicDeliver, 1}, "get": {amqp.BasicGet, 1}, "drain": {amqp.BasicGet, 1},
	"ack": {amqp.BasicAck, 1}, "nack": {amqp.BasicNack, 1}, "reject": {amqp.BasicReject, 1}, "recover": {amqp.BasicRecover, 0},
	"close-channel": {amqp.ChannelClose, 0}, "close-connection": {amqp.ConnectionClose, 0}, "sleep": {0, 1},
}

var transcriptFlags = map[string]amqp.Flags{
	"mandatory": amqp.Mandatory, "multiple": amqp.Multiple, "requeue": amqp.Requeue, "auto-ack": amqp.NoAck,
	"passive": amqp.Passive, "durable": amqp.Durable, "internal": amqp.Internal,
	"if-unused": amqp.IfUnused, "if-empty": amqp.IfEmpty,
	"persistent": 0, "brief": 0, "full": 0,
}

func (c transcriptCommand) flags() []string { return c.words[transcriptOps[c.op].operands:] }

func (c transcriptCommand) has(flag string) bool { return slices.Contains(c.flags(), flag) }

func (p *transcriptPlayer) play(c transcriptCommand) string {
	op, known := transcriptOps[c.op]
	if !known {
		p.t.Fatalf("unknown operation %s", c.op)
	}
	frame := amqp.Frame{Method: op.method}
	for _, word := range c.flags() {
		flag, known := transcriptFlags[word]
		if !known {
			p.t.Fatalf("unknown flag %s", word)
		}
		frame.Flags |= flag
	}
	ch := p.channel(c.connection, c.channel)
	result := ch.play(c, frame)
	return cmp.Or(ch.failure, result, "ok")
}

func (ch *transcriptChannel) play(c transcriptCommand, frame amqp.Frame) string {
	switch c.op {
	case "sleep":
		ch.player.wait(transcriptMust(time.ParseDuration(c.words[0])))
		return ""
	case "publish":
		return ch.publish(c, frame)
	case "ack", "nack", "reject":
		return ch.settle(c.words[0], frame)
	case "recv":
		tag := ch.player.tag(c.words[0])
		defer delete(ch.deliveries, tag)
		return ch.player.render(c, ch.deliveries[tag])
	case "get", "drain":
		return ch.get(c, frame)
	case "close-connection":
		ch.channels[0].call(frame)
		return ""
	}
	return ch.request(c, frame)
}

func (ch *transcriptChannel) request(c transcriptCommand, frame amqp.Frame) string {
	args, w := &amqp.Args{Arguments: transcriptTable(c.options, "")}, append(slices.Clone(c.words), "", "")
	frame.Args = args
	switch c.op {
	case "exchange", "delete-exchange":
		args.Exchange, args.Type = w[0], w[1]
	case "bind", "unbind":
		args.Exchange, args.Queue, args.RoutingKey = w[0], w[1], w[2]
	case "bind-exchange", "unbind-exchange":
		args.Exchange, args.Destination, args.RoutingKey = w[0], w[1], w[2]
	case "qos":
		args.Prefetch = transcriptMust(strconv.Atoi(w[0]))
	case "consume":
		args.Queue, frame.Consumer = w[0], ch.player.tag(w[1])
	case "cancel":
		frame.Consumer = ch.player.tag(w[0])
	case "count":
		args.Queue, frame.Flags = w[0], amqp.Passive
	case "queue", "delete-queue", "purge":
		args.Queue = w[0]
	}
	switch reply := ch.call(frame); c.op {
	case "count":
		return fmt.Sprintf("ready=%d consumers=%d", reply.Args.Messages, reply.Args.Consumers)
	case "delete-queue", "purge":
		return strconv.Itoa(reply.Args.Messages)
	case "close-channel":
		ch.closed = true
	}
	return ""
}

func (ch *transcriptChannel) publish(c transcriptCommand, frame amqp.Frame) string {
	p := ch.player
	ch.notices = nil
	for body := range strings.SplitSeq(c.words[2], ",") {
		p.published++
		frame.Message = amqp.Message{Business: p.published, Content: p.cluster.Contents().Add(&amqp.Content{
			Exchange: c.words[0], RoutingKey: c.words[1], Body: []byte(body), Size: len(body),
			Persistent: c.has("persistent"), Priority: uint8(transcriptMust(strconv.Atoi(cmp.Or(c.options["priority"], "0")))),
			Expiration: c.options["expiration"], Headers: transcriptTable(c.options, "h."),
		})}
		ch.send(frame)
	}
	return strings.Join(ch.notices, " ")
}

func (ch *transcriptChannel) settle(reference string, frame amqp.Frame) string {
	if raw, isRaw := strings.CutPrefix(reference, "tag:"); isRaw {
		frame.Tag = transcriptMust(strconv.ParseUint(raw, 10, 64))
	} else if frame.Tag = ch.latestTag[reference]; frame.Tag == 0 {
		return "none"
	}
	ch.send(frame)
	return ""
}

func (ch *transcriptChannel) get(c transcriptCommand, frame amqp.Frame) string {
	drains := c.op == "drain"
	frame.Args, frame.Flags = &amqp.Args{Queue: c.words[0]}, frame.Flags|amqp.NoAck.When(drains)
	var got []amqp.Frame
	for drains || len(got) == 0 {
		reply := ch.call(frame)
		if reply.Method != amqp.BasicGetOK {
			break
		}
		got = append(got, *reply)
	}
	return ch.player.render(c, got)
}

func transcriptMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
