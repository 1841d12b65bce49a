package scenarios

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func inMemory(path, content string) origin {
	return origin{path, path, fstest.MapFS{path: {Data: []byte(content)}}.Open}
}

func rulesOf(r *Review) string {
	var found []string
	for _, f := range r.Findings {
		found = append(found, string(f.Rule)+" "+f.Name)
	}
	return strings.Join(slices.Sorted(slices.Values(found)), ", ")
}

const (
	withDLX      = "exchanges: [{name: x, type: topic}, {name: dlx}]\n"
	onThreeOld   = "broker: {version: '3.10', nodes: 3}\n"
	parkedQuorum = "queues: [{name: q, type: quorum, arguments: {x-dead-letter-exchange: '', x-dead-letter-routing-key: dlq, MORE}}, {name: dlq, type: quorum}]\n"
	retryLoop    = `queues: [{name: q, type: quorum, arguments: {x-dead-letter-exchange: '', x-dead-letter-routing-key: later, MORE}},
  {name: later, arguments: {x-message-ttl: 9, x-dead-letter-exchange: '', x-dead-letter-routing-key: q}}]`
)

var lintCases = func() []struct{ name, scenario, want string } {
	more := func(scenario, arguments string) string { return strings.Replace(scenario, "MORE", arguments, 1) }
	keeping := func(arrives, leaves string) string {
		return withDLX + "queues: [{name: q, arguments: {x-dead-letter-exchange: dlx}}, {name: dlq}]\n" +
			"bindings: [{source: x, destination: q, routing_key: '" + arrives + "'}, {source: dlx, destination: dlq, routing_key: " + leaves + "}]"
	}
	policies := func(first, second string) string {
		return "queues: [{name: q}, {name: r}]\npolicies: [{name: a, " + first + "}, {name: b, " + second + "}]\n"
	}
	const mirrors = "definition: {ha-mode: all, ha-sync-mode: automatic}"
	return []struct{ name, scenario, want string }{
		{"no such DLX", "queues: [{name: q, arguments: {x-dead-letter-exchange: dlx}}]", "missing-dead-letter-exchange q"},
		{"an unbound DLX", withDLX + "queues: [{name: q, arguments: {x-dead-letter-exchange: dlx}}]", "unroutable-dead-letters q"},
		{"a kept key that is not bound", keeping("order.*", "dead"), "unroutable-dead-letters q"},
		{"a kept key that may be bound", keeping("order.*", "order.paid"), ""},
		{"a DLX with an alternate", `exchanges: [{name: dlx, arguments: {alternate-exchange: amq.fanout}}]
queues: [{name: q, arguments: {x-dead-letter-exchange: dlx}}, {name: dlq}]
bindings: [{source: amq.fanout, destination: dlq}]`, ""},
		{"no such alternate", "exchanges: [{name: x, arguments: {alternate-exchange: ae}}]", "missing-alternate-exchange x"},
		{"reject and retry", more(retryLoop, ""), ""},
		{"expire and retry", more(retryLoop, "x-message-ttl: 9"), "dead-letter-cycle q"},
		{"overflow and retry", more(retryLoop, "x-max-length: 9"), "dead-letter-cycle q"},
		{"refuse and retry", more(retryLoop, "x-max-length: 9, x-overflow: reject-publish"), ""},
		{"expiring into itself", "queues: [{name: q, arguments: {x-message-ttl: 9, x-dead-letter-exchange: ''}}]", "dead-letter-cycle q"},
		{"the default limit", "queues: [{name: q, type: quorum}]", "delivery-limit-drops q"},
		{"no default limit", onThreeOld + "queues: [{name: q, type: quorum}]", ""},
		{"the limit turned off", "queues: [{name: q, type: quorum, arguments: {x-delivery-limit: -1}}]", ""},
		{"a limit and a DLX", more(parkedQuorum, "x-delivery-limit: 3"), ""},
		{"a parking queue that is consumed", more(parkedQuorum, "") + "producers: [{name: p, routing_key: q}]\nconsumers: [{name: c, queue: dlq}]", "delivery-limit-drops dlq"},
		{"at least once", more(parkedQuorum, "x-dead-letter-strategy: at-least-once, x-overflow: reject-publish"), ""},
		{"at least once with drop-head", more(parkedQuorum, "x-dead-letter-strategy: at-least-once"), "at-least-once-ignored q"},
		{"one copy", onThreeOld + "queues: [{name: q}, {name: r, auto_delete: true}, {name: s, type: quorum, arguments: {x-quorum-initial-group-size: 1}}]",
			"unreplicated-queue q, unreplicated-queue s"},
		{"manual sync", onThreeOld + policies("pattern: q, "+mirrors, "pattern: r, definition: {ha-mode: all}"), "manual-mirror-sync r"},
		{"wholly hidden", policies("pattern: q, definition: {max-length: 1}", "pattern: ., priority: 1, definition: {message-ttl: 1}"), "hidden-policy a"},
		{"overridden", policies("pattern: ., definition: {max-length: 1}", "pattern: q, priority: 1, definition: {max-length: 2}"), ""},
		{"mirroring hidden", policies("pattern: ., "+mirrors, "pattern: q, priority: 1, definition: {max-length: 2}"), "hidden-policy a"},
		{"tied", policies("pattern: ., definition: {max-length: 1}", "pattern: q, definition: {max-length: 2}"), "tied-policies b"},
		{"tied and alike", policies("pattern: ., definition: {max-length: 1}", "pattern: q, definition: {max-length: 1}"), ""},
		{"an operator policy on top", policies("pattern: ., definition: {max-length: 1}", "pattern: ., operator: true, definition: {max-length: 2}"), ""},
		{"skipped", "queues: [{name: q}]\npolicies: [{name: a, pattern: q, definition: {delivery-limit: 3, max-length: 1}}]", "skipped-policy a"},
		{"skipped to no harm", onThreeOld + "queues: [{name: q}, {name: r, type: quorum}]\npolicies: [{name: a, pattern: ., " + mirrors + "}]", ""},
		{"bindings to nothing", "queues: [{name: q}]\nbindings: [{source: x, destination: q}, {source: amq.topic, destination: r}]",
			"binding-to-nothing amq.topic, binding-to-nothing x"},
	}
}()

func TestLintFindsWhatIsWrongAndNothingElse(t *testing.T) {
	for _, c := range lintCases {
		t.Run(c.name, func(t *testing.T) {
			from := inMemory("s.yaml", c.scenario)
			tree, err := from.readTree()
			if err != nil {
				t.Fatal(err)
			}
			review, err := lint(from, tree, 0)
			if err != nil {
				t.Fatal(err)
			}
			if rulesOf(review) != c.want {
				t.Errorf("want %q, got\n%s", c.want, review.Text())
			}
		})
	}
}

func TestEveryRuleIsExplained(t *testing.T) {
	page := mustRead(t, "../docs/getting-started.md")
	for _, c := range lintCases {
		if rule, _, _ := strings.Cut(c.want, " "); rule != "" && !strings.Contains(page, "`"+rule+"`") {
			t.Errorf("getting-started.md does not mention %s", rule)
		}
	}
}
