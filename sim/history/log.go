package history

import "time"

// Log is a whole history, kept in memory.
type Log struct {
	Cast     Cast
	Events   []Event
	CutShort string // why it stops before the end of its run, as words that follow "the run"
}

// Read implements Reader.
func (l *Log) Read(events []Event) { l.Events = append(l.Events, events...) }

// Replay feeds the events to readers, and returns their digest.
func (l *Log) Replay(readers ...Reader) uint64 {
	recorder := NewRecorder(stoppedClock{}, readers...)
	for _, e := range l.Events {
		*recorder.Add(e.Kind) = e
	}
	recorder.Flush()
	return recorder.Digest()
}

type stoppedClock struct{}

func (stoppedClock) Now() time.Duration { return 0 }
