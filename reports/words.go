package reports

import (
	"cmp"
	"fmt"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/sim/history"
)

// summarise says in a sentence what happened to a violation's witness, and why.
func summarise(cast *history.Cast, v *checkers.Violation) string {
	client, m, other := cast.Clients[v.Client].Name, cast.MessageName(v.Message), cast.MessageName(v.Other)
	var what string
	switch {
	case v.Cause == history.OwnProperty:
		return v.Detail
	case v.Property == checkers.Drains && v.Message == 0:
		return v.Cause.Meaning()
	case v.Property == checkers.NoLoss && v.Cause == history.PublishLost && v.Client != 0:
		return fmt.Sprintf("%s was lost: %s acknowledged it without waiting to hear that its onward publish had arrived, and that never did", m, client)
	case v.Property == checkers.NoLoss:
		what = fmt.Sprintf("%s was lost", m)
	case v.Property == checkers.Idempotent && v.Other != 0:
		what = fmt.Sprintf("%s applied %s again, over the later %s", client, m, other)
	case v.Property == checkers.Idempotent:
		what = fmt.Sprintf("%s applied %s again", client, m)
	case v.Property == checkers.KeyOrder:
		what = fmt.Sprintf("%s was applied after %s, a later message of its key", m, other)
	case v.Property == checkers.NoPhantom:
		what = fmt.Sprintf("%s was applied and should not exist", m)
	case v.Cause == history.Late || v.Cause == history.Early:
		return fmt.Sprintf("%s applied %s %s %s it was due", client, m, roughTime(milliseconds(time.Duration(v.Extent))),
			phrase.Either(v.Cause == history.Late, "after", "before"))
	case v.Property == checkers.Deadline:
		what = fmt.Sprintf("%s missed its deadline", m)
	case v.Property == checkers.Priority:
		return fmt.Sprintf("%s of a lower priority were applied while %s waited", count(v.Extent, "message"), m)
	case v.Property == checkers.Backlog:
		return fmt.Sprintf("with %s, %s had %s waiting", m, cast.Queues[v.Queue], count(v.Extent, "message"))
	case v.Property == checkers.Linearizable:
		what = fmt.Sprintf("no order of operations explains %s%s", m, phrase.When(v.Other != 0, " and "+other))
	case v.Queue == 0:
		what = fmt.Sprintf("%s is stuck at %s", client, m)
	default:
		what = fmt.Sprintf("%s never leaves %s", m, cast.Queues[v.Queue])
	}
	return what + ": " + v.Cause.Meaning()
}

// describe returns who an event happened to, and what.
func describe(cast *history.Cast, e *history.Event) (who, what string) {
	switch {
	case e.Kind == history.FaultBegan || e.Kind == history.FaultEnded:
		return describeFault(cast, e)
	case isDetail(e):
		return cast.Clients[e.Client].Name, describeDetail(cast, e)
	case e.Client != 0 && e.Kind != history.Delivered:
		return cast.Clients[e.Client].Name, describeClient(cast, e)
	}
	return phrase.Either(e.Node == 0, "broker", e.Node.String()), describeBroker(cast, e)
}

func describeFault(cast *history.Cast, e *history.Event) (who, what string) {
	fault := cast.Faults[e.Value]
	who = cmp.Or(fault.Store, cast.Clients[e.Client].Name, e.Node.String())
	switch {
	case e.Kind == history.FaultEnded:
		return who, fault.Ends
	case fault.Site != "":
		return who, fault.Begins + ", at " + fault.Site + phrase.When(e.Message != 0, " of "+cast.MessageName(e.Message))
	case e.Message != 0:
		return who, fmt.Sprintf("%s, for %s", fault.Begins, cast.MessageName(e.Message))
	}
	return who, fault.Begins
}

func describeClient(cast *history.Cast, e *history.Event) string {
	m, why := cast.MessageName(e.Message), e.Cause.Meaning()
	switch e.Kind {
	case history.Sent:
		if e.Key != 0 {
			return fmt.Sprintf("sends %s, of key %s", m, cast.KeyName(e.Client, e.Key))
		}
		return "sends " + m
	case history.Packed:
		return fmt.Sprintf("flushes %s in a batch", m)
	case history.Forwarded:
		if e.Branch == 0 {
			return fmt.Sprintf("publishes %s from the outbox", m)
		}
		return fmt.Sprintf("publishes %s onward%s", m, phrase.When(e.Cause != history.NoCause, ", as failed"))
	case history.Shelved:
		return fmt.Sprintf("sets %s aside %s", m, phrase.Either(e.Flags&history.Parked != 0, "as failed", "for later"))
	case history.Scaled:
		return "is scaled to " + count(int(e.Value), "instance")
	case history.CaughtUp:
		return "has read to the end of the stream"
	case history.Resent:
		return fmt.Sprintf("sends %s again%s", m, phrase.When(e.Cause != history.NoCause, ", as "+why))
	case history.Confirmed:
		return fmt.Sprintf("has %s confirmed%s", m, phrase.When(e.Node != 0, " by "+e.Node.String()))
	case history.Owed:
		return fmt.Sprintf("tells its caller that %s succeeded", m)
	case history.Failed:
		return fmt.Sprintf("gives up on %s (%s)", m, e.Cause)
	case history.RolledBack:
		return "rolls back the database transaction of " + m
	case history.Applied:
		return fmt.Sprintf("applies %s (%s)", m, cast.Groups[cast.Clients[e.Client].Group].Effect)
	case history.Called:
		return describeCall(m, e)
	case history.Skipped:
		if isEarlyAck(e.Cause) {
			return fmt.Sprintf("%s %s, which it has not applied", phrase.Either(e.Cause == history.AutoAcked, "takes under auto-ack", "acknowledges"), m)
		}
		if e.Cause == history.NotApplied {
			return fmt.Sprintf("is done with %s without applying it", m)
		}
		return fmt.Sprintf("skips %s as %s", m, phrase.Either(e.Cause == history.StaleVersion, "out of date", "a duplicate"))
	case history.Errored:
		return fmt.Sprintf("fails on %s: %s", m, why)
	case history.Released:
		return "lets go of " + m + phrase.When(e.Cause != history.NoCause, ": "+why)
	case history.Livelocked:
		if e.Cause != history.NoCause {
			return fmt.Sprintf("has had %s taken back too often; the run goes on as if it had time enough", m)
		}
		return fmt.Sprintf("has failed on %s too often, with nothing applied meanwhile", m)
	case history.Disconnected:
		return "finds its connection to " + e.Node.String() + " dead"
	case history.Unfinished:
		if e.Message == 0 {
			return "is left unfinished: " + why
		}
		return fmt.Sprintf("ends with %s unfinished, from %s on", count(int(e.Value), "message"), m)
	}
	return "still has " + m + phrase.Either(e.Flags&history.Parked != 0, " set aside", " waiting")
}

func isEarlyAck(cause history.Cause) bool {
	return cause == history.AckedBeforeEffect || cause == history.AutoAcked
}

func describeCall(m string, e *history.Event) string {
	store := phrase.Either(e.Flags&history.Cached != 0, "cache", "database")
	var found string
	switch {
	case e.Cause != history.NoCause:
		found = ", and hears nothing"
	case e.Found+e.Key > 0:
		found = phrase.Either(e.Found > 0, ", and finds what it looks for", ", and finds nothing there")
	}
	return fmt.Sprintf("%s the %s for %s%s", phrase.Either(e.Value > 0, "writes to", "calls"), store, m, found)
}

func isDetail(e *history.Event) bool {
	return e.Kind >= history.Published && e.Kind <= history.StoreWrote
}

func describeDetail(cast *history.Cast, e *history.Event) string {
	queue, store := cast.Queues[e.Queue], phrase.Either(e.Flags&history.Cached != 0, "cache", "database")
	switch e.Kind {
	case history.Published:
		return "writes a publish of " + cast.MessageName(e.Message)
	case history.Subscribed:
		return "asks " + queue + " for messages"
	case history.Received:
		return fmt.Sprintf("receives %s, with the tag %d", cast.MessageName(e.Message), e.Key)
	case history.Settled:
		verb := map[history.Cause]string{history.Acked: "acks", history.Rejected: "rejects", history.RequeuedAfterError: "requeues"}[e.Cause]
		return fmt.Sprintf("%s the tag %d%s", verb, e.Key, phrase.When(e.Flags&history.Multiple != 0, " and all before it"))
	case history.Unsubscribed:
		return "loses its subscription to " + queue
	}
	found := phrase.Either(e.Cause != history.NoCause, "hears nothing", fmt.Sprint("finds ", e.Found))
	verb := map[history.Kind]string{history.StoreRead: "reads", history.StoreClaimed: "claims", history.StoreWrote: "writes"}[e.Kind]
	return fmt.Sprintf("%s the %s's key for %s%s", verb, store, cast.MessageName(e.Message), phrase.When(e.Kind != history.StoreWrote, ", and "+found))
}

var removals = map[history.Cause]string{
	history.Acked:         "has %s acknowledged, and drops it from %s",
	history.AutoAcked:     "forgets %s as it leaves %s (auto-ack)",
	history.Rejected:      "has %s rejected, and drops it from %s",
	history.Expired:       "finds %s expired, and drops it from %s",
	history.Overflow:      "drops %s from the head of %s, which is full",
	history.DeliveryLimit: "has %s returned once too often, and drops it from %s",
	history.AutoDeleted:   "drops %s with %s, which has lost its last consumer",
	history.QueueExpired:  "drops %s with %s, which has gone unused for too long",
	history.LeaderElected: "gives up %s with the lead of %s, having heard of a later election",
	history.Truncated:     "drops %s from %s, by its retention",
}

var requeues = map[history.Cause]string{
	history.ConsumerLost: ", as its consumer's channel is gone",
	history.AckTimedOut:  ", as a delivery has outlasted consumer_timeout",
}

func describeBroker(cast *history.Cast, e *history.Event) string {
	m, queue, why := cast.MessageName(e.Message), cast.Queues[e.Queue], e.Cause.Meaning()
	switch e.Kind {
	case history.Enqueued:
		return fmt.Sprintf("puts %s in %s", m, queue)
	case history.Refused:
		return fmt.Sprintf("drops %s: %s", m, why)
	case history.Delivered:
		return fmt.Sprintf("%sdelivers %s%s", phrase.When(e.Flags&history.Redelivered != 0, "re"), m, phrase.When(e.Client != 0, " to "+cast.Clients[e.Client].Name))
	case history.Requeued:
		return fmt.Sprintf("requeues %s%s", m, requeues[e.Cause])
	case history.Removed:
		if format := removals[e.Cause]; format != "" {
			return fmt.Sprintf(format, m, queue) + phrase.When(e.Flags&history.DeadLettered != 0, " to the dead-letter exchange")
		}
		return fmt.Sprintf("stops serving %s with %s in it%s", queue, m, phrase.When(e.Cause != history.NodeLost, " ("+e.Cause.String()+")"))
	case history.Restored:
		return fmt.Sprintf("has %s in %s", m, queue)
	case history.LeftBehind:
		return fmt.Sprintf("does not have %s%s", m, phrase.When(e.Cause == history.UnsyncedMirrorPromoted, ", being unsynchronised"))
	case history.Held:
		return fmt.Sprintf("ends with %s in %s%s", m, queue, phrase.When(e.Flags&history.Unacked != 0, ", unacknowledged"))
	case history.QueueUp:
		if e.Cause == history.MirrorPromoted {
			return "is promoted, as eldest mirror, to master of " + queue
		}
		if e.Cause == history.LeaderElected {
			return "is elected leader of " + queue
		}
		if e.Cause == history.Declared {
			return "starts to serve " + queue
		}
		return fmt.Sprintf("recovers %s from its disk", queue)
	case history.Delayed:
		if e.Value == 0 {
			return fmt.Sprintf("releases %s from a delayed exchange%s", m, phrase.When(e.Cause != history.NoCause, " again, having restarted"))
		}
		return fmt.Sprintf("keeps %s in a delayed exchange for %v", m, time.Duration(e.Value)*time.Millisecond)
	case history.QueueDown:
		return fmt.Sprintf("leaves %s without a master: %s", queue, why)
	case history.MirrorAdded:
		return fmt.Sprintf("starts to mirror %s%s", queue, phrase.When(e.Value > 0, " from empty, without its "+count(int(e.Value), "message")))
	case history.MirrorSynced:
		return "is now a synchronised mirror of " + queue
	}
	if e.Cause == history.PeerLost {
		return "loses contact with " + history.NodeID(e.Value).String()
	}
	if e.Cause == history.PartitionLoser {
		return "is restarted, being on the losing side of a split"
	}
	return why
}
