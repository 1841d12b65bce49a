package warrentest_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/warrentest"
)

type cluster = warrentest.Cluster

var calm = warrentest.Parse("seeds: 1\nqueues: [{name: work}, {name: audit}]")

// withChannel connects again and again until use succeeds.
func withChannel(ctx context.Context, c *cluster, use func(*amqp.Channel) error) {
	try := func() error {
		connection, err := amqp.DialConfig(c.URL(), c.Config())
		if err != nil {
			return err
		}
		defer func() { _ = connection.Close() }()
		ch, err := connection.Channel()
		if err != nil {
			return err
		}
		return use(ch)
	}
	for ctx.Err() == nil && try() != nil {
		time.Sleep(100 * time.Millisecond)
	}
}

func consume(ctx context.Context, c *cluster, queue string, handle func(*amqp.Channel, amqp.Delivery)) {
	go withChannel(ctx, c, func(ch *amqp.Channel) error {
		_ = ch.Qos(5, 0, false) // Consume would fail too
		deliveries, err := ch.Consume(queue, "", false, false, false, false, nil)
		if err != nil {
			return err
		}
		for d := range deliveries {
			handle(ch, d)
		}
		return amqp.ErrClosed
	})
}

func send(ch *amqp.Channel, exchange, key, id string) error {
	confirm, err := ch.PublishWithDeferredConfirm(exchange, key, false, false, amqp.Publishing{MessageId: id, DeliveryMode: amqp.Persistent})
	if confirm != nil && !confirm.Wait() {
		return errors.New("not confirmed")
	}
	return err
}

// publish sends o1, o2 and on to work, each until it is confirmed.
func publish(ctx context.Context, c *cluster, count int) error {
	next := 1
	withChannel(ctx, c, func(ch *amqp.Channel) error {
		err := ch.Confirm(false)
		for ; err == nil && next <= count; time.Sleep(5 * time.Millisecond) {
			if err = send(ch, "", "work", fmt.Sprint("o", next)); err == nil {
				next++
			}
		}
		return err
	})
	return nil
}

// handling is a program of so many messages, whose handler is made for each seed.
func handling(count int, newHandler func(*cluster) func(*amqp.Channel, amqp.Delivery)) warrentest.Program {
	return func(ctx context.Context, c *cluster) error {
		consume(ctx, c, "work", newHandler(c))
		return publish(ctx, c, count)
	}
}

func applying(c *cluster) func(*amqp.Channel, amqp.Delivery) {
	return func(_ *amqp.Channel, d amqp.Delivery) {
		c.Applied("", d.MessageId)
		_ = d.Ack(false)
	}
}

func applyingOnce(c *cluster) func(*amqp.Channel, amqp.Delivery) {
	var seen sync.Map
	return func(_ *amqp.Channel, d amqp.Delivery) {
		if _, again := seen.LoadOrStore(d.MessageId, true); !again {
			c.Applied("work", d.MessageId)
		}
		_ = d.Ack(false)
	}
}

func only(handle func(*amqp.Channel, amqp.Delivery)) func(*cluster) func(*amqp.Channel, amqp.Delivery) {
	return func(*cluster) func(*amqp.Channel, amqp.Delivery) { return handle }
}

func onOneChannel(use func(*cluster, *amqp.Channel) error) warrentest.Program {
	return func(ctx context.Context, c *cluster) (err error) {
		withChannel(ctx, c, func(ch *amqp.Channel) error {
			err = use(c, ch)
			return nil
		})
		return err
	}
}

// retrying has each message go once through a queue that sends it back.
func retrying(target string) warrentest.Program {
	return handling(10, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
		apply := applyingOnce(c)
		return func(ch *amqp.Channel, d amqp.Delivery) {
			if d.Headers["x-death"] != nil {
				apply(ch, d)
			} else if ch.Confirm(false) == nil && send(ch, "", target, d.MessageId) == nil {
				_ = d.Ack(false)
			}
		}
	})
}

// parkingAfterOneRetry sends all messages but the first back to its queue, at times before their producer has the confirm, and then to audit.
func parkingAfterOneRetry(c *cluster) func(*amqp.Channel, amqp.Delivery) {
	retried := map[string]bool{}
	return func(ch *amqp.Channel, d amqp.Delivery) {
		if d.MessageId == "o1" {
			applying(c)(ch, d)
			return
		}
		target := "work"
		if retried[d.MessageId] {
			target = "audit"
		}
		retried[d.MessageId] = true
		_ = errors.Join(send(ch, "", target, d.MessageId), d.Ack(false))
	}
}

func relaying(target string) warrentest.Program {
	return handling(3, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
		return func(ch *amqp.Channel, d amqp.Delivery) {
			_ = send(ch, "", target, d.MessageId)
			applying(c)(ch, d)
		}
	})
}

// fanning has work hand each message on, while audit applies it or drops it.
func fanning(auditApplies bool) warrentest.Program {
	return func(ctx context.Context, c *cluster) error {
		consume(ctx, c, "work", func(ch *amqp.Channel, d amqp.Delivery) {
			time.Sleep(time.Millisecond)
			_ = errors.Join(send(ch, "", "next", d.MessageId), d.Ack(false))
		})
		for _, queue := range []string{"audit", "next"} {
			consume(ctx, c, queue, func(_ *amqp.Channel, d amqp.Delivery) {
				if auditApplies || queue != "audit" || d.MessageId != "b" {
					c.Applied(queue, d.MessageId)
				}
				_ = d.Ack(false)
			})
		}
		time.Sleep(time.Second)
		return onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			return errors.Join(send(ch, "amq.fanout", "", "a"), send(ch, "amq.fanout", "", "b"))
		})(ctx, c)
	}
}

// replaying has work reject a message, which a consumer of its dead letters publishes again.
func replaying(thenApplies bool) warrentest.Program {
	return func(ctx context.Context, c *cluster) error {
		consume(ctx, c, "audit", func(ch *amqp.Channel, d amqp.Delivery) {
			_ = errors.Join(send(ch, "", "work", d.MessageId), d.Ack(false))
		})
		rejected := false
		return handling(2, only(func(ch *amqp.Channel, d amqp.Delivery) {
			switch {
			case d.MessageId == "o2" && !rejected:
				rejected = d.Reject(false) == nil
			case d.MessageId == "o2" && !thenApplies:
				_ = d.Ack(false)
			default:
				applyingOnce(c)(ch, d)
			}
		}))(ctx, c)
	}
}

var deadLettering = []string{"queues.work.arguments={x-dead-letter-exchange: '', x-dead-letter-routing-key: audit}"}

// toTwoAddresses has work pass o2 by, and then has that published to audit on another connection.
func toTwoAddresses(ctx context.Context, c *cluster) error {
	err := handling(2, only(func(ch *amqp.Channel, d amqp.Delivery) {
		if d.MessageId == "o1" {
			c.Applied("", "o1")
		}
		_ = d.Ack(false)
	}))(ctx, c)
	time.Sleep(time.Second)
	return errors.Join(err, onOneChannel(func(_ *cluster, ch *amqp.Channel) error { return send(ch, "", "audit", "o2") })(ctx, c))
}

var fanOut = []string{"queues[+]={name: next}", "bindings=[{source: amq.fanout, destination: work}, {source: amq.fanout, destination: audit}]"}

const relay = "consumers[+]={name: billing, queue: work, publish: {routing_key: audit}}"

const retryQueue = "queues[+]={name: retry, arguments: {x-message-ttl: 3600000, x-dead-letter-exchange: '', x-dead-letter-routing-key: work}}"

func TestWhatBecomesOfPrograms(t *testing.T) {
	acking := only(func(_ *amqp.Channel, d amqp.Delivery) { _ = d.Ack(false) })
	for name, c := range map[string]struct {
		program warrentest.Program
		sets    []string
		want    string
		phrase  string
	}{
		"careful, under every fault": {handling(30, applyingOnce), []string{
			"broker.nodes=3", "queues.work.type=quorum", "queues.audit=null", "seeds=60",
			"chaos=[drop-packets, delay, reset-connection, blackhole, lose-ack, lose-confirm, partition, crash-node, power-loss, stop-node, pause-node, slow-disk, memory-alarm]",
		}, "pass", "election"},
		"exactly that ack is lost":     {handling(5, applying), []string{"faults[+]={kind: lose-ack, message: m3}"}, "fail idempotent/consumer-lost", "applied o3 again"},
		"exactly that confirm is lost": {handling(5, applying), []string{"faults[+]={kind: lose-confirm, message: m4}"}, "fail idempotent/resent", "it repeated exactly"},
		"a failover":                   {handling(50, applyingOnce), []string{"broker.nodes=3", "policies[+]={name: ha, pattern: work, definition: {ha-mode: all}}", "faults[+]={kind: crash-node, target: 'leader:work', at: 100ms}"}, "pass", "1 promotion"},
		"heartbeats find a blackhole":  {handling(50, applyingOnce), []string{"faults[+]={kind: blackhole, target: program, at: 100ms}"}, "pass", "resend"},
		"no reports":                   {handling(5, acking), []string{"faults[+]={kind: lose-ack, message: m3}"}, "pass", "not judged: idempotent, key-order, no-phantom, as work reported no effect"},
		"no reports, but insisted on":  {handling(5, acking), []string{"check=[idempotent]"}, "unknown", "idempotent cannot be judged"},
		"no reports, and a loss":       {handling(5, only(func(_ *amqp.Channel, d amqp.Delivery) { _ = d.Reject(false) })), nil, "fail no-loss/rejected", "o1 was lost"},
		"never acknowledged":           {handling(5, only(func(*amqp.Channel, amqp.Delivery) {})), []string{"broker.consumer_timeout=0s"}, "fail drains/never-acked", ""},
		"requeued without end":         {handling(1, only(func(_ *amqp.Channel, d amqp.Delivery) { _ = d.Nack(false, true) })), nil, "fail drains/livelock", ""},
		"an hour's wait for a retry":   {retrying("retry"), []string{retryQueue, "chaos=[reset-connection, lose-ack]", "seeds=5"}, "pass", "dead letter"},
		"a retry that goes nowhere":    {retrying("retyr"), nil, "fail no-loss/unroutable", ""},
		"an onward publish":            {relaying("audit"), nil, "pass", ""},
		"one that goes nowhere":        {relaying("adit"), nil, "fail no-loss/unroutable", ""},
		"an effect for nothing sent": {handling(1, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
			return func(ch *amqp.Channel, d amqp.Delivery) { c.Applied("work", "ghost"); applying(c)(ch, d) }
		}), nil, "fail no-phantom/never-sent", "ghost"},
		"an effect of nobody's": {handling(1, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
			return func(_ *amqp.Channel, d amqp.Delivery) { c.Applied("wrok", d.MessageId); _ = d.Ack(false) }
		}), nil, "unknown", `"wrok"`},
		"a consumer that never starts":         {func(ctx context.Context, c *cluster) error { return publish(ctx, c, 2) }, []string{"consumers[+]={name: billing, queue: work}"}, "unknown", "never consumed for billing"},
		"nothing at all":                       {func(context.Context, *cluster) error { return nil }, nil, "unknown", "had no connection from the program"},
		"faults that come too late":            {handling(2, applying), []string{"faults[+]={kind: crash-node, target: n1, at: 30s, for: 1s}"}, "unknown", "no fault met a message"},
		"an error":                             {func(context.Context, *cluster) error { return errors.New("no") }, nil, "fail drains/program-failed", ""},
		"a panic":                              {func(context.Context, *cluster) error { panic("no") }, nil, "fail drains/program-failed", ""},
		"no end to it":                         {func(ctx context.Context, c *cluster) error { _ = publish(ctx, c, 1); select {} }, nil, "fail drains/not-finished", ""},
		"a crash cannot be done":               {handling(1, applying), []string{"faults[+]={kind: crash-consumer, target: program}"}, "error", "cannot be done to real code"},
		"a relay beside a consumer that drops": {fanning(false), fanOut, "fail no-loss/acked-before-effect", "no-loss on audit"},
		"a relay beside one that does not":     {fanning(true), fanOut, "pass", ""},
		"a relay that forgets one": {handling(3, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
			return func(ch *amqp.Channel, d amqp.Delivery) {
				if d.MessageId != "o2" {
					_ = send(ch, "", "audit", d.MessageId)
				}
				applying(c)(ch, d)
			}
		}), []string{relay}, "fail no-loss/not-forwarded", "o2 was lost"},
		"a relay that keeps no id": {handling(3, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
			return func(ch *amqp.Channel, d amqp.Delivery) {
				_ = send(ch, "", "audit", "after "+d.MessageId)
				applying(c)(ch, d)
			}
		}), []string{relay}, "pass", "not judged: the onward publishes of billing"},
		"a retry that overtakes a confirm":            {handling(30, parkingAfterOneRetry), nil, "pass", ""},
		"a relay that never relays":                   {handling(3, applying), []string{relay}, "fail no-loss/not-forwarded", ""},
		"a relay that only retries":                   {retrying("retry"), []string{relay, retryQueue}, "fail no-loss/not-forwarded", ""},
		"a replayed message that is applied":          {replaying(true), deadLettering, "pass", ""},
		"a replayed message that is dropped":          {replaying(false), deadLettering, "fail no-loss/acked-before-effect", "1 message"},
		"a second address that could be a consumer's": {toTwoAddresses, nil, "unknown", "may be a consumer's or a producer's"},
		"a second address that is a producer's":       {toTwoAddresses, []string{"producers[+]={name: p, routing_key: audit}"}, "fail no-loss/acked-before-effect", ""},
		"a second address that is a consumer's":       {toTwoAddresses, []string{"consumers[+]={name: c, queue: work, on_error: publish, error_route: {routing_key: audit}}"}, "pass", ""},
		"a second publish that fails unheeded": {onOneChannel(func(c *cluster, ch *amqp.Channel) error {
			err := errors.Join(ch.Confirm(false), send(ch, "", "work", "a"))
			_ = send(ch, "", "audit", "a")
			c.Owed("a")
			return err
		}), []string{"queues.audit.arguments={x-max-length: 0, x-overflow: reject-publish}"}, "fail no-loss/overflow", ""},
		"a reply to a caller that has gone": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			return errors.Join(ch.Publish("", "work", false, false, amqp.Publishing{MessageId: "ask", ReplyTo: "gone"}), send(ch, "", "gone", "answer"))
		}), nil, "pass", ""},
		"a slow first effect": {handling(2, func(c *cluster) func(*amqp.Channel, amqp.Delivery) {
			return func(_ *amqp.Channel, d amqp.Delivery) {
				_ = d.Ack(false)
				if time.Sleep(3 * time.Minute); d.MessageId != "o1" {
					c.Applied("", d.MessageId)
				}
			}
		}), nil, "fail no-loss/acked-before-effect", ""},
		"publishing without end": {func(ctx context.Context, c *cluster) error {
			go withChannel(ctx, c, func(ch *amqp.Channel) (err error) {
				for i := 0; err == nil; i++ {
					time.Sleep(time.Minute)
					err = send(ch, "", "work", fmt.Sprint(i))
				}
				return err
			})
			return nil
		}, nil, "unknown", "was still publishing"},
		"a rollback and a commit": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			return errors.Join(ch.Tx(), send(ch, "", "nowhere", "a"), ch.TxRollback(), send(ch, "", "work", "b"), ch.TxCommit(), send(ch, "", "nowhere", "c"))
		}), nil, "pass", ""},
		"a commit to nowhere": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			return errors.Join(ch.Tx(), send(ch, "", "nowhere", "a"), ch.TxCommit())
		}), nil, "fail no-loss/unroutable", ""},
		"a return is no success": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			return errors.Join(ch.Confirm(false), ch.Publish("", "nowhere", true, false, amqp.Publishing{Body: []byte("a")}), send(ch, "", "work", "b"))
		}), nil, "pass", "are taken to have failed"},
		"a binding that is still on its way": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
			_, err := ch.QueueDeclare("own", true, false, false, true, nil)
			return errors.Join(err, ch.QueueBind("own", "", "amq.fanout", true, nil), send(ch, "amq.fanout", "", "a"))
		}), nil, "pass", ""},
		"a missing binding": {onOneChannel(func(_ *cluster, ch *amqp.Channel) error { return send(ch, "", "work", "a") }),
			[]string{"producers[+]={name: p, routing_key: work, reaches: [audit]}"}, "fail no-loss/not-routed", ""},
		"known by its body, out of order": {onOneChannel(func(c *cluster, ch *amqp.Channel) error {
			for _, body := range []string{"first", "second"} {
				_ = ch.Publish("", "work", false, false, amqp.Publishing{Body: []byte(body), Headers: amqp.Table{"warren-key": "alice"}})
			}
			a, _, _ := ch.Get("work", true)
			b, _, err := ch.Get("work", true)
			c.Applied("", string(b.Body))
			c.Applied("", string(a.Body))
			return err
		}), nil, "fail key-order/concurrent-workers", "sends first, of key alice"},
		"dead letters for two": {handling(2, only(func(_ *amqp.Channel, d amqp.Delivery) { _ = d.Reject(false) })), []string{
			"queues.work.arguments={x-dead-letter-exchange: amq.fanout}", "queues[+]={name: full, arguments: {x-max-length: 1}}",
			"bindings=[{source: amq.fanout, destination: audit}, {source: amq.fanout, destination: full}]",
		}, "fail no-loss/overflow", "no-loss on full: overflow, 1 message"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := calm.Set(c.sets...).ExploreProgram(t, c.program)
			want(t, result, err, c.want, c.phrase)
		})
	}
}

func TestASimulatedProducerIsNoExcuse(t *testing.T) {
	fed := calm.Set("producers[+]={name: p, routing_key: work, messages: 2}").Simulate("p")
	result, err := fed.ExploreProgram(t, onOneChannel(func(*cluster, *amqp.Channel) error { return nil }))
	want(t, result, err, "unknown", "neither published nor consumed")
	result, err = fed.ExploreProgram(t, func(ctx context.Context, c *cluster) error {
		consume(ctx, c, "work", applying(c))
		time.Sleep(5 * time.Minute)
		return errors.New("late")
	})
	want(t, result, err, "fail drains/program-failed")
	slow := fed.Set("producers.p={name: p, routing_key: work, messages: 5, rate: 1/s, confirm: each, resend: true, reconnect_delay: 10min}", "faults=[{kind: lose-confirm, target: p, message: m2}]")
	result, err = slow.ExploreProgram(t, func(ctx context.Context, c *cluster) error {
		consume(ctx, c, "work", applyingOnce(c))
		return nil
	})
	want(t, result, err, "pass", "1 resend")
}

func TestAStreamsReaderMustNotStartAtItsEnd(t *testing.T) {
	for offset, wanted := range map[string]string{"first": "pass", "next": "fail no-loss/stream-skipped"} {
		result, err := calm.Set("queues.work.type=stream").ExploreProgram(t, func(ctx context.Context, c *cluster) error {
			err := publish(ctx, c, 3)
			go withChannel(ctx, c, func(ch *amqp.Channel) error {
				_ = ch.Qos(5, 0, false)
				deliveries, err := ch.Consume("work", "", false, false, false, false, amqp.Table{"x-stream-offset": offset})
				for d := range deliveries {
					applying(c)(ch, d)
				}
				return err
			})
			return err
		})
		want(t, result, err, wanted)
	}
}

func TestAFailureThatTheSeedDoesNotDecideSaysSo(t *testing.T) {
	var runs atomic.Int32
	result, err := calm.ExploreProgram(t, onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
		return send(ch, "", []string{"work", "nowhere"}[runs.Add(1)%2], "a")
	}))
	want(t, result, err, "fail no-loss/unroutable", "it did not repeat", "sends a")
}

func publishUnderAMutex(ch *amqp.Channel, mutex *sync.Mutex, id string) {
	mutex.Lock()
	defer mutex.Unlock()
	_ = send(ch, "", "work", id)
}

func TestAStoppedClockNamesTheGoroutine(t *testing.T) {
	result, err := calm.ExploreProgram(t, onOneChannel(func(_ *cluster, ch *amqp.Channel) error {
		var mutex sync.Mutex
		var senders sync.WaitGroup
		err := ch.Confirm(false)
		for _, id := range []string{"a", "b"} {
			senders.Go(func() { publishUnderAMutex(ch, &mutex, id) })
		}
		senders.Wait()
		return err
	}))
	want(t, result, err, "error", "in seed 1, the clock has stopped: goroutine ", "[sync.Mutex.Lock] at github.com/warren/warren/scenarios/warrentest_test.publishUnderAMutex (")
}
