package topology

import (
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/sim/history"
)

// Settings are what a queue's arguments and policies add up to.
type Settings struct {
	queue.Rules
	DeadLetterExchange   *string // the default exchange has the empty name, so nil means none
	DeadLetterRoutingKey *string
	Mirroring            Mirroring
	SyncsBeforeConfirm   bool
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

const defaultSyncBatch = 4096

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
		Mirroring:            resolveMirroring(sources{policy: from.policy, operator: from.operator}),
	}
	if millis := from.smallest("message-ttl", queue.Unlimited); millis != queue.Unlimited {
		s.TTL = time.Duration(millis) * time.Millisecond
	}
	s.MaxLength = from.smallest("max-length", queue.Unlimited)
	s.MaxBytes = from.smallest("max-length-bytes", queue.Unlimited)
	switch from.first("overflow") {
	case "reject-publish":
		s.Overflow = queue.RejectPublish
	case "reject-publish-dlx":
		s.Overflow = queue.RejectPublishDLX
	}
	s.SyncsBeforeConfirm = t.profile.SyncsBeforeConfirm && from.first("queue-version") != int64(2)
	maxPriority, _ := q.Arguments["x-max-priority"].(int64)
	s.MaxPriority = uint8(maxPriority)
	s.SingleActive = q.Arguments["x-single-active-consumer"] == true
	return s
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
	const ample = 1 << 30 // fits an int on every CPU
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
