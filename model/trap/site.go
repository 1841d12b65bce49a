package trap

import "strings"

// Site names a moment between two steps of a producer, a consumer or a node.
type Site string

// The sites.
const (
	AfterCommit     Site = "producer/after-commit"
	AfterPublishing Site = "producer/after-publish"
	ConfirmInFlight Site = "producer/confirm-in-flight"
	AfterConfirm    Site = "producer/after-confirm"

	AfterDelivery Site = "consumer/after-delivery"
	AfterClaim    Site = "consumer/after-claim"
	AfterEffect   Site = "consumer/after-effect"
	AfterMark     Site = "consumer/after-mark"
	AfterForward  Site = "consumer/after-publish"
	AfterShelving Site = "consumer/after-store"
	AfterError    Site = "consumer/after-error"
	AckInFlight   Site = "consumer/ack-in-flight"

	Routed       Site = "broker/after-route"
	Delayed      Site = "broker/after-delay"
	Appended     Site = "broker/after-append"
	Enqueued     Site = "broker/after-enqueue"
	Mirrored     Site = "broker/after-mirror"
	Stored       Site = "broker/before-confirm"
	Confirmed    Site = "broker/after-confirm"
	Delivered    Site = "broker/after-deliver"
	Requeued     Site = "broker/after-requeue"
	Removed      Site = "broker/after-remove"
	DeadLettered Site = "broker/before-dead-letter"
	Syncing      Site = "broker/during-sync"
	Synced       Site = "broker/after-sync"
	Promoted     Site = "broker/after-promotion"
	Elected      Site = "broker/after-election"
	Restarted    Site = "broker/after-restart"
)

// Sites describes every site, in the order that a message meets them.
var Sites = []struct {
	Site    Site
	Meaning string
}{
	{AfterCommit, "The database transaction has committed"},
	{AfterPublishing, "The publish is written to the socket"},
	{ConfirmInFlight, "The confirm is about to arrive"},
	{AfterConfirm, "The confirm has been acted on. An outbox relay has yet to mark the row"},
	{Routed, "A channel has sent the publish on to its queues"},
	{Delayed, "A delayed exchange has it in memory"},
	{Appended, "A quorum queue's or stream's leader has it in its log, uncommitted"},
	{Enqueued, "The queue has it: a classic one in memory only, any other committed"},
	{Mirrored, "A mirror has it in memory"},
	{Stored, "Every queue has stored it, and the confirm is not yet written"},
	{Confirmed, "The confirm is written"},
	{Delivered, "The delivery is written"},
	{Requeued, "It is back in its queue"},
	{Removed, "The queue has let it go, acknowledged or not"},
	{DeadLettered, "It has left its queue, and is not yet in the dead-letter queue"},
	{Syncing, "A master is reading a batch for a mirror's sync"},
	{Synced, "A master has made known that a sync is complete"},
	{Promoted, "A mirror has become master"},
	{Elected, "A member has become leader in place of another"},
	{Restarted, "The node has joined the cluster again"},
	{AfterDelivery, "A handler has started"},
	{AfterClaim, "The idempotency check or claim is made"},
	{AfterEffect, "The effect has taken hold"},
	{AfterMark, "The message is recorded as done"},
	{AfterForward, "The message is published onward"},
	{AfterShelving, "The message is put aside, under defer or park"},
	{AfterError, "The handler has failed, and has yet to act on that"},
	{AckInFlight, "The ack is about to leave"},
}

// Choices lists the values.
func (Site) Choices() []Site {
	var all []Site
	for _, each := range Sites {
		all = append(all, each.Site)
	}
	return all
}

// Owner returns who passes the site: producer, consumer or broker.
func (s Site) Owner() string {
	owner, _, _ := strings.Cut(string(s), "/")
	return owner
}

// InBroker reports whether nodes pass the site, rather than clients.
func (s Site) InBroker() bool { return s.Owner() == "broker" }

// InFlight reports whether the site is a frame on the wire, rather than a place in a program.
func (s Site) InFlight() bool { return s == ConfirmInFlight || s == AckInFlight }
