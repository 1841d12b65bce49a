package conformance

import (
	"fmt"
	"slices"
	"strings"
)

// queueing exercises a queue or two: limits, priorities, consumers, settlements and dead letters.
func (w *writer) queueing() {
	w.timed = w.percent(12)
	w.say("exchange x fanout")
	for i := range 1 + w.random.IntN(5)/4 {
		w.workQueue(fmt.Sprint("q", i+1))
	}
	if w.percent(65) {
		w.say("@p confirm")
	}
	if w.percent(12) {
		channel, _ := w.anyChannel()
		w.say(channel, "tx-select")
	}
	w.steps(16,
		action{30, w.publishWork}, action{11, w.subscribe}, action{10, w.fetch}, action{30, w.settle}, action{8, w.receive},
		action{4, w.cancel}, action{5, w.tendChannel}, action{7, w.tendQueue},
	)
	for _, consumer := range w.consumers {
		channel, tag, _ := strings.Cut(consumer, " ")
		w.say(channel, "recv", tag)
	}
	for _, q := range w.queues {
		w.say("count", q.countable())
		for _, letter := range []string{"a", "b"} {
			w.say("@"+q.name+letter, "close-channel")
		}
		if w.timed {
			w.say("sleep 150ms")
		}
		if q.kind != "stream" {
			w.say("drain", q.name)
			w.say("drain", q.name+"dead")
		}
	}
}

// countable stands another queue in for a stream, whose count a real broker updates only every few seconds.
func (q scriptQueue) countable() string {
	if q.kind == "stream" {
		return q.name + "dead"
	}
	return q.name
}

func (w *writer) workQueue(name string) {
	kind := w.one("classic classic classic classic quorum quorum quorum quorum stream")
	if w.percent(15) {
		w.say("queue", name+"dead", "durable x-queue-type=quorum")
	} else {
		w.say("queue", name+"dead", w.option(10, "x-max-length", "2 3"), w.option(5, "x-max-priority", "3"))
	}
	var words []string
	if kind != "stream" {
		words = []string{
			w.option(35, "x-max-length", "0 1 2 3 5"), w.option(12, "x-max-length-bytes", "0 5 9 16"),
			w.option(40, "x-overflow", "drop-head reject-publish reject-publish reject-publish-dlx"),
			w.option(18, "x-single-active-consumer", "true"), w.option(6, "x-message-ttl", "600000"),
		}
		if w.timed && w.percent(50) {
			words[len(words)-1] = w.option(100, "x-message-ttl", "0 40")
		}
		if w.percent(70) {
			words = append(words, `x-dead-letter-exchange=""`, w.option(85, "x-dead-letter-routing-key", name+"dead"))
		}
	}
	switch kind {
	case "classic":
		words = append(words, w.maybe(40, "durable"), w.maybe(6, "auto-delete"), w.option(30, "x-max-priority", "1 3 10"),
			w.option(8, "x-queue-mode", "lazy"))
	case "quorum":
		words = append(words, w.option(45, "x-delivery-limit", "0 1 2 3 -1"), w.option(25, "x-dead-letter-strategy", "at-least-once"))
	}
	w.addQueue(name, kind, words...)
	w.say("bind x", name, `""`)
}

// anyChannel draws one of the two channels that work on a queue, and that queue.
func (w *writer) anyChannel() (string, scriptQueue) {
	q := w.anyQueue()
	return "@" + q.name + w.one("a a b"), q
}

func (w *writer) publishWork() {
	channel, address := "@p", `"" `+w.anyQueue().name
	if w.percent(12) {
		channel, _ = w.anyChannel()
	}
	if w.percent(20) {
		address = "x k"
	}
	expirations := "600000"
	if w.timed {
		expirations = "0 40 40 600000"
	}
	bodies := w.body()
	for !w.timed && w.percent(30) {
		bodies += "," + w.body()
	}
	expires := 6
	if w.timed {
		expires = 50
	}
	w.say(channel, "publish", address, bodies, w.option(40, "priority", "1 2 3 4 5 9 200"), w.maybe(30, "persistent"),
		w.option(expires, "expiration", expirations), w.maybe(10, "mandatory"), w.option(8, "h.k", "1 v [1]"))
}

func (w *writer) subscribe() {
	channel, q := w.anyChannel()
	tag := w.one("c a z") + fmt.Sprint(len(w.consumers))
	if q.kind == "stream" {
		w.say(channel, "close-channel") // two readers on a channel race for its delivery tags
		w.say(channel, "qos", w.one("1 2 5"))
		w.say(channel, "consume", q.name, tag, w.option(80, "x-stream-offset", "first first last next 0 1 3 1h"))
	} else {
		if w.percent(70) {
			w.say(channel, "qos", w.one("1 1 2 3 0"), w.maybe(map[string]int{"classic": 20}[q.kind], "global"))
		}
		w.say(channel, "consume", q.name, tag, w.maybe(12, "auto-ack"), w.maybe(5, "exclusive"), w.option(25, "x-priority", "-1 1 5"))
	}
	w.consumers = append(w.consumers, channel+" "+tag)
}

func (w *writer) fetch() {
	if channel, q := w.anyChannel(); q.kind != "stream" {
		w.say(channel, "get", q.name, w.maybe(20, "auto-ack"), w.maybe(25, "full"))
	}
}

func (w *writer) settle() {
	channel, q := w.anyChannel()
	reference := "nth:" + w.one("0 0 1 2 3")
	if w.percent(2) {
		reference = "tag:" + w.one("0 1 2 9")
	}
	switch op := w.one("ack ack nack nack nack reject reject"); {
	case op == "ack" || q.kind == "stream":
		w.say(channel, "ack", reference, w.maybe(25, "multiple"))
	case op == "nack":
		w.say(channel, op, reference, w.maybe(35, "multiple"), w.maybe(65, "requeue"))
	default:
		w.say(channel, op, reference, w.maybe(55, "requeue"))
	}
}

func (w *writer) withConsumer(op string, flags ...string) {
	if len(w.consumers) > 0 {
		channel, tag, _ := strings.Cut(w.consumers[w.random.IntN(len(w.consumers))], " ")
		w.say(slices.Concat([]string{channel, op, tag}, flags)...)
	}
}

func (w *writer) receive() { w.withConsumer("recv", w.maybe(20, "full")) }

func (w *writer) cancel() {
	w.withConsumer("cancel")
	for _, q := range w.queues {
		if q.kind == "classic" && strings.Contains(q.declaration, "single-active") {
			// On 3.10 the backlog now waits, and a publish would crash the queue. Another consumer sets it going.
			w.receive()
			w.say("@nudge consume", q.name, "nudge")
			w.say("@nudge close-channel")
		}
	}
}

func (w *writer) tendChannel() {
	channel, q := w.anyChannel()
	transactional := slices.Contains(w.lines, channel+" tx-select")
	switch {
	case transactional && w.percent(85):
		w.say(channel, w.one("tx-commit tx-commit tx-rollback"))
	case q.kind != "stream" && w.percent(40):
		w.say(channel, "recover requeue")
	default:
		w.say(channel, "close-channel")
	}
}

func (w *writer) tendQueue() {
	switch q := w.anyQueue(); w.one("count count count count purge delete dead") {
	case "count":
		w.say("count", q.countable())
	case "purge":
		w.say("purge", q.countable())
	case "dead":
		w.say("drain", q.name+"dead", w.maybe(30, "full"))
	default:
		w.say("delete-queue", q.name, w.maybe(map[string]int{"classic": 60}[q.kind], "if-empty if-unused"))
		// RabbitMQ lets a tag from a deleted queue settle some other message in a new one of that name.
		for _, letter := range []string{"a", "b"} {
			w.say("@"+q.name+letter, w.one("ack nack"), "nth:0")
			w.say("@"+q.name+letter, "close-channel")
		}
		w.say(q.declaration)
	}
}
