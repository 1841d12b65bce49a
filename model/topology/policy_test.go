package topology_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
)

// limiting returns a policy for every queue, which a test can recognise by its length limit.
func limiting(name string, length int64, change func(*topology.Policy)) topology.Policy {
	p := topology.Policy{Name: named(name), Pattern: ".*", ApplyTo: "all", Definition: amqp.Table{"max-length": length}}
	if change != nil {
		change(&p)
	}
	return p
}

// withQueue returns a topology with one queue, "orders", and then the policies.
func withQueue(t *testing.T, profile *version.Profile, arguments amqp.Table, policies ...topology.Policy) *topology.Topology {
	t.Helper()
	top := newTopology(profile)
	accepted(t, top.DeclareQueue(topology.Queue{Name: named("orders"), ID: 1, Durable: true, Arguments: arguments}))
	for _, p := range policies {
		if err := top.SetPolicy(p); err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func settingsOf(top *topology.Topology) *topology.Settings {
	_, settings := top.QueueByID(1)
	return settings
}

func TestTheApplicablePolicyOfHighestPriorityIsTheOnlyOneInForce(t *testing.T) {
	type policy = topology.Policy
	const fallback, rival = 1, 2
	for name, c := range map[string]struct {
		change func(*policy)
		want   int64
	}{
		"higher priority":       {func(*policy) {}, rival},
		"lower priority":        {func(p *policy) { p.Priority = -1 }, fallback},
		"policies never merge":  {func(p *policy) { p.Definition = amqp.Table{"message-ttl": int64(5)} }, queue.Unlimited},
		"same name replaces":    {func(p *policy) { p.Name, p.Priority = named("fallback"), -1 }, rival},
		"another vhost":         {func(p *policy) { p.Vhost = "other" }, fallback},
		"unanchored pattern":    {func(p *policy) { p.Pattern = "der" }, rival},
		"anchored pattern":      {func(p *policy) { p.Pattern = "^der" }, fallback},
		"look-ahead that holds": {func(p *policy) { p.Pattern = `^(?!amq\.).*` }, rival},
		"look-ahead that fails": {func(p *policy) { p.Pattern = `^(?!ord).*` }, fallback},
		"apply-to left out":     {func(p *policy) { p.ApplyTo = "" }, rival},
		"for queues":            {func(p *policy) { p.ApplyTo = "queues" }, rival},
		"for classic queues":    {func(p *policy) { p.ApplyTo = "classic_queues" }, rival},
		"for quorum queues":     {func(p *policy) { p.ApplyTo = "quorum_queues" }, fallback},
		"for exchanges":         {func(p *policy) { p.ApplyTo = "exchanges" }, fallback},
		"with a delivery limit": {func(p *policy) { p.Definition["delivery-limit"] = int64(3) }, fallback},
		"with a strategy":       {func(p *policy) { p.Definition["dead-letter-strategy"] = "at-least-once" }, fallback},
	} {
		for _, profile := range []*version.Profile{version.V3, version.V4} {
			second := limiting("rival", rival, func(p *policy) { p.Priority = 1; c.change(p) })
			if got := settingsOf(withQueue(t, profile, nil, limiting("fallback", fallback, nil), second)).MaxLength; got != c.want {
				t.Errorf("%s on %s: max-length is %d, want %d", name, profile.Name, got, c.want)
			}
		}
	}
}

func TestATieIsNamedAndEitherPolicyCanWinIt(t *testing.T) {
	top := withQueue(t, version.V4, nil, limiting("one", 1, nil), limiting("two", 2, nil),
		limiting("low", 3, func(p *topology.Policy) { p.Priority = -1 }),
		limiting("elsewhere", 4, func(p *topology.Policy) { p.Pattern = "^audit$" }))
	if got := top.TiedPolicies(); !slices.Equal(got, []topology.Name{named("one"), named("two")}) {
		t.Errorf("the tied policies are %v", got)
	}
	for winners, want := range map[string]int64{"one": 1, "two": 2, "two one": 2, "low elsewhere two": 2} {
		var names []topology.Name
		for name := range strings.FieldsSeq(winners) {
			names = append(names, named(name))
		}
		if got := settingsOf(top.Preferring(names)).MaxLength; got != want {
			t.Errorf("preferring %s: max-length is %d, want %d", winners, got, want)
		}
		if got := settingsOf(top).MaxLength; got != 1 {
			t.Errorf("preferring %s changed the original's max-length to %d", winners, got)
		}
	}
}

func TestAPolicyGivesAnAlternateToExchangesThatNameNone(t *testing.T) {
	top := withQueue(t, version.V4, nil, topology.Policy{
		Name: named("rest"), Pattern: ".*", ApplyTo: "exchanges", Definition: amqp.Table{"alternate-exchange": "amq.fanout"},
	})
	accepted(t, top.Bind(topology.Binding{Source: named("amq.fanout"), Destination: "orders"}))
	accepted(t, top.DeclareExchange(topology.Exchange{Name: named("plain"), Type: "direct"}))
	accepted(t, top.DeclareExchange(topology.Exchange{Name: named("own"), Type: "direct", Arguments: amqp.Table{"alternate-exchange": "gone"}}))
	for exchange, want := range map[string]int{"plain": 1, "own": 0, "": 0} {
		if got := top.Route("/", &amqp.Content{Exchange: exchange, RoutingKey: "k"}).Queues; len(got) != want {
			t.Errorf("exchange %q routes to %v, want %d queues", exchange, got, want)
		}
	}
}

func TestAPolicyThatRabbitMQRefusesIsRefusedAndChangesNothing(t *testing.T) {
	defining := func(definition amqp.Table) func(*topology.Policy) {
		return func(p *topology.Policy) { p.Definition = definition }
	}
	for _, c := range []struct {
		profile *version.Profile
		change  func(*topology.Policy)
		reason  string
	}{
		{version.V4, func(p *topology.Policy) { p.Pattern = "(" }, "pattern"},
		{version.V4, func(p *topology.Policy) { p.ApplyTo = "classic" }, "apply-to"},
		{version.V4, defining(amqp.Table{"max-length": int64(-1)}), "max-length"},
		{version.V4, defining(amqp.Table{"message-ttl": "5"}), "message-ttl"},
		{version.V4, defining(amqp.Table{"overflow": "drop-tail"}), "overflow"},
		{version.V4, defining(amqp.Table{"ha-mode": "all"}), "mirroring ended"},
		{version.V3, defining(amqp.Table{"ha-mode": "some"}), "ha-mode"},
		{version.V3, defining(amqp.Table{"ha-sync-mode": "automatic"}), "without ha-mode"},
		{version.V3, defining(amqp.Table{"ha-mode": "all", "ha-params": int64(2)}), "ha-params"},
		{version.V3, defining(amqp.Table{"ha-mode": "exactly"}), "number of copies"},
		{version.V3, defining(amqp.Table{"ha-mode": "nodes", "ha-params": int64(2)}), "list of nodes"},
	} {
		top := withQueue(t, c.profile, nil, limiting("p", 1, nil))
		if err := top.SetPolicy(limiting("p", 2, c.change)); err == nil || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("got %v, want a refusal that mentions %q", err, c.reason)
		}
		if got := settingsOf(top).MaxLength; got != 1 {
			t.Errorf("a refusal over %s changed max-length to %d", c.reason, got)
		}
	}
}
