package history

// MessageSet is a set of messages, at a bit for each between its least and its greatest. The zero value is empty.
type MessageSet struct {
	words   []uint64
	skipped uint32 // words, before the first
}

// Has reports whether a message is in the set.
func (s *MessageSet) Has(id MessageID) bool {
	i := uint32(id/64) - s.skipped
	return i < uint32(len(s.words)) && s.words[i]&(1<<(id%64)) != 0
}

// Add puts a message in the set, and reports whether it is new.
func (s *MessageSet) Add(id MessageID) bool {
	if s.Has(id) {
		return false
	}
	word := uint32(id / 64)
	switch length := uint32(len(s.words)); {
	case length == 0:
		s.skipped = word
	case word < s.skipped:
		first := word - min(word, length) // with room to spare, as more may come in falling order
		s.words, s.skipped = append(make([]uint64, s.skipped-first), s.words...), first
	}
	for word-s.skipped >= uint32(len(s.words)) {
		s.words = append(s.words, 0)
	}
	s.words[word-s.skipped] |= 1 << (id % 64)
	return true
}
