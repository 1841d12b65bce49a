package broker_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// With a tick time of 5 s a silent node is given up after 5 to 6.25 s, and a failover follows.
const (
	soonestDetection = 4900 * ms
	latestDetection  = 6500 * ms
	healingTime      = 10 * time.Second
)

// split is an experiment in which n1, the master, is cut off while clients publish through it and through n2.
type split struct {
	*lab
	minority, majority *scriptedClient
	streams            []*sim.Timer
	cutAt              sim.Time
}

var partitionModes = map[string]broker.PartitionHandling{
	"ignore": broker.Ignore, "autoheal": broker.Autoheal, "pause_minority": broker.PauseMinority,
}

func splitting(t *testing.T, mode broker.PartitionHandling, experiment func(s *split)) {
	setup{policy: automaticSync, partitions: mode}.run(t, func(l *lab) { experiment(startSplit(l)) })
}

func startSplit(l *lab) *split {
	s := &split{lab: l, minority: l.publisher(n1), majority: l.publisher(n2)}
	s.streams = []*sim.Timer{s.minority.stream(1, 50), s.majority.stream(10001, 50)}
	l.wait(time.Second + 10*ms)
	s.cutAt = l.now()
	return s
}

// publishFor lets the publishers go on for a time, and then stops them.
func (s *split) publishFor(span sim.Time) {
	s.wait(span)
	for _, stream := range s.streams {
		stream.Stop()
	}
	s.wait(5 * ms)
}

func (s *split) confirmedSinceCut(c *scriptedClient) numbers {
	return c.sent(func(p publication) bool { return p.answer == acked && p.answeredAt > s.cutAt })
}

func (s *split) requireTwoMasters() {
	s.Helper()
	s.equal("master seen by n1", s.view(n1).Master, n1)
	between(s.lab, "master seen by n2", s.view(n2).Master, n2, n3)
	for _, c := range []*scriptedClient{s.minority, s.majority} {
		s.equal("pending", c.answered(pending), "")
		between(s.lab, "stall", c.stall(), soonestDetection, latestDetection)
	}
}

// requireLost checks that the cluster is whole and that nobody was nacked, then drains q and returns what it held.
func (s *split) requireLost(want numbers) numbers {
	s.Helper()
	s.requireWholeCluster(2)
	s.equal("nacked", slices.Concat(s.minority.answered(nacked), s.majority.answered(nacked)), "")
	held := s.drain(n2).numbers()
	s.equal("lost", slices.Concat(s.minority.answered(acked), s.majority.answered(acked)).without(held), want)
	s.equal("duplicates", len(held)-len(held.firsts()), 0)
	return held
}

func TestIgnoredPartitionStaysSplitAndLosesWhatTheRestartedSideConfirmed(t *testing.T) {
	splitting(t, broker.Ignore, func(s *split) {
		heal := s.cut(n1, n2, n3)
		s.publishFor(18 * time.Second)
		heal()
		s.wait(time.Minute)
		s.requireTwoMasters()
		s.equal("nodes seen by n1", s.node(n1).ClusterSize(), 1)
		s.restart(n1, stop)
		s.equal("confirmed by n1 during the cut", len(s.confirmedSinceCut(s.minority)), 900)
		s.requireLost(s.confirmedSinceCut(s.minority))
	})
}

func (s *split) addClients(id history.NodeID, count int) (last *scriptedClient) {
	for range count {
		last = s.dial(id)
	}
	return last
}

func TestAutohealDiscardsTheMajorityIfItHasFewerClients(t *testing.T) {
	splitting(t, broker.Autoheal, func(s *split) {
		onN1, onN3 := s.addClients(n1, 3), s.addClients(n3, 1)
		heal := s.cut(n1, n2, n3)
		s.publishFor(18 * time.Second)
		s.requireTwoMasters()
		heal()
		s.wait(healingTime)
		s.equal("ends on n1, n2 and n3", []string{onN1.ended, s.majority.ended, onN3.ended}, []string{"", forcedClosed, forcedClosed})
		s.equal("confirmed by n2 during the cut", len(s.confirmedSinceCut(s.majority)), 900)
		s.requireLost(s.confirmedSinceCut(s.majority))
	})
}

func TestAutohealDiscardsTheMinorityAndMayRestartPartOfTheWinningSide(t *testing.T) {
	restartedN2 := false
	splitting(t, broker.Autoheal, func(s *split) {
		onN3 := s.addClients(n3, 3)
		heal := s.cut(n1, n2, n3)
		s.publishFor(14 * time.Second)
		s.requireTwoMasters()
		heal()
		s.wait(healingTime)
		s.equal("ends on n1 and n3", []string{s.minority.ended, onN3.ended}, []string{forcedClosed, ""})
		restartedN2 = restartedN2 || s.majority.ended == forcedClosed
		s.equal("confirmed by n1 during the cut", len(s.confirmedSinceCut(s.minority)), 700)
		s.requireLost(s.confirmedSinceCut(s.minority))
	})
	if !restartedN2 {
		t.Error("no seed restarted n2")
	}
}

func TestPausedMinorityConfirmsNothingSoNothingIsLost(t *testing.T) {
	splitting(t, broker.PauseMinority, func(s *split) {
		heal := s.cut(n1, n2, n3)
		s.publishFor(18 * time.Second)
		s.equal("confirmed by n1 during the cut", s.confirmedSinceCut(s.minority), "")
		s.equal("end on n1", s.minority.ended, forcedClosed)
		between(s.lab, "time to pause", s.minority.endedAt-s.cutAt, soonestDetection, latestDetection)
		between(s.lab, "stall on n2", s.majority.stall(), soonestDetection, latestDetection)
		s.equal("pending on n2", s.majority.answered(pending), "")
		heal()
		s.wait(healingTime)
		s.equal("n1 is a mirror", slices.Contains(s.view(n1).Mirrors, n1), true)
		s.requireLost(nil)
	})
}

func TestStaggeredCutPausesLaterAndMayDeliverUnconfirmedMessages(t *testing.T) {
	const stagger = 2 * time.Second
	unconfirmedHeld := map[int]bool{}
	splitting(t, broker.PauseMinority, func(s *split) {
		healFirst := s.cut(n1, n2)
		s.wait(stagger)
		healSecond := s.cut(n1, n3)
		s.publishFor(14 * time.Second)
		s.equal("end on n1", s.minority.ended, forcedClosed)
		between(s.lab, "time to pause", s.minority.endedAt-s.cutAt, stagger+soonestDetection, stagger+latestDetection)
		healFirst()
		healSecond()
		s.wait(healingTime)
		unconfirmed := s.minority.answered(pending)
		unconfirmedHeld[len(unconfirmed)-len(unconfirmed.without(s.requireLost(nil)))] = true
	})
	// They are the two seconds' worth that reached n3 alone, and last if it is the one promoted.
	if len(unconfirmedHeld) != 2 || !unconfirmedHeld[0] || !unconfirmedHeld[100] {
		t.Errorf("unconfirmed messages delivered: got %v, want 0 in some seeds and 100 in the rest", unconfirmedHeld)
	}
}

func TestShortCutOnlyStallsUntilTheNextRetransmission(t *testing.T) {
	splitting(t, broker.Ignore, func(s *split) {
		heal := s.cut(n1, n2, n3)
		s.wait(1500 * ms)
		heal()
		s.publishFor(10 * time.Second)
		for _, c := range []*scriptedClient{s.minority, s.majority} {
			between(s.lab, "stall", c.stall(), 2900*ms, 3300*ms)
			s.equal("pending", c.answered(pending), "")
		}
		s.equal("master", s.view(n2).Master, n1)
		s.requireLost(nil)
	})
}

func TestIsolatedMasterKeepsDeliveringInEveryMode(t *testing.T) {
	for name, mode := range partitionModes {
		t.Run(name, func(t *testing.T) {
			setup{policy: automaticSync, partitions: mode}.run(t, func(l *lab) {
				l.fill(n1, 1, 20)
				c := l.consumer(n1, "q", 1, nil)
				l.cut(n1, n2, n3)
				c.acksAtOnce = true
				c.ackAll()
				l.wait(10 * time.Second)
				l.equal("delivered by n1", c.got, "1-20")
				l.equal("delivered by the majority", l.drain(n2), "1-20R")
			})
		})
	}
}
