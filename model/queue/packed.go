package queue

import (
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// Packed is entries, each written as its differences from the one before. Neighbours in a queue are much alike,
// so they take about a fifth of the room. It never changes.
type Packed []byte

// packSize is how many entries are worth packing together.
const packSize = 64

// Pack returns entries in that form.
func Pack(entries []Entry) Packed {
	var before entryFields
	packed := make([]byte, 0, 2*packSize*len(before))
	for i := range entries {
		fields := fieldsOf(&entries[i])
		for f := range fields {
			packed = binary.AppendVarint(packed, fields[f]-before[f])
		}
		before = fields
	}
	return slices.Clone(packed)
}

// All yields the entries in order, each good until the next.
func (p Packed) All() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		var fields entryFields
		var entry Entry
		for rest := p; len(rest) > 0; {
			for f := range fields {
				difference, size := binary.Varint(rest)
				fields[f], rest = fields[f]+difference, rest[size:]
			}
			if entry = fields.entry(); !yield(&entry) {
				return
			}
		}
	}
}

// entryFields is the whole of an entry, as numbers.
type entryFields [10]int64

func fieldsOf(e *Entry) entryFields {
	small := int64(e.Priority)<<1 | int64(e.Storage)<<9 | int64(e.Losses)<<17
	if e.Redelivered {
		small |= 1
	}
	return entryFields{
		int64(e.Business), int64(e.ID), int64(e.Branch), int64(e.Content),
		int64(e.Seq), int64(e.Deadline), int64(e.Copy), int64(e.Size), int64(e.Returns), small,
	}
}

func (f *entryFields) entry() Entry {
	return Entry{
		Message: amqp.Message{Business: history.MessageID(f[0]), ID: uint32(f[1]), Branch: history.QueueID(f[2]), Content: amqp.ContentID(f[3])},
		Seq:     uint64(f[4]), Deadline: time.Duration(f[5]), Copy: history.CopyID(f[6]), Size: uint32(f[7]), Returns: uint32(f[8]),
		Redelivered: f[9]&1 != 0, Priority: uint8(f[9] >> 1), Storage: Storage(f[9] >> 9), Losses: uint8(f[9] >> 17),
	}
}
