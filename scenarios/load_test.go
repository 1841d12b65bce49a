package scenarios

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/scenarios/document"
)

func TestBadInputNamesItsLineAndCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"prefetch: 5", "prefech: 5", `s.yaml:6: unknown key "prefech" in an entry of consumers; did you mean "prefetch"?`},
		{"work: 5ms", "work: 5", `s.yaml:6: work must be a time with a unit`},
		{"work: 5ms", "work: 1M", `s.yaml:6: work must be a time with a unit`},
		{"work: 5ms", "work: {uniform: [5ms, 1ms]}", `s.yaml:6: work must give the shorter time first`},
		{"work: 5ms", "fail: {poison: 0.5}", `s.yaml:6: poison must be a percentage`},
		{"work: 5ms", "instances: 0", `s.yaml:6: instances must be from 1`},
		{"work: 5ms", "node: n2", `s.yaml:6: there is no node n2`},
		{"work: 5ms", "work: 1ms, work: 2ms", `s.yaml:6: key "work" is given twice`},
		{"prefetch: 5", "prefetch: 65536", `s.yaml:6: prefetch must be a whole number from 0 to 65535`},
		{"queue: q", "queue: Q", `s.yaml:6: there is no queue 'Q' in vhost '/'; did you mean "q"?`},
		{"rate: 100/s", "rate: 100", `s.yaml:4: rate must be a rate above zero`},
		{"rate: 100/s", "rate: 0/s", `s.yaml:4: rate must be a rate above zero`},
		{"messages: 100", "messages: -1", `s.yaml:4: messages must be a whole number`},
		{"messages: 100", "messages: 30000000", `s.yaml:4: messages must be from 1 to 20000000`},
		{"messages: 100", "size: 20000000", `s.yaml:4: RabbitMQ 4.2 refuses a message of over 16 MiB`},
		{"confirm: async", "confirm: true", `s.yaml:4: confirm cannot be "true"`},
		{"routing_key: q", "exchange: x", `s.yaml:4: there is no exchange 'x'`},
		{"routing_key: q", "rollback: 1%", `s.yaml:4: rollback needs a database transaction`},
		{"{name: q}", "{name: q}, {name: q}", `s.yaml:2: queue "q" is given twice`},
		{"{name: q}", "{name: q, arguments: {x-max-lenght: 5}}", `s.yaml:2: unknown key "x-max-lenght" in the arguments of queue "q"; did you mean "x-max-length"?`},
		{"{name: q}", "{name: q, arguments: {x-message-ttl: 5s}}", `s.yaml:2: invalid arg 'x-message-ttl'`},
		{"\nqueues", "bindings: [{source: amq.topic, destination: r}]\nqueues", `s.yaml:1: there is no queue 'r'`},
		{"\nqueues", "broker: {version: 2.8}\nqueues", `s.yaml:1: RabbitMQ 2.8 is not modelled`},
		{"\nqueues", "broker: {version: 4.2}\npolicies: [{name: ha, pattern: q, definition: {ha-mode: all}}]\nqueues", `s.yaml:2: policy 'ha' has ha-mode, which RabbitMQ 4.2 refuses`},
		{"\nqueues", "policies: [{name: ha, pattern: (}]\nqueues", `s.yaml:1: the pattern of policy 'ha' is not valid`},
		{"\nqueues", "faults: [{kind: crash-node, target: c}]\nqueues", `s.yaml:1: crash-node cannot strike "c"`},
		{"\nqueues", "faults: [{kind: partition, target: n1}]\nqueues", `s.yaml:1: a partition needs a cluster`},
		{"\nqueues", "faults: [{kind: crash-consumer, target: c, site: consumer/after-claim}]\nqueues", `s.yaml:1: c never gets to consumer/after-claim`},
		{"\nqueues", "chaos: [crash]\nqueues", `s.yaml:1: an entry of kinds cannot be "crash"`},
		{"\nqueues", "vhost: ''\nqueues", `s.yaml:1: vhost is empty`},
		{"\nqueues", "check: []\nqueues", `s.yaml:1: check is empty`},
		{"\nqueues", "expect: [key-order]\nqueues", `s.yaml:1: key-order is expected to fail, but is not checked`},
		{"\nqueues", "allow: [{property: no-loss, cause: resent}]\nqueues", `s.yaml:1: a cause of no-loss cannot be "resent"`},
		{"\nqueues", "definitions: other.json\nqueues", `s.yaml:1: cannot read other.json`},
		{"\nconsumers", "\n---\nconsumers", `s.yaml:6: a second YAML document`},
		{"  - {name: c", "\t- {name: c", `s.yaml:6: not valid YAML`},
		{careful, "queues: [{name: q}]", `s.yaml:1: the scenario has no producers`},
		{careful, `{"rabbit_version": "3.10.8"}`, `s.yaml:1: this is a definitions export`},
		{careful, "", `s.yaml:1: this is not a scenario`},
	} {
		if _, err := loadText(strings.Replace(careful, c.old, c.new, 1), ""); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.new, err, c.want)
		}
	}
}

func TestASettingThatMatchesNothingIsAnError(t *testing.T) {
	for set, want := range map[string]string{
		"consumers.d.prefetch=1": `nothing is named "d"; did you mean "c"?`,
		"consumers.c.prefech=1":  `unknown key "prefech"`,
		"policies.ha.priority=1": "has no policies",
		"seeds":                  "write PATH=VALUE",
	} {
		if _, err := loadText(careful, "", set); err == nil || !strings.HasPrefix(err.Error(), "--set "+set) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", set, err, want)
		}
	}
}

func TestAFileAsPeopleSaveAndTypeItRunsTheSame(t *testing.T) {
	clean := careful + "broker: {version: \"3.10\"}\nchaos: [crash-node]\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	typed := strings.NewReplacer(`"3.10"`, "3.10", "unique-key", "Unique_Key", "true", "Yes", "5ms", "0.005 s", "100/s", "6_000 / min", "crash-node", "CRASH-NODE")
	want := mustRun(t, mustLoad(t, clean), Options{Seeds: 3}).Digest
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n" + clean + "---\n", typed.Replace(clean)} {
		if got := mustRun(t, mustLoad(t, text), Options{Seeds: 3}).Digest; got != want {
			t.Errorf("digest %s, want %s, of\n%q", got, want, text)
		}
	}
}

func TestTimesAndRatesAreExact(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250us": 250 * time.Microsecond, "1.1s": 1100 * time.Millisecond, "2 min": 2 * time.Minute, "1h30m": 90 * time.Minute, "10d": 240 * time.Hour,
	} {
		if got, err := durationOf(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]app.Rate{
		"3/s": {Messages: 3, Per: time.Second}, "0.5/s": {Messages: 1, Per: 2 * time.Second}, "1/10min": {Messages: 1, Per: 10 * time.Minute},
	} {
		if got, err := parseRate(&document.Node{Text: text}); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestAKeyLeftOutMeansWhatAnUnconfiguredClientDoes(t *testing.T) {
	s := mustLoad(t, "queues: [{name: q}]\nproducers: [{name: p, routing_key: q}]\nconsumers: [{name: c, queue: q}]")
	p, c := s.plan.Producers[0], s.plan.Consumers[0]
	if p.Variants[0].Content.Persistent || p.Mandatory || p.Resend || p.Confirm != app.NoConfirms || p.ConfirmTimeout != 0 ||
		c.Prefetch != 0 || c.Idempotency != app.NoStrategy || s.plan.Broker.Nodes != 1 || s.plan.Broker.Topology.Profile().Name != "4.2" {
		t.Errorf("a default is safer than the real one:\n%+v\n%+v", p, c)
	}
}
