// Package wire is AMQP 0-9-1 as bytes, from the broker's side, with RabbitMQ's errata.
// It must know nothing of what a method does, or of sockets and time.
package wire

import (
	"encoding/binary"
	"math"

	"github.com/warren/warren/model/amqp"
)

// codec reads or writes the fields of one frame, so that each layout is described once for both.
// When writing, it changes nothing that it is pointed at.
type codec struct {
	reading bool
	data    []byte // what is left to read, or what has been written
	broken  bool
	depth   int
	weight  int // about what the tables read so far take in memory, beyond their bytes
}

// take returns the next bytes. Past the end it returns nil, and the codec is broken.
func (c *codec) take(length uint64) []byte {
	if length > uint64(len(c.data)) {
		c.broken, c.data = true, nil
		return nil
	}
	taken := c.data[:length]
	c.data = c.data[length:]
	return taken
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// number is an integer of that many bytes.
func number[N integer](c *codec, width int, n *N) {
	var bytes [8]byte
	if c.reading {
		copy(bytes[8-width:], c.take(uint64(width)))
		*n = N(binary.BigEndian.Uint64(bytes[:]))
		return
	}
	binary.BigEndian.PutUint64(bytes[:], uint64(*n))
	c.data = append(c.data, bytes[8-width:]...)
}

// constant is a field that is written as given, and ignored when read.
func (c *codec) constant(width, value int) { number(c, width, &value) }

func (c *codec) text(width int, text *string) {
	length := uint64(len(*text))
	if width == 1 {
		length = min(length, math.MaxUint8)
	}
	if number(c, width, &length); c.reading {
		*text = string(c.take(length))
	} else {
		c.data = append(c.data, (*text)[:length]...)
	}
}

func (c *codec) short(texts ...*string) {
	for _, text := range texts {
		c.text(1, text)
	}
}

func (c *codec) long(text *string) { c.text(4, text) }

// bits is up to eight flags in a byte, the first lowest.
func (c *codec) bits(flags *amqp.Flags, order ...amqp.Flags) {
	var packed uint8
	for i, flag := range order {
		if flags.Has(flag) {
			packed |= 1 << i
		}
	}
	if number(c, 1, &packed); c.reading {
		for i, flag := range order {
			*flags |= flag.When(packed&(1<<i) != 0)
		}
	}
}
