package checkers

// sequence is a list that only grows. It does so by blocks, where a slice would leave copies four times its own
// size for the collector. The zero value is empty.
type sequence[T any] struct {
	full [][]T
	last []T
}

const sequenceBlock = 4096

func (s *sequence[T]) len() int { return len(s.full)*sequenceBlock + len(s.last) }

func (s *sequence[T]) add(item T) {
	if len(s.last) == sequenceBlock {
		s.full, s.last = append(s.full, s.last), make([]T, 0, sequenceBlock)
	}
	s.last = append(s.last, item)
}

func (s *sequence[T]) at(i int) T {
	if block := i / sequenceBlock; block < len(s.full) {
		return s.full[block][i%sequenceBlock]
	}
	return s.last[i%sequenceBlock]
}
