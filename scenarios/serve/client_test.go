package serve_test

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

// setup is how to start a server. The zero value is one node of the default version.
type setup struct {
	file, version string
	nodes         int
	memoryLimit   int64
}

func (s setup) start(t *testing.T) *serve.Server {
	t.Helper()
	broker, err := scenarios.LoadBroker(s.file, s.version, s.nodes)
	check(t, err)
	if s.memoryLimit == 0 {
		s.memoryLimit = serve.DefaultMemoryLimit
	}
	server := serve.New(broker.Config, s.memoryLimit)
	t.Cleanup(server.Close)
	return server
}

// run gives a test a server in virtual time.
func (s setup) run(t *testing.T, test func(*testing.T, *serve.Server)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, s.start(t)) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func dial(server *serve.Server, url string) (*amqp091.Connection, error) {
	return amqp091.DialConfig(url, amqp091.Config{Dial: func(_, _ string) (net.Conn, error) { return server.Pipe(1), nil }})
}

// openChannel connects a real client.
func openChannel(t *testing.T, server *serve.Server) *amqp091.Channel {
	t.Helper()
	connection, err := dial(server, "amqp://")
	check(t, err)
	ch, err := connection.Channel()
	check(t, err)
	return ch
}

// wantWorking sends a message through a queue of the channel's own.
func wantWorking(t *testing.T, ch *amqp091.Channel) {
	t.Helper()
	q, err := ch.QueueDeclare("", false, false, true, false, nil)
	check(t, err)
	check(t, ch.Publish("", q.Name, false, false, amqp091.Publishing{Body: []byte("alive")}))
	if got, _, err := ch.Get(q.Name, true); string(got.Body) != "alive" {
		t.Fatalf("got %q, %v", got.Body, err)
	}
}

// The rest is a client that can misbehave. It shares no code with the server's codec.

const protocolHeader = "AMQP\x00\x00\x09\x01"

// method is a class's number and a method's, as on the wire.
type method string

const (
	start          method = "\x00\x0a\x00\x0a"
	startOK        method = "\x00\x0a\x00\x0b"
	tune           method = "\x00\x0a\x00\x1e"
	tuneOK         method = "\x00\x0a\x00\x1f"
	open           method = "\x00\x0a\x00\x28"
	openOK         method = "\x00\x0a\x00\x29"
	closeMethod    method = "\x00\x0a\x00\x32"
	closeOK        method = "\x00\x0a\x00\x33"
	blocked        method = "\x00\x0a\x00\x3c"
	unblocked      method = "\x00\x0a\x00\x3d"
	channelOpen    method = "\x00\x14\x00\x0a"
	channelOpenOK  method = "\x00\x14\x00\x0b"
	channelClose   method = "\x00\x14\x00\x28"
	queueDeclare   method = "\x00\x32\x00\x0a"
	queueDeclareOK method = "\x00\x32\x00\x0b"
	queueBind      method = "\x00\x32\x00\x14"
	queueDelete    method = "\x00\x32\x00\x28"
	basicQos       method = "\x00\x3c\x00\x0a"
	basicQosOK     method = "\x00\x3c\x00\x0b"
	basicConsume   method = "\x00\x3c\x00\x14"
	basicCancel    method = "\x00\x3c\x00\x1e"
	basicPublish   method = "\x00\x3c\x00\x28"
	basicGet       method = "\x00\x3c\x00\x46"
	basicAck       method = "\x00\x3c\x00\x50"
	basicNack      method = "\x00\x3c\x00\x78"
	confirmSelect  method = "\x00\x55\x00\x0a"
	txSelect       method = "\x00\x5a\x00\x0a"
	txCommit       method = "\x00\x5a\x00\x14"
)

const (
	methodFrame    = 1
	headerFrame    = 2
	bodyFrame      = 3
	heartbeatFrame = 8
	frameMax       = 128 << 10
	noProperties   = "\x00\x00"
	hasHeaders     = "\x20\x00"
)

func number(width int, n uint64) string {
	return string(binary.BigEndian.AppendUint64(nil, n)[8-width:])
}

func short(text string) string { return number(1, uint64(len(text))) + text }

func long(text string) string { return number(4, uint64(len(text))) + text }

func frame(kind, channel uint64, payload string) string {
	return number(1, kind) + number(2, channel) + long(payload) + "\xce"
}

func (m method) on(channel uint64, fields ...string) string {
	return frame(methodFrame, channel, string(m)+strings.Join(fields, ""))
}

// named is a method of channel 1 that begins with a reserved number and a name.
func (m method) named(name string, fields ...string) string {
	return m.on(1, number(2, 0), short(name), strings.Join(fields, ""))
}

func field(name, text string) string { return short(name) + "S" + long(text) }

// declare is of a durable queue, and wants no answer. Nor do consume and remove.
func declare(name, kind string, arguments ...string) string {
	return queueDeclare.named(name, "\x12", long(field("x-queue-type", kind)+strings.Join(arguments, "")))
}

func consume(name string, autoAck bool, arguments ...string) string {
	flags := "\x08"
	if autoAck {
		flags = "\x0a"
	}
	return basicConsume.named(name, short(name), flags, long(strings.Join(arguments, "")))
}

func remove(name string) string { return queueDelete.named(name, "\x04") }

func qos(prefetch uint64) string { return basicQos.on(1, number(4, 0), number(2, prefetch), "\x00") }

// promise is a mandatory publish up to its body.
func promise(key string, size uint64, properties string) string {
	return basicPublish.named("", short(key), "\x01") + frame(headerFrame, 1, "\x00\x3c\x00\x00"+number(8, size)+properties)
}

func publish(key string, size int) string {
	frames := []string{promise(key, uint64(size), "\x10\x00\x02")} // persistent
	for part := range slices.Chunk(make([]byte, size), frameMax-8) {
		frames = append(frames, frame(bodyFrame, 1, string(part)))
	}
	return strings.Join(frames, "")
}

func logIn(mechanism, response string, capabilities ...string) string {
	var table string
	for _, name := range capabilities {
		table += short(name) + "t\x01"
	}
	return startOK.on(0, long(short("capabilities")+"F"+long(table)), short(mechanism), long(response), short("en_US"))
}

func limits(frames uint64, heartbeat time.Duration) string {
	return tuneOK.on(0, number(2, 2047), number(4, frames), number(2, uint64(heartbeat/time.Second)))
}

var (
	asGuest   = logIn("PLAIN", "\x00guest\x00guest", "connection.blocked")
	openVhost = open.on(0, short("/"), short(""), "\x00")
	heartbeat = frame(heartbeatFrame, 0, "")
)

type rawClient struct {
	t      *testing.T
	socket net.Conn
	source *bufio.Reader
}

func newRawClient(t *testing.T, socket net.Conn) *rawClient {
	return &rawClient{t, socket, bufio.NewReader(socket)}
}

// connect goes as far as opening channel 1.
func connect(t *testing.T, socket net.Conn, heartbeat time.Duration) *rawClient {
	t.Helper()
	c := newRawClient(t, socket)
	c.ask(protocolHeader, start)
	c.ask(asGuest, tune)
	c.ask(limits(frameMax, heartbeat)+openVhost, openOK)
	c.ask(channelOpen.on(1, short("")), channelOpenOK)
	return c
}

func (c *rawClient) try(bytes string) error {
	_, err := io.WriteString(c.socket, bytes)
	return err
}

func (c *rawClient) send(bytes string) {
	c.t.Helper()
	check(c.t, c.try(bytes))
}

// next returns a kind of zero once the server has hung up.
func (c *rawClient) next() (kind byte, payload string) {
	var start [7]byte
	if _, err := io.ReadFull(c.source, start[:]); err != nil {
		return 0, ""
	}
	rest := make([]byte, binary.BigEndian.Uint32(start[3:])+1)
	if _, err := io.ReadFull(c.source, rest); err != nil {
		return 0, ""
	}
	return start[0], string(rest[:len(rest)-1])
}

// await passes over all before a method, and returns its fields.
func (c *rawClient) await(m method) string {
	c.t.Helper()
	for last := ""; ; {
		kind, payload := c.next()
		if fields, found := strings.CutPrefix(payload, string(m)); found && kind == methodFrame {
			return fields
		}
		if kind == 0 {
			c.t.Fatalf("the server hung up before % x, after %q", m, last)
		}
		last = payload
	}
}

func (c *rawClient) ask(request string, answer method) string {
	c.t.Helper()
	c.send(request)
	return c.await(answer)
}

// count returns how many messages are ready in a queue, and how many consumers it has.
func (c *rawClient) count(name string) (messages, consumers uint32) {
	c.t.Helper()
	counts := []byte(c.ask(queueDeclare.named(name, "\x01", long("")), queueDeclareOK)[1+len(name):])
	return binary.BigEndian.Uint32(counts), binary.BigEndian.Uint32(counts[4:])
}

func (c *rawClient) wantClosed(with method, code amqp.Code) {
	c.t.Helper()
	if fields := c.await(with); !strings.HasPrefix(fields, number(2, uint64(code))) {
		c.t.Fatalf("closed with %q, want %v", fields, code)
	}
}

// rest returns all that comes before the server hangs up.
func (c *rawClient) rest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c.source)
	check(c.t, err)
	return string(rest)
}
