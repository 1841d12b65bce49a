package serve

import (
	"math"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
)

// The model paces deliveries from queues. These bound what else can pile up for a client that does not read.
const (
	mostAnswerBytes = 16 << 20  // beyond which it is not read from
	mostReplyBytes  = 256 << 20 // of direct replies, beyond which it is dropped
	parcelWeight    = 200       // with its arguments
)

// outbox is the frames that wait to be written to a client.
type outbox struct {
	queued      []parcel
	writing     []parcel
	answerBytes int64
	replyBytes  int64
	farewell    bool // the last frame queued closes the connection in good order
	wake        chan struct{}
}

// count adds a parcel to the bytes that wait, or with a sign of -1 takes it away.
func (o *outbox) count(p *parcel, sign int64) {
	o.answerBytes += sign * parcelWeight // a delivery's too, as a client can ask a stream for them without end
	switch {
	case p.content == nil:
	case p.frame.Method != amqp.BasicDeliver:
		o.answerBytes += sign * p.content.Weight()
	case strings.HasPrefix(p.content.RoutingKey, amqp.DirectReplyTo):
		o.replyBytes += sign * p.content.Weight()
	}
}

func (o *outbox) push(p parcel) {
	o.count(&p, 1)
	o.farewell = p.frame.Method == amqp.ConnectionClose || p.frame.Answers == amqp.ConnectionClose
	if o.queued = append(o.queued, p); len(o.queued) == 1 {
		o.wakeWriter()
	}
}

// listContents makes what waits here count towards the memory alarm, though its queue has let go of it.
func (o *outbox) listContents(keep func(amqp.ContentID)) {
	for _, parcels := range [...][]parcel{o.queued, o.writing} {
		for i := range parcels {
			keep(parcels[i].frame.Message.Content)
		}
	}
}

func (o *outbox) wakeWriter() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// write runs until the connection has ended and all is written, or the client takes nothing for too long.
func (c *connection) write() {
	idle := time.Duration(math.MaxInt64)
	if c.session.Heartbeat > 0 {
		idle = c.session.Heartbeat / 2
	}
	beat := time.NewTicker(idle)
	defer beat.Stop()
	var ended, dropped bool
	for !ended {
		beats := false
		select {
		case <-c.wake:
		case <-beat.C:
			beats = true
		}
		c.server.mutex.Lock()
		c.writing, c.queued, ended, dropped, beats = c.queued, c.writing, c.ended, c.dropped, beats && !c.silent
		if c.server.mutex.Unlock(); beats {
			c.session.WriteHeartbeat()
		}
		for i := range c.writing {
			c.session.Write(&c.writing[i].frame, c.writing[i].content)
		}
		if c.session.Flush() != nil {
			c.server.do(c.end)
			c.hangUp()
			return
		}
		if len(c.writing) > 0 {
			c.server.do(c.reportWritten)
		}
	}
	if dropped {
		c.hangUp()
	} else {
		c.linger.Reset(lingerTime)
	}
}

func (c *connection) reportWritten() {
	batch, written := c.writing, amqp.Frame{Method: amqp.Written}
	report := func() {
		if written.Tag > 0 && !c.ended {
			c.model.Send(&written, nil)
		}
	}
	for i := range batch {
		c.count(&batch[i], -1)
		if frame := &batch[i].frame; frame.Method == amqp.BasicDeliver {
			if frame.Channel != written.Channel {
				report()
				written.Channel, written.Tag = frame.Channel, 0
			}
			written.Tag++
		}
	}
	report()
	clear(batch)
	c.writing = batch[:0]
	c.mayRead.Signal()
}

// Write implements io.Writer for the session, which writes no more than a frame or a buffer at a time.
func (c *connection) Write(bytes []byte) (int, error) {
	_ = c.socket.SetWriteDeadline(time.Now().Add(sendTimeout)) // an error here is that of the Write
	return c.socket.Write(bytes)
}
