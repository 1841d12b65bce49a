package queue

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// Overflow is what a full queue does with a publish.
type Overflow uint8

// The values of x-overflow.
const (
	DropHead Overflow = iota
	RejectPublish
	RejectPublishDLX
)

// Unlimited is the value of a limit that is not set.
const Unlimited int64 = 1 << 62

// Rules are a queue's arguments and policy, resolved.
type Rules struct {
	TTL          time.Duration
	MaxLength    int64
	MaxBytes     int64
	Overflow     Overflow
	MaxPriority  uint8
	SingleActive bool
	CancelStalls bool          // see version.Profile.CancelStallsQueue
	PagesOut     bool          // a message that waits is read back from disk, which shows when it is dead-lettered
	Expires      time.Duration // zero for never

	// Quorum is nil for a classic queue. The rest apply only with it.
	Quorum        *version.Quorum
	DeliveryLimit int64
	AtLeastOnce   bool // dead letters are kept until their targets confirm them
}

// DefaultRules are those of a classic queue with no arguments and no policy.
var DefaultRules = Rules{TTL: amqp.Forever, MaxLength: Unlimited, MaxBytes: Unlimited, DeliveryLimit: Unlimited}

// UsualPriority is what strict priorities give a message that has none.
const UsualPriority = 4

func (r *Rules) priorities() version.Priorities {
	if r.Quorum == nil {
		return version.NoPriorities
	}
	return r.Quorum.Priorities
}

// level returns the level that a priority waits at.
func (r *Rules) level(priority uint8) uint8 {
	switch r.priorities() {
	case version.TwoToOne:
		return min(priority/(UsualPriority+1), 1)
	case version.Strict:
		return min(priority, 31)
	}
	return min(priority, r.MaxPriority)
}

// lifetime returns how long a message with its own TTL may wait.
func (r *Rules) lifetime(own time.Duration) time.Duration {
	switch ttl := min(own, r.TTL); {
	case r.Quorum == nil:
		return ttl
	case r.Quorum.NoTTL:
		return amqp.Forever
	default:
		return max(ttl, time.Millisecond) // so that a waiting consumer gets even one with a TTL of zero
	}
}

func (r *Rules) exceeded(count, bytes int64) bool { return count > r.MaxLength || bytes > r.MaxBytes }

// Discipline returns what checkers need to know of the order that the queue keeps.
func (r *Rules) Discipline() history.Discipline {
	d := history.Discipline{TakeTurns: r.priorities() == version.TwoToOne}
	for priority := range d.Levels {
		d.Levels[priority] = r.level(uint8(priority))
	}
	if r.Quorum != nil {
		d.Levels[0], d.RequeuesToBack = r.level(UsualPriority), r.Quorum.RequeuesToBack && r.DeliveryLimit == Unlimited
	}
	return d
}
