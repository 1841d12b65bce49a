// Package stream is a RabbitMQ stream: a log that consumers read by offset, and only retention shortens.
// It must know nothing of nodes, disks or replication.
package stream

import (
	"slices"
	"sort"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/deque"
)

// Retention says what a stream may drop. It drops whole segments, when it begins a new one.
type Retention struct {
	Bytes   int64
	Age     time.Duration
	Segment int64
}

// Record is a message in a stream. Its Seq is its offset.
type Record struct {
	queue.Entry
	At time.Duration
}

// recordOverhead is about what a message takes in a segment besides its body, in a chunk of its own.
const recordOverhead = 150

// Log is a stream's records. Set its Retention before use.
type Log struct {
	Retention Retention
	records   deque.Deque[Record]
	first     uint64
	segments  []segment // the last is being written
	bytes     int64
}

type segment struct {
	records int
	bytes   int64
}

// First returns the oldest offset kept.
func (l *Log) First() uint64 { return l.first }

// Next returns the offset that the next message will get.
func (l *Log) Next() uint64 { return l.first + uint64(l.records.Len()) }

// Len returns the number of records.
func (l *Log) Len() int { return l.records.Len() }

// Bytes returns what the records take on disk.
func (l *Log) Bytes() int64 { return l.bytes }

// At returns the record at an offset from First to before Next.
func (l *Log) At(offset uint64) *Record { return l.records.At(int(offset - l.first)) }

// Since returns the offset of the first record from a time on.
func (l *Log) Since(at time.Duration) uint64 {
	return l.first + uint64(sort.Search(l.records.Len(), func(i int) bool { return l.records.At(i).At >= at }))
}

// Append adds an entry, filling in its Seq, and passes each that retention drops to dropped.
func (l *Log) Append(now time.Duration, entry *queue.Entry, dropped func(*queue.Entry)) {
	if len(l.segments) == 0 || l.segments[len(l.segments)-1].bytes >= l.Retention.Segment {
		l.segments = append(l.segments, segment{})
		l.Trim(now, dropped)
	}
	entry.Seq = l.Next()
	l.records.Push(Record{*entry, now})
	l.count(entry, 1)
}

func (l *Log) count(entry *queue.Entry, sign int) {
	open, bytes := &l.segments[len(l.segments)-1], int64(sign)*(int64(entry.Size)+recordOverhead)
	open.records += sign
	open.bytes += bytes
	l.bytes += bytes
}

// NextExpiry returns when the oldest closed segment will be too old, or amqp.Forever.
func (l *Log) NextExpiry() time.Duration {
	if len(l.segments) < 2 || l.segments[0].records == 0 || l.Retention.Age == amqp.Forever {
		return amqp.Forever
	}
	return l.records.At(l.segments[0].records-1).At + l.Retention.Age
}

// Trim drops the closed segments that retention does not keep.
func (l *Log) Trim(now time.Duration, dropped func(*queue.Entry)) {
	for ; len(l.segments) > 1; l.segments = l.segments[1:] {
		oldest := l.segments[0]
		if oldest.records > 0 && l.bytes <= l.Retention.Bytes && now-l.records.At(oldest.records-1).At <= l.Retention.Age {
			return
		}
		for range oldest.records {
			dropped(&l.records.Front().Entry)
			l.records.DropFront()
			l.first++
		}
		l.bytes -= oldest.bytes
	}
}

// CutBack forgets the records from an offset on.
func (l *Log) CutBack(offset uint64) {
	for l.Next() > max(offset, l.first) {
		if last := len(l.segments) - 1; l.segments[last].records == 0 {
			l.segments = l.segments[:last]
			continue
		}
		l.count(&l.At(l.Next()-1).Entry, -1)
		l.records.Truncate(l.records.Len() - 1)
	}
}

// Each visits every entry, oldest first.
func (l *Log) Each(visit func(*queue.Entry)) {
	for record := range l.records.All() {
		visit(&record.Entry)
	}
}

// Clone returns a copy that can be changed on its own.
func (l *Log) Clone() *Log {
	clone := *l
	clone.records, clone.segments = l.records.Clone(), slices.Clone(l.segments)
	return &clone
}
