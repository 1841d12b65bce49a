package serve

import (
	"errors"
	"math"
	"net"
	"sync"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/wire"
	"github.com/warren/warren/sim/history"
)

const (
	handshakeTimeout = 10 * time.Second // RabbitMQ's, as is the next
	sendTimeout      = 30 * time.Second
	lingerTime       = time.Second // for the client to take the last frames and hang up
)

// connection joins a real socket to a simulated one. One goroutine reads, and another writes.
type connection struct {
	server  *Server
	socket  net.Conn
	session *wire.Session
	linger  *time.Timer // hangs up

	// The reader's alone.
	arrived []parcel
	opened  bool

	// Under the server's mutex.
	model   link
	silent  bool // the model lets no heartbeat through
	dropped bool // by the model, with no word to the client
	blocked bool
	ended   bool // nothing more will be queued
	mayRead sync.Cond
	outbox
}

// parcel is a method with its content, if it has one.
type parcel struct {
	frame   amqp.Frame
	content *amqp.Content
}

func newConnection(s *Server, socket net.Conn) *connection {
	c := &connection{server: s, socket: socket, outbox: outbox{wake: make(chan struct{}, 1)}}
	c.mayRead.L, c.linger = &s.mutex, time.AfterFunc(math.MaxInt64, c.hangUp)
	return c
}

func (c *connection) serve(node history.NodeID) {
	stalled := time.AfterFunc(handshakeTimeout, c.hangUp)
	var err error
	c.session, err = wire.Accept(c, c, c.server.profile)
	var writing sync.WaitGroup
	c.server.do(func() {
		if err == nil && !c.ended {
			c.model = c.server.model.dial(node, c, c.session.Heartbeat)
		}
	})
	writing.Go(c.write)
	if err == nil {
		err = c.read(stalled)
	}
	c.handOver()
	if refusal, clientsFault := errors.AsType[*amqp.Error](err); clientsFault {
		c.server.do(func() { c.refuse(refusal) })
		c.awaitGoodbye()
	}
	c.server.do(c.end)
	if !errors.Is(err, errGoodbye) {
		c.hangUp()
	}
	writing.Wait()
	stalled.Stop()
	c.hangUp()
	c.server.do(c.forget)
}

func (c *connection) forget() {
	delete(c.server.connections, c)
	c.linger.Stop()
}

var errGoodbye = errors.New("the client has answered the broker's connection.close")

func (c *connection) read(stalled *time.Timer) error {
	for {
		frame, content, err := c.session.Read()
		switch {
		case err != nil:
			return err
		case frame.Method == amqp.OK && frame.Answers == amqp.ConnectionClose:
			return errGoodbye
		case frame.Method == amqp.OK && frame.Answers == amqp.BasicCancel: // some clients answer a cancel notice
			continue
		case frame.Method == amqp.ConnectionOpen:
			stalled.Stop()
			frame.Flags, c.opened = amqp.Paced, true
		}
		c.arrived = append(c.arrived, parcel{frame, content})
	}
}

// awaitGoodbye reads on, since closing a socket with unread bytes would reset it and lose the refusal.
func (c *connection) awaitGoodbye() {
	for range 100 {
		frame, _, err := c.session.Read()
		if _, malformed := errors.AsType[*amqp.Error](err); err != nil && !malformed || frame.Answers == amqp.ConnectionClose {
			return
		}
	}
	for buffer := make([]byte, 32<<10); ; {
		if _, err := c.socket.Read(buffer); err != nil {
			return
		}
	}
}

// Read implements io.Reader for the session. Before it waits for more bytes, the model gets all that came so far.
func (c *connection) Read(into []byte) (int, error) {
	c.handOver()
	if c.opened && c.session.Heartbeat > 0 {
		// RabbitMQ gives up after two to three timeouts. An error here is that of the Read.
		_ = c.socket.SetReadDeadline(time.Now().Add(c.session.Heartbeat * 5 / 2))
	}
	return c.socket.Read(into)
}

// handOver returns once the client may be read from again.
func (c *connection) handOver() {
	s := c.server
	if len(c.arrived) > 0 {
		s.do(func() {
			for i := 0; i < len(c.arrived) && c.model != nil; i++ { // even if it has ended, the client has written them
				c.model.Send(&c.arrived[i].frame, c.arrived[i].content)
			}
		})
		clear(c.arrived)
		c.arrived = c.arrived[:0]
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for !c.ended && (c.blocked || c.answerBytes > mostAnswerBytes) {
		c.mayRead.Wait()
	}
}

// Deliver implements outside.Peer.
func (c *connection) Deliver(frame *amqp.Frame, content *amqp.Content) {
	if frame.Method == amqp.ConnectionBlocked || frame.Method == amqp.ConnectionUnblocked {
		c.blocked = frame.Method == amqp.ConnectionBlocked
		c.mayRead.Signal()
	}
	if !c.session.Understands(frame.Method) {
		return
	}
	if c.push(parcel{*frame, content}); c.replyBytes > mostReplyBytes {
		c.end()
	}
}

// Silenced implements outside.Peer.
func (c *connection) Silenced(silent bool) { c.silent = silent }

// Disconnected implements outside.Peer.
func (c *connection) Disconnected() {
	c.dropped = !c.farewell
	c.end()
}

func (c *connection) refuse(err *amqp.Error) {
	if !c.ended {
		c.push(parcel{frame: amqp.Frame{Method: amqp.ConnectionClose, Args: &amqp.Args{Error: err}}})
		c.end()
	}
}

func (c *connection) shutDown() {
	if c.model == nil {
		c.end()
		c.hangUp()
	}
	c.refuse(broker.ErrShutdown)
	c.linger.Reset(lingerTime)
}

// end lets the writer finish what is queued, and then gives the client a moment to hang up.
func (c *connection) end() {
	if c.ended = true; c.model != nil {
		c.model.Close()
	}
	c.mayRead.Signal()
	c.wakeWriter()
}

// hangUp makes the reader and the writer fail. Closing twice does no harm.
func (c *connection) hangUp() { _ = c.socket.Close() }
