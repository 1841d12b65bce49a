package sim

import "time"

// Linux's retransmission timeout starts at the first value and doubles up to the second.
const (
	firstRetransmit   = 200 * time.Millisecond
	longestRetransmit = 120 * time.Second
)

// LinkSpeed describes every path of a healthy network.
type LinkSpeed struct {
	Latency        Time  // one way; each packet takes from half to one and a half times this
	BytesPerSecond int64 // of each direction of a connection
	Detection      Detection
}

// Detection is when failure detectors give up, within what their timeouts allow. Empty is AnyTime.
type Detection string

// The choices.
const (
	AnyTime Detection = "any"
	Soonest Detection = "soonest"
	Latest  Detection = "latest"
	Extreme Detection = "either" // one or the other, so that two ends disagree for longest
)

// Choices lists the values.
func (Detection) Choices() []Detection { return []Detection{AnyTime, Soonest, Latest, Extreme} }

// draw takes as much from the stream whichever it is, so that what follows stays the same.
func (d Detection) draw(random *Rand, soonest, latest Time) Time {
	switch drawn := random.Between(soonest, latest); {
	case d == Soonest, d == Extreme && drawn-soonest < latest-drawn:
		return soonest
	case d == Latest, d == Extreme:
		return latest
	default:
		return drawn
	}
}

// Network joins processes.
type Network struct {
	kernel       *Kernel
	latency      Time
	picosPerByte int64
	bytes        int64
	detection    Detection
	cuts         map[path]int // a count, as faults can overlap
}

type path struct{ from, to *Process }

// NewNetwork returns a healthy network with no processes.
func NewNetwork(kernel *Kernel, speed LinkSpeed) *Network {
	return &Network{
		kernel:       kernel,
		latency:      speed.Latency,
		picosPerByte: 1e12 / speed.BytesPerSecond,
		detection:    speed.Detection,
		cuts:         map[path]int{},
	}
}

// Kernel returns the kernel that the network runs on.
func (n *Network) Kernel() *Kernel { return n.kernel }

// Bytes returns how many have been sent.
func (n *Network) Bytes() int64 { return n.bytes }

// Cut silently drops every packet from one process to another until a matching Repair.
func (n *Network) Cut(from, to *Process) {
	n.cuts[path{from, to}]++
	to.refreshSockets()
}

// Repair undoes one Cut. Stalled connections resume at their next retransmission.
func (n *Network) Repair(from, to *Process) {
	n.cuts[path{from, to}]--
	to.refreshSockets()
}

// CanTalk reports whether a handshake between two processes would complete now.
func (n *Network) CanTalk(a, b *Process) bool {
	return a.running && b.running && !a.frozen && !b.frozen && !n.isCut(a, b) && !n.isCut(b, a)
}

func (n *Network) isCut(from, to *Process) bool { return n.cuts[path{from, to}] > 0 }

// nextRetransmit returns the first retransmission, not before now, of a packet first dropped at since.
func nextRetransmit(since, now Time) Time {
	at := since + firstRetransmit
	for wait := firstRetransmit; at < now; at += wait {
		wait = min(2*wait, longestRetransmit)
	}
	return at
}

// retransmitStall draws the delay that packet loss adds to one packet.
func retransmitStall(random *Rand, loss Chance) Time {
	const mostTries = 5 // a longer run of drops is a cut, which failure detectors must see
	var stall Time
	for try := 0; try < mostTries && random.Hits(loss); try++ {
		stall += firstRetransmit << try
	}
	return stall
}
