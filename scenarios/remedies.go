package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports/phrase"
	h "github.com/warren/warren/sim/history"
)

// remedies lists what to try for each cause, the better first; with no causes, for any. None touches the workload, the
// faults or what is checked, and none is a what-if.
var remedies = []struct {
	property checkers.Property
	causes   []h.Cause
	try      []remedy
}{
	{checkers.NoLoss, []h.Cause{h.PublishLost, h.QueueUnavailable, h.MissingExchange, h.Unflushed, h.UnreplicatedAtPromotion, h.UnsyncedDisk, h.NodeLost, h.Overflow, h.PartitionLoser}, []remedy{confirms}},
	{checkers.NoLoss, []h.Cause{h.NeverPublished, h.PublishLost}, []remedy{tellWhenSure, outbox}},
	{checkers.NoLoss, []h.Cause{h.Unroutable, h.NotRouted, h.QueueUnavailable, h.MissingExchange}, []remedy{durableExchanges, durableQueue, mandatory, together(confirms, mandatory)}},
	{checkers.NoLoss, []h.Cause{h.TransientQueue, h.AutoDeleted, h.QueueExpired}, []remedy{durableQueue}},
	{checkers.NoLoss, []h.Cause{h.TransientMessage}, []remedy{persistent}},
	{checkers.NoLoss, []h.Cause{h.UnsyncedMirrorPromoted}, []remedy{promoteWhenSynced, syncAutomatically}},
	{checkers.NoLoss, []h.Cause{h.PartitionLoser}, []remedy{pauseMinority}},
	{checkers.NoLoss, []h.Cause{
		h.NotRouted, h.QueueUnavailable, h.Unflushed, h.UnsyncedDisk, h.DiskWiped, h.NodeLost, h.UnsyncedMirrorPromoted, h.UnreplicatedAtPromotion, h.PartitionLoser,
	}, []remedy{quorum, mirror}},
	{checkers.NoLoss, []h.Cause{h.Overflow}, []remedy{rejectPublishes}},
	{checkers.NoLoss, []h.Cause{h.Rejected}, []remedy{park}},
	{checkers.NoLoss, []h.Cause{h.Rejected, h.Expired, h.Overflow, h.DeliveryLimit, h.DeadLetterUnroutable}, []remedy{deadLetterQueue}},
	{checkers.NoLoss, []h.Cause{h.DeadLetterLost}, []remedy{atLeastOnce, together(quorum, atLeastOnce)}},
	{checkers.NoLoss, []h.Cause{h.AutoAcked, h.AckedBeforeEffect}, []remedy{ackAfter, singleAcks, dropStaleAcks, shelveInDatabase}},
	{checkers.NoLoss, []h.Cause{h.ErrorSwallowed}, []remedy{park}},
	{checkers.NoLoss, []h.Cause{h.ClaimedNotApplied, h.StaleVersion, h.AlreadyRecorded}, []remedy{uniqueKey}},
	{checkers.NoLoss, []h.Cause{h.CacheWiped}, []remedy{shelveInDatabase}},
	{checkers.NoLoss, []h.Cause{h.StreamSkipped, h.Truncated}, []remedy{offsetWithEffect, offsetAfter, readFromFirst}},

	{checkers.Idempotent, []h.Cause{h.AckTimedOut}, []remedy{longerTimeout}},
	{checkers.Idempotent, nil, []remedy{ownThread, offsetWithEffect, uniqueKey, businessIDs, shardByID}},

	{checkers.KeyOrder, []h.Cause{h.CompetingConsumers}, []remedy{closeOnStop, singleActiveConsumer}},
	{checkers.KeyOrder, []h.Cause{h.ConcurrentWorkers}, []remedy{lanes, oneWorker}},
	{checkers.KeyOrder, []h.Cause{h.PublisherResent, h.BrokerReordered}, []remedy{onePerKey}},
	{checkers.KeyOrder, []h.Cause{h.RequeuedAfterError, h.DeadLetterRetry, h.SetAside}, []remedy{retryInPlace}},
	{checkers.KeyOrder, nil, []remedy{closeOnStop, singleActiveConsumer, onePerKey, prefetchOne, awaitPredecessor}},

	{checkers.NoPhantom, nil, []remedy{outbox}},

	{checkers.Drains, []h.Cause{h.Livelock, h.NeverAcked}, []remedy{ownThread, park, separateConnection, longerTimeout, heartbeats}},
	{checkers.Drains, []h.Cause{h.NotConsuming, h.CannotConnect}, []remedy{resubscribe, reconnect, heartbeats, quorum}},
	{checkers.Drains, []h.Cause{h.AwaitingConfirm}, []remedy{confirmTimeout, heartbeats}},
	{checkers.Drains, []h.Cause{h.Blocked}, []remedy{separateConnection}},
	{checkers.Drains, []h.Cause{h.AlwaysRefused}, []remedy{giveUpResending}},
	{checkers.Drains, []h.Cause{h.BatchUnflushed}, []remedy{flushBatches}},

	{checkers.Priority, nil, []remedy{priorityQueue, prefetchOne}},
	{checkers.Backlog, nil, []remedy{morePrefetch, moreInstances, moreWorkers}},
	{checkers.Deadline, nil, []remedy{morePrefetch, moreInstances, moreWorkers, fewerWorkers}},

	{checkers.Linearizable, []h.Cause{h.StoreInconsistent}, []remedy{shardByID}},
	{checkers.Linearizable, []h.Cause{h.Vanished}, []remedy{persistent, durableQueue, promoteWhenSynced}},
	{checkers.Linearizable, nil, []remedy{quorum, pauseMinority}},
}

// againstWaste is for a fix that passes by failing or parking the work.
var againstWaste = []remedy{reconnect, resend, keepLonger("x-message-ttl"), keepLonger("x-max-length"), keepLonger("x-max-length-bytes")}

// Remedies in the producers, and in consumers that publish.
var (
	confirms = together(
		onProducers(func(e entry, p *app.ProducerConfig) {
			e.set(p.Confirm == app.NoConfirms && p.RPC == nil, "confirm", app.ConfirmAsync)
		}),
		onRelays(func(e entry, prefix string, r *app.Onward) { e.set(!r.Confirm && !r.Reply, prefix+"confirm", true) }),
	)
	mandatory = together(
		onProducers(func(e entry, p *app.ProducerConfig) { e.set(!p.Mandatory, "mandatory", true) }),
		onRelays(func(e entry, prefix string, r *app.Onward) { e.set(!r.Mandatory && !r.Reply, prefix+"mandatory", true) }),
	)
	persistent = together(
		onProducers(func(e entry, p *app.ProducerConfig) {
			e.set(slices.ContainsFunc(p.Variants, func(v app.Variant) bool { return !v.Content.Persistent }), "persistent", true)
			for i, kind := range e.node.Get("mix").Elements() {
				e.set(kind.Get("persistent").Is(false), fmt.Sprintf("mix.%d.persistent", i), true)
			}
		}),
		onRelays(func(e entry, prefix string, r *app.Onward) {
			e.set(!r.Persistent && !r.Reply, prefix+"persistent", true)
		}),
	)
	outbox = onProducers(func(e entry, p *app.ProducerConfig) {
		if p.Outbox == nil && p.Commit != app.NoCommit {
			e.set(p.Commit == app.AfterPublish, "commit", app.BeforePublish)
			e.set(true, "outbox.every", "100ms")
		}
	})
	resend         = onProducers(func(e entry, p *app.ProducerConfig) { e.set(p.Confirm != app.NoConfirms && !p.Resend, "resend", true) })
	tellWhenSure   = onProducers(func(e entry, p *app.ProducerConfig) { e.set(p.TellCaller == app.AtOnce, "tell_caller", app.WhenSure) })
	onePerKey      = onProducers(func(e entry, p *app.ProducerConfig) { e.set(p.Keys > 0 && !p.OnePerKey, "one_per_key", true) })
	confirmTimeout = onProducers(func(e entry, p *app.ProducerConfig) {
		e.set(p.Confirm != app.NoConfirms && p.ConfirmTimeout == 0, "confirm_timeout", "30s")
	})
	giveUpResending = onProducers(func(e entry, p *app.ProducerConfig) { e.set(p.Resend && p.Attempts == 0, "attempts", 10) })
	flushBatches    = onProducers(func(e entry, p *app.ProducerConfig) {
		e.set(p.Batch != nil && p.Batch.Wait == 0, "batch.wait", "200ms")
	})
	separateConnection = onRelays(func(e entry, prefix string, r *app.Onward) {
		e.set(r.Link != app.SeparateConnection, prefix+"connection", app.SeparateConnection)
	})
)

// Remedies in any client.
var (
	reconnect  = onClients(func(e entry, c *app.ClientConfig) { e.set(!c.Reconnect, "reconnect", true) })
	heartbeats = onClients(func(e entry, c *app.ClientConfig) { e.set(c.Heartbeat == 0, "heartbeat", "60s") })
)

func onClients(change func(entry, *app.ClientConfig)) remedy {
	return together(
		onProducers(func(e entry, p *app.ProducerConfig) { change(e, &p.ClientConfig) }),
		onConsumers(func(e entry, c *app.ConsumerConfig) { change(e, &c.ClientConfig) }),
	)
}

// mostProposed is where the doubling of instances or workers stops.
const mostProposed = 64

// Remedies in the consumers.
var (
	ackAfter      = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.Ack != app.AckAfter, "ack", app.AckAfter) })
	singleAcks    = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.CumulativeAck > 0, "cumulative_ack", 0) })
	dropStaleAcks = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.StaleAcks == app.SendStale, "stale_acks", app.DropStale) })
	resubscribe   = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.OnCancel != app.Resubscribe, "on_cancel", app.Resubscribe)
	})
	closeOnStop  = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.OnStop != app.CloseOnStop, "on_stop", app.CloseOnStop) })
	ownThread    = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.BlocksIO, "blocks_io", false) })
	lanes        = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.Workers > 1 && !c.Lanes, "lanes", true) })
	oneWorker    = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.Workers > 1, "workers", 1) })
	prefetchOne  = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.Prefetch != 1 && c.Poll == 0, "prefetch", 1) })
	retryInPlace = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.Retry == nil || c.Retry.Attempts < 20, "retry", "{attempts: 20, delay: 10ms, multiplier: 2, max_delay: 10s}")
	})
	awaitPredecessor = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.WaitForPredecessor == 0, "wait_for_predecessor", "10ms") })

	park = onConsumers(func(e entry, c *app.ConsumerConfig) {
		harmful := func(policy app.ErrorPolicy) bool {
			return policy != "" && policy != app.Park && policy != app.Republish
		}
		switch {
		case c.MaxDeaths > 0:
			e.set(harmful(c.OnMaxDeaths), "on_max_deaths", app.Park)
		case harmful(c.OnPermanentError), c.OnPermanentError == "" && c.OnError == app.Requeue && c.Fail.Poison > 0:
			e.set(true, "on_permanent_error", app.Park)
		default:
			e.set(harmful(c.OnError), "on_error", app.Park)
		}
	})
	shelveInDatabase = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.Defer != nil && c.Defer.Store != app.Database, "defer.store", app.Database)
		e.set(c.Compensate != nil && c.Compensate.Store != app.Database, "compensate.store", app.Database)
	})

	uniqueKey = onConsumers(func(e entry, c *app.ConsumerConfig) {
		strategy := app.UniqueKey
		if c.Effect == app.External {
			strategy = app.CalleeKey
		}
		e.set(c.Idempotency != strategy && c.Effect != app.NoEffect, "idempotency", strategy)
	})
	businessIDs = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.Idempotency != app.NoStrategy && c.DedupBy != app.ByBusinessID, "dedup_by", app.ByBusinessID)
	})
	shardByID        = onConsumers(func(e entry, c *app.ConsumerConfig) { e.set(c.ShardBy != app.ShardByID, "shard_by", app.ShardByID) })
	offsetWithEffect = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.OnStream && c.CommitOffset != app.OffsetWithEffect, "commit_offset", app.OffsetWithEffect)
	})
	offsetAfter = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.OnStream && c.CommitOffset != app.OffsetAfter, "commit_offset", app.OffsetAfter)
	})
	readFromFirst = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.OnStream && c.Arguments["x-stream-offset"] != "first", "arguments.x-stream-offset", "first")
	})

	morePrefetch = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(c.Prefetch > 0 && int(c.Prefetch) < 10*c.Workers, "prefetch", min(20*c.Workers, math.MaxUint16))
	})
	moreInstances = onConsumers(func(e entry, c *app.ConsumerConfig) {
		if c.Autoscale != nil {
			e.set(c.Autoscale.Max < mostProposed, "autoscale.max", 2*c.Autoscale.Max)
		} else {
			e.set(!c.OnStream && c.Instances < mostProposed, "instances", 2*c.Instances)
		}
	})
	moreWorkers = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(!c.BlocksIO && c.Workers < mostProposed, "workers", 2*c.Workers)
	})
	fewerWorkers = onConsumers(func(e entry, c *app.ConsumerConfig) {
		e.set(e.plan.Database.Connections > 0 && c.Workers > 1, "workers", max(1, min(c.Workers/2, e.plan.Database.Connections/c.Instances)))
	})
)

// Remedies in the broker.
var (
	durableQueue = onQueue(func(e entry) {
		e.set(!e.queue.Durable, "durable", true)
		e.set(e.queue.AutoDelete, "auto_delete", false)
		e.set(e.queue.Arguments.Has("x-expires"), "arguments.x-expires", "null")
	})
	singleActiveConsumer = onQueue(func(e entry) { e.set(!e.settings.SingleActive, "arguments.x-single-active-consumer", true) })
	priorityQueue        = onQueue(func(e entry) {
		e.set(e.queue.Type() == topology.Classic && e.settings.MaxPriority == 0, "arguments.x-max-priority", 10)
	})
	rejectPublishes = onQueue(func(e entry) {
		e.set(e.queue.Arguments["x-overflow"] != "reject-publish", "arguments.x-overflow", "reject-publish")
	})
	atLeastOnce = together(rejectPublishes, onQueue(func(e entry) {
		e.set(!e.settings.AtLeastOnce, "arguments.x-dead-letter-strategy", "at-least-once")
	}))
	deadLetterQueue = onQueue(func(e entry) {
		name := e.queue.Name.Name + ".dead"
		if _, taken := e.named("queues", topology.Name{Vhost: e.queue.Vhost, Name: name}); !taken {
			e.addQueue(name, phrase.When(e.queue.Type() == topology.Quorum, ", type: quorum"))
		}
		e.set(true, "arguments.x-dead-letter-exchange", `""`)
		e.set(true, "arguments.x-dead-letter-routing-key", strconv.Quote(name))
	})
	quorum = onQueue(func(e entry) {
		if e.queue.Type() != topology.Classic {
			return
		}
		if e.plan.Broker.Nodes < 3 {
			e.add("broker.nodes", 3)
		}
		durableQueue(e.scene)
		for _, key := range []string{"x-max-priority", "x-queue-mode", "x-queue-version", "x-queue-master-locator"} {
			e.set(e.queue.Arguments.Has(key), "arguments."+key, "null")
		}
		e.set(e.node.Get("arguments").Get("x-queue-type") != nil, "arguments.x-queue-type", topology.Quorum)
		e.set(e.node.Get("arguments").Get("x-queue-type") == nil || e.node.Get("type") != nil, "type", topology.Quorum)
	})

	mirror            = onPolicies(func(e entry, p *topology.Policy) { e.set(!p.Definition.Has("ha-mode"), "definition.ha-mode", "all") })
	syncAutomatically = setInMirroring("ha-sync-mode", "automatic")
	promoteWhenSynced = together(setInMirroring("ha-promote-on-failure", "when-synced"), onPolicies(func(e entry, p *topology.Policy) {
		e.set(p.Definition["ha-promote-on-shutdown"] == "always", "definition.ha-promote-on-shutdown", "when-synced")
	}))
)

func keepLonger(limit string) remedy {
	return onQueue(func(e entry) { e.set(e.queue.Arguments.Has(limit), "arguments."+limit, "null") })
}

func setInMirroring(key, value string) remedy {
	return onPolicies(func(e entry, p *topology.Policy) {
		e.set(p.Definition.Has("ha-mode") && p.Definition[key] != value, "definition."+key, value)
	})
}

// addQueue declares one beside the scene's. More keys each follow a comma.
func (at *scene) addQueue(name, more string) {
	if usual := cmp.Or(at.written.Get("vhost").String(), "/"); at.queue.Vhost != usual {
		more += ", vhost: " + strconv.Quote(at.queue.Vhost)
	}
	at.add("queues[+]", fmt.Sprintf("{name: %q%s}", name, more))
}

func durableExchanges(at *scene) {
	for i, node := range at.written.Get("exchanges").Elements() {
		at.entry("exchanges", i).set(strings.EqualFold(node.Get("durable").String(), "false"), "durable", true)
	}
}

func pauseMinority(at *scene) {
	if config := &at.plan.Broker; config.PartitionHandling != broker.PauseMinority && !config.Topology.Profile().Khepri {
		at.add("broker.partition_handling", "pause_minority")
	}
}

func longerTimeout(at *scene) {
	if timeout := at.plan.Broker.ConsumerTimeout; timeout > 0 && timeout < day {
		at.add("broker.consumer_timeout", fmt.Sprint(int64(max(8*timeout/time.Minute, 1)), "min"))
	}
}
