package app

import (
	"sort"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// source stands in for the bodies of one producer's messages: all that is in them follows from the seed and their number.
type source struct {
	env      *Env
	config   *ProducerConfig
	first    history.MessageID
	firstRow uint32
	traits   sim.Rand
	contents []amqp.ContentID // by variant; zero until needed

	// Only if some consumer reads them.
	stamps    []stamp
	lastOfKey []history.MessageID
	undone    history.MessageSet // rolled back, and their place in the key's sequence with them
}

// stamp is what a producer writes into a body that depends on the run.
type stamp struct {
	due      sim.Time
	previous history.MessageID // of its key
}

// Each trait of a message has its own stream, so that none depends on the run or on another.
const (
	keyTrait = iota
	gapTrait
	rollbackTrait
	mixTrait
	repeatTrait
)

func (s *source) trait(id history.MessageID, trait uint64) sim.Rand {
	message := s.traits.Fork(uint64(id - s.first))
	return message.Fork(trait)
}

func (s *source) has(id history.MessageID, trait uint64, chance sim.Chance) bool {
	if chance == 0 {
		return false
	}
	random := s.trait(id, trait)
	return random.Hits(chance)
}

// key returns a message's business key, from 1, or zero if it has none. The lowest are the hottest.
func (s *source) key(id history.MessageID) uint32 {
	keys, skew := s.config.Keys, s.config.Skew
	if keys == 0 {
		return 0
	}
	random := s.trait(id, keyTrait)
	for skew > sim.Certain/2 && keys > 1 {
		hot := max(1, int(scale(uint64(keys), uint64(sim.Certain-skew), uint64(sim.Certain))))
		if !random.Hits(skew) {
			return uint32(1 + hot + random.IntN(keys-hot))
		}
		keys = hot
	}
	return uint32(1 + random.IntN(keys))
}

func (s *source) variantOf(id history.MessageID) int {
	index, weights := 0, s.config.Weights
	if len(weights) > 1 {
		random := s.trait(id, mixTrait)
		index = sort.SearchInts(weights, 1+random.IntN(weights[len(weights)-1]))
	}
	if spread := s.config.Spread; spread > 1 {
		return index*spread + int(s.key(id)-1)%spread
	}
	return index
}

// outgoing returns a message as it is first published.
func (s *source) outgoing(id history.MessageID) outgoing {
	variant := s.variantOf(id)
	content := s.config.Variants[variant].Content
	if s.contents[variant] == 0 {
		s.contents[variant] = s.env.Contents.Add(content)
	}
	return outgoing{Message: amqp.Message{Business: id, ID: uint32(id), Content: s.contents[variant]}, size: int32(content.WireSize())}
}

// version returns the row that a message updates, and the version that it gives the row.
func (s *source) version(id history.MessageID) (row, version uint32) {
	index := uint32(id - s.first)
	if key := s.key(id); key != 0 {
		return s.firstRow + key - 1, index + 1
	}
	return s.firstRow + index, 1
}

// stamp must be called in order of message.
func (s *source) stamp(id history.MessageID, due sim.Time) {
	written := stamp{due: due}
	if key := s.key(id); key != 0 {
		if s.lastOfKey == nil {
			s.lastOfKey = make([]history.MessageID, s.config.Keys+1)
		}
		written.previous, s.lastOfKey[key] = s.lastOfKey[key], id
	}
	s.stamps = append(append(s.stamps, make([]stamp, int(id-s.first)-len(s.stamps))...), written)
}

func (s *source) stampOf(id history.MessageID) stamp { return s.stamps[id-s.first] }

// predecessor returns the message before one of its key, or zero.
func (s *source) predecessor(id history.MessageID) history.MessageID {
	previous := s.stampOf(id).previous
	for previous != 0 && s.undone.Has(previous) {
		previous = s.stampOf(previous).previous
	}
	return previous
}
