package sim

import "slices"

// Process is a program alone on its machine. Its timers and sockets die with it.
type Process struct {
	name      string
	network   *Network
	running   bool
	poweredOn bool
	frozen    bool
	doomed    bool
	overdue   []*Timer
	sockets   []endpoint
	orphans   []endpoint // sockets that a power loss ended with no word to their peers
	dials     uint64
	busyUntil Time   // with the frames that have a Cost
	delay     Time   // added to every packet to or from here
	loss      Chance // of every packet to or from here
}

// endpoint is a Socket of any frame type.
type endpoint interface {
	Close()
	dropUnwritten()
	vanish()
	machineBack()
	refreshBothEnds()
}

// NewProcess starts a process on a machine of its own. Its name seeds the streams of its connections.
func (n *Network) NewProcess(name string) *Process {
	return &Process{name: name, network: n, running: true, poweredOn: true}
}

// Name returns the name that the process was given.
func (p *Process) Name() string { return p.name }

// Running reports whether the process is alive, frozen or not.
func (p *Process) Running() bool { return p.running }

// NewTimer returns an unset timer that waits while the process is frozen and is cancelled when it dies.
func (p *Process) NewTimer(fire func()) *Timer {
	return &Timer{kernel: p.network.kernel, owner: p, fire: fire}
}

// Kill ends the process. The machine still sends what fitted in its buffers, then closes its sockets.
func (p *Process) Kill() {
	p.halt()
	for len(p.sockets) > 0 {
		p.sockets[0].dropUnwritten()
		p.sockets[0].Close()
	}
}

// Doom is for a process that dies in the middle of a step, which must still be run to its end: nothing more that it
// writes gets out. Kill or PowerOff must follow at this same time.
func (p *Process) Doom() { p.doomed = true }

// PowerOff ends the machine. Peers are told nothing.
func (p *Process) PowerOff() {
	p.halt()
	p.poweredOn = false
	p.orphans = append(p.orphans, p.sockets...)
	for len(p.sockets) > 0 {
		p.sockets[0].dropUnwritten()
		p.sockets[0].vanish()
	}
}

// Start brings a dead process back, with no timers or sockets.
func (p *Process) Start() {
	p.running, p.poweredOn = true, true
	for _, socket := range p.orphans {
		socket.machineBack()
	}
	p.orphans = nil
}

// Freeze stops the process from running or sending heartbeats until Thaw.
func (p *Process) Freeze() {
	p.frozen = p.running
	p.refreshSockets()
}

// Thaw lets a frozen process catch up with what came due meanwhile.
func (p *Process) Thaw() {
	p.frozen = false
	for _, timer := range p.overdue {
		if timer.overdue {
			timer.SetAfter(0)
		}
	}
	p.overdue = nil
	p.refreshSockets()
}

// AddDelay changes the latency added to the process's packets. A negative amount takes it back.
func (p *Process) AddDelay(amount Time) { p.delay += amount }

// SetLoss sets the share of the process's packets that must be retransmitted.
func (p *Process) SetLoss(loss Chance) { p.loss = loss }

func (p *Process) halt() {
	p.running, p.frozen, p.doomed = false, false, false
	for _, timer := range append(p.network.kernel.agenda.timersOf(p), p.overdue...) {
		timer.Stop()
	}
	p.overdue = nil
}

func (p *Process) refreshSockets() {
	for _, socket := range p.sockets {
		socket.refreshBothEnds()
	}
}

func (p *Process) forget(socket endpoint) {
	if i := slices.Index(p.sockets, socket); i >= 0 {
		p.sockets = slices.Delete(p.sockets, i, i+1)
	}
}
