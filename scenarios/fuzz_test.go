package scenarios

import (
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
	"github.com/warren/warren/sim"
)

// runsWithoutABug gives whatever loads a short run, as a value that gets past the limits does its harm there.
func runsWithoutABug(t *testing.T, s *Scenario) {
	if s.unrunnable || s.cast.Messages > 10_000 || len(s.cast.Clients) > 100 {
		return
	}
	s.plan.MaxSteps = min(s.plan.MaxSteps, 2000)
	if run := s.trial(1).run(); run.Steps > s.plan.MaxSteps {
		t.Errorf("the run took %d events, of at most %d", run.Steps, s.plan.MaxSteps)
	}
}

func FuzzScenario(f *testing.F) {
	f.Add(careful)
	f.Add(mustRead(f, "testdata/everything.yaml"))
	for _, name := range library.Names() {
		text, err := fs.ReadFile(library.Files, library.Path(name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := loadText(text, "")
		if err == nil {
			runsWithoutABug(t, s)
		} else if !strings.Contains(err.Error(), ".yaml") && !strings.Contains(err.Error(), ".json") && !strings.Contains(err.Error(), "the preset") {
			t.Errorf("this names no file: %v", err)
		}
	})
}

func FuzzExport(f *testing.F) {
	f.Add(exportWith(""))
	f.Add(exportWith(`"rabbit_version": "3.10.8", "vhosts": [{"name": "v", "metadata": {"default_queue_type": "quorum"}}],
		"policies": [{"name": "ha", "vhost": "v", "pattern": "^(?!amq)", "apply-to": "all", "priority": 1, "definition": {"ha-mode": "nodes", "ha-params": ["rabbit@a"]}}],
		"parameters": [{"component": "operator_policy", "vhost": "v", "name": "o", "value": {"pattern": ".", "definition": {"max-length": 3}}},
			{"component": "shovel", "vhost": "v", "name": "s", "value": {"src-address": "a/b"}}],`))
	f.Add(exportWith("", `"topic"`, `"headers"`, `[]`, `{"x-match": "any", "a": 1.5}`, `true, "arguments": {}`, `true, "arguments": {"x-message-ttl": 5, "x-dead-letter-exchange": "x"}`))
	f.Fuzz(func(t *testing.T, export string) {
		from := inMemory("d.json", export)
		printed, err := draftScenario(from, "d.json")
		if _, refused := lint(from, scenarioNaming("d.json"), 0); err != nil {
			return
		} else if refused != nil {
			t.Errorf("init takes what lint refuses: %v", refused)
		}
		s, err := loadText(printed, export)
		if err != nil {
			t.Fatalf("init printed what does not load: %v\n%s", err, printed)
		}
		runsWithoutABug(t, s)
	})
}

func FuzzSet(f *testing.F) {
	for _, set := range []string{
		"consumers.c.work={uniform: [1ms, 5ms]}", `queues["q"].arguments.x-max-length=3`, "faults[+]={kind: crash-node, target: n1, at: 1s}",
		"consumers[0]=null", "chaos.kinds=[lose-ack]", "failpoints.consumer/after-effect=2*off->1*panic", "producers.p.rate=1/s,2/s",
	} {
		f.Add(set)
	}
	f.Fuzz(func(t *testing.T, set string) {
		if axis, err := parseAxis(set); err == nil && (len(axis.Values) == 0 || !strings.HasPrefix(set, axis.Path+"=")) {
			t.Errorf("as an axis it is %+v", axis)
		}
		if strings.Contains(set, "definitions") { // that would read a real file
			return
		}
		if s, err := loadText(careful, "", set); err == nil {
			runsWithoutABug(t, s)
		}
	})
}

func FuzzValue(f *testing.F) {
	for _, text := range []string{"1.5s", "2 min", "1h30m", "10d", "0.1%", "6_000/min", "1/10s", "64MiB", "1Gbit/s", "m3-m5", ".5 µs"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n := &document.Node{Kind: document.Scalar, Text: text}
		holds := func(err error, sound bool, value any) {
			if err == nil && !sound {
				t.Errorf("%q is read as %+v", text, value)
			}
		}
		length, err := parseDuration(n)
		again, _ := durationOf(length.String())
		holds(err, length >= 0 && length <= longestTime && again == length, length)
		if byGo, refused := time.ParseDuration(text); refused == nil {
			holds(err, (length-byGo).Abs() <= time.Duration(len(text)), length) // Go rounds each part
		}
		chance, err := parseChance(n)
		holds(err, chance <= sim.Certain, chance)
		rate, err := parseRate(n)
		holds(err, rate.Messages > 0 && rate.Per > 0, rate)
		size, err := parseBodySize(n)
		holds(err, size >= 0, size)
		speed, err := parseBandwidth(n)
		holds(err, speed >= 1000, speed)
		span, err := parseSpan(n)
		holds(err, span.First > 0 && span.First <= span.Last, span)
	})
}
