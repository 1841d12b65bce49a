package history

import (
	"math/bits"
	"time"
)

// Reader takes a history a batch at a time. It must not keep the slice.
type Reader interface {
	Read(events []Event)
}

// Clock tells the time of an event.
type Clock interface {
	Now() time.Duration
}

// Recorder stamps events, digests them and passes them on. It keeps one batch, never the history.
type Recorder struct {
	clock   Clock
	readers []Reader
	digest  uint64
	used    int
	batch   [128]Event
}

// NewRecorder returns a recorder that feeds the readers.
func NewRecorder(clock Clock, readers ...Reader) *Recorder {
	return &Recorder{clock: clock, readers: readers}
}

// Add records an event and returns it for the caller to fill in before the next Add.
func (r *Recorder) Add(kind Kind) *Event {
	if r.used == len(r.batch) {
		r.Flush()
	}
	event := &r.batch[r.used]
	r.used++
	*event = Event{At: r.clock.Now(), Kind: kind}
	return event
}

// Flush hands the readers what they have not yet seen.
func (r *Recorder) Flush() {
	events := r.batch[:r.used]
	r.digest = fold(r.digest, events)
	for _, reader := range r.readers {
		reader.Read(events)
	}
	r.used = 0
}

// Digest returns a hash of every field of every event flushed so far.
func (r *Recorder) Digest() uint64 { return r.digest }

func fold(digest uint64, events []Event) uint64 {
	pair := func(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }
	for i := range events {
		e := &events[i]
		small := uint64(e.Client)<<32 | uint64(e.Node)<<24 | uint64(e.Kind)<<16 | uint64(e.Cause)<<8 | uint64(e.Flags)
		hash := mix(uint64(e.At)^0xa0761d6478bd642f, uint64(e.Since)^0xe7037ed1a0b428db) +
			mix(pair(uint32(e.Message), uint32(e.Parent))^0x8ebc6af09c88c6e3, pair(uint32(e.Copy), e.Key)^0x589965cc75374cc3) +
			mix(pair(uint32(e.Queue), uint32(e.Branch))^0x1d8e4e27c47d124f, small^0xeb44accab455d165)
		digest = mix(digest^hash, pair(e.Found, e.Value)^0x9e3779b97f4a7c15)
	}
	return digest
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}
