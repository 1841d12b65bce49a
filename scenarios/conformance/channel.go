package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"
)

// channel is an AMQP channel and everything the broker has pushed on it.
type channel struct {
	*amqp.Channel
	closed     chan *amqp.Error
	confirming bool
	confirmed  chan struct{} // one value per confirm

	mu         sync.Mutex
	notices    []string // returns and confirms not yet reported, in wire order
	deliveries []*delivery
	cancelled  map[string]bool // consumers the broker cancelled, not yet reported
}

type delivery struct {
	amqp.Delivery
	reported bool
	settled  bool
}

func openChannel(conn *amqp.Connection) (*channel, error) {
	raw, err := conn.Channel()
	if err != nil {
		return nil, err
	}
	ch := &channel{
		Channel:   raw,
		closed:    raw.NotifyClose(make(chan *amqp.Error, 1)),
		confirmed: make(chan struct{}, 1024),
		cancelled: map[string]bool{},
	}
	// Unbuffered, so that listen sees these events in wire order.
	go ch.listen(raw.NotifyReturn(make(chan amqp.Return)),
		raw.NotifyPublish(make(chan amqp.Confirmation)),
		raw.NotifyCancel(make(chan string)))
	return ch, nil
}

func (ch *channel) listen(returns <-chan amqp.Return, confirms <-chan amqp.Confirmation, cancels <-chan string) {
	defer close(ch.confirmed)
	for {
		select {
		case r, ok := <-returns:
			if !ok {
				return
			}
			ch.notice(fmt.Sprintf("return %d %s", r.ReplyCode, r.ReplyText))
		case c, ok := <-confirms:
			if !ok {
				return
			}
			if c.Ack {
				ch.notice("ack")
			} else {
				ch.notice("nack")
			}
			ch.confirmed <- struct{}{}
		case consumer, ok := <-cancels:
			if !ok {
				return
			}
			ch.mu.Lock()
			ch.cancelled[consumer] = true
			ch.mu.Unlock()
		}
	}
}

func (ch *channel) notice(text string) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.notices = append(ch.notices, text)
}

func (ch *channel) takeNotices() []string {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	notices := ch.notices
	ch.notices = nil
	return notices
}

func (ch *channel) add(d *delivery) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.deliveries = append(ch.deliveries, d)
	slices.SortFunc(ch.deliveries, func(a, b *delivery) int { return int(a.DeliveryTag) - int(b.DeliveryTag) })
}

// take returns what a consumer has been sent since the last call.
func (ch *channel) take(consumer string) (fresh []amqp.Delivery, cancelled bool) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	for _, d := range ch.deliveries {
		if d.ConsumerTag == consumer && !d.reported {
			d.reported = true
			fresh = append(fresh, d.Delivery)
		}
	}
	cancelled = ch.cancelled[consumer]
	delete(ch.cancelled, consumer)
	return fresh, cancelled
}

// find resolves BODY (its latest delivery), tag:N or nth:N (counting unsettled
// deliveries from 0, wrapping around). It returns nil if there is no such delivery.
func (ch *channel) find(ref string) (*amqp.Delivery, error) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	kind, number, numbered := strings.Cut(ref, ":")
	if !numbered {
		for _, d := range slices.Backward(ch.deliveries) {
			if string(d.Body) == ref {
				return &d.Delivery, nil
			}
		}
		return nil, nil
	}
	n, err := strconv.ParseUint(number, 10, 64)
	if err != nil || (kind != "tag" && kind != "nth") {
		return nil, fmt.Errorf("bad delivery reference %q", ref)
	}
	if kind == "tag" {
		return &amqp.Delivery{DeliveryTag: n}, nil
	}
	open := slices.DeleteFunc(slices.Clone(ch.deliveries), func(d *delivery) bool { return d.settled })
	if len(open) == 0 {
		return nil, nil
	}
	return &open[n%uint64(len(open))].Delivery, nil
}

func (ch *channel) markSettled(tag uint64, multiple bool) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	for _, d := range ch.deliveries {
		if d.DeliveryTag == tag || multiple && (tag == 0 || d.DeliveryTag < tag) {
			d.settled = true
		}
	}
}

// ping makes a round trip that changes nothing. Failure shows up on ch.closed.
func (ch *channel) ping() {
	_ = ch.ExchangeDeclarePassive("amq.direct", "direct", true, false, false, false, nil)
}
