package serve_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/scenarios/serve"
)

func TestPropertiesAndBodiesComeBackAsSent(t *testing.T) {
	full := amqp091.Publishing{
		ContentType: "text/plain", ContentEncoding: "gzip", DeliveryMode: 2, Priority: 3, CorrelationId: "c", ReplyTo: "r",
		Expiration: "60000", MessageId: strings.Repeat("m", 255), Timestamp: time.Unix(1_700_000_000, 0), Type: "t", UserId: "guest", AppId: "a",
		Headers: amqp091.Table{
			"void": nil, "bool": true, "i8": int8(-1), "u8": uint8(255), "i16": int16(-2), "i32": int32(-3), "i64": int64(-1 << 40),
			"f32": float32(1.5), "f64": -2.5, "decimal": amqp091.Decimal{Scale: 2, Value: -314}, "text": "é\x00", "bytes": []byte{0, 255},
			"time": time.Unix(5, 0), "array": []any{"a", int32(1), []any{true}}, "table": amqp091.Table{"inner": amqp091.Table{"k": "v"}},
		},
	}
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	for _, version := range []string{"3.10", "4.2"} {
		setup{version: version}.run(t, func(t *testing.T, server *serve.Server) {
			ch := openChannel(t, server)
			for _, kind := range []string{"classic", "quorum"} {
				_, err := ch.QueueDeclare(kind, true, false, false, false, amqp091.Table{"x-queue-type": kind})
				check(t, err)
				deliveries, err := ch.Consume(kind, "", true, false, false, false, nil)
				check(t, err)
				for _, size := range []int{0, 1, frameMax - 8, frameMax - 7, len(noise)} {
					for _, sent := range []amqp091.Publishing{{}, full} {
						sent.Body = noise[:size]
						check(t, ch.Publish("", kind, false, false, sent))
						d := <-deliveries
						got := amqp091.Publishing{
							Headers: d.Headers, ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, DeliveryMode: d.DeliveryMode,
							Priority: d.Priority, CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo, Expiration: d.Expiration,
							MessageId: d.MessageId, Timestamp: d.Timestamp, Type: d.Type, UserId: d.UserId, AppId: d.AppId,
						}
						if diff := cmp.Diff(sent, got, cmpopts.IgnoreFields(got, "Body")); diff != "" || !bytes.Equal(d.Body, sent.Body) {
							t.Errorf("%s %s: %d bytes came back as %d\n%s", version, kind, size, len(d.Body), diff)
						}
					}
				}
			}
		})
	}
}

func TestHeartbeatsGoBothWays(t *testing.T) {
	const timeout = 10 * time.Second
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		client := connect(t, server.Pipe(1), timeout)
		for range 20 {
			began := time.Now()
			if kind, _ := client.next(); kind != heartbeatFrame || time.Since(began) != timeout/2 {
				t.Fatalf("a frame of type %d after %v", kind, time.Since(began))
			}
			client.send(heartbeat)
		}
		silent := time.Now()
		if client.rest(); time.Since(silent) < 2*timeout || time.Since(silent) > 3*timeout {
			t.Errorf("dropped after %v of silence", time.Since(silent))
		}
	})
}

func TestAClientWithoutHeartbeatsMayStaySilent(t *testing.T) {
	setup{}.run(t, func(t *testing.T, server *serve.Server) {
		client := connect(t, server.Pipe(1), 0)
		time.Sleep(24 * time.Hour)
		client.send(qos(1))
		if _, payload := client.next(); method(payload) != basicQosOK {
			t.Errorf("got %q", payload)
		}
	})
}

func nested(depth int) string {
	var tables strings.Builder
	for left := depth; left > 0; left-- {
		tables.WriteString(number(4, uint64(6*left)) + short("") + "F")
	}
	return tables.String() + long("")
}

var malformed = map[string]struct {
	send string
	code amqp.Code
}{
	"oversized frame":          {"\x03\x00\x01\xff\xff\xff\xff", amqp.FrameError},
	"wrong end marker":         {strings.TrimSuffix(qos(1), "\xce") + "x", amqp.FrameError},
	"unknown frame type":       {frame(9, 1, ""), amqp.FrameError},
	"unknown method":           {method("\x00\x3c\x03\xe7").on(1), amqp.FrameError},
	"short method":             {basicQos.on(1, "\x00"), amqp.FrameError},
	"table past its frame":     {queueDeclare.named("q", "\x00", "\xff\xff\xff\xff"), amqp.FrameError},
	"deeply nested tables":     {promise("q", 0, hasHeaders+nested(20_000)), amqp.FrameError},
	"a terabyte promised":      {promise("q", 1<<40, noProperties), amqp.FrameError},
	"more body than promised":  {promise("q", 1, noProperties) + frame(bodyFrame, 1, "xx"), amqp.FrameError},
	"body without a publish":   {frame(bodyFrame, 1, "x"), amqp.UnexpectedFrame},
	"method inside a message":  {promise("q", 1, noProperties) + qos(1), amqp.UnexpectedFrame},
	"channel that is not open": {txSelect.on(2), amqp.ChannelError},
	"channel's method on 0":    {txSelect.on(0), amqp.ChannelError},
	"connection's method on 1": {closeOK.on(1), amqp.CommandInvalid},
}

func TestMalformedInputCostsOnlyItsConnection(t *testing.T) {
	for name, c := range malformed {
		t.Run(name, func(t *testing.T) {
			setup{}.run(t, func(t *testing.T, server *serve.Server) {
				bystander, client := openChannel(t, server), connect(t, server.Pipe(1), 0)
				client.send(declare("held", "classic") + publish("held", 1) + consume("held", false))
				client.send(c.send)
				client.wantClosed(closeMethod, c.code)
				if rest := client.rest(); rest != "" {
					t.Errorf("%q came after the close", rest)
				}
				if d, _, err := bystander.Get("held", true); !d.Redelivered {
					t.Errorf("its delivery did not come back: %v", err)
				}
			})
		})
	}
}

func TestAPromisedBodyTakesNoMemory(t *testing.T) {
	for version, size := range map[string]uint64{"3.10": 128 << 20, "4.2": 1 << 30} { // allowed, and not
		setup{version: version}.run(t, func(t *testing.T, server *serve.Server) {
			client, before := connect(t, server.Pipe(1), 0), liveBytes()
			client.send(promise("q", size, noProperties) + frame(bodyFrame, 1, "x"))
			synctest.Wait()
			if grown := liveBytes() - before; grown > 1<<20 {
				t.Errorf("%s: grew by %d bytes", version, grown)
			}
		})
	}
}

func TestABodyOverTheLimitCostsOnlyItsChannel(t *testing.T) {
	setup{version: "4.2"}.run(t, func(t *testing.T, server *serve.Server) {
		client := connect(t, server.Pipe(1), 0)
		client.send(publish("q", 16<<20+1))
		client.wantClosed(channelClose, amqp.PreconditionFailed)
		client.ask(channelOpen.on(2, short("")), channelOpenOK)
	})
}

func TestAConsumerThatStopsReadingIsPassedOverAndThenDropped(t *testing.T) {
	const messages = 5000
	for _, kind := range []string{"classic", "quorum"} {
		setup{}.run(t, func(t *testing.T, server *serve.Server) {
			deaf, other := connect(t, server.Pipe(1), 0), connect(t, server.Pipe(1), 0)
			deaf.send(declare("q", kind) + consume("q", true))
			synctest.Wait()
			other.send(strings.Repeat(publish("q", 100), messages))
			if ready, consumers := other.count("q"); ready < messages/2 || consumers != 1 {
				t.Errorf("%s: %d messages wait for %d consumers", kind, ready, consumers)
			}
			time.Sleep(31 * time.Second)
			if _, consumers := other.count("q"); consumers != 0 {
				t.Errorf("%s: still has %d consumers", kind, consumers)
			}
		})
	}
}

func TestAClientThatAsksAndNeverReadsIsNoLongerHeard(t *testing.T) {
	replay := consume("log", false, field("x-stream-offset", "first")) + basicAck.on(1, number(8, 0), "\x01") + basicCancel.on(1, short("log"), "\x01")
	for name, request := range map[string]string{"returns": publish("nowhere", 100_000), "answers": strings.Repeat(qos(1), 1000), "a stream": replay} {
		setup{}.run(t, func(t *testing.T, server *serve.Server) {
			bystander, client := connect(t, server.Pipe(1), 0), connect(t, server.Pipe(1), 0)
			client.ask(declare("log", "stream")+strings.Repeat(publish("log", 1), 1000)+qos(1000), basicQosOK)
			asked, began := 0, time.Now()
			for ; asked < 500 && client.try(request) == nil; asked++ {
				synctest.Wait()
			}
			if asked == 500 || time.Since(began) != 30*time.Second {
				t.Errorf("%s: heard %d times, in %v", name, asked, time.Since(began))
			}
			bystander.ask(qos(1), basicQosOK)
		})
	}
}

// FuzzConnection sends anything on an open channel. The server must not panic or hang, and must serve the next client.
func FuzzConnection(f *testing.F) {
	for _, c := range malformed {
		f.Add(c.send[:min(len(c.send), 2000)], false)
	}
	for _, kind := range []string{"classic", "quorum", "stream"} {
		dying := field("x-dead-letter-exchange", "amq.fanout") + short("x-max-length") + "b\x02" + short("x-message-ttl") + "b\x09"
		if kind == "stream" {
			dying = ""
		}
		queues := declare("q", kind, dying) + declare("d", "classic") + queueBind.named("d", short("amq.fanout"), short(""), "\x00", long(""))
		work := qos(2) + consume("q", false) + strings.Repeat(publish("q", 3), 5) + promise("q", 0, hasHeaders+long(short("CC")+"A"+long("S"+long("d")))) +
			basicAck.on(1, number(8, 1), "\x00") + basicGet.named("d", "\x00") + basicNack.on(1, number(8, 2), "\x01")
		f.Add(queues+confirmSelect.on(1, "\x00")+work+remove("q"), true)
		f.Add(queues+txSelect.on(1)+work+txCommit.on(1)+closeMethod.on(0, number(7, 0)), false)
	}
	f.Fuzz(func(t *testing.T, input string, oldCluster bool) {
		s := setup{}
		if oldCluster {
			s = setup{version: "3.10", nodes: 3}
		}
		s.run(t, func(t *testing.T, server *serve.Server) {
			client := connect(t, server.Pipe(1), 0)
			go func() { _, _ = io.Copy(io.Discard, client.source) }() // until the server hangs up
			_ = client.try(input)                                     // which it may do at any byte
			time.Sleep(6 * time.Second)                               // for messages to expire, and a sweep
			next := connect(t, server.Pipe(1), 0)
			next.send(declare("the next client's", "classic") + publish("the next client's", 1))
			if ready, _ := next.count("the next client's"); ready != 1 {
				t.Errorf("its queue holds %d messages", ready)
			}
		})
	})
}
