package sim

import "math"

const never = Time(math.MaxInt64)

// Heartbeat says how one end of a connection notices that the other has gone silent.
// Beats are never sent: their absence is computed when something breaks. The zero value never notices.
type Heartbeat struct {
	Interval Time // between the peer's beats on an idle connection
	Soonest  Time // the least and the most silence that this end takes to give up
	Latest   Time
}

// silence is why one end of a connection hears nothing, and what it will do about it.
type silence struct {
	heartbeat Heartbeat
	lastHeard Time
	giveUp    *Timer
	suspicion *suspicion

	stalled      bool // the inbound path is cut, or waits for a retransmission since its repair
	stalledSince Time // when the first packet was dropped, or will be if the cut lasts
	retransmit   *Timer

	muted       bool // this end is too busy to send heartbeats
	blackholed  bool
	vanished    bool // this end lost power
	forgotten   bool // and its machine is back, to answer any packet with a reset
	sentUnheard bool // this end has written to a peer that is gone
}

func (s *silence) stopTimers() {
	if s.giveUp != nil {
		s.giveUp.Stop()
		s.retransmit.Stop()
	}
	if s.suspicion != nil {
		s.suspicion.timer.Stop()
	}
}

// suspicion is a second failure detector, which leaves the connection open.
type suspicion struct {
	soonest, latest Time
	timer           *Timer
	raised          bool
}

// Suspect tells changed when the peer has been silent for from soonest to latest, and when it is heard again.
func (s *Socket[F]) Suspect(soonest, latest Time, changed func(suspected bool)) {
	watch := &suspicion{soonest: soonest, latest: latest}
	watch.timer = s.process.NewTimer(func() {
		watch.raised = !watch.raised
		changed(watch.raised)
	})
	s.silence.suspicion = watch
	s.refresh()
}

func (s *Socket[F]) reviewSuspicion(silent bool) {
	switch watch := s.silence.suspicion; {
	case watch == nil:
	case silent == watch.raised:
		watch.timer.Stop()
	case !silent:
		watch.timer.SetAfter(0)
	case !watch.timer.IsSet():
		watch.timer.SetAfter(s.process.network.detection.draw(&s.random, watch.soonest, watch.latest))
	}
}

// Expect sets how this end detects a silent peer.
func (s *Socket[F]) Expect(heartbeat Heartbeat) {
	s.silence.heartbeat = heartbeat
	s.refresh()
}

// Mute says whether this end has stopped sending heartbeats. It must write nothing meanwhile.
func (s *Socket[F]) Mute(muted bool) {
	s.silence.muted = muted
	s.peer.refresh()
}

func (s *Socket[F]) refreshBothEnds() {
	s.refresh()
	s.peer.refresh()
}

// refresh brings this end's timers in line with the state of the path and the peer.
func (s *Socket[F]) refresh() {
	if s.closed {
		return
	}
	state := &s.silence
	if state.giveUp == nil {
		state.giveUp = s.process.NewTimer(s.timeOut)
		state.retransmit = s.kernel.NewTimer(s.resume)
	}
	switch cut := s.process.network.isCut(s.peer.process, s.process); {
	case cut && !state.stalled:
		state.stalled, state.stalledSince = true, s.nextInbound()
		s.arrival.Stop()
	case cut:
		state.retransmit.Stop()
	case state.stalled && state.stalledSince > s.kernel.now:
		state.stalled = false // the cut dropped nothing
	case state.stalled:
		state.retransmit.Set(nextRetransmit(state.stalledSince, s.kernel.now))
	}
	silent := state.stalled || state.blackholed || s.peer.silence.vanished || s.peer.silence.muted || s.peer.process.frozen
	s.reviewSuspicion(silent)
	switch {
	case !silent || state.heartbeat.Latest == 0:
		state.giveUp.Stop()
	case !state.giveUp.IsSet():
		lastBeat := s.kernel.now - s.random.Between(0, state.heartbeat.Interval)
		patience := s.process.network.detection.draw(&s.random, state.heartbeat.Soonest, state.heartbeat.Latest)
		state.giveUp.Set(max(state.lastHeard, lastBeat) + patience)
	}
}

// nextInbound returns when a packet is next on its way to this end, if the peer writes nothing more.
func (s *Socket[F]) nextInbound() Time {
	switch interval := s.silence.heartbeat.Interval; {
	case s.inbound.Len() > 0 || s.ending:
		return s.kernel.now
	case interval > 0:
		return s.kernel.now + s.random.Between(0, interval)
	}
	return never
}

func (s *Socket[F]) resume() {
	s.silence.stalled = false
	s.refresh()
	s.awaitNext()
}

func (s *Socket[F]) timeOut() {
	s.Close()
	s.handler.Disconnected()
}

func (s *Socket[F]) vanish() {
	s.silence.vanished = true
	s.peer.silence.sentUnheard = s.inbound.Len() > 0
	s.silence.stalledSince = s.kernel.now
	s.shut()
	s.peer.refresh()
}

// machineBack resets the peer when its next retransmission or heartbeat meets the rebooted machine.
func (s *Socket[F]) machineBack() {
	s.silence.forgotten = true
	peer, now := s.peer, s.kernel.now
	switch interval := peer.silence.heartbeat.Interval; {
	case peer.silence.sentUnheard:
		peer.endAt(nextRetransmit(s.silence.stalledSince, now))
	case interval > 0:
		peer.endAt(now + s.random.Between(0, interval))
	}
}
