package reports

import (
	"slices"
	"strings"

	"github.com/warren/warren/sim/history"
)

// situation is something that a run went through. A pass says only as much as these do.
type situation uint8

const (
	noSituation situation = iota
	redelivery
	resend
	duplicateSuppressed
	handlerError
	deadLetter
	expiry
	overflow
	failedPublish
	rollback
	lostConnection
	promotion
	election
	failoverWithUnacked
	recovery
	mirrorSync
	splitBrain
	minorityPause
	alarm
	situationCount
)

// The names are stable.
var situations = [situationCount]struct{ name, one, many string }{
	redelivery:          {"redelivery", "redelivery", "redeliveries"},
	resend:              {"resend", "resend", "resends"},
	duplicateSuppressed: {"duplicate-suppressed", "duplicate suppressed", "duplicates suppressed"},
	handlerError:        {"handler-error", "handler error", "handler errors"},
	deadLetter:          {"dead-letter", "dead letter", "dead letters"},
	expiry:              {"expiry", "expiry", "expiries"},
	overflow:            {"overflow", "overflow", "overflows"},
	failedPublish:       {"failed-publish", "failed publish", "failed publishes"},
	rollback:            {"rollback", "rollback", "rollbacks"},
	lostConnection:      {"lost-connection", "lost connection", "lost connections"},
	promotion:           {"promotion", "promotion", "promotions"},
	election:            {"election", "election", "elections"},
	failoverWithUnacked: {"failover-with-unacked", "failover with messages unacknowledged", "failovers with messages unacknowledged"},
	recovery:            {"recovery", "recovery from disk", "recoveries from disk"},
	mirrorSync:          {"mirror-sync", "mirror sync", "mirror syncs"},
	splitBrain:          {"split-brain", "node finding the cluster split", "nodes finding the cluster split"},
	minorityPause:       {"minority-pause", "minority pause", "minority pauses"},
	alarm:               {"alarm", "alarm", "alarms"},
}

var (
	situationsByKind = [history.KindCount]situation{
		history.Resent: resend, history.Skipped: duplicateSuppressed, history.Errored: handlerError, history.Failed: failedPublish,
		history.RolledBack: rollback, history.Disconnected: lostConnection, history.MirrorSynced: mirrorSync,
	}
	situationsByCause = [256]situation{
		history.Expired: expiry, history.Overflow: overflow, history.MirrorPromoted: promotion, history.LeaderElected: election,
		history.NodeRestarted: recovery, history.SplitBrain: splitBrain, history.MinorityPaused: minorityPause, history.AlarmRaised: alarm,
	}
)

// SituationNames lists the keys of a result's situations.
func SituationNames() (names []string) {
	for _, s := range situations[1:] {
		names = append(names, s.name)
	}
	return names
}

// coverage counts one run's situations.
type coverage struct {
	counts  [situationCount]int64
	unacked map[history.QueueID]bool // its last master went with some
}

func (c *coverage) observe(e *history.Event) {
	switch e.Kind {
	case history.Delivered:
		if e.Flags&history.Redelivered != 0 {
			c.counts[redelivery]++
		}
	case history.Removed:
		if e.Flags != 0 {
			c.observeDeparture(e)
		}
		if e.Flags&history.Outage == 0 {
			c.counts[situationsByCause[e.Cause]]++
		}
	case history.QueueUp:
		if c.unacked[e.Queue] && e.Cause != history.NodeRestarted {
			c.counts[failoverWithUnacked]++
		}
		delete(c.unacked, e.Queue)
		fallthrough
	case history.Refused, history.NodeChanged:
		c.counts[situationsByCause[e.Cause]]++
	default:
		c.counts[situationsByKind[e.Kind]]++
	}
}

func (c *coverage) observeDeparture(e *history.Event) {
	if e.Flags&history.DeadLettered != 0 {
		c.counts[deadLetter]++
	}
	// A leader that hears of a later election has been failed over already.
	if e.Flags&history.Unacked != 0 && e.Flags&history.Outage != 0 && e.Cause != history.LeaderElected && e.Cause != history.PartitionLoser {
		if c.unacked == nil {
			c.unacked = map[history.QueueID]bool{}
		}
		c.unacked[e.Queue] = true
	}
}

// reached returns the situations of a result in words.
func (r *Result) reached() string { return strings.Join(r.reachedParts(), ", ") }

func (r *Result) reachedParts() (parts []string) {
	for _, s := range situations[1:] {
		if n := r.Situations[s.name]; n > 0 {
			noun := s.many
			if n == 1 {
				noun = s.one
			}
			parts = append(parts, english.Sprintf("%d %s", n, noun))
		}
	}
	if len(parts) == 0 {
		return []string{"only the happy path"}
	}
	return parts
}

// Impact is how much a fault can have mattered.
type Impact uint8

// The impacts, in rising order.
const (
	NeverStruck Impact = iota
	MetNothing
	MetAMessage
)

// Effect is what came of a fault that was asked for.
type Effect struct {
	Impact      Impact `json:"impact"`
	MostStrikes int    `json:"most_strikes"` // in one run
}

// impacts follows one run's faults.
type impacts struct {
	effects []Effect        // by fault
	open    []history.Event // the beginnings of those that may yet meet a message
}

func (m *impacts) observe(e *history.Event) {
	if e.Kind == history.FaultBegan {
		effect := &m.effects[e.Value]
		effect.MostStrikes++
		if e.Message != 0 || e.Flags&history.Unacked != 0 {
			effect.Impact = MetAMessage
		} else if effect.Impact = max(effect.Impact, MetNothing); effect.Impact == MetNothing {
			m.open = append(m.open, *e)
		}
		return
	}
	m.open = slices.DeleteFunc(m.open, func(began history.Event) bool {
		met := e.Message != 0 && e.Kind != history.Held && touches(&began, e)
		if met {
			m.effects[began.Value].Impact = MetAMessage
		}
		// A cut connection goes on swallowing messages until its client notices.
		return met || e.Kind == history.FaultEnded && e.Value == began.Value || e.Kind == history.Disconnected && e.Client == began.Client
	})
}

// touches reports whether a message's event comes within reach of a fault.
func touches(began, e *history.Event) bool {
	switch {
	case began.Client != 0:
		return e.Client == began.Client
	case began.Node != 0:
		return e.Node == began.Node || began.Flags&history.Retained != 0
	}
	return slices.Contains([]history.Kind{history.Applied, history.Errored, history.Skipped, history.Shelved, history.Released, history.Failed}, e.Kind)
}
