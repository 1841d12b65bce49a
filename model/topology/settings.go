package topology

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/stream"
	"github.com/warren/warren/sim/history"
)

// Settings are what a queue's arguments and policies add up to.
type Settings struct {
	queue.Rules
	DeadLetterExchange   *string // the default exchange has the empty name, so nil means none
	DeadLetterRoutingKey *string
	Mirroring            Mirroring
	SyncsBeforeConfirm   bool
	Lazy                 bool           // the bodies of ready messages are on disk, not in memory
	ConsumerTimeout      *time.Duration // in place of the broker's
	Copies               int            // of a quorum queue or a stream, as far as there are nodes
	Retention            stream.Retention
}

// Mirroring is a classic queue's ha-* policy.
type Mirroring struct {
	Mode      string // "", "all", "exactly" or "nodes"
	Copies    int    // under "exactly", the master included
	Nodes     []history.NodeID
	AutoSync  bool
	SyncBatch int

	// Whether an unsynchronised mirror may take over.
	PromoteOnFailure  bool
	PromoteOnShutdown bool
}

const (
	defaultSyncBatch = 4096
	ample            = 1 << 30 // fits an int on every CPU
)

// sources is where a queue's settings come from.
type sources struct{ arguments, policy, operator amqp.Table }

// smallest resolves a limit, of which the strictest wins.
func (s sources) smallest(key string, none int64) int64 {
	for _, value := range []any{s.arguments["x-"+key], s.policy[key], s.operator[key]} {
		if n, ok := value.(int64); ok {
			none = min(none, n)
		}
	}
	return none
}

// first resolves any other setting: an argument beats an operator policy, which beats a policy.
func (s sources) first(key string) any {
	for _, value := range []any{s.arguments["x-"+key], s.operator[key], s.policy[key]} {
		if value != nil {
			return value
		}
	}
	return nil
}

// policyFirst resolves a setting on which a policy beats an argument.
func (s sources) policyFirst(key string) sources {
	if s.policy[key] != nil || s.operator[key] != nil {
		s.arguments = nil
	}
	return s
}

// millis resolves a limit that is a time, or returns nil.
func (s sources) millis(key string) *time.Duration {
	if limit := s.smallest(key, queue.Unlimited); limit != queue.Unlimited {
		return new(time.Duration(max(0, min(limit, amqp.LongestTTL))) * time.Millisecond)
	}
	return nil
}

func optionalText(value any) *string {
	if text, ok := value.(string); ok {
		return &text
	}
	return nil
}

func (t *Topology) resolveQueue(q *Queue) *Settings {
	from := sources{q.Arguments, t.definition(q.Name, q.Type(), false), t.definition(q.Name, q.Type(), true)}
	s := &Settings{
		Rules:                queue.DefaultRules,
		DeadLetterExchange:   optionalText(from.first("dead-letter-exchange")),
		DeadLetterRoutingKey: optionalText(from.first("dead-letter-routing-key")),
		ConsumerTimeout:      from.millis("consumer-timeout"),
		Lazy:                 q.Type() != Classic || t.profile.AlwaysLazy || from.first("queue-mode") == "lazy",
	}
	s.TTL = *cmp.Or(from.millis("message-ttl"), &s.TTL)
	s.Expires = *cmp.Or(from.millis("expires"), &s.Expires)
	s.MaxLength = from.smallest("max-length", queue.Unlimited)
	s.MaxBytes = from.smallest("max-length-bytes", queue.Unlimited)
	s.SingleActive = q.Arguments["x-single-active-consumer"] == true
	switch q.Type() {
	case Quorum:
		t.resolveQuorum(s, from)
	case Stream:
		resolveStream(s, from)
	default:
		t.resolveClassic(s, from)
		if q.Owner == 0 {
			s.Mirroring = resolveMirroring(sources{policy: from.policy, operator: from.operator})
		}
	}
	return s
}

func (t *Topology) resolveClassic(s *Settings, from sources) {
	switch from.first("overflow") {
	case "reject-publish":
		s.Overflow = queue.RejectPublish
	case "reject-publish-dlx":
		s.Overflow = queue.RejectPublishDLX
	}
	s.SyncsBeforeConfirm = t.profile.SyncsBeforeConfirm && from.first("queue-version") != int64(2)
	s.PagesOut = from.first("queue-mode") == "lazy" && !t.profile.AlwaysLazy
	s.CancelStalls = t.profile.CancelStallsQueue
	if most, given := from.arguments["x-max-priority"].(int64); given {
		s.MaxPriority = max(uint8(most), t.profile.LeastMaxPriority)
	}
}

func (t *Topology) resolveQuorum(s *Settings, from sources) {
	const usualCopies = 3
	s.Quorum, s.SyncsBeforeConfirm = &t.profile.Quorum, true
	if from.policyFirst("overflow").first("overflow") == "reject-publish" {
		s.Overflow = queue.RejectPublish
	}
	if s.Quorum.PolicyExpiresWins {
		s.Expires = *cmp.Or(from.policyFirst("expires").millis("expires"), &s.Expires)
	}
	s.AtLeastOnce = s.DeadLetterExchange != nil && s.Overflow == queue.RejectPublish && from.first("dead-letter-strategy") == "at-least-once"
	s.DeliveryLimit = deliveryLimit(from, s.Quorum.DefaultLimit)
	s.Copies = usualCopies
	if size, ok := from.arguments["x-quorum-initial-group-size"].(int64); ok {
		s.Copies = int(min(size, ample))
	}
}

// deliveryLimit takes the smallest limit. RabbitMQ never checks the argument's type.
func deliveryLimit(from sources, usual int64) int64 {
	limit, given := queue.Unlimited, false
	for _, value := range []any{from.arguments["x-delivery-limit"], from.policy["delivery-limit"], from.operator["delivery-limit"]} {
		n, isWhole := value.(int64)
		switch {
		case isWhole && (n >= 0 || usual == 0):
			limit = min(limit, n)
		case value != nil && usual == 0:
			limit = min(limit, queue.Unlimited-1) // never reached, but it keeps returns at the front
		}
		given = given || isWhole
	}
	if !given && usual != 0 {
		return usual
	}
	return limit
}

func resolveStream(s *Settings, from sources) {
	const usualSegment = 500_000_000
	s.Retention = stream.Retention{
		Bytes:   from.policyFirst("max-length-bytes").smallest("max-length-bytes", queue.Unlimited),
		Segment: from.policyFirst("stream-max-segment-size-bytes").smallest("stream-max-segment-size-bytes", queue.Unlimited),
		Age:     amqp.Forever,
	}
	if s.Retention.Segment == queue.Unlimited {
		s.Retention.Segment = usualSegment
	}
	if age, ok := ParseAge(from.policyFirst("max-age").first("max-age")); ok {
		s.Retention.Age = age
	}
	s.Copies = int(from.policyFirst("initial-cluster-size").smallest("initial-cluster-size", ample))
}

func resolveMirroring(from sources) Mirroring {
	mode, _ := from.first("ha-mode").(string)
	m := Mirroring{
		Mode:              mode,
		AutoSync:          from.first("ha-sync-mode") == "automatic",
		SyncBatch:         defaultSyncBatch,
		PromoteOnFailure:  from.first("ha-promote-on-failure") != "when-synced",
		PromoteOnShutdown: from.first("ha-promote-on-shutdown") == "always",
	}
	if batch, ok := from.first("ha-sync-batch-size").(int64); ok {
		m.SyncBatch = int(min(batch, ample))
	}
	params := amqp.Table{"ha-params": from.first("ha-params")}
	if copies, ok := params["ha-params"].(int64); ok {
		m.Copies = int(min(copies, ample))
	}
	for _, name := range params.Strings("ha-params") {
		if node, ok := ParseNode(name); ok {
			m.Nodes = append(m.Nodes, node)
		}
	}
	return m
}

// ParseNode reads a node's name: n2, or in Erlang's form rabbit@n2.
func ParseNode(name string) (history.NodeID, bool) {
	digits, found := strings.CutPrefix(strings.TrimPrefix(name, "rabbit@"), "n")
	number, err := strconv.ParseUint(digits, 10, 8)
	return history.NodeID(number), found && err == nil && number > 0
}

func (t *Topology) resolveExchange(x *exchange) {
	x.alternate = optionalText(x.Arguments["alternate-exchange"])
	if x.alternate == nil && x.Name.Name != "" {
		x.alternate = optionalText(t.definition(x.Name, "exchange", false)["alternate-exchange"])
	}
}
