package checkers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// transcript writes one queue's history a millisecond at a time. Client 1 publishes, and 2 and 3 consume.
type transcript struct {
	cast   history.Cast
	events []history.Event
	tags   [4]uint32
}

func newTranscript() *transcript {
	t := &transcript{cast: history.Cast{
		Queues: []string{"", "q"}, Clients: []history.Client{{}, {Group: history.NoGroup}, {}, {}}, Groups: []history.Group{{Queue: 1}},
		Routes: []history.Route{{{Queue: 1}}, {{Queue: 1}}}, Urgencies: []history.Urgency{{}, {Priority: 1}}, Disciplines: make([]history.Discipline, 2),
	}}
	t.cast.Disciplines[1].Levels[1] = 1
	return t
}

func (t *transcript) add(e history.Event) {
	e.At = time.Duration(len(t.events)+1) * time.Millisecond
	t.events = append(t.events, e)
}

// do takes a verb, and the message and the consumer if it needs them.
func (t *transcript) do(verb string, n history.MessageID, by history.ClientID) {
	tag := t.tags[by]
	consumer := history.Event{Client: by, Queue: 1, Key: tag}
	switch verb {
	case "write", "urgent":
		route := uint32(0)
		if verb == "urgent" {
			route = 1
		}
		t.add(history.Event{Kind: history.Sent, Client: 1, Message: n, Value: route})
		t.add(history.Event{Kind: history.Published, Client: 1, Message: n})
		return
	case "confirm":
		consumer = history.Event{Kind: history.Confirmed, Client: 1, Message: n}
	case "subscribe":
		consumer.Kind = history.Subscribed
	case "get", "reget":
		t.tags[by]++
		consumer.Kind, consumer.Message, consumer.Key = history.Received, n, tag+1
		if verb == "reget" {
			consumer.Flags = history.Redelivered
		}
	case "ack":
		consumer.Kind, consumer.Cause = history.Settled, history.Acked
	case "nack":
		consumer.Kind, consumer.Cause = history.Settled, history.RequeuedAfterError
	case "die":
		consumer.Kind = history.Unsubscribed
	case "failover":
		consumer = history.Event{Kind: history.QueueUp, Queue: 1, Cause: history.MirrorPromoted}
	case "expire":
		consumer = history.Event{Kind: history.Removed, Queue: 1, Message: n, Cause: history.Expired}
	case "hold":
		consumer = history.Event{Kind: history.Held, Queue: 1, Message: n}
	}
	t.add(consumer)
}

func (t *transcript) judge() string {
	suite, causes := checkers.NewSuite(&t.cast), []string{}
	suite.Read(t.events)
	for _, v := range suite.Judge(true).Violations {
		if v.Property == checkers.Linearizable {
			causes = append(causes, v.Cause.String())
		}
	}
	return strings.Join(causes, " ")
}

func TestLinearizableQueues(t *testing.T) {
	const one, two = "write1 confirm1 ", "write1 confirm1 write2 confirm2 "
	// A step is a verb, perhaps a message's number, and ' for the second consumer.
	for _, c := range []struct{ name, steps, want string }{
		{"in order", two + "subscribe get1 ack get2 ack", ""},
		{"confirmed and gone", one + "subscribe", "vanished"},
		{"unconfirmed and gone", "write1 subscribe", ""},
		{"unconfirmed and there", "write1 subscribe get1 ack", ""},
		{"never acknowledged, and gone", one + "subscribe get1 die", "vanished"},
		{"one of two confirmed copies gone", one + one + "subscribe get1 ack", "vanished"},
		{"expired or held", two + "expire1 hold2", ""},
		{"never published", "subscribe get1 ack", "never-sent"},
		{"delivered twice", one + "subscribe subscribe' get1 reget1' ack ack'", "reappeared"},
		{"after a requeue", one + "subscribe get1 nack reget1 ack", ""},
		{"before the requeue", one + "subscribe subscribe' get1 reget1' nack ack'", "reappeared"},
		{"the broker notices a dead channel first", one + "subscribe subscribe' get1 ack reget1' ack' die", ""},
		{"but that channel lived on", one + "subscribe subscribe' get1 ack reget1' ack' write2 get2 ack die", "reappeared"},
		{"a failover undoes an ack", one + "subscribe get1 ack failover reget1 ack", ""},
		{"and brings back each copy", one + one + "subscribe get1 get1 failover reget1 ack reget1 ack", ""},
		{"but not one of a later subscription", one + "failover subscribe subscribe' get1 ack reget1' ack'", "reappeared"},
		{"the second comes out, and the first stays", two + "subscribe get2 ack hold1", "out-of-order"},
		{"unless the first was on its way to a consumer that died", two + "subscribe' subscribe get2 ack die' hold1", ""},
		{"two consumers may see any order", two + "subscribe subscribe' get2 get1' ack ack'", ""},
		{"one may not", two + "subscribe get2 ack get1 ack", "out-of-order"},
		{"even of pipelined publishes", "write1 write2 confirm1 confirm2 subscribe get2 ack get1 ack", "out-of-order"},
		{"a higher priority goes first", one + "urgent2 confirm2 subscribe get2 ack get1 ack", ""},
		{"and must", one + "urgent2 confirm2 subscribe get1 ack hold2", "outranked"},
		{"to the back: behind what was there", "back " + two + "subscribe get1 nack get2 ack reget1 ack", ""},
		{"and not ahead of it", "back " + two + "subscribe get1 nack reget1 ack hold2", "out-of-order"},
	} {
		written := newTranscript()
		steps, toBack := strings.CutPrefix(c.steps, "back ")
		written.cast.Disciplines[1].RequeuesToBack = toBack
		for step := range strings.FieldsSeq(steps) {
			step, second := strings.CutSuffix(step, "'")
			client := history.ClientID(2)
			if second {
				client = 3
			}
			written.do(strings.TrimRight(step, "12"), history.MessageID(step[len(step)-1]-'0'), client)
		}
		if got := written.judge(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// BenchmarkLinearizable judges 100,000 publishes, deliveries, requeues and acks, with a backlog of a thousand.
func BenchmarkLinearizable(b *testing.B) {
	const messages, backlog = 31_250, 1000
	written := newTranscript()
	written.do("subscribe", 0, 2)
	for id := history.MessageID(1); id <= messages+backlog; id++ {
		if id <= messages {
			written.do("write", id, 0)
			written.do("confirm", id, 0)
		}
		if id > backlog {
			if written.do("get", id-backlog, 2); id%10 == 0 {
				written.do("nack", 0, 2)
				written.do("reget", id-backlog, 2)
			}
			written.do("ack", 0, 2)
		}
	}
	for b.Loop() {
		if got := written.judge(); got != "" {
			b.Fatal(got)
		}
	}
}
