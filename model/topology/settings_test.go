package topology_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

func TestArgumentsAndPoliciesAreResolvedKeyByKey(t *testing.T) {
	type settings = topology.Settings
	limits := func(prefix string, n int64) amqp.Table {
		return amqp.Table{prefix + "max-length": n, prefix + "max-length-bytes": n, prefix + "message-ttl": n}
	}
	limitedToFive := func(s *settings) { s.MaxLength, s.MaxBytes, s.TTL = 5, 5, 5*time.Millisecond }
	deadLettering := amqp.Table{"dead-letter-exchange": "dlx", "dead-letter-routing-key": "dead", "overflow": "reject-publish"}
	for name, c := range map[string]struct {
		arguments, policy, operator amqp.Table
		want                        func(*settings)
	}{
		"nothing set":                {want: func(*settings) {}},
		"a smaller argument":         {limits("x-", 5), limits("", 9), nil, limitedToFive},
		"a smaller policy":           {limits("x-", 9), limits("", 5), nil, limitedToFive},
		"a stricter operator policy": {limits("x-", 9), limits("", 9), limits("", 5), limitedToFive},
		"a laxer operator policy":    {nil, limits("", 5), limits("", 9), limitedToFive},
		"zero is a limit":            {limits("x-", 0), limits("", 5), nil, func(s *settings) { s.MaxLength, s.MaxBytes, s.TTL = 0, 0, 0 }},
		"an operator policy on top": {nil, deadLettering, limits("", 5), func(s *settings) {
			limitedToFive(s)
			s.DeadLetterExchange, s.DeadLetterRoutingKey, s.Overflow = new("dlx"), new("dead"), queue.RejectPublish
		}},
		"an argument beats a policy": {amqp.Table{"x-dead-letter-exchange": "", "x-overflow": "drop-head"}, deadLettering, nil, func(s *settings) {
			s.DeadLetterExchange, s.DeadLetterRoutingKey = new(""), new("dead")
		}},
		"priorities and one active consumer by argument": {
			arguments: amqp.Table{"x-max-priority": int64(9), "x-single-active-consumer": true},
			want:      func(s *settings) { s.MaxPriority, s.SingleActive = 9, true },
		},
		"but never by policy": {policy: amqp.Table{"max-priority": int64(9), "single-active-consumer": true}, want: func(*settings) {}},
		"mirrors on named nodes": {policy: amqp.Table{"ha-mode": "nodes", "ha-params": []any{"rabbit@n3", "n1"}}, want: func(s *settings) {
			s.Mirroring.Mode, s.Mirroring.Nodes = "nodes", []history.NodeID{3, 1}
		}},
		"every mirroring default overridden": {
			policy: amqp.Table{
				"ha-mode": "exactly", "ha-params": int64(2), "ha-sync-mode": "automatic", "ha-sync-batch-size": int64(7),
				"ha-promote-on-failure": "when-synced", "ha-promote-on-shutdown": "always",
			},
			want: func(s *settings) {
				s.Mirroring = topology.Mirroring{Mode: "exactly", Copies: 2, AutoSync: true, SyncBatch: 7, PromoteOnShutdown: true}
			},
		},
	} {
		top := withQueue(t, version.V3, c.arguments,
			topology.Policy{Name: named("p"), ApplyTo: "queues", Definition: c.policy},
			topology.Policy{Name: named("p"), ApplyTo: "queues", Definition: c.operator, Operator: true})
		want := &settings{Rules: queue.DefaultRules, SyncsBeforeConfirm: true, Mirroring: topology.Mirroring{SyncBatch: 4096, PromoteOnFailure: true}}
		want.CancelStalls = true
		c.want(want)
		if diff := cmp.Diff(want, settingsOf(top)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
