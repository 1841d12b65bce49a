package sim

import "github.com/warren/warren/sim/deque"

// Handler is what a process does with one end of a connection.
type Handler[F any] interface {
	// Receive gets each frame in the order sent. It must not keep the pointer.
	Receive(frame *F)
	// Disconnected is called once, when this end finds out that the connection is dead.
	Disconnected()
}

// Socket is one end of a TCP-like connection that carries frames of type F. While it lives, no frame
// is skipped or reordered; when it dies, each direction loses a suffix.
type Socket[F any] struct {
	// Lost, if set, is told of each frame sent towards this end that will never be received.
	// No real program could know that: it is for explaining a run, not for steering one.
	Lost func(frame *F)
	// Cost, if set, is how long a frame keeps this end's process from taking another that has a cost.
	Cost func(frame *F) Time

	kernel  *Kernel
	process *Process
	peer    *Socket[F]
	handler Handler[F]
	random  Rand

	inbound     deque.Deque[segment[F]]
	received    F // outlives the slot, which the handler's own sends may overwrite
	arrival     *Timer
	booked      bool // the first inbound frame has its turn with the process
	lastArrival Time
	wireFreeAt  Time // when this end has finished transmitting what it was given

	closed  bool
	ending  bool // after the inbound frames comes a FIN or a reset
	endsAt  Time
	silence silence
}

type segment[F any] struct {
	at    Time
	frame F
}

// Connect opens a connection and returns both ends, each of which needs a Handle.
// If the far process is dead its end is already closed, noisily or silently as its machine would have it.
func Connect[F any](near, far *Process) (*Socket[F], *Socket[F]) {
	near.dials++
	a, b := newSocket[F](near, far, near.dials), newSocket[F](far, near, near.dials)
	a.peer, b.peer = b, a
	switch {
	case !far.poweredOn:
		b.vanish()
		far.orphans = append(far.orphans, b)
	case !far.running:
		b.Close()
	}
	a.refreshBothEnds()
	return a, b
}

func newSocket[F any](process, other *Process, dial uint64) *Socket[F] {
	kernel := process.network.kernel
	link := kernel.Stream("link " + process.name + " to " + other.name)
	s := &Socket[F]{kernel: kernel, process: process, random: link.Fork(dial)}
	s.arrival = process.NewTimer(s.arrive)
	s.silence.lastHeard = kernel.now
	process.sockets = append(process.sockets, s)
	return s
}

// Handle says who receives what arrives at this end.
func (s *Socket[F]) Handle(handler Handler[F]) { s.handler = handler }

// Closed reports whether this end has closed or has found the connection dead.
func (s *Socket[F]) Closed() bool { return s.closed }

// InFlight reports whether a frame is on its way, in either direction.
func (s *Socket[F]) InFlight() bool { return s.inbound.Len()+s.peer.inbound.Len() > 0 }

// Send writes a frame that takes size bytes on the wire.
func (s *Socket[F]) Send(frame *F, size int) {
	peer := s.peer
	if s.closed || peer.closed || peer.ending || peer.silence.blackholed || s.process.doomed {
		s.sendToNobody(frame)
		return
	}
	s.process.network.bytes += int64(size)
	s.wireFreeAt = max(s.wireFreeAt, s.kernel.now) + Time(int64(size)*s.process.network.picosPerByte/1000)
	peer.lastArrival = max(peer.lastArrival, s.wireFreeAt+s.travelTime())
	slot := peer.inbound.Grow()
	slot.at, slot.frame = peer.lastArrival, *frame
	if peer.inbound.Len() == 1 {
		peer.awaitNext()
	}
}

func (s *Socket[F]) travelTime() Time {
	near, far := s.process, s.peer.process
	latency := near.network.latency
	travel := s.random.Between(latency/2, latency+latency/2) + near.delay + far.delay
	if loss := max(near.loss, far.loss); loss != 0 {
		travel += retransmitStall(&s.random, loss)
	}
	return travel
}

func (s *Socket[F]) sendToNobody(frame *F) {
	s.peer.reportLost(frame)
	s.silence.sentUnheard = true
	if s.peer.silence.forgotten {
		s.endAt(s.kernel.now + s.travelTime())
	}
}

// Close closes this end. What it has sent still arrives, unless the path is cut, and then the peer finds out.
func (s *Socket[F]) Close() {
	if s.closed {
		return
	}
	s.shut()
	s.peer.endAt(s.kernel.now + s.travelTime())
}

// sendBuffer is the most that Linux takes from a program ahead of the wire, by default (tcp_wmem).
const sendBuffer = 4 << 20

// dropUnwritten loses the frames that a dying program still held, as the machine had no room for them yet.
func (s *Socket[F]) dropUnwritten() {
	unwritten := s.wireFreeAt - s.kernel.now - Time(sendBuffer*s.process.network.picosPerByte/1000)
	if unwritten <= 0 {
		return
	}
	peer, kept := s.peer, 0
	for segment := range peer.inbound.All() {
		if segment.at <= peer.lastArrival-unwritten {
			kept++
		} else {
			peer.reportLost(&segment.frame)
		}
	}
	if peer.inbound.Truncate(kept); kept == 0 {
		peer.dropInbound()
		peer.awaitNext()
	}
}

// Reset destroys what is in flight both ways and tells both ends at once.
func (s *Socket[F]) Reset() {
	for _, end := range [...]*Socket[F]{s, s.peer} {
		end.dropInbound()
		end.silence.blackholed, end.ending = false, false
		end.endAt(s.kernel.now + end.travelTime())
	}
}

// Blackhole destroys what is in flight and all that follows, and tells nobody.
func (s *Socket[F]) Blackhole() {
	for _, end := range [...]*Socket[F]{s, s.peer} {
		end.dropInbound()
		end.silence.blackholed, end.ending = true, false
	}
	s.refreshBothEnds()
}

// shut ends this side only.
func (s *Socket[F]) shut() {
	s.closed = true
	s.dropInbound()
	s.silence.stopTimers()
	s.process.forget(s)
	if s.peer.silence.stalled {
		s.peer.dropInbound() // nobody is left to retransmit it
	}
}

func (s *Socket[F]) endAt(at Time) {
	if s.closed || s.ending || s.silence.blackholed {
		return
	}
	s.ending, s.endsAt = true, at
	if s.inbound.Len() == 0 {
		s.awaitNext()
	}
}

func (s *Socket[F]) awaitNext() {
	switch {
	case s.silence.stalled:
		s.silence.stalledSince = min(s.silence.stalledSince, s.kernel.now)
	case s.inbound.Len() > 0:
		s.arrival.Set(s.inbound.Front().at)
	case s.ending:
		s.arrival.Set(s.endsAt)
	}
}

func (s *Socket[F]) arrive() {
	if s.inbound.Len() == 0 {
		s.shut()
		s.handler.Disconnected()
		return
	}
	if s.Cost != nil && s.mustWaitItsTurn() {
		return
	}
	s.received = s.inbound.Front().frame
	s.inbound.DropFront()
	s.silence.lastHeard = s.kernel.now
	s.awaitNext()
	s.handler.Receive(&s.received)
}

func (s *Socket[F]) mustWaitItsTurn() bool {
	if s.booked {
		s.booked = false
		return false
	}
	cost, now := s.Cost(&s.inbound.Front().frame), s.kernel.now
	if cost == 0 {
		return false
	}
	turn := max(now, s.process.busyUntil)
	s.process.busyUntil = turn + cost
	if s.booked = turn > now; s.booked {
		s.arrival.Set(turn)
	}
	return s.booked
}

func (s *Socket[F]) dropInbound() {
	s.booked = false
	for ; s.inbound.Len() > 0; s.inbound.DropFront() {
		s.reportLost(&s.inbound.Front().frame)
	}
	s.arrival.Stop()
}

// reportLost copies the frame so that callers of Send can keep theirs on the stack.
func (s *Socket[F]) reportLost(frame *F) {
	if s.Lost != nil {
		lost := *frame
		s.Lost(&lost)
	}
}
