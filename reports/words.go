package reports

import (
	"cmp"
	"fmt"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// summarise says in a sentence what happened to a violation's witness, and why.
func summarise(cast *history.Cast, v *checkers.Violation) string {
	client := cast.Clients[v.Client].Name
	var what string
	switch {
	case v.Property == checkers.NoLoss && v.Cause == history.PublishLost && v.Client != 0:
		return fmt.Sprintf("%s was lost: %s acknowledged it without waiting to hear that its onward publish had arrived, and that never did", v.Message, client)
	case v.Property == checkers.NoLoss:
		what = fmt.Sprintf("%s was lost", v.Message)
	case v.Property == checkers.Idempotent && v.Other != 0:
		what = fmt.Sprintf("%s applied %s again, over the later %s", client, v.Message, v.Other)
	case v.Property == checkers.Idempotent:
		what = fmt.Sprintf("%s applied %s again", client, v.Message)
	case v.Property == checkers.KeyOrder:
		what = fmt.Sprintf("%s was applied after %s, a later message of its key", v.Message, v.Other)
	case v.Property == checkers.NoPhantom:
		what = fmt.Sprintf("%s was applied and should not exist", v.Message)
	case v.Cause == history.Late || v.Cause == history.Early:
		return fmt.Sprintf("%s applied %s %s %s it was due", client, v.Message, roughTime(milliseconds(time.Duration(v.Extent))),
			map[history.Cause]string{history.Late: "after", history.Early: "before"}[v.Cause])
	case v.Property == checkers.Deadline:
		what = fmt.Sprintf("%s missed its deadline", v.Message)
	case v.Property == checkers.Priority:
		return fmt.Sprintf("%s of a lower priority were applied while %s waited", count(v.Extent, "message"), v.Message)
	case v.Property == checkers.Backlog:
		return fmt.Sprintf("with %s, %s had %s waiting", v.Message, cast.Queues[v.Queue], count(v.Extent, "message"))
	case v.Property == checkers.Linearizable:
		what = fmt.Sprintf("no order of operations explains %s%s", v.Message, when(v.Other != 0, " and "+v.Other.String()))
	case v.Queue == 0:
		what = fmt.Sprintf("%s is stuck at %s", client, v.Message)
	default:
		what = fmt.Sprintf("%s never leaves %s", v.Message, cast.Queues[v.Queue])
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
	return e.Node.String(), describeBroker(cast, e)
}

func describeFault(cast *history.Cast, e *history.Event) (who, what string) {
	fault := cast.Faults[e.Value]
	who = cmp.Or(fault.Store, cast.Clients[e.Client].Name, e.Node.String())
	switch {
	case e.Kind == history.FaultEnded:
		return who, fault.Ends
	case fault.Site != "":
		return who, fault.Begins + ", at " + fault.Site + when(e.Message != 0, " of "+e.Message.String())
	case e.Message != 0:
		return who, fmt.Sprintf("%s, for %s", fault.Begins, e.Message)
	}
	return who, fault.Begins
}

func describeClient(cast *history.Cast, e *history.Event) string {
	m, why := e.Message.String(), e.Cause.Meaning()
	switch e.Kind {
	case history.Sent:
		if e.Key != 0 {
			return fmt.Sprintf("sends %s, of key %d", m, e.Key)
		}
		return "sends " + m
	case history.Packed:
		return fmt.Sprintf("flushes %s in a batch", m)
	case history.Forwarded:
		if e.Branch == 0 {
			return fmt.Sprintf("publishes %s from the outbox", m)
		}
		return fmt.Sprintf("publishes %s onward%s", m, when(e.Cause != history.NoCause, ", as failed"))
	case history.Shelved:
		return fmt.Sprintf("sets %s aside %s", m, map[bool]string{true: "as failed", false: "for later"}[e.Flags&history.Parked != 0])
	case history.Scaled:
		return "is scaled to " + count(int(e.Value), "instance")
	case history.CaughtUp:
		return "has read to the end of the stream"
	case history.Resent:
		return fmt.Sprintf("sends %s again, as %s", m, why)
	case history.Confirmed:
		return fmt.Sprintf("has %s confirmed by %s", m, e.Node)
	case history.Owed:
		return fmt.Sprintf("tells its caller that %s succeeded", m)
	case history.Failed:
		return fmt.Sprintf("gives up on %s (%s)", m, e.Cause)
	case history.RolledBack:
		return "rolls back the database transaction of " + m
	case history.Applied:
		return fmt.Sprintf("applies %s (%s)", m, cast.Groups[cast.Clients[e.Client].Group].Effect)
	case history.Skipped:
		return fmt.Sprintf("skips %s as %s", m, map[bool]string{true: "out of date", false: "a duplicate"}[e.Cause == history.StaleVersion])
	case history.Errored:
		return fmt.Sprintf("fails on %s: %s", m, why)
	case history.Released:
		return "lets go of " + m + when(e.Cause != history.NoCause, ": "+why)
	case history.Livelocked:
		if e.Cause != history.NoCause {
			return fmt.Sprintf("has had %s taken back too often; the run goes on as if it had time enough", m)
		}
		return fmt.Sprintf("has failed on %s too often, with nothing applied meanwhile", m)
	case history.Disconnected:
		return "finds its connection to " + e.Node.String() + " dead"
	case history.Unfinished:
		return fmt.Sprintf("ends with %s unfinished, from %s on", count(int(e.Value), "message"), m)
	}
	return "still has " + m + map[bool]string{true: " set aside", false: " waiting"}[e.Flags&history.Parked != 0]
}

func isDetail(e *history.Event) bool {
	return e.Kind >= history.Published && e.Kind <= history.StoreWrote
}

func describeDetail(cast *history.Cast, e *history.Event) string {
	queue, store := cast.Queues[e.Queue], map[bool]string{true: "cache", false: "database"}[e.Flags&history.Cached != 0]
	switch e.Kind {
	case history.Published:
		return "writes a publish of " + e.Message.String()
	case history.Subscribed:
		return "asks " + queue + " for messages"
	case history.Received:
		return fmt.Sprintf("receives %s, with the tag %d", e.Message, e.Key)
	case history.Settled:
		verb := map[history.Cause]string{history.Acked: "acks", history.Rejected: "rejects", history.RequeuedAfterError: "requeues"}[e.Cause]
		return fmt.Sprintf("%s the tag %d%s", verb, e.Key, when(e.Flags&history.Multiple != 0, " and all before it"))
	case history.Unsubscribed:
		return "loses its subscription to " + queue
	}
	found := map[bool]string{true: "hears nothing", false: fmt.Sprint("finds ", e.Found)}[e.Cause != history.NoCause]
	verb := map[history.Kind]string{history.StoreRead: "reads", history.StoreClaimed: "claims", history.StoreWrote: "writes"}[e.Kind]
	return fmt.Sprintf("%s the %s's key for %s%s", verb, store, e.Message, when(e.Kind != history.StoreWrote, ", and "+found))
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
	m, queue, why := e.Message.String(), cast.Queues[e.Queue], e.Cause.Meaning()
	switch e.Kind {
	case history.Enqueued:
		return fmt.Sprintf("puts %s in %s", m, queue)
	case history.Refused:
		return fmt.Sprintf("drops %s: %s", m, why)
	case history.Delivered:
		return fmt.Sprintf("%sdelivers %s to %s", when(e.Flags&history.Redelivered != 0, "re"), m, cast.Clients[e.Client].Name)
	case history.Requeued:
		return fmt.Sprintf("requeues %s%s", m, requeues[e.Cause])
	case history.Removed:
		if format := removals[e.Cause]; format != "" {
			return fmt.Sprintf(format, m, queue) + when(e.Flags&history.DeadLettered != 0, " to the dead-letter exchange")
		}
		return fmt.Sprintf("stops serving %s with %s in it%s", queue, m, when(e.Cause != history.NodeLost, " ("+e.Cause.String()+")"))
	case history.Restored:
		return fmt.Sprintf("has %s in %s", m, queue)
	case history.LeftBehind:
		return fmt.Sprintf("does not have %s%s", m, when(e.Cause == history.UnsyncedMirrorPromoted, ", being unsynchronised"))
	case history.Held:
		return fmt.Sprintf("ends with %s in %s%s", m, queue, when(e.Flags&history.Unacked != 0, ", unacknowledged"))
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
			return fmt.Sprintf("releases %s from a delayed exchange%s", m, when(e.Cause != history.NoCause, " again, having restarted"))
		}
		return fmt.Sprintf("keeps %s in a delayed exchange for %v", m, time.Duration(e.Value)*time.Millisecond)
	case history.QueueDown:
		return fmt.Sprintf("leaves %s without a master: %s", queue, why)
	case history.MirrorAdded:
		return fmt.Sprintf("starts to mirror %s%s", queue, when(e.Value > 0, " from empty, without its "+count(int(e.Value), "message")))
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

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}
