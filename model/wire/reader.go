package wire

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/warren/warren/model/amqp"
)

const (
	methodFrame    = 1
	headerFrame    = 2
	bodyFrame      = 3
	heartbeatFrame = 8
	frameEnd       = 0xce
	frameStart     = 7 // type, channel and size
	frameOverhead  = frameStart + 1

	// unfinishedRoom is the least that a client's unfinished messages may take. Channels interleave their
	// frames, so it must hold several of the largest.
	unfinishedRoom = 256 << 20
)

// Reader turns a client's bytes into methods. An error that is an *amqp.Error is the client's, and one to tell it of.
type Reader struct {
	source     *bufio.Reader
	payload    []byte
	frameMax   int
	channelMax uint16
	maxMessage int
	maxPartial int64

	partial     map[uint16]*partial // by channel
	partialSize int64
	fields      fields
}

// partial is a message whose frames have not all come.
type partial struct {
	frame     amqp.Frame
	content   *amqp.Content
	described bool
	missing   uint64
}

func newReader(source io.Reader, frameMax, maxMessage int) *Reader {
	return &Reader{
		source: bufio.NewReaderSize(source, 32<<10), frameMax: frameMax, partial: map[uint16]*partial{},
		maxMessage: maxMessage, maxPartial: max(unfinishedRoom, 2*int64(maxMessage)),
	}
}

// nextFrame passes over heartbeats, and returns a payload that is good until the next call.
func (r *Reader) nextFrame() (kind byte, channel uint16, payload []byte, err error) {
	for {
		if kind, channel, payload, err = r.readFrame(); kind != heartbeatFrame || channel != 0 {
			return kind, channel, payload, err
		}
	}
}

// readFrame, like RabbitMQ, lets a client that has not counted a frame's overhead get away with that.
func (r *Reader) readFrame() (kind byte, channel uint16, payload []byte, err error) {
	start, err := r.source.Peek(frameStart)
	if err != nil {
		return 0, 0, nil, err
	}
	kind, channel = start[0], binary.BigEndian.Uint16(start[1:])
	size := binary.BigEndian.Uint32(start[3:])
	if size > uint32(r.frameMax) {
		return 0, 0, nil, amqp.Errorf(amqp.FrameError, "type %d: frame_too_large, %d bytes where frame_max is %d", kind, size, r.frameMax)
	}
	if whole := int(size) + frameOverhead; cap(r.payload) < whole {
		r.payload = make([]byte, whole)
	}
	frame := r.payload[:size+frameOverhead]
	if _, err := io.ReadFull(r.source, frame); err != nil {
		return 0, 0, nil, err
	}
	if end := frame[len(frame)-1]; end != frameEnd {
		return 0, 0, nil, amqp.Errorf(amqp.FrameError, "type %d: invalid_frame_end_marker, %d", kind, end)
	}
	return kind, channel, frame[frameStart : len(frame)-1], nil
}

// Read returns the next whole method, and its content if it has one. A body over the limit is left out, with
// its Size as it was, for the broker to refuse.
func (r *Reader) Read() (amqp.Frame, *amqp.Content, error) {
	for {
		kind, channel, payload, err := r.nextFrame()
		if err != nil {
			return amqp.Frame{}, nil, err
		}
		message, refusal := r.add(kind, channel, payload)
		switch {
		case refusal != nil:
			return amqp.Frame{}, nil, refusal
		case message.content == nil:
			return message.frame, nil, nil
		case message.described && message.missing == 0:
			delete(r.partial, channel)
			r.partialSize -= message.content.Weight()
			return message.frame, message.content, nil
		}
	}
}

func (r *Reader) add(kind byte, channel uint16, payload []byte) (*partial, *amqp.Error) {
	message := r.partial[channel]
	switch {
	case kind != methodFrame && kind != headerFrame && kind != bodyFrame && kind != heartbeatFrame:
		return nil, amqp.Errorf(amqp.FrameError, "type %d: unknown_frame", kind)
	case channel > r.channelMax:
		return nil, amqp.Errorf(amqp.NotAllowed, "channel %d is above the negotiated channel_max (%d)", channel, r.channelMax)
	case message == nil && kind == methodFrame:
		return r.begin(channel, payload)
	case message == nil:
		return nil, amqp.Errorf(amqp.UnexpectedFrame, "expected method frame, got non method frame instead")
	case !message.described && kind != headerFrame:
		return nil, amqp.Errorf(amqp.UnexpectedFrame, "expected content header for class %d, got non content header frame instead", basicClass)
	case message.described && kind != bodyFrame:
		return nil, amqp.Errorf(amqp.UnexpectedFrame, "expected content body, got non content body frame instead")
	}
	r.partialSize -= message.content.Weight()
	var err *amqp.Error
	if kind == headerFrame {
		err = message.describe(payload, r.maxMessage)
	} else {
		err = message.extend(payload, r.maxMessage)
	}
	if r.partialSize += message.content.Weight(); r.partialSize > r.maxPartial {
		return nil, amqp.Errorf(amqp.ResourceError, "messages begun and not finished take over %d bytes", r.maxPartial)
	}
	return message, err
}

func (r *Reader) begin(channel uint16, payload []byte) (*partial, *amqp.Error) {
	message := &partial{frame: amqp.Frame{Channel: channel}}
	f := &r.fields
	*f = fields{codec: codec{reading: true, data: payload}, Frame: &message.frame}
	id := f.methodID()
	layout := nothing
	if f.Method = byID[id]; f.Method != 0 {
		layout = layouts[f.Method].fields
	} else if f.Answers = okAnswers[id]; f.Answers != 0 {
		f.Method, layout = amqp.OK, layouts[f.Answers].answer
	}
	switch {
	case f.broken || f.Method == 0:
		return nil, amqp.Errorf(amqp.FrameError, "type %d: unknown method %d of class %d", methodFrame, id[1], id[0])
	case id[0] == connectionClass && channel != 0:
		return nil, amqp.Errorf(amqp.CommandInvalid, "unimplemented method")
	case id[0] != connectionClass && channel == 0:
		return nil, amqp.Errorf(amqp.ChannelError, "unexpected method in connection state running")
	case carriesContent(f.Method):
		message.content = &amqp.Content{}
		f.content, r.partial[channel] = message.content, message
		r.partialSize += message.content.Weight()
	}
	if layout(f); f.broken || len(f.data) > 0 {
		return nil, amqp.Errorf(amqp.FrameError, "cannot decode method %d of class %d", id[1], id[0])
	}
	return message, nil
}

func (c *codec) methodID() methodID {
	return methodID{readNumber[uint16](c, 2), readNumber[uint16](c, 2)}
}

func (p *partial) describe(payload []byte, maxMessage int) *amqp.Error {
	c := codec{reading: true, data: payload}
	id := c.methodID()
	p.missing, p.described = readNumber[uint64](&c, 8), true
	switch c.properties(p.content); {
	case id[0] != basicClass:
		return amqp.Errorf(amqp.UnexpectedFrame, "expected content header for class %d, got one for class %d instead", basicClass, id[0])
	case c.broken || len(c.data) > 0:
		return amqp.Errorf(amqp.FrameError, "cannot decode a content header")
	case p.missing > 1<<31-1:
		return amqp.Errorf(amqp.FrameError, "a body of %d bytes is more than the %d allowed", p.missing, maxMessage)
	}
	p.content.Size, p.content.HeaderWeight = int(p.missing), len(payload)+c.weight
	return nil
}

// extend takes memory only as the body comes, whatever size was promised.
func (p *partial) extend(payload []byte, maxMessage int) *amqp.Error {
	if uint64(len(payload)) > p.missing {
		return amqp.Errorf(amqp.FrameError, "a body is longer than the %d bytes that its header gave", p.content.Size)
	}
	p.missing -= uint64(len(payload))
	body := p.content.Body
	if p.content.Size > maxMessage {
		return nil
	}
	if needed := len(body) + len(payload); needed > cap(body) {
		body = append(make([]byte, 0, min(int64(p.content.Size), 2*int64(needed))), body...)
	}
	p.content.Body = append(body, payload...)
	return nil
}
