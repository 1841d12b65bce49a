package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history"
)

// anyScenario draws a small scenario from most of what a file can say, under every kind of chaos.
func anyScenario(t *rapid.T) string {
	oneOf := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }

	nodes, version := rapid.IntRange(1, 5).Draw(t, "nodes"), oneOf("version", "3.10", "3.10", "3.10", "4.2", "4.2", "4.3")
	line("broker: {version: %q, nodes: %d, net_ticktime: 4s, partition_handling: %s}",
		version, nodes, oneOf("mode", "ignore", "pause_minority", "autoheal"))
	line("exchanges: [{name: x, type: %s, durable: %s}]", oneOf("exchange", "fanout", "fanout", "x-delayed-message, arguments: {x-delayed-type: fanout}"),
		oneOf("durable exchange", "true", "true", "false"))
	line("bindings: [{source: x, destination: a}, {source: x, destination: b}]")
	line("queues:")
	kindOf := map[string]string{}
	for _, name := range []string{"a", "b", "dead"} {
		arguments := []string{
			oneOf("limit", "", "x-max-length: 5", "x-max-length-bytes: 900, x-overflow: reject-publish", "x-max-length: 9, x-overflow: reject-publish-dlx"),
			oneOf("ttl", "", "", "x-message-ttl: 0", "x-message-ttl: 80"),
			oneOf("dispatch", "", "x-max-priority: 2", "x-single-active-consumer: true"),
			oneOf("dlx", "", `x-dead-letter-exchange: "", x-dead-letter-routing-key: dead`, `x-dead-letter-exchange: "", x-dead-letter-routing-key: a`, "x-dead-letter-exchange: x"),
		}
		flags := oneOf("flags", "durable: true", "durable: true", "durable: false", "auto_delete: true")
		switch kindOf[name] = oneOf("type", "classic", "classic", "classic", "quorum", "quorum", "stream"); kindOf[name] {
		case "quorum":
			flags, arguments[2] = "type: quorum", oneOf("quorum", "", "x-single-active-consumer: true", "x-delivery-limit: 2", "x-dead-letter-strategy: at-least-once")
		case "stream":
			flags, arguments = "type: stream", []string{oneOf("retention", "", "x-max-length-bytes: 2000, x-stream-max-segment-size-bytes: 500")}
		default:
			if arguments = append(arguments, oneOf("expires", "", "", "", "x-expires: 2000")); version == "4.3" {
				flags = "durable: true"
			}
		}
		line("  - {name: %s, %s, node: n%d, arguments: {%s}}", name, flags,
			rapid.IntRange(1, nodes).Draw(t, "home"), strings.Join(slices.DeleteFunc(arguments, func(a string) bool { return a == "" }), ", "))
	}
	if mode := oneOf("ha", "", "all", "exactly, ha-params: 2", "nodes, ha-params: [n1]"); mode != "" && version == "3.10" {
		line("policies: [{name: ha, pattern: '', definition: {ha-mode: %s, ha-sync-mode: %s, ha-sync-batch-size: 4, ha-promote-on-failure: %s, ha-promote-on-shutdown: %s}}]",
			mode, oneOf("sync", "manual", "automatic"), oneOf("failure", "always", "when-synced"), oneOf("shutdown", "always", "when-synced"))
	}
	line("producers:")
	for i := range 2 {
		line("  - {name: p%d, exchange: x, headers: {x-delay: 300}, messages: 30, rate: %s, priority: %[1]d, keys: 3, persistent: %[3]s, confirm: %s, window: 6, resend: %s, mandatory: %s, commit: %s, heartbeat: %s}",
			i, oneOf("rate", "50/s", "2000/s"), oneOf("persistent", "true", "false"), rapid.SampledFrom(app.NoConfirms.Choices()).Draw(t, "confirm"),
			oneOf("resend", "true", "false"), oneOf("mandatory", "true", "false"), rapid.SampledFrom(app.NoCommit.Choices()).Draw(t, "commit"), oneOf("heartbeat", "2s", "0s"))
	}
	line("consumers:")
	for _, queue := range []string{"a", "b"} {
		prefetch, ack := oneOf("prefetch", "0", "1", "4"), rapid.SampledFrom(app.AckAfter.Choices()).Draw(t, "ack")
		arguments := map[string]string{
			"classic": oneOf("cancel", "", "x-cancel-on-ha-failover: true"), "quorum": oneOf("rank", "", "x-priority: 1"),
			"stream": oneOf("offset", "", "x-stream-offset: first"),
		}[kindOf[queue]]
		if kindOf[queue] == "stream" {
			prefetch, ack = "4", app.AckAfter
		}
		line("  - {name: %s, queue: %[1]s, instances: %s, workers: %s, prefetch: %s, work: {exponential: 15ms}, ack: %s, effect: %s, fail: {transient: 10%%}, on_error: %s, idempotency: %s, lease: 1s, heartbeat: %s, arguments: {%s}}",
			queue, oneOf("instances", "1", "2"), oneOf("workers", "1", "3"), prefetch, ack,
			oneOf("effect", "debit", "set"), oneOf("on_error", "requeue", "reject", "ack", "ignore", "crash"),
			oneOf("idempotency", "none", "check-then-act", "setnx", "lease", "unique-key", "version", "upsert"), oneOf("heartbeat", "2s", "0s"), arguments)
	}
	kinds := rapid.SliceOfN(rapid.SampledFrom(fault.Name("").Choices()), 1, 8).Draw(t, "kinds")
	line("chaos: {faults: 8, nodes_down: %d, kinds: %s}", rapid.IntRange(1, nodes).Draw(t, "down"), strings.ReplaceAll(fmt.Sprint(kinds), " ", ", "))
	return text.String()
}

var anyFailpoints = []string{
	"", "", "",
	`failpoints: {consumer/after-delivery: 10%3*panic->20%sleep(30), producer/after-publish: 5%2*return->5%2*sleep(3000)}`,
	`failpoints: {broker/after-enqueue: 2%2*panic, broker/before-confirm: 2%1*return("power-loss"), broker/after-remove: 5%3*sleep(200)}`,
	`failpoints: {broker/after-deliver: 3%2*panic, broker/after-promotion: 1*panic, broker/after-restart: 1*panic, consumer/after-error: 2*panic}`,
}

// auditor keeps books on every copy and every message, and notes where they do not balance.
type auditor struct {
	open       map[heldCopy]bool
	entered    map[history.CopyID]bool
	pending    map[history.MessageID]bool // sent, and its caller not yet told anything
	detached   int                        // auto-ack deliveries that no consumer has let go of
	livelocked bool
	errors     []string
}

type heldCopy struct {
	copy history.CopyID
	item history.MessageID // of a batch
	node history.NodeID
}

func (a *auditor) Read(events []history.Event) {
	for _, e := range events {
		here, balanced := heldCopy{e.Copy, e.Message, e.Node}, true
		switch e.Kind {
		case history.Enqueued, history.Restored:
			balanced = !a.open[here] && (e.Kind == history.Enqueued || a.entered[e.Copy])
			a.open[here], a.entered[e.Copy] = true, true
		case history.Requeued:
			balanced = a.open[here]
		case history.Removed, history.Held:
			awaitsItsTarget := e.Kind == history.Held && e.Flags&history.DeadLettered != 0 && a.entered[e.Copy]
			balanced = a.open[here] || e.Queue == 0 || awaitsItsTarget
			delete(a.open, here)
			if e.Queue == 0 {
				delete(a.pending, e.Message)
			}
			if e.Flags&history.AutoAck != 0 {
				a.detached--
			}
		case history.Delivered:
			balanced = a.entered[e.Copy]
			if e.Flags&history.AutoAck != 0 {
				a.detached++
			}
		case history.Released:
			if e.Flags&history.AutoAck != 0 {
				a.detached--
			}
		case history.Livelocked:
			a.livelocked = true
		case history.Sent:
			a.pending[e.Message] = true
		case history.Owed, history.Failed:
			delete(a.pending, e.Message)
		}
		if !balanced {
			a.errors = append(a.errors, fmt.Sprintf("%+v", e))
		}
	}
}

// audit runs some seeds of a scenario, and requires that each ends with its books in balance.
func audit(t *rapid.T, s *Scenario, text string) {
	first := rapid.Uint64Range(1, 1000).Draw(t, "seed")
	for seed := first; seed < first+8; seed++ {
		books := &auditor{open: map[heldCopy]bool{}, entered: map[history.CopyID]bool{}, pending: map[history.MessageID]bool{}}
		trial := s.trial(seed)
		run := trial.run(books)
		if strings.Contains(run.CutShort, "dead-letter loop") || run.CutShort != "" && books.livelocked {
			return // there is no end to take stock at
		}
		if run.CutShort != "" || len(books.errors)+len(books.open)+len(books.pending) > 0 || books.detached != 0 {
			t.Fatalf("seed %d: cut short %q, bad events %v, copies never closed %v, callers never told %v, auto-ack balance %d\n%s",
				seed, run.CutShort, books.errors, books.open, books.pending, books.detached, text)
		}
		for _, v := range run.Violations {
			if v.Cause == history.NoCause || !slices.Contains(v.Property.Causes(), v.Cause) {
				t.Fatalf("seed %d: %s has the undocumented cause %s\n%s", seed, v.Property, v.Cause, text)
			}
		}
	}
}

func TestEveryCopyIsAccountedForExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyScenario(t) + rapid.SampledFrom(anyFailpoints).Draw(t, "failpoints")
		audit(t, mustLoad(t, text), text)
	})
}

func TestAnyFailureShrinksToAReproThatFailsAlike(t *testing.T) {
	out := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		seed, text := rapid.Uint64().Draw(t, "seed"), anyScenario(t)+rapid.SampledFrom(anyFailpoints).Draw(t, "failpoints")
		s := mustLoad(t, text, "max_events=300000")
		result := mustRun(t, s, Options{Seed: &seed})
		if len(result.Violations) == 0 || len(result.Undecided) > 0 {
			return
		}
		v := rapid.SampledFrom(result.Violations).Draw(t, "violation")
		if err := s.trial(seed).shrink(t.Context(), v, 60, &bugLog{}).tell([]*reports.Violation{v}, out); err != nil {
			t.Fatal(err)
		}
		if v.Shrunk.Faults <= fewFaults {
			checkRepro(t, text, v)
		}
	})
}

func TestAReproRunsExactlyAsItsSeedDid(t *testing.T) {
	out := t.TempDir()
	repros := 0
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		original := mustRun(t, mustLoad(t, anyScenario(t)), Options{Seed: &seed, Out: out})
		for _, v := range original.Violations[:min(1, len(original.Violations))] {
			repros++
			text := mustRead(t, v.Repro)
			if again := mustRun(t, mustLoad(t, text), Options{}); again.Digest != original.Digest || again.Violations[0].Summary != v.Summary {
				t.Fatalf("the repro gave\n%s\nthe seed gave\n%s\n%s", again.Text(reports.Figures), original.Text(reports.Figures), text)
			}
		}
	})
	if repros < 50 {
		t.Errorf("only %d scenarios failed, which is too few to tell", repros)
	}
}
