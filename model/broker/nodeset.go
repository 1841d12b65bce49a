package broker

import (
	"iter"
	"math/bits"

	"github.com/warren/warren/sim/history"
)

// nodeSet has one bit for each node.
type nodeSet uint32

func setOf(node history.NodeID) nodeSet { return 1 << node }

func (s nodeSet) has(node history.NodeID) bool { return s&setOf(node) != 0 }

func (s nodeSet) size() int { return bits.OnesCount32(uint32(s)) }

func (s nodeSet) lowest() history.NodeID { return history.NodeID(bits.TrailingZeros32(uint32(s))) }

func (s nodeSet) all() iter.Seq[history.NodeID] {
	return func(yield func(history.NodeID) bool) {
		for ; s != 0 && yield(s.lowest()); s &= s - 1 {
		}
	}
}
