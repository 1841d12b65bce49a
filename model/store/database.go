package store

// Database holds tables of versioned rows, which outlive every fault.
type Database struct{ Server }

// Session is a connection to the database. Its open transaction ends when it does.
type Session uint32

// Table maps small, dense keys to versions. A missing row has version zero, so a unique key is a row
// that can only ever go to version one.
type Table struct {
	pages []*[pageRows]uint32 // nil where no row is written, as a group may see few of all the keys
	locks map[uint32]Session
}

const pageRows = 256

// Version reads a row as last committed.
func (t *Table) Version(key uint32) uint32 {
	if page := int(key / pageRows); page < len(t.pages) && t.pages[page] != nil {
		return t.pages[page][key%pageRows]
	}
	return 0
}

// Write commits a row's version, unless it already has that one or a later.
func (t *Table) Write(key, version uint32) {
	page := int(key / pageRows)
	if missing := page + 1 - len(t.pages); missing > 0 {
		t.pages = append(t.pages, make([]*[pageRows]uint32, missing)...)
	}
	if t.pages[page] == nil {
		t.pages[page] = new([pageRows]uint32)
	}
	row := &t.pages[page][key%pageRows]
	*row = max(*row, version)
}

// Lock takes a row for an open transaction, and reports whether it was free.
func (t *Table) Lock(key uint32, session Session) bool {
	if _, taken := t.locks[key]; taken {
		return false
	}
	if t.locks == nil {
		t.locks = map[uint32]Session{}
	}
	t.locks[key] = session
	return true
}

// Unlock ends a session's hold on a row, if it has one.
func (t *Table) Unlock(key uint32, session Session) {
	if holder, taken := t.locks[key]; taken && holder == session {
		delete(t.locks, key)
	}
}
