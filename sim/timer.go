package sim

// Timer is a reusable appointment with the kernel. Setting one allocates nothing.
type Timer struct {
	kernel     *Kernel
	owner      *Process // nil for what no crash or pause affects
	fire       func()
	place      int // in the agenda
	background bool
	overdue    bool // came due while its owner was frozen
}

// NewTimer returns an unset timer that belongs to no process.
func (k *Kernel) NewTimer(fire func()) *Timer { return &Timer{kernel: k, fire: fire} }

// InBackground marks a timer as one that does not keep the kernel from being Quiet.
func (t *Timer) InBackground() *Timer {
	t.SetBackground(true)
	return t
}

// SetBackground says whether the kernel may be Quiet while the timer is set.
func (t *Timer) SetBackground(background bool) {
	switch {
	case t.place == notBooked || t.background == background:
	case background:
		t.kernel.foreground--
	default:
		t.kernel.foreground++
	}
	t.background = background
}

// Set makes the timer fire at that time, or now if it is past, in place of any earlier setting.
func (t *Timer) Set(at Time) {
	k := t.kernel
	if t.overdue = false; t.place != notBooked {
		k.agenda.remove(t)
	} else if !t.background {
		k.foreground++
	}
	k.agenda.book(t, max(at, k.now))
}

// SetAfter makes the timer fire after a delay.
func (t *Timer) SetAfter(delay Time) { t.Set(t.kernel.now + delay) }

// Stop cancels the timer if it is set.
func (t *Timer) Stop() {
	if t.overdue = false; t.place != notBooked {
		t.cancel()
	}
}

func (t *Timer) cancel() {
	if t.kernel.agenda.remove(t); !t.background {
		t.kernel.foreground--
	}
}

// IsSet reports whether the timer has yet to fire.
func (t *Timer) IsSet() bool { return t.place != notBooked || t.overdue }
