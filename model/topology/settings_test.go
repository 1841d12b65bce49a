package topology_test

import (
	"maps"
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

func TestAQuorumQueueResolvesSomeKeysItsOwnWay(t *testing.T) {
	type table = amqp.Table
	atLeastOnce := table{"dead-letter-exchange": "x", "dead-letter-strategy": "at-least-once", "overflow": "reject-publish"}
	limit := func(s *topology.Settings) any { return s.DeliveryLimit }
	for name, c := range map[string]struct {
		arguments, policy, operator table
		read                        func(*topology.Settings) any
		older, newer                any
	}{
		"no delivery limit set":       {nil, nil, nil, limit, queue.Unlimited, int64(20)},
		"the smallest delivery limit": {table{"x-delivery-limit": int64(9)}, table{"delivery-limit": int64(7)}, table{"delivery-limit": int64(5)}, limit, int64(5), int64(5)},
		"a limit against -1":          {table{"x-delivery-limit": int64(-1)}, table{"delivery-limit": int64(50)}, nil, limit, int64(-1), int64(50)},
		"a policy for mirrors":        {nil, table{"delivery-limit": int64(3), "queue-mode": "lazy"}, nil, limit, queue.Unlimited, int64(20)},
		"a policy's overflow wins": {table{"x-overflow": "drop-head"}, atLeastOnce, nil,
			func(s *topology.Settings) any { return s.AtLeastOnce }, true, true},
		"at-least-once needs reject-publish": {table{"x-dead-letter-exchange": "x", "x-dead-letter-strategy": "at-least-once"}, nil, nil,
			func(s *topology.Settings) any { return s.AtLeastOnce }, false, false},
		"a policy's longer expiry": {table{"x-expires": int64(1000)}, table{"expires": int64(5000)}, nil,
			func(s *topology.Settings) any { return s.Expires }, 5 * time.Second, time.Second},
	} {
		for profile, want := range map[*version.Profile]any{version.V3: c.older, version.V4: c.newer} {
			arguments := table{"x-queue-type": "quorum"}
			maps.Copy(arguments, c.arguments)
			top := withQueue(t, profile, arguments, topology.Policy{Name: named("p"), Definition: c.policy},
				topology.Policy{Name: named("p"), Definition: c.operator, Operator: true})
			if got := c.read(settingsOf(top)); got != want {
				t.Errorf("%s on %s: got %v, want %v", name, profile.Name, got, want)
			}
		}
	}
}
