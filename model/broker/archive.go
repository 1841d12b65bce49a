package broker

import "github.com/warren/warren/model/queue"

// archive is a copy of a queue's entries that only a restart or a promotion reads. They are added in order of Seq.
// All but the newest are packed, since every disk and every mirror has a backlog once more.
type archive struct {
	recent      numbered[queue.Entry]
	segments    numbered[segment] // by Seq / segmentSpan
	packedCount int
}

// segment is the entries of one span of Seq.
type segment struct {
	present uint64 // a bit for each that has not been removed since
	packed  queue.Packed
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
		for entry := range s.packed.All() {
			if s.present&segmentBit(entry.Seq) != 0 {
				entries = append(entries, *entry)
			}
		}
	}
	for _, entry := range a.recent.all() {
		entries = append(entries, *entry)
	}
	return entries
}

func (a *archive) packOldest() {
	var present uint64
	span, entries := a.recent.oldest()/segmentSpan, make([]queue.Entry, 0, segmentSpan)
	for a.recent.len() > 0 && a.recent.oldest()/segmentSpan == span {
		seq := a.recent.oldest()
		entries, present = append(entries, *a.recent.find(seq)), present|segmentBit(seq)
		a.recent.remove(seq)
	}
	*a.segments.add(span) = segment{present, queue.Pack(entries)}
	a.packedCount += len(entries)
}
