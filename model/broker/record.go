package broker

import (
	"slices"

	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// record is what a node believes about where a queue lives. While there is a master, only it writes one.
type record struct {
	term     uint32 // grows with each master
	revision uint32
	state    availability
	master   holder
	mirrors  []holder // eldest first; shared between nodes, so never changed in place
	group    nodeSet  // the members, if it is replicated
}

// holder is one master or mirror. A promoted mirror keeps its id.
type holder struct {
	node   history.NodeID
	life   uint32
	id     uint32
	since  uint64 // a mirror has been given every entry from this Seq on
	synced bool
}

// availability is whether a queue has a master, and if not, how clients find it.
type availability uint8

const (
	nonexistent availability = iota
	live
	crashed    // unmirrored, and its node is gone
	shutDown   // unmirrored, and its node said that it was stopping
	halted     // mirrored, with no mirror left: publishes are nacked
	orphaned   // its mirrors declined promotion: publishes hang until the master is back
	replicated // a quorum queue or a stream, whose master is only its founder
)

// version64 orders the records of one queue.
type version64 uint64

type sharedRecord struct {
	queue  history.QueueID
	record record
}

func (r *record) version() version64 { return version64(r.term)<<32 | version64(r.revision) }

// firstSeq keeps the entries of one term apart from those of any other.
func (r *record) firstSeq() uint64 { return uint64(r.term) << 36 }

// without returns the record that follows when the queue is left with no master.
func (r record) without(state availability) record {
	r.revision++
	r.state, r.mirrors = state, nil
	return r
}

// holders returns the replicas whose answer a publish waits for.
func (r *record) holders() []holder {
	if r.state != live && r.state != orphaned {
		return nil
	}
	return append([]holder{r.master}, r.mirrors...)
}

// departedSince returns the nodes whose replica in an earlier record is not in this one.
func (r *record) departedSince(earlier *record) nodeSet {
	var departed nodeSet
	holders := r.holders()
	for _, old := range earlier.holders() {
		if !slices.ContainsFunc(holders, func(h holder) bool { return h.id == old.id }) {
			departed |= setOf(old.node)
		}
	}
	return departed
}

func (r *record) mirrorNodes() nodeSet {
	var nodes nodeSet
	for _, m := range r.mirrors {
		nodes |= setOf(m.node)
	}
	return nodes
}

func isSynced(r holder) bool { return r.synced }

// allowedNodes returns where a policy lets mirrors be, and how many it wants.
func allowedNodes(policy topology.Mirroring) (nodes nodeSet, mirrors int) {
	switch policy.Mode {
	case "all":
		return ^nodeSet(0), MaxNodes
	case "exactly":
		return ^nodeSet(0), policy.Copies - 1
	case "nodes":
		for _, node := range policy.Nodes {
			nodes |= setOf(node)
		}
		return nodes, MaxNodes
	}
	return 0, 0
}

// chooseMirrors returns the available nodes that should start a mirror. Which come first is left to chance.
func chooseMirrors(policy topology.Mirroring, r *record, available nodeSet, random *sim.Rand) []history.NodeID {
	allowed, wanted := allowedNodes(policy)
	candidates := slices.Collect((available & allowed &^ r.mirrorNodes() &^ setOf(r.master.node)).all())
	sim.Shuffle(random, candidates)
	return candidates[:max(0, min(len(candidates), wanted-len(r.mirrors)))]
}
