package history

// MessageSet is a set of messages, at a bit each. The zero value is empty.
type MessageSet []uint64

// Has reports whether a message is in the set.
func (s MessageSet) Has(id MessageID) bool {
	return int(id/64) < len(s) && s[id/64]&(1<<(id%64)) != 0
}

// Add puts a message in the set, and reports whether it is new.
func (s *MessageSet) Add(id MessageID) bool {
	if s.Has(id) {
		return false
	}
	for int(id/64) >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[id/64] |= 1 << (id % 64)
	return true
}
