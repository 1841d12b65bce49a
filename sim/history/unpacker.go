package history

// Unpacker passes a history on with each event of a batch turned into one for each message in it.
type Unpacker struct {
	readers  []Reader
	batches  map[MessageID][]MessageID
	unpacked []Event
}

// NewUnpacker returns an unpacker that feeds the readers.
func NewUnpacker(readers ...Reader) *Unpacker {
	return &Unpacker{readers: readers, batches: map[MessageID][]MessageID{}}
}

// Read implements Reader.
func (u *Unpacker) Read(events []Event) {
	u.unpacked = u.unpacked[:0]
	for _, e := range events {
		items := u.batches[e.Message]
		switch {
		case e.Kind == Packed:
			u.batches[e.Parent] = append(u.batches[e.Parent], e.Message)
		case len(items) > 0 && (e.Kind == FaultBegan || e.Kind == Unfinished):
			items = items[:1]
		}
		if len(items) == 0 {
			u.unpacked = append(u.unpacked, e)
		}
		for _, e.Message = range items {
			u.unpacked = append(u.unpacked, e)
		}
	}
	for _, reader := range u.readers {
		reader.Read(u.unpacked)
	}
}
