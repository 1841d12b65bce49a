package sim

import (
	"time"

	"github.com/warren/warren/sim/deque"
)

// WritebackAge is how long Linux leaves a written file unsynced (vm.dirty_expire_centisecs).
const WritebackAge = 30 * time.Second

// DiskSpeed is how long a flush takes.
type DiskSpeed struct {
	Write Time
	Sync  Time // on top of that; each takes from half to one and a half times this
}

// Disk is a machine's storage.
type Disk struct {
	process  *Process
	random   Rand
	speed    DiskSpeed
	slowdown Time
}

// NewDisk gives a process a disk.
func NewDisk(process *Process, speed DiskSpeed) *Disk {
	return &Disk{process: process, random: process.network.kernel.Stream("disk " + process.name), speed: speed}
}

// FlushTime draws how long one flush takes.
func (d *Disk) FlushTime(withSync bool) Time {
	duration := d.speed.Write + d.slowdown
	if withSync {
		duration += d.random.Between(d.speed.Sync/2, d.speed.Sync+d.speed.Sync/2)
	}
	return duration
}

// AddSlowdown changes the time added to every flush. A negative amount takes it back.
func (d *Disk) AddSlowdown(amount Time) { d.slowdown += amount }

// Journal is an append-only file of records. A record is buffered in the process, then written to the
// machine's cache, then synced. A crash loses the first kind and a power loss the first two.
//
// Only the unsynced tail is kept: a synced record is handed to the owner, who folds it into a state.
type Journal[R any] struct {
	disk    *Disk
	synced  func(record *R)
	flushed func()
	io      *Timer

	tail       deque.Deque[R]
	written    int // the first records of the tail are in the machine's cache
	dirtySince Time
	flushing   int // the records after those are being flushed
	withSync   bool
}

// NewJournal opens a journal. Each record goes to synced, in order, once nothing can lose it;
// flushed is called when a Flush completes.
func NewJournal[R any](disk *Disk, synced func(record *R), flushed func()) *Journal[R] {
	j := &Journal[R]{disk: disk, synced: synced, flushed: flushed}
	j.io = disk.process.NewTimer(j.finishFlush)
	return j
}

// Append buffers a record and returns it for the caller to fill in.
func (j *Journal[R]) Append() *R { return j.tail.Grow() }

// Buffered returns how many records no Flush has taken yet.
func (j *Journal[R]) Buffered() int { return j.tail.Len() - j.written - j.flushing }

// Flushing reports whether a Flush is under way.
func (j *Journal[R]) Flushing() bool { return j.io.IsSet() }

// Flush starts writing the buffered records, and syncing them if asked. None may be under way.
func (j *Journal[R]) Flush(withSync bool) {
	j.flushing, j.withSync = j.Buffered(), withSync
	j.io.SetAfter(j.disk.FlushTime(withSync))
}

func (j *Journal[R]) finishFlush() {
	j.writeBackIfDue()
	if j.written == 0 {
		j.dirtySince = j.now()
	}
	j.written += j.flushing
	j.flushing = 0
	if j.withSync {
		j.syncWritten()
	}
	j.flushed()
}

// SyncNow makes every record safe at once, as the last act of a clean shutdown.
func (j *Journal[R]) SyncNow() {
	j.io.Stop()
	j.written, j.flushing = j.tail.Len(), 0
	j.syncWritten()
}

// Crash loses the buffered records, for when the process has died. It returns what is left unsynced.
func (j *Journal[R]) Crash() *deque.Deque[R] {
	j.io.Stop()
	j.flushing = 0
	j.tail.Truncate(j.written)
	j.writeBackIfDue()
	return &j.tail
}

// LosePower loses every record that is not synced.
func (j *Journal[R]) LosePower() {
	j.Crash().Truncate(0)
	j.written = 0
}

func (j *Journal[R]) writeBackIfDue() {
	if j.written > 0 && j.now() >= j.dirtySince+WritebackAge {
		j.syncWritten()
	}
}

func (j *Journal[R]) syncWritten() {
	for ; j.written > 0; j.written-- {
		j.synced(j.tail.Front())
		j.tail.DropFront()
	}
}

func (j *Journal[R]) now() Time { return j.disk.process.network.kernel.now }
