package wire

import (
	"bufio"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/warren/warren/model/amqp"
)

// Writer turns methods into bytes. It holds them until Flush, which also reports any error.
type Writer struct {
	sink     *bufio.Writer
	frameMax int
	frame    amqp.Frame
	fields   fields
}

func newWriter(sink io.Writer, frameMax int) *Writer {
	return &Writer{sink: bufio.NewWriterSize(sink, 32<<10), frameMax: frameMax}
}

// Write takes a method, and its content if it has one.
func (w *Writer) Write(frame *amqp.Frame, content *amqp.Content) {
	f, l := &w.fields, layouts[frame.Method]
	w.frame, f.Frame, f.content = *frame, &w.frame, content
	if frame.Method == amqp.OK {
		l = layouts[frame.Answers]
		l.id[1], l.fields = l.ok, l.answer
	}
	w.writeMethod(frame.Channel, l.id, l.fields)
	if content == nil {
		return
	}
	if name, value := frame.AddedHeader(); name != "" {
		content = new(*content)
		if content.Headers = maps.Clone(content.Headers); content.Headers == nil {
			content.Headers = amqp.Table{}
		}
		content.Headers[name] = value
	}
	w.begin(methodID{basicClass, 0})
	f.constant(8, len(content.Body))
	f.properties(content)
	w.writeFrame(headerFrame, frame.Channel, f.data)
	for part := range slices.Chunk(content.Body, w.frameMax-frameOverhead) {
		w.writeFrame(bodyFrame, frame.Channel, part)
	}
}

// WriteHeartbeat takes a heartbeat.
func (w *Writer) WriteHeartbeat() { w.writeFrame(heartbeatFrame, 0, nil) }

// Flush writes what it holds, and returns the first error since the Writer was made.
func (w *Writer) Flush() error { return w.sink.Flush() }

func (w *Writer) begin(id methodID) {
	w.fields.data = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(w.fields.data[:0], id[0]), id[1])
}

func (w *Writer) writeMethod(channel uint16, id methodID, layout func(*fields)) {
	w.begin(id)
	layout(&w.fields)
	w.writeFrame(methodFrame, channel, w.fields.data)
}

// writeFrame leaves errors to Flush, as bufio keeps the first.
func (w *Writer) writeFrame(kind byte, channel uint16, payload []byte) {
	start := binary.BigEndian.AppendUint16(append(w.sink.AvailableBuffer(), kind), channel)
	_, _ = w.sink.Write(binary.BigEndian.AppendUint32(start, uint32(len(payload))))
	_, _ = w.sink.Write(payload)
	_ = w.sink.WriteByte(frameEnd)
}
