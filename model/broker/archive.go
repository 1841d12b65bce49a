package broker

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// archive is a copy of a queue's entries that only a restart or a promotion reads. They are added in order of Seq.
// All but the newest are packed into a fifth of the room, since every disk and every mirror has a backlog once more.
type archive struct {
	recent      numbered[queue.Entry]
	segments    numbered[segment] // by Seq / segmentSpan
	packedCount int
}

// segment is the entries of one span of Seq, each written as its differences from the one before.
type segment struct {
	present uint64 // a bit for each that has not been removed since
	packed  []byte
}

const (
	segmentSpan = 64
	// mostRecent is more than a span, so that no entry is yet to come in the one that is packed.
	mostRecent = 4 * segmentSpan
)

func segmentBit(seq uint64) uint64 { return 1 << (seq % segmentSpan) }

func (a *archive) len() int { return a.recent.len() + a.packedCount }

func (a *archive) add(entry *queue.Entry) {
	if *a.recent.add(entry.Seq) = *entry; a.recent.len() > mostRecent {
		a.packOldest()
	}
}

func (a *archive) has(seq uint64) bool { return a.recent.find(seq) != nil || a.segmentWith(seq) != nil }

func (a *archive) segmentWith(seq uint64) *segment {
	if s := a.segments.find(seq / segmentSpan); s != nil && s.present&segmentBit(seq) != 0 {
		return s
	}
	return nil
}

func (a *archive) remove(seq uint64) {
	if a.packedCount == 0 || a.recent.len() > 0 && seq >= a.recent.oldest() {
		a.recent.remove(seq)
	} else if s := a.segmentWith(seq); s != nil {
		a.packedCount--
		if s.present &^= segmentBit(seq); s.present == 0 {
			a.segments.remove(seq / segmentSpan)
		}
	}
}

// values returns a copy of every entry, in order.
func (a *archive) values() []queue.Entry {
	entries := make([]queue.Entry, 0, a.len())
	for _, s := range a.segments.all() {
		var fields entryFields
		for rest := s.packed; len(rest) > 0; {
			for i := range fields {
				difference, size := binary.Varint(rest)
				fields[i], rest = fields[i]+difference, rest[size:]
			}
			if entry := fields.entry(); s.present&segmentBit(entry.Seq) != 0 {
				entries = append(entries, entry)
			}
		}
	}
	for _, entry := range a.recent.all() {
		entries = append(entries, *entry)
	}
	return entries
}

func (a *archive) packOldest() {
	var s segment
	var before entryFields
	span, packed := a.recent.oldest()/segmentSpan, make([]byte, 0, 2*segmentSpan*len(before))
	for a.recent.len() > 0 && a.recent.oldest()/segmentSpan == span {
		seq := a.recent.oldest()
		fields := fieldsOf(a.recent.find(seq))
		for i := range fields {
			packed = binary.AppendVarint(packed, fields[i]-before[i])
		}
		before, s.present = fields, s.present|segmentBit(seq)
		a.recent.remove(seq)
	}
	s.packed = slices.Clone(packed)
	*a.segments.add(span) = s
	a.packedCount += bits.OnesCount64(s.present)
}

// entryFields is the whole of an entry, as numbers.
type entryFields [10]int64

func fieldsOf(e *queue.Entry) entryFields {
	small := int64(e.Priority)<<1 | int64(e.Storage)<<9 | int64(e.Losses)<<17
	if e.Redelivered {
		small |= 1
	}
	return entryFields{
		int64(e.Business), int64(e.ID), int64(e.Branch), int64(e.Content),
		int64(e.Seq), int64(e.Deadline), int64(e.Copy), int64(e.Size), int64(e.Returns), small,
	}
}

func (f *entryFields) entry() queue.Entry {
	return queue.Entry{
		Message: amqp.Message{Business: history.MessageID(f[0]), ID: uint32(f[1]), Branch: history.QueueID(f[2]), Content: amqp.ContentID(f[3])},
		Seq:     uint64(f[4]), Deadline: time.Duration(f[5]), Copy: history.CopyID(f[6]), Size: uint32(f[7]), Returns: uint32(f[8]),
		Redelivered: f[9]&1 != 0, Priority: uint8(f[9] >> 1), Storage: queue.Storage(f[9] >> 9), Losses: uint8(f[9] >> 17),
	}
}
