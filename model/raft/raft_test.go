package raft_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/model/raft"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// group is members whose mail and disks a test holds up as it likes. Member 1 leads the first term.
type group struct {
	kernel *sim.Kernel
	hosts  []*host // by ID; the first is unused
	mail   []func()
	cut    map[[2]history.NodeID]bool
	// sent, if set, follows each delivery, and can stop the rest by cutting links.
	sent func()
}

type host struct {
	*raft.Member[int]
	group   *group
	id      history.NodeID
	write   sim.Time
	applied []int
}

const (
	quickDisk = time.Millisecond
	stuckDisk = time.Hour
)

func newGroup() *group {
	const size = 3
	g := &group{kernel: sim.NewKernel(1), hosts: make([]*host, size+1), cut: map[[2]history.NodeID]bool{}}
	for id := 1; id <= size; id++ {
		g.place(history.NodeID(id), 1)
	}
	for _, h := range g.hosts[1:] {
		h.start()
	}
	g.wait()
	return g
}

func (g *group) place(id, founder history.NodeID) *host {
	h := &host{group: g, id: id, write: quickDisk}
	config := raft.Config[int]{ID: id, Founder: founder, Random: sim.NewRand(uint64(id), "raft"), Pool: &raft.Pool[int]{}}
	for other := 1; other < len(g.hosts); other++ {
		config.Members = append(config.Members, history.NodeID(other))
	}
	h.Member, g.hosts[id] = raft.New(config, h), h
	return h
}

func (h *host) start() {
	h.Start(func(other history.NodeID) bool { return !h.group.cut[[2]history.NodeID{h.id, other}] })
}

// split lets only the members of one side reach each other.
func (g *group) split(side ...history.NodeID) {
	for _, a := range g.hosts[1:] {
		for _, b := range g.hosts[1:] {
			link, cut := [2]history.NodeID{a.id, b.id}, !slices.Contains(side, a.id) || !slices.Contains(side, b.id)
			if a != b && g.cut[link] != cut {
				g.cut[link] = cut
				a.SetReachable(b.id, !cut)
			}
		}
	}
}

func (g *group) wait() {
	for range 15_000 {
		for len(g.mail) > 0 {
			next := g.mail[0]
			g.mail = g.mail[1:]
			if next(); g.sent != nil {
				g.sent()
			}
		}
		g.kernel.RunUntil(g.kernel.Now() + time.Millisecond)
	}
}

func (h *host) post(to history.NodeID, deliver func(*host)) {
	h.group.mail = append(h.group.mail, func() {
		if !h.group.cut[[2]history.NodeID{h.id, to}] {
			deliver(h.group.hosts[to])
		}
	})
}

func (h *host) Send(to history.NodeID, message *raft.Message[int]) {
	h.post(to, func(other *host) { other.Receive(h.id, message) })
}

func (h *host) SendSnapshot(to history.NodeID, term uint64, at raft.Position) {
	state := slices.Clone(h.applied)
	h.post(to, func(other *host) {
		if other.Install(term, at) {
			other.applied = state
		}
	})
}

func (h *host) Apply(command *int) {
	if *command != 0 {
		h.applied = append(h.applied, *command)
	}
}

func (h *host) WantFlush()                      { h.group.mail = append(h.group.mail, h.Flush) }
func (h *host) NewTimer(fire func()) *sim.Timer { return h.group.kernel.NewTimer(fire) }
func (h *host) WriteTime() sim.Time             { return h.write }
func (*host) LeadingChanged()                   {}

func (h *host) expectApplied(t *testing.T, want ...int) {
	t.Helper()
	if !slices.Equal(h.applied, want) {
		t.Errorf("member %d has applied %v, want %v", h.id, h.applied, want)
	}
}

// wipe replaces a member with one that has an empty disk.
func (g *group) wipe(id history.NodeID) {
	g.hosts[id].Stop(false)
	g.place(id, 0).start()
}

func TestAnEntryCommitsOnlyOnceAMajorityHasItOnDisk(t *testing.T) {
	g := newGroup()
	g.hosts[2].write, g.hosts[3].write = stuckDisk, stuckDisk
	*g.hosts[1].Propose() = 7
	g.wait()
	g.split(1) // and back, so that the followers are asked how far they are
	g.split(1, 2, 3)
	g.wait()
	g.hosts[1].expectApplied(t)
	g.kernel.RunUntil(2 * stuckDisk)
	g.wait()
	g.hosts[1].expectApplied(t, 7)
}

func TestAWipedMemberCountsTowardsNoCommitUntilAMajorityOfTheOthersAdmitsIt(t *testing.T) {
	g := newGroup()
	g.split(1, 3)
	g.wipe(3)
	*g.hosts[1].Propose() = 7
	g.wait()
	g.hosts[1].expectApplied(t)
	g.split(1, 2, 3)
	g.wait()
	g.split(1, 3)
	*g.hosts[1].Propose() = 8
	g.wait()
	g.hosts[1].expectApplied(t, 7, 8)
}

func TestAWipedMemberVotesForNobodyUntilItHasCaughtUp(t *testing.T) {
	g := newGroup()
	g.split(1, 3)
	*g.hosts[1].Propose() = 7
	g.wait()
	g.split(2, 3)
	g.wipe(3)
	g.wait()
	if g.hosts[2].Leading() {
		t.Error("a member that lacks a committed entry was elected by one that has forgotten it")
	}
	g.split(1, 2, 3)
	g.wait()
	g.hosts[2].expectApplied(t, 7)
}

// A majority may hold an entry of an earlier term and still lose it: figure 8 of the Raft paper.
func TestALeaderCommitsEarlierTermsOnlyWithAnEntryOfItsOwn(t *testing.T) {
	g := newGroup()
	leader, follower := g.hosts[1], g.hosts[2]
	g.split(1)
	for command := 1; command <= 300; command++ { // more than one message carries
		*leader.Propose() = command
	}
	g.wait()
	leader.Stop(true)
	leader.start()
	before := follower.Last().Index
	g.sent = func() {
		if follower.Last().Index > before {
			follower.Flush() // which starts to write the first message's entries alone
			follower.write, g.sent = stuckDisk, nil
		}
	}
	g.split(1, 2)
	g.wait()
	if !leader.Leading() || follower.Last() != leader.Last() {
		t.Fatalf("the leader's log ends at %v, and the follower's at %v", leader.Last(), follower.Last())
	}
	leader.expectApplied(t)
}
