package conformance

import (
	"fmt"
	"strings"

	"github.com/warren/warren/sim"
)

const (
	routingKeys = `a b a.b a.b.c b.a a..b . a. "" * #`
	bindingKeys = routingKeys + ` a.* *.b a.# #.b #.# *.* a.#.c #.*`
	fieldValues = `1 i8:1 i64:1 f64:1 "1" v true void [1] ""`
)

// routing exercises a mesh of exchanges, with messages rejected into it again.
func (w *writer) routing() {
	for i := range 2 + w.random.IntN(3) {
		x := scriptExchange{fmt.Sprint("x", i+1), w.one("direct fanout topic topic headers headers x-consistent-hash")}
		w.exchanges = append(w.exchanges, x)
		hashing := ""
		if x.kind == "x-consistent-hash" {
			hashing = w.maybe(40, "hash-header=k hash-property=message_id hash-property=correlation_id")
		}
		w.say("exchange", x.name, x.kind, hashing, w.maybe(15, "auto-delete"), w.maybe(5, "internal"), w.option(25, "alternate-exchange", "x1 x2 x3"))
	}
	for i := range 2 + w.random.IntN(3) {
		deadLetters := w.option(60, "x-dead-letter-exchange", `x1 x2 ""`)
		if deadLetters != "" && strings.Contains(strings.Join(w.lines, " "), "consistent-hash") {
			deadLetters += " " + w.option(100, "x-dead-letter-routing-key", "a a.b") // a queue's name differs from run to run
		} else if deadLetters != "" {
			deadLetters += " " + w.option(40, "x-dead-letter-routing-key", "a a.b q1 q2")
		}
		w.addQueue(fmt.Sprint("q", i+1), w.one("classic classic classic classic classic classic classic quorum"), deadLetters)
	}
	w.say("confirm")
	w.steps(4, action{1, w.bind})
	w.steps(14, action{8, w.bind}, action{14, w.publishAnywhere}, action{3, w.unbind}, action{6, w.rejectOne}, action{1, w.remove})
	for _, q := range w.queues {
		w.say("drain", q.name, w.maybe(30, "full"))
	}
}

func (w *writer) anyExchange() scriptExchange { return sim.Pick(&w.random, w.exchanges) }

func (w *writer) bind() {
	x := w.anyExchange()
	op, destination, key, arguments := "bind", w.anyQueue().name, w.one(bindingKeys), w.option(5, "k", fieldValues)
	if w.percent(25) {
		op, destination = "bind-exchange", w.anyExchange().name
	}
	switch x.kind {
	case "x-consistent-hash":
		key = w.one("1 1 2 5 20 0 a")
	case "headers":
		arguments = strings.Join([]string{
			w.option(70, "x-match", "all any any all-with-x any-with-x"), w.option(70, "k", fieldValues),
			w.option(40, "l", fieldValues), w.option(20, "x-m", "1 v"),
		}, " ")
	}
	w.say(op, x.name, destination, key, arguments)
	w.bindings = append(w.bindings, w.lines[len(w.lines)-1])
}

func (w *writer) unbind() { w.say("un" + sim.Pick(&w.random, w.bindings)) }

func (w *writer) publishAnywhere() {
	exchange, key := w.anyExchange(), w.one(routingKeys)
	values := fieldValues
	if w.percent(10) {
		exchange.name, key = `""`, w.anyQueue().name
	}
	if strings.Contains(strings.Join(w.lines, " "), "hash-header") {
		values = `1 7 i64:1 "1" v w true` // other types hash to places of their own
	}
	w.say("publish", exchange.name, key, w.body(), w.maybe(60, "mandatory"), w.option(55, "h.k", values), w.option(35, "h.l", fieldValues),
		w.option(15, "h.x-m", "1 v"), w.option(12, "h.CC", "[a] [b,a.b] [] [1]"), w.option(12, "h.BCC", "[b] [a.b.c,a]"),
		w.option(20, "message-id", "i j k l"), w.option(20, "correlation-id", "i j k l"), w.option(3, "h.x-death", "[] v"))
}

func (w *writer) rejectOne() {
	w.say("get", w.anyQueue().name)
	w.say("reject nth:0")
}

func (w *writer) remove() {
	if w.percent(50) {
		w.say("delete-exchange", w.anyExchange().name, w.maybe(50, "if-unused"))
		return
	}
	q := w.anyQueue()
	w.say("delete-queue", q.name)
	w.say(q.declaration)
}

// declaring exercises arguments, equivalence and ownership, from two connections.
func (w *writer) declaring() {
	on := func(words ...string) { w.say(append([]string{w.one("@one.a @one.a @two.a")}, words...)...) }
	name := func() string { return w.one(`q1 q1 q1 q2 q2 ""`) }
	w.steps(12,
		action{10, func() { on(w.anyDeclaration()) }},
		action{5, func() { on(w.redeclaration()) }},
		action{4, func() {
			on("exchange", w.one("x1 x1 x2 amq.topic"), w.one("direct topic topic"), w.maybe(30, "durable"), w.maybe(25, "auto-delete"),
				w.maybe(10, "internal"), w.maybe(15, "passive"), w.option(15, "alternate-exchange", `x2 "" 5 void`))
		}},
		action{4, func() { on(w.one("bind bind unbind"), w.one(`x1 x1 x2 ""`), name(), w.one(`k ""`)) }},
		action{1, func() { on(w.one("bind-exchange unbind-exchange"), w.one(`x1 x2 ""`), w.one(`x1 x2 ""`), "k") }},
		action{3, func() { on(w.one("get purge"), name()) }},
		action{1, func() { on("queue", name(), "passive") }},
		action{2, func() { on("publish", w.one(`"" "" x1`), w.one("q1 k"), w.body(), "mandatory") }},
		action{3, func() {
			on("consume", name(), w.one("c1 c2 c3"), w.maybe(20, "exclusive"), w.maybe(20, "auto-ack"),
				w.maybe(20, "x-priority=1 x-priority=v x-stream-offset=first x-cancel-on-ha-failover=true x-cancel-on-ha-failover=1 colour=red"))
		}},
		action{2, func() { on("cancel", w.one("c1 c2 c3")) }},
		action{2, func() { on("delete-queue", name(), w.maybe(40, "if-empty if-unused")) }},
		action{1, func() { on("delete-exchange", w.one(`x1 x2 ""`), w.maybe(40, "if-unused")) }},
		action{1, func() { on(w.one("close-channel close-connection")) }},
	)
}

func (w *writer) anyDeclaration() string {
	words := []string{"queue", w.one("q1 q1 q2"), w.maybe(60, "durable"), w.maybe(15, "exclusive"), w.maybe(15, "auto-delete"),
		w.option(45, "x-queue-type", "classic quorum quorum quorum stream other 1")}
	for w.percent(45) {
		key, values, _ := strings.Cut(sim.Pick(&w.random, []string{
			"x-message-ttl 600000 i64:600000 -1 v", "x-expires 600000 0", "x-max-length 5 i8:5 6 -1 f64:5", "x-max-length-bytes 100 v",
			"x-overflow drop-head reject-publish reject-publish-dlx v", `x-dead-letter-exchange "" nowhere 1`, "x-dead-letter-routing-key k 1",
			"x-dead-letter-strategy at-most-once at-least-once v", "x-max-priority 5 256 v", "x-queue-mode lazy default v",
			"x-queue-version 1 2 3", "x-single-active-consumer true false 1", `x-delivery-limit 3 -1 "3" void`,
			"x-quorum-initial-group-size 1 3 0", "x-max-age 7D 1h 0s 7d", "x-stream-max-segment-size-bytes 100000 -1",
			"x-initial-cluster-size 1 0", "x-queue-leader-locator balanced client-local min-masters v",
			"x-queue-master-locator client-local random", "x-max-in-memory-length 1 v", "x-consumer-timeout 600000 v", "colour red blue",
		}), " ")
		words = append(words, w.option(100, key, values))
	}
	w.queues = append(w.queues, scriptQueue{declaration: strings.Join(words, " ")})
	return strings.Join(words, " ")
}

func (w *writer) redeclaration() string {
	if len(w.queues) == 0 {
		return w.anyDeclaration()
	}
	return w.anyQueue().declaration
}
