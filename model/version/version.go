// Package version is the one table of how RabbitMQ versions differ. No other code compares versions.
package version

import "time"

// Profile is the behaviour of one RabbitMQ release series.
type Profile struct {
	Name string
	// Base is the verified series that this one is derived from, and Differences says how it departs from that.
	Base        string
	Differences []string

	// Unknown lists what the series predates: keys of policies and arguments, without "x-", and KEY=VALUE for a value.
	Unknown []string
	// Mirroring is whether policies may have ha-* keys.
	Mirroring bool
	// NotForClassic lists policy keys that make a classic queue skip the whole policy.
	NotForClassic []string
	// ExtraArguments lists, by type of queue, the arguments of queues and consumers that not every series checks.
	ExtraArguments map[string][]string
	// LeaderLocators lists the values of x-queue-leader-locator.
	LeaderLocators []string
	// RefusesTransientQueues is whether a queue must be durable or exclusive.
	RefusesTransientQueues bool
	// IgnoresGlobalQos is whether a channel-wide prefetch is taken for a per-consumer one.
	IgnoresGlobalQos bool
	// LogExchange is whether the default vhost has amq.rabbitmq.log.
	LogExchange bool

	// MaxMessageSize is the default of max_message_size.
	MaxMessageSize int
	// MinFrameSize is the least frame_max that a client may ask for, and the most that it may send before it has.
	MinFrameSize int
	// ConsumerTimeout is the default of consumer_timeout, or zero if there is none.
	ConsumerTimeout time.Duration
	// TimesOutQuorumOnly is whether that timeout spares classic queues and streams, and leaves the channel open.
	TimesOutQuorumOnly bool
	// PublishTime is how long a node takes over one publish, as measured on one core.
	PublishTime time.Duration

	// SyncsBeforeConfirm is whether a classic queue's flush includes an fsync, unless it is set to queue-version 2.
	SyncsBeforeConfirm bool
	// UnsyncedFrom, unless zero, is the size from which a message goes to a store that never syncs before a confirm.
	UnsyncedFrom uint32
	// IdleFlush is how long a classic queue must be idle to flush what no confirm waits for.
	IdleFlush time.Duration
	// BusyFlush is how many buffered publishes and acks make it flush anyway.
	BusyFlush int
	// AlwaysLazy is whether every classic queue keeps its bodies on disk, whatever its queue-mode.
	AlwaysLazy bool

	// ForgetsDownQueues is whether routing skips an unmirrored queue whose node is down, so that
	// a publish is confirmed and dropped. Otherwise it is nacked.
	ForgetsDownQueues bool
	// Khepri is whether metadata needs a majority, in place of Mnesia's partition modes.
	Khepri bool

	// NoFirstDeathHeaders and LastDeathHeaders say whether dead-lettering adds x-first-death-* and x-last-death-*.
	NoFirstDeathHeaders bool
	LastDeathHeaders    bool
	// TrustsDeathHeader is whether an x-death header that a publisher sent is counted on from.
	TrustsDeathHeader bool
	// ReversesOlderDeaths is whether each dead-lettering turns the rest of x-death round.
	ReversesOlderDeaths bool
	// MessageContainers is whether the broker keeps its own notes on a message beside the publisher's properties.
	// Expiration is then rewritten from its value, a dead letter keeps its CC header, and streams keep more.
	MessageContainers bool
	// UnknownExchangeTypeIsFatal is whether declaring one closes the connection, not just the channel.
	UnknownExchangeTypeIsFatal bool
	// RepliesAreRouted is whether a direct reply counts as routed, uses up a delivery tag and waits for a commit.
	RepliesAreRouted bool
	// StreamsTakeNacks is whether a stream takes a nack or a reject for an ack. Otherwise it closes the connection.
	StreamsTakeNacks bool

	// StreamsDropDeadLetters is whether a stream ignores what comes from no channel, as most dead letters do.
	StreamsDropDeadLetters bool
	// TrimsIdleStreams is whether max-age applies every hour, and not only when a segment is begun.
	TrimsIdleStreams bool
	// CommitsToOldQueues is whether a transaction's publishes go to the classic queues that were there at the time,
	// in place of those that have their names at the commit.
	CommitsToOldQueues bool
	// LeastMaxPriority is what an x-max-priority of zero counts as.
	LeastMaxPriority uint8
	// ExactHeaderMatch is whether a headers exchange tells 2 from 2.0.
	ExactHeaderMatch bool
	// CancelStallsQueue is whether a classic queue offers its backlog to the next single active consumer only
	// once something else makes it dispatch.
	CancelStallsQueue bool

	Quorum Quorum
}

// Quorum is how quorum queues behave.
type Quorum struct {
	// DefaultLimit, unless zero, is the delivery limit of a queue that sets none. A negative limit then means none.
	DefaultLimit int64
	Priorities   Priorities
	// RequeuesToBack is whether a queue with no delivery limit puts a nacked message last.
	RequeuesToBack bool
	// NackIsFree is whether basic.nack and an unreachable node leave the delivery count as it is.
	NackIsFree bool
	// CountsFirstGet is whether basic.get shows an x-delivery-count of zero.
	CountsFirstGet bool
	// LeaksCredit is whether a nack that takes a message over the limit widens its consumer's prefetch by one.
	LeaksCredit bool
	// CarriesCount is whether a dead letter takes the count of its rejections and lost consumers to the next quorum
	// queue, which shows it until the message first returns there. LimitSpansQueues is whether that queue counts on.
	CarriesCount     bool
	LimitSpansQueues bool
	// DropsNewestFirst is whether messages that overflow together are dead-lettered last to first.
	DropsNewestFirst bool
	// RanksConsumers is whether priority decides the single active consumer. Consumers are then kept in order
	// of subscription and not of tag, which shows in the order in which a closed channel's messages return.
	RanksConsumers bool
	// PolicyExpiresWins is whether a policy's expires beats the argument, in place of the smaller winning.
	PolicyExpiresWins bool
	// NoTTL is whether messages never expire.
	NoTTL bool
	// FindsMissedLeader is whether channels on a deposed leader's node hear of the new one when a partition heals.
	FindsMissedLeader bool
	// UnreachableGrace is how long consumers on an unreachable node keep their deliveries.
	UnreachableGrace time.Duration
}

// Priorities is what a quorum queue makes of a message's priority.
type Priorities uint8

// The kinds.
const (
	NoPriorities Priorities = iota
	TwoToOne                // above 4 is high, and gets two turns in three
	Strict                  // 0 to 31, and 4 if there is none
)

// V3 is RabbitMQ 3.10.
var V3 = &Profile{
	Name:      "3.10",
	Base:      "3.10",
	Unknown:   []string{"consumer-timeout", "stream-filter", "stream-match-unfiltered"},
	Mirroring: true,
	NotForClassic: []string{
		"max-age", "stream-max-segment-size-bytes", "initial-cluster-size", "queue-leader-locator",
		"delivery-limit", "dead-letter-strategy",
	},
	ExtraArguments:             map[string][]string{"classic": {"x-cancel-on-ha-failover"}},
	LeaderLocators:             []string{"client-local", "balanced", "random", "least-leaders"},
	MaxMessageSize:             128 << 20,
	MinFrameSize:               4096,
	ConsumerTimeout:            30 * time.Minute,
	PublishTime:                17 * time.Microsecond,
	SyncsBeforeConfirm:         true,
	IdleFlush:                  200 * time.Millisecond,
	BusyFlush:                  32768,
	ForgetsDownQueues:          true,
	TrustsDeathHeader:          true,
	ReversesOlderDeaths:        true,
	UnknownExchangeTypeIsFatal: true,
	StreamsDropDeadLetters:     true,
	CancelStallsQueue:          true,
	Quorum: Quorum{
		RequeuesToBack: true, CountsFirstGet: true, LeaksCredit: true, PolicyExpiresWins: true, DropsNewestFirst: true,
	},
}

// V4 is RabbitMQ 4.2.
var V4 = &Profile{
	Name: "4.2",
	Base: "4.2",
	NotForClassic: []string{
		"max-age", "stream-max-segment-size-bytes", "initial-cluster-size",
		"delivery-limit", "dead-letter-strategy", "max-in-memory-length", "max-in-memory-bytes", "target-group-size",
	},
	ExtraArguments: map[string][]string{
		"classic": {"x-queue-leader-locator"}, "stream": {"x-stream-filter", "x-stream-match-unfiltered"},
	},
	LeaderLocators:     []string{"client-local", "balanced", "random", "least-leaders", "min-masters"},
	MaxMessageSize:     16 << 20,
	MinFrameSize:       8192,
	ConsumerTimeout:    30 * time.Minute,
	PublishTime:        12 * time.Microsecond,
	IdleFlush:          time.Second,
	BusyFlush:          4096,
	AlwaysLazy:         true,
	LogExchange:        true,
	Khepri:             true,
	LastDeathHeaders:   true,
	MessageContainers:  true,
	RepliesAreRouted:   true,
	StreamsTakeNacks:   true,
	TrimsIdleStreams:   true,
	CommitsToOldQueues: true,
	LeastMaxPriority:   1,
	ExactHeaderMatch:   true,
	Quorum: Quorum{
		DefaultLimit: 20, Priorities: TwoToOne, RequeuesToBack: true, RanksConsumers: true, FindsMissedLeader: true, CarriesCount: true,
	},
}
