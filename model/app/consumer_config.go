package app

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ConsumerConfig describes a group of consumers.
type ConsumerConfig struct {
	ClientConfig `yaml:",inline"`

	Queue     string       `yaml:"queue" usual:"required" doc:"What it consumes"`
	Arguments amqp.Table   `yaml:"arguments" doc:"x-priority, x-cancel-on-ha-failover; on a stream x-stream-offset, x-stream-filter, x-stream-match-unfiltered"`
	Instances int          `yaml:"instances" default:"1" doc:"Processes, named NAME/1, NAME/2 and on"`
	Autoscale *ScaleConfig `yaml:"autoscale" doc:"Add instances as the queue deepens"`
	Prefetch  uint16       `yaml:"prefetch" default:"0" doc:"Unacknowledged deliveries for each instance; 0 is no limit"`
	Poll      sim.Time     `yaml:"poll" usual:"it subscribes" doc:"Use basic.get, and wait this long when the queue is empty"`
	OnCancel  CancelPolicy `yaml:"on_cancel" default:"resubscribe" doc:"When the broker cancels its subscription"`
	OnStop    StopPolicy   `yaml:"on_stop" default:"close" doc:"close finishes the running handlers; drain cancels, and works off its buffer too"`
	StopAfter sim.Time     `yaml:"stop_after" usual:"no limit" doc:"A stop that takes longer ends in a kill"`

	Workers  int          `yaml:"workers" default:"1" doc:"Handlers at once in an instance"`
	Lanes    bool         `yaml:"lanes" default:"false" doc:"Each key always goes to the same worker"`
	Work     Work         `yaml:"work" default:"1ms" doc:"A handler's own time. Or {uniform: [1ms, 5ms]}, or {exponential: 2ms}"`
	BlocksIO bool         `yaml:"blocks_io" default:"false" doc:"Handlers run on the connection's thread, which sends no heartbeats meanwhile"`
	Batch    *BatchConfig `yaml:"batch" doc:"Handle several deliveries with one database write"`
	Defer    *ShelfConfig `yaml:"defer" doc:"Only store each message and acknowledge; a timer handles them later. The error policies then apply only to storing it"`

	HoldUntilDue       bool     `yaml:"hold_until_due" default:"false" doc:"Keep a delivery in memory, unacknowledged, until its due_after is over"`
	WaitForPredecessor sim.Time `yaml:"wait_for_predecessor" usual:"it does not" doc:"Ask the database this often until the key's previous message has been applied"`

	Ack           AckPoint    `yaml:"ack" default:"after" doc:"When it acknowledges, relative to the effect"`
	CumulativeAck int         `yaml:"cumulative_ack" usual:"single acks" doc:"Acknowledge with multiple after this many, and whenever it is idle"`
	StaleAcks     StalePolicy `yaml:"stale_acks" default:"drop" doc:"What a handler that has outlived its channel does with its old tag"`
	CommitOffset  OffsetPoint `yaml:"commit_offset" default:"never" doc:"On a stream: when it stores the offset to resume from"`

	Effect  Effect  `yaml:"effect" default:"debit" doc:"set overwrites its key's row; external is in no transaction; none suits a relay"`
	Publish *Onward `yaml:"publish" doc:"Publish the message onward after the effect, or after skipping it as a duplicate"`

	Idempotency Strategy `yaml:"idempotency" default:"none" doc:"How it tries not to apply a message twice"`
	DedupBy     DedupKey `yaml:"dedup_by" default:"message-id" doc:"business-id is one from the body, which no resend or second submission changes"`
	DedupTTL    sim.Time `yaml:"dedup_ttl" usual:"for ever" doc:"How long the cache remembers that a message is done"`
	Lease       sim.Time `yaml:"lease" default:"30s" doc:"How long a claim lasts under lease and lock"`
	ShardBy     ShardKey `yaml:"shard_by" default:"id" doc:"What picks the shard of a store: the id or key looked up, the instance, or the second"`

	Fail             Failures     `yaml:"fail" doc:"How often handlers fail"`
	Retry            *RetryConfig `yaml:"retry" doc:"Try again in place, holding the delivery"`
	OnError          ErrorPolicy  `yaml:"on_error" default:"requeue" doc:"What it does when a handler has failed for the last time"`
	OnPermanentError ErrorPolicy  `yaml:"on_permanent_error" usual:"as any error" doc:"What it does with poison, at once"`
	MaxDeaths        int          `yaml:"max_deaths" usual:"no limit" doc:"Once x-death shows this many rejections by this queue, on_max_deaths applies"`
	OnMaxDeaths      ErrorPolicy  `yaml:"on_max_deaths" default:"ack" doc:"What it does then"`
	ErrorRoute       *Onward      `yaml:"error_route" doc:"Where the policy publish sends a message"`
	Compensate       *ShelfConfig `yaml:"compensate" doc:"Try again what the policy park has set aside"`
	RestartDelay     sim.Time     `yaml:"restart_delay" default:"1s" doc:"After the policy crash"`

	// QueueID is the ID of Queue.
	QueueID  history.QueueID `yaml:"-"`
	OnStream bool            `yaml:"-"`
	// Code, if set, is called for a user's handler whenever one of the processes starts.
	Code func() Code `yaml:"-"`
}

// KeyOf returns the key of a scenario file that one of the consumer's routes is written under.
func (c *ConsumerConfig) KeyOf(route *Onward) string {
	if route == c.Publish {
		return "publish"
	}
	return "error_route"
}

// Failures says how often a handler fails.
type Failures struct {
	Transient sim.Chance `yaml:"transient" default:"0%" doc:"A share of attempts"`
	Poison    sim.Chance `yaml:"poison" default:"0%" doc:"A share of messages, which then always fail"`
}

// Work is how long a handler takes: uniform from Low to High or, if Mean is set, exponential.
type Work struct{ Low, High, Mean time.Duration }

// BatchConfig says how a consumer gathers deliveries. work is then spent once a batch.
type BatchConfig struct {
	Size int      `yaml:"size" usual:"required" doc:"A batch is handled once it has this many deliveries"`
	Wait sim.Time `yaml:"wait" default:"0s" doc:"Or once its first has waited this long"`
	Each sim.Time `yaml:"each" default:"0s" doc:"What each message adds to work"`
}

// AckPoint is when a consumer acknowledges, relative to the effect.
type AckPoint string

// The points.
const (
	AckAfter  AckPoint = "after"
	AckBefore AckPoint = "before"
	AckAuto   AckPoint = "auto"
)

// Choices lists the values.
func (AckPoint) Choices() []AckPoint { return []AckPoint{AckAfter, AckBefore, AckAuto} }

// Effect is what a handler does.
type Effect string

// The effects.
const (
	Debit    Effect = "debit"
	Insert   Effect = "insert"
	Set      Effect = "set"
	External Effect = "external"
	NoEffect Effect = "none"
)

// Choices lists the values.
func (Effect) Choices() []Effect { return []Effect{Debit, Insert, Set, External, NoEffect} }

// InDatabase reports whether a transaction can include the effect.
func (e Effect) InDatabase() bool { return e != External && e != NoEffect }

// HistoryEffect returns what the group's effect does to the world, as checkers need to know it.
func (c *ConsumerConfig) HistoryEffect() history.Effect {
	if c.Idempotency == Upsert {
		return history.Upsert
	}
	return map[Effect]history.Effect{
		Debit: history.Debit, Insert: history.Insert, Set: history.Set, External: history.External, NoEffect: history.NoEffect,
	}[c.Effect]
}

// CancelPolicy is what a consumer does about the broker's basic.cancel.
type CancelPolicy string

// The policies.
const (
	Resubscribe  CancelPolicy = "resubscribe"
	IgnoreCancel CancelPolicy = "ignore"
)

// Choices lists the values.
func (CancelPolicy) Choices() []CancelPolicy { return []CancelPolicy{Resubscribe, IgnoreCancel} }

// StopPolicy is how a consumer stops gracefully.
type StopPolicy string

// The policies.
const (
	CloseOnStop StopPolicy = "close"
	DrainOnStop StopPolicy = "drain"
)

// Choices lists the values.
func (StopPolicy) Choices() []StopPolicy { return []StopPolicy{CloseOnStop, DrainOnStop} }
