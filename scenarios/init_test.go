package scenarios

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

func asJSON(t fataler, value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

// exportOf lets a test write an export as YAML.
func exportOf(t fataler, yaml string) string {
	tree, err := document.ParseYAML("export", []byte(yaml))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return asJSON(t, tableValue(tree))
}

func mustInit(t fataler, export string, sets ...string) (string, *Scenario) {
	t.Helper()
	printed, err := draftScenario(inMemory("d.json", export), "d.json")
	if err != nil {
		t.Fatalf("%v\n%s", err, export)
	}
	s, err := loadText(printed, export, sets...)
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, printed, export)
	}
	return printed, s
}

func TestInitChoosesClientsThatPassWithoutFaults(t *testing.T) {
	const dlx, key = "x-dead-letter-exchange", "x-dead-letter-routing-key"
	for _, c := range []struct{ name, export, clients, says string }{
		{"a retry loop through the entry point", `
exchanges: [{name: x}, {name: back}, {name: rest, type: fanout}, {name: in, arguments: {alternate-exchange: rest}}]
queues: [{name: q, arguments: {` + dlx + `: back}}, {name: q.30s, arguments: {x-message-ttl: 9, ` + dlx + `: x}}, {name: strays}, {name: r}]
bindings: [{source: x, destination: q, routing_key: k}, {source: back, destination: q.30s, routing_key: k},
  {source: rest, destination: strays}, {source: in, destination: r, routing_key: k}]`, "in x q r", "delay queues, so with no consumer: q.30s"},
		{"a TTL as a safeguard", `
exchanges: [{name: x}]
queues: [{name: q, arguments: {x-message-ttl: 9000, ` + dlx + `: x, ` + key + `: gone}}, {name: q.dlq}]
bindings: [{source: x, destination: q, routing_key: k}, {source: x, destination: q.dlq, routing_key: gone}]`, "x q", "parking queues, so with no consumer: q.dlq"},
		{"a step with a time limit", `
exchanges: [{name: x}]
queues: [{name: q, arguments: {x-message-ttl: 9000, ` + dlx + `: x, ` + key + `: r}}, {name: r}, {name: s}]
bindings: [{source: x, destination: q, routing_key: q}, {source: x, destination: r, routing_key: r}, {source: x, destination: s}]`, "x q r s", "reaches: [r]"},
		{"a delay by each message's TTL", "queues: [{name: wait, arguments: {" + dlx + ": '', " + key + ": q}}, {name: q}]", "default-exchange q", "expiration: 1s"},
		{"a chain", `
exchanges: [{name: x, type: topic}, {name: y, type: topic, internal: true}, {name: z, type: headers, internal: true}]
queues: [{name: q}]
bindings: [{source: x, destination: y, destination_type: exchange, routing_key: "a.#"},
  {source: y, destination: z, destination_type: exchange, routing_key: "*.b.*"}, {source: z, destination: q, arguments: {x-match: any, m: "1", n: 2}}]`,
			"x q", "routing_key: a.b.any\n    headers: {m: \"1\"}\n    reaches: [q]"},
		{"a consistent hash", `
exchanges: [{name: x, type: x-consistent-hash, arguments: {hash-header: h}}]
queues: [{name: q}, {name: r}]
bindings: [{source: x, destination: q, routing_key: "1"}, {source: x, destination: r, routing_key: "1"}]`, "x q r", `headers: {h: "{key}"}`},
		{"a delayed exchange", `
exchanges: [{name: x, type: x-delayed-message, arguments: {x-delayed-type: fanout}}]
queues: [{name: q}]
bindings: [{source: x, destination: q}]`, "x q", "delay: 1s"},
		{"a stream, and two vhosts", "queues: [{name: q, vhost: a, type: stream}, {name: q, vhost: b, type: rabbit_classic_queue}, {name: q, vhost: b}]",
			"default-exchange b:default-exchange q b:q", "x-stream-offset: first"},
		{"a plugin's exchange", "exchanges: [{name: x, type: x-random}]\nqueues: [{name: q}]\nbindings: [{source: x, destination: q}]",
			"default-exchange q", "would meet type x-random on exchange x"},
		{"a shovel", "queues: [{name: q}, {name: r}]\nparameters: [{component: shovel, value: {src-queue: q}}]", "default-exchange r", "Left out, 1 queue: q"},
		{"a client's own queue", "queues: [{name: q}, {name: amq.gen-1}]\nbindings: [{source: amq.fanout, destination: q}, {source: amq.fanout, destination: amq.gen-1}]",
			"amq.fanout q", "reaches: [q]"},
		{"odd arguments", "queues: [{name: q, arguments: {x-ha-policy: all, x-message-ttl: soon, x-max-length: 500, x-queue-type: undefined}}]",
			"default-exchange q", "- {name: q, arguments: {x-max-length: 500}}"},
		{"two refused arguments", "queues: [{name: q, arguments: {x-expires: 0, x-message-ttl: soon}}]", "default-exchange q", "not 0; invalid arg 'x-message-ttl'"},
		{"real nodes' names", "rabbit_version: 3.2.4\nqueues: [{name: q}]\npolicies: [{name: ha, pattern: q, definition: {ha-mode: nodes, ha-params: [a@b, a@c]}}]",
			"default-exchange q", "ha-params: [n1, n2]"},
		{"mirroring after an upgrade", "rabbit_version: 4.0.1\nqueues: [{name: q}]\npolicies: [{name: ha, pattern: q, definition: {ha-mode: all, ha-sync-mode: automatic}}]",
			"default-exchange q", "mirroring ended"},
		{"a transient queue in a vhost of quorum queues", "vhosts: [{name: /, default_queue_type: quorum}]\nqueues: [{name: q, durable: false}]",
			"default-exchange q", "nodes: 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			printed, s := mustInit(t, exportOf(t, c.export), "chaos=[]")
			var clients []string
			for _, p := range s.parties {
				clients = append(clients, p.name)
			}
			if got := strings.Join(clients, " "); got != c.clients || !strings.Contains(printed, c.says) {
				t.Errorf("want clients %s and %q, got\n%s", c.clients, c.says, printed)
			}
			if result := mustRun(t, s, Options{Seeds: 2}); verdictOf(result) != "pass" || result.Messages.Applied < result.Messages.Sent {
				t.Errorf("%s\n%s", printed, result.Text(reports.Figures))
			}
		})
	}
}

func TestInitLeavesOutWhatIsTooMuch(t *testing.T) {
	var queues []object
	for i := range mostDraftQueues + 7 {
		queues = append(queues, object{"name": fmt.Sprint("q", i)})
	}
	if printed, s := mustInit(t, asJSON(t, object{"queues": queues})); len(s.cast.Groups) != mostDraftQueues || !strings.Contains(printed, "Left out, 7 queues") {
		t.Error(printed)
	}
}

type object = map[string]any

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// anyExport has awkward names, and entries that RabbitMQ would refuse or Warren does not model.
func anyExport(t *rapid.T) string {
	names := []string{"a", "b", "null", "1e3", "a: b #c", "x\ny: \x1b[2J", "é\u2028\"'", "<<", "*a", "%s", "a.retry", "a.dlq", "{key}"}
	name := func() string { return oneOf(t, "name", names...) }
	vhost := func() string { return oneOf(t, "vhost", "/", "/", "/", "/", "v\n") }
	table := func(choices object) object {
		drawn := object{}
		for _, key := range slices.Sorted(maps.Keys(choices)) {
			if rapid.IntRange(0, 3).Draw(t, key) == 3 {
				drawn[key] = choices[key]
			}
		}
		return drawn
	}
	key := func() string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"1", "a", "*", "#", "", "no"}), 0, 3).Draw(t, "key"), ".")
	}
	queues, exchanges, bindings := []object{{"name": "plain", "vhost": "/"}}, []object{{"name": "x", "vhost": "/", "type": "topic"}}, []object{}
	for range rapid.IntRange(0, 5).Draw(t, "exchanges") {
		kind := oneOf(t, "type", "topic", "direct", "fanout", "headers", "x-consistent-hash", "x-delayed-message", "x-random")
		arguments := table(object{"alternate-exchange": name(), "hash-header": "h"})
		arguments["x-delayed-type"] = oneOf(t, "inner", "topic", "headers")
		exchanges = append(exchanges, object{"name": name(), "vhost": vhost(), "type": kind, "internal": oneOf(t, "internal", false, false, true), "arguments": arguments})
	}
	for range rapid.IntRange(0, 6).Draw(t, "queues") {
		queues = append(queues, object{"name": name(), "vhost": vhost(), "durable": oneOf(t, "durable", true, true, false), "arguments": table(object{
			"x-queue-type": oneOf(t, "queue type", "quorum", "stream"), "x-message-ttl": 5000, "x-own\n": 1.5,
			"x-dead-letter-exchange": oneOf(t, "dlx", exchanges...)["name"], "x-dead-letter-routing-key": key(),
		})})
	}
	for range rapid.IntRange(0, 14).Draw(t, "bindings") {
		from, kind := oneOf(t, "source", exchanges...), oneOf(t, "kind", "queue", "queue", "exchange")
		to := oneOf(t, "destination", map[string][]object{"queue": queues, "exchange": exchanges}[kind]...)
		binding := object{
			"source": from["name"], "vhost": from["vhost"], "destination": to["name"], "destination_type": kind, "routing_key": key(),
			"arguments": table(object{"x-match": oneOf(t, "match", "any", "all-with-x"), "x-y": true, name(): oneOf[any](t, "value", nil, "2", 2, json.Number("2.0"), []any{"a"})}),
		}
		if from["type"] == "x-consistent-hash" {
			binding["routing_key"] = "1"
		}
		bindings = append(bindings, binding)
	}
	return asJSON(t, object{"rabbit_version": oneOf(t, "version", "3.10.1", "4.2.0", "4.3.0", "3.6.5"), "queues": queues, "exchanges": exchanges, "bindings": bindings})
}

func TestWhatInitPrintsLoadsAndReachesWhatItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		export := anyExport(t)
		printed, s := mustInit(t, export)
		if strings.ContainsFunc(printed, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("a control character in %q", printed)
		}
		for i, route := range s.cast.Routes {
			if slices.ContainsFunc(route, func(d history.Debt) bool { return d.Unbound || d.Queue == 0 }) {
				t.Fatalf("%+v does not get there\n%s\n%s", s.originations[i].content, printed, export)
			}
		}
		if len(s.undecided) > 0 && !strings.Contains(printed, "The verdict cannot be pass") {
			t.Fatalf("%v\n%s\n%s", s.undecided, printed, export)
		}
		if _, err := lint(inMemory("d.json", export), scenarioNaming("d.json"), 0); err != nil {
			t.Fatalf("%v\n%s", err, export)
		}
	})
}
