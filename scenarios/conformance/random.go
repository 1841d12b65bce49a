package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warren/warren/sim"
)

// writer draws a script. It keeps clear of what a real broker leaves to a race: a channel consumes from one queue
// only, each queue dead-letters to one of its own, no connection dies with deliveries on several channels, and a
// sleep follows every step while a short TTL is about.
type writer struct {
	random    sim.Rand
	lines     []string
	queues    []scriptQueue
	exchanges []scriptExchange
	bindings  []string
	consumers []string // as "@CHANNEL TAG"
	bodies    int
	timed     bool
}

type scriptQueue struct{ name, kind, declaration string }

type scriptExchange struct{ name, kind string }

// Random returns the script that a seed stands for.
func Random(seed uint64) *Case {
	w := &writer{random: sim.NewRand(seed, "script")}
	w.lines = []string{fmt.Sprint("case random-", seed)}
	sim.Pick(&w.random, []func(){w.routing, w.declaring, w.queueing, w.queueing, w.queueing, w.queueing})()
	t, err := Parse("random", strings.Join(w.lines, "\n"))
	if err != nil {
		panic(err)
	}
	return t.Cases[0]
}

func (w *writer) say(words ...string) {
	w.lines = append(w.lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

func (w *writer) percent(chance int) bool { return w.random.IntN(100) < chance }

// one draws one of some words.
func (w *writer) one(words string) string { return sim.Pick(&w.random, strings.Fields(words)) }

// maybe draws one of some words with a chance, and otherwise none.
func (w *writer) maybe(chance int, words string) string {
	if w.percent(chance) {
		return w.one(words)
	}
	return ""
}

// option draws a value for a key with a chance.
func (w *writer) option(chance int, key, values string) string {
	if value := w.maybe(chance, values); value != "" {
		return key + "=" + value
	}
	return ""
}

func (w *writer) body() string {
	w.bodies++
	return fmt.Sprint("m", w.bodies, w.maybe(20, "xx xxxxx"))
}

// action is a step that is drawn in proportion to its weight.
type action struct {
	weight int
	write  func()
}

func (w *writer) steps(least int, actions ...action) {
	var urn []func()
	for _, a := range actions {
		urn = append(urn, slices.Repeat([]func(){a.write}, a.weight)...)
	}
	for range least + w.random.IntN(least) {
		if sim.Pick(&w.random, urn)(); w.timed {
			w.say("sleep 150ms")
		}
	}
}

func (w *writer) anyQueue() scriptQueue { return sim.Pick(&w.random, w.queues) }

func (w *writer) addQueue(name, kind string, words ...string) {
	if kind != "classic" {
		words = append([]string{"durable x-queue-type=" + kind}, words...)
	}
	w.say(append([]string{"queue", name}, words...)...)
	w.queues = append(w.queues, scriptQueue{name, kind, w.lines[len(w.lines)-1]})
}
