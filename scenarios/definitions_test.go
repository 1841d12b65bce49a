package scenarios

import (
	"bytes"
	"strings"
	"testing"

	"github.com/warren/warren/reports"
)

const onExport = `
definitions: d.json
producers: [{name: p, exchange: x, routing_key: k, messages: 20, persistent: true, confirm: each}]
consumers: [{name: c, queue: q, start: 1s}]
`

// exportWith returns an export in which x routes k to q, with more keys at the top and changes made to the rest.
func exportWith(more string, changes ...string) string {
	return `{` + more + strings.NewReplacer(changes...).Replace(`
"exchanges": [{"name": "x", "vhost": "v", "type": "topic", "durable": true, "auto_delete": false, "arguments": {}}],
"queues": [{"name": "q", "vhost": "v", "durable": true, "arguments": {}}, {"name": "amq.gen-1", "vhost": "v"}],
"bindings": [{"source": "x", "vhost": "v", "destination": "q", "destination_type": "queue", "routing_key": "k", "arguments": []}]}`)
}

func runOnExport(t *testing.T, export string, options Options, sets ...string) *reports.Result {
	t.Helper()
	s, err := loadText(onExport, export, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return mustRun(t, s, options)
}

func TestWhatAnExportHoldsTakesEffectOrIsNamed(t *testing.T) {
	const expiring = `"policies": [{"name": "ttl", "vhost": "v", "pattern": "^q", "apply-to": "queues", "priority": 0, "definition": {"message-ttl": 5}}],`
	const shovel = `"parameters": [{"component": "shovel", "vhost": "v", "name": "s", "value": {"src-queue": "NAME"}}],`
	toNothing := func(key string) string {
		return exportWith("", `"bindings": [`, `"bindings": [{"source": "x", "vhost": "v", "destination": "gone", "routing_key": "`+key+`"}, `)
	}
	for _, c := range []struct{ name, export, set, want, says string }{
		{"plain", exportWith(""), "", "pass", ""},
		{"byte-order mark", "\ufeff" + exportWith(""), "", "pass", ""},
		{"of one vhost", exportWith(`"original_vhost_name": "v",`, `"vhost": "v", `, "", `, "vhost": "v"`, ""), "", "pass", ""},
		{"a nearby version", exportWith(`"rabbit_version": "3.13.0+rc.1",`), "", "pass", "simulated as 3.10"},
		{"a policy", exportWith(expiring), "", "no-loss/expired", ""},
		{"a setting inside it", exportWith(expiring), "policies.ttl.definition.message-ttl=5000", "pass", ""},
		{"an entry of the same name", exportWith(expiring), "policies=[{name: ttl, pattern: other}]", "pass", ""},
		{"an operator policy", exportWith(`"parameters": [{"component": "operator_policy", "vhost": "v", "name": "cap",
			"value": {"pattern": ".*", "apply-to": "queues", "priority": 0, "definition": {"max-length": 3}}}],`), "", "no-loss/overflow", ""},
		{"a shovel elsewhere", exportWith(strings.Replace(shovel, "NAME", "other", 1)), "", "pass", "not modelled: a shovel"},
		{"a shovel in the way", exportWith(strings.Replace(shovel, "NAME", "q", 1)), "", "unknown", "meets what is not modelled: a shovel"},
		{"a federation policy", exportWith(strings.Replace(expiring, `"message-ttl": 5`, `"federation-upstream-set": "all"`, 1)), "", "unknown", "federation-upstream-set"},
		{"a plugin's exchange", exportWith("", "topic", "x-random"), "", "unknown", "type x-random"},
		{"a vhost of quorum queues", exportWith(`"vhosts": [{"name": "v", "default_queue_type": "quorum"}],`), "queues.q.arguments.x-delivery-limit=3", "pass", ""},
		{"a binding to nothing elsewhere", toNothing("other"), "", "pass", "a binding to nothing"},
		{"a binding to nothing in the way", toNothing("#"), "", "unknown", "a binding to nothing"},
	} {
		result := runOnExport(t, c.export, Options{Seeds: 2}, expand(c.set)...)
		if text := result.Text(reports.Stories); verdictOf(result) != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: want %s and %q, got\n%s", c.name, c.want, c.says, text)
		}
	}
}

func TestSeedsDrawTheWinnerOfTiedPolicies(t *testing.T) {
	result := runOnExport(t, exportWith(`"policies": [
		{"name": "a", "vhost": "v", "pattern": ".*", "definition": {"max-length": 1000}},
		{"name": "b", "vhost": "v", "pattern": "q", "definition": {"max-length": 1}}],`), Options{Seeds: 100})
	if verdictOf(result) != "no-loss/overflow" || len(result.Violations[0].Seeds) < 30 || len(result.Violations[0].Seeds) > 70 {
		t.Errorf("want about half the seeds to overflow, got\n%s", result.Headline())
	}
}

func TestABadExportNamesItsOwnLine(t *testing.T) {
	for export, want := range map[string]string{
		exportWith("", `"v"}],`, `"v"},],`):                      "d.json:3: not valid JSON: invalid character ']' looking for beginning of value (JSON allows no comma",
		exportWith("", `"topic"`, `"topical"`):                   `d.json:2: type cannot be "topical"`,
		exportWith("", `"q", "vhost": "v"`, `"q", "vhost": "w"`): "s.yaml:3: several vhosts are in use (v, w)",
		`{"name": "something else"}`:                             "d.json:1: this is not a RabbitMQ definitions export",
	} {
		if _, err := loadText(onExport, export); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("\n got %v\nwant %s", err, want)
		}
	}
}

func TestCredentialsReachNoOutput(t *testing.T) {
	export := exportWith(`"users": [{"name": "SECRET", "password_hash": "SECRET"}], "permissions": [{"user": "SECRET"}],
		"global_parameters": [{"name": "cluster_name", "value": "SECRET"}],
		"parameters": [{"component": "shovel", "vhost": "v", "name": "s", "value": {"src-uri": "amqp://u:SECRET@h", "src-queue": "other"}},
			{"component": "federation-upstream", "vhost": "v", "name": "f", "value": {"uri": "amqp://u:SECRET@h"}}],`)
	result := runOnExport(t, export, Options{Seeds: 1, Out: t.TempDir()}, "queues.q.arguments.x-max-length=1")
	var output bytes.Buffer
	if err := reports.WriteJSON(&output, []*reports.Result{result}); err != nil {
		t.Fatal(err)
	}
	if all := output.String() + result.Text(reports.Figures) + mustRead(t, result.Violations[0].Repro); strings.Contains(all, "SECRET") {
		t.Error(all)
	}
}
