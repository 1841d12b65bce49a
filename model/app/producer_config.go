package app

import (
	"maps"
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim"
)

// ProducerConfig describes a producer.
type ProducerConfig struct {
	ClientConfig `yaml:",inline"`

	Messages int        `yaml:"messages" default:"1000" doc:"How many its caller gives it. With phases, the default is one round of them"`
	Rate     Rate       `yaml:"rate" usual:"as fast as it can" doc:"How fast they fall due. It publishes at most one every 10us, unless a rate says more"`
	Phases   []Phase    `yaml:"phases" doc:"In place of rate: bursts, ramps and pauses, repeated for as long as there are messages"`
	Arrivals Arrivals   `yaml:"arrivals" default:"steady" doc:"How they are spaced"`
	Throttle Rate       `yaml:"throttle" usual:"none" doc:"The most that it takes from its caller, who waits"`
	Keys     int        `yaml:"keys" usual:"none" doc:"The number of business keys, for key-order"`
	Skew     sim.Chance `yaml:"skew" default:"50%" doc:"80% puts 80% of the messages on 20% of the keys, and so on within those"`
	Shards   int        `yaml:"shards" usual:"none" doc:"A key always has the same {shard}, from 1 to this"`

	Confirm        ConfirmMode `yaml:"confirm" default:"none" doc:"each waits for its confirms, async has several outstanding, and tx commits"`
	Window         int         `yaml:"window" usual:"no limit" doc:"Unfinished publishes under async, or calls under rpc"`
	ConfirmEvery   int         `yaml:"confirm_every" default:"1" doc:"The most publishes before it waits under each, or commits under tx"`
	ConfirmTimeout sim.Time    `yaml:"confirm_timeout" usual:"none" doc:"After this long without an answer it drops the connection"`
	Mandatory      bool        `yaml:"mandatory" default:"false" doc:"A returned message fails, if it waits for an answer"`
	TellCaller     TellPoint   `yaml:"tell_caller" default:"when-sure" doc:"at-once reports success without waiting, and only logs a failure"`
	OnePerKey      bool        `yaml:"one_per_key" default:"false" doc:"A message waits until the one before it of its key is finished"`

	Resend      bool       `yaml:"resend" default:"false" doc:"Publish again what is nacked, or unconfirmed when the connection dies"`
	ResendDelay sim.Time   `yaml:"resend_delay" default:"100ms" doc:"The wait after a nack"`
	Attempts    int        `yaml:"attempts" usual:"no limit" doc:"The most publishes of one message under resend"`
	IDs         IDScheme   `yaml:"ids" default:"stable" doc:"per-publish gives each resend a new message-id"`
	SubmitTwice sim.Chance `yaml:"submit_twice" default:"0%" doc:"The share that its caller submits a second time, under a new message-id"`

	Commit   CommitPoint   `yaml:"commit" default:"none" doc:"When it commits the database transaction behind a message"`
	Rollback sim.Chance    `yaml:"rollback" default:"0%" doc:"The share of those transactions that roll back"`
	Outbox   *OutboxConfig `yaml:"outbox" doc:"Write each message to a table in that transaction, for relays to publish"`
	Batch    *PackConfig   `yaml:"batch" doc:"Pack several messages into one publish"`
	RPC      *CallConfig   `yaml:"rpc" doc:"Succeed only once a consumer has replied"`

	Schedule *Schedule `yaml:"-"` // nil for as fast as it can
	// Variants has each entry of the mix in turn, once for each of Spread keys or shards.
	Variants []Variant `yaml:"-"`
	Weights  []int     `yaml:"-"` // of the mix, summed up to each entry
	Spread   int       `yaml:"-"`
}

// Variant is one way in which a producer's messages are addressed and marked.
type Variant struct {
	Content  *amqp.Content
	DueAfter sim.Time
	Route    uint32 // the index in the history's cast of what they owe
}

// Address is where a publish goes, and the properties that the broker acts on.
type Address struct {
	Exchange   string     `yaml:"exchange" usual:"the default exchange" doc:"Where it is published"`
	RoutingKey *string    `yaml:"routing_key" usual:"empty, or the delivery's" doc:"A producer's may hold {key} or {shard}, as may its headers"`
	Headers    amqp.Table `yaml:"headers" doc:"For headers exchanges, hash-header and stream filters"`
	Persistent bool       `yaml:"persistent" default:"false" doc:"Delivery mode 2"`
	Expiration *sim.Time  `yaml:"expiration" usual:"none" doc:"Its own TTL"`
	Delay      sim.Time   `yaml:"delay" usual:"none" doc:"Its x-delay header"`
}

// Content returns a content with that address, and a routing key that stands if it has none of its own.
func (a *Address) Content(routingKey string) *amqp.Content {
	content := &amqp.Content{Exchange: a.Exchange, RoutingKey: routingKey, Headers: a.Headers, Persistent: a.Persistent}
	if a.RoutingKey != nil {
		content.RoutingKey = *a.RoutingKey
	}
	if a.Expiration != nil {
		content.Expiration = strconv.FormatInt(a.Expiration.Milliseconds(), 10)
	}
	if a.Delay > 0 {
		content.Headers = amqp.Table{"x-delay": a.Delay.Milliseconds()}
		maps.Copy(content.Headers, a.Headers)
	}
	return content
}

// Arrivals is how a producer's messages are spaced.
type Arrivals string

// The spacings.
const (
	Steady  Arrivals = "steady"
	Poisson Arrivals = "poisson"
)

// Choices lists the values.
func (Arrivals) Choices() []Arrivals { return []Arrivals{Steady, Poisson} }

// TellPoint is when a producer tells its caller that a message has succeeded.
type TellPoint string

// The points.
const (
	WhenSure TellPoint = "when-sure"
	AtOnce   TellPoint = "at-once"
)

// Choices lists the values.
func (TellPoint) Choices() []TellPoint { return []TellPoint{WhenSure, AtOnce} }

// IDScheme is how a producer makes message-ids.
type IDScheme string

// The schemes.
const (
	StableIDs  IDScheme = "stable"
	PerPublish IDScheme = "per-publish"
)

// Choices lists the values.
func (IDScheme) Choices() []IDScheme { return []IDScheme{StableIDs, PerPublish} }
