package app

import (
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ClientConfig is what producers and consumers have in common. The tags are the keys of a scenario file.
type ClientConfig struct {
	Name           string         `yaml:"name"`
	Vhost          string         `yaml:"vhost"`
	Node           history.NodeID `yaml:"node"`
	Start          sim.Time       `yaml:"start"`
	Heartbeat      sim.Time       `yaml:"heartbeat"`
	Reconnect      bool           `yaml:"reconnect"`
	ReconnectDelay sim.Time       `yaml:"reconnect_delay"`

	// Declarations are sent on every connect, for whatever a restart of the broker would remove.
	Declarations []amqp.Frame `yaml:"-"`
}

var defaultClient = ClientConfig{Heartbeat: time.Minute, Reconnect: true, ReconnectDelay: time.Second}

// ProducerConfig describes a producer.
type ProducerConfig struct {
	ClientConfig `yaml:",inline"`

	Exchange   string     `yaml:"exchange"`
	RoutingKey string     `yaml:"routing_key"`
	Headers    amqp.Table `yaml:"headers"`
	Priority   uint8      `yaml:"priority"`
	Expiration *sim.Time  `yaml:"expiration"`
	Size       int        `yaml:"size"`
	Persistent bool       `yaml:"persistent"`

	Messages int      `yaml:"messages"`
	Rate     Rate     `yaml:"rate"`
	Arrivals Arrivals `yaml:"arrivals"`
	Keys     int      `yaml:"keys"`

	Confirm        ConfirmMode `yaml:"confirm"`
	Window         int         `yaml:"window"`
	Mandatory      bool        `yaml:"mandatory"`
	Resend         bool        `yaml:"resend"`
	ResendDelay    sim.Time    `yaml:"resend_delay"`
	ConfirmTimeout sim.Time    `yaml:"confirm_timeout"`

	Commit   CommitPoint `yaml:"commit"`
	Rollback sim.Chance  `yaml:"rollback"`

	// Route is the index in the history's cast of what this producer's messages owe.
	Route uint32 `yaml:"-"`
}

// DefaultProducer is a producer with nothing configured.
var DefaultProducer = ProducerConfig{
	ClientConfig: defaultClient, Size: 100, Messages: 1000, Arrivals: Steady, Confirm: NoConfirms,
	ResendDelay: 100 * time.Millisecond, Commit: NoCommit,
}

// ConsumerConfig describes a group of consumers.
type ConsumerConfig struct {
	ClientConfig `yaml:",inline"`

	Queue     string     `yaml:"queue"`
	Arguments amqp.Table `yaml:"arguments"`
	Instances int        `yaml:"instances"`
	Prefetch  uint16     `yaml:"prefetch"`
	Workers   int        `yaml:"workers"`
	Work      Work       `yaml:"work"`

	Ack          AckPoint    `yaml:"ack"`
	Effect       Effect      `yaml:"effect"`
	Fail         Failures    `yaml:"fail"`
	OnError      ErrorPolicy `yaml:"on_error"`
	RestartDelay sim.Time    `yaml:"restart_delay"`
	Idempotency  Strategy    `yaml:"idempotency"`
	Lease        sim.Time    `yaml:"lease"`

	// QueueID is the ID of Queue.
	QueueID history.QueueID `yaml:"-"`
}

// DefaultConsumer is a consumer with nothing configured.
var DefaultConsumer = ConsumerConfig{
	ClientConfig: defaultClient, Instances: 1, Workers: 1, Work: Work{Low: time.Millisecond, High: time.Millisecond},
	Ack: AckAfter, Effect: Debit, OnError: Requeue, RestartDelay: time.Second, Idempotency: NoStrategy, Lease: 30 * time.Second,
}

// Failures says how often a handler fails.
type Failures struct {
	Transient sim.Chance `yaml:"transient"` // of attempts
	Poison    sim.Chance `yaml:"poison"`    // of messages, which then always fail
}

// Rate is a number of messages in a span of time. The zero value is as fast as a producer can go.
type Rate struct {
	Messages uint64
	Per      sim.Time
}

// Work is how long a handler takes: uniform from Low to High or, if Mean is set, exponential.
type Work struct{ Low, High, Mean sim.Time }

// Arrivals is how a producer's messages are spaced.
type Arrivals string

// The spacings.
const (
	Steady  Arrivals = "steady"
	Poisson Arrivals = "poisson"
)

// Choices lists the values.
func (Arrivals) Choices() []Arrivals { return []Arrivals{Steady, Poisson} }

// ConfirmMode is what a producer waits for before it tells its caller that a publish succeeded.
type ConfirmMode string

// The modes.
const (
	NoConfirms    ConfirmMode = "none"
	ConfirmEach   ConfirmMode = "each"
	ConfirmAsync  ConfirmMode = "async"
	Transactional ConfirmMode = "tx"
)

// Choices lists the values.
func (ConfirmMode) Choices() []ConfirmMode {
	return []ConfirmMode{NoConfirms, ConfirmEach, ConfirmAsync, Transactional}
}

// CommitPoint is where a producer commits the database transaction behind a message.
type CommitPoint string

// The points.
const (
	NoCommit      CommitPoint = "none"
	BeforePublish CommitPoint = "before-publish"
	AfterPublish  CommitPoint = "after-publish"
)

// Choices lists the values.
func (CommitPoint) Choices() []CommitPoint {
	return []CommitPoint{NoCommit, BeforePublish, AfterPublish}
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
)

// Choices lists the values.
func (Effect) Choices() []Effect { return []Effect{Debit, Insert, Set, External} }

// ErrorPolicy is what a consumer does when its handler fails.
type ErrorPolicy string

// The policies.
const (
	Requeue ErrorPolicy = "requeue"
	Reject  ErrorPolicy = "reject"
	Swallow ErrorPolicy = "ack"
	Ignore  ErrorPolicy = "ignore"
	Crash   ErrorPolicy = "crash"
)

// Choices lists the values.
func (ErrorPolicy) Choices() []ErrorPolicy {
	return []ErrorPolicy{Requeue, Reject, Swallow, Ignore, Crash}
}

// HistoryEffect returns what the group's effect does to the world, as checkers need to know it.
func (c *ConsumerConfig) HistoryEffect() history.Effect {
	if c.Idempotency == Upsert {
		return history.Upsert
	}
	return map[Effect]history.Effect{Debit: history.Debit, Insert: history.Insert, Set: history.Set, External: history.External}[c.Effect]
}
