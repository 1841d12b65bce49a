package scenarios

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/reports"
)

func TestResultsDoNotDependOnJobsOrOnEarlierRuns(t *testing.T) {
	text := mustRead(t, "testdata/everything.yaml")
	s := mustLoad(t, text)
	alone := mustRun(t, s, Options{Seeds: 60, Jobs: 1})
	for _, other := range []*Scenario{s, mustLoad(t, text)} {
		together := mustRun(t, other, Options{Seeds: 60, Jobs: 8})
		if diff := cmp.Diff(alone, together, cmpopts.IgnoreUnexported(reports.Result{}, reports.Violation{})); diff != "" {
			t.Error(diff)
		}
	}
	if fewer := mustRun(t, s, Options{Seeds: 59}); fewer.Digest == alone.Digest {
		t.Error("the digest does not cover the last seed")
	}
}

func TestWhatTestedNothingIsUnknown(t *testing.T) {
	const loop = `broker.version=3.10 ; c.fail.poison=5% ; c.on_error=reject ; queues=[
		{name: q, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: a}},
		{name: a, arguments: {x-message-ttl: 0, x-dead-letter-exchange: "", x-dead-letter-routing-key: b}},
		{name: b, arguments: {x-message-ttl: 0, x-dead-letter-exchange: "", x-dead-letter-routing-key: a}}]`
	for settings, reason := range map[string]string{
		"p.routing_key=typo":                                "no publish of producer p ever succeeded",
		"queues=[{name: q}, {name: r}] ; c.queue=r":         "no producer's messages can reach r",
		"max_events=100":                                    "10 seeds ran out of events",
		"check=[key-order]":                                 "no producer has keys",
		"chaos=[partition]":                                 "none of the faults asked for",
		"c.ack=auto ; faults=[{kind: lose-ack, target: c}]": "none of the faults asked for",
		"broker.nodes=3 ; faults=[{kind: stop-node, target: n3}] ; chaos=[crash-node]": "use up chaos.nodes_down",
		loop: "endless dead-letter loop",
	} {
		result := trialOf(t, settings)
		if result.Verdict != reports.Unknown || result.AsExpected || !strings.Contains(strings.Join(result.Undecided, "\n"), reason) {
			t.Errorf("%s: want unknown because %s, got\n%s", settings, reason, result.Text(reports.Stories))
		}
	}
	checkVerdicts(t, []verdictCase{{"4.2 sees that loop", loop + " ; broker.version=4.2", "no-loss/dead-letter-cycle"}})
}

func TestAnInterruptedRunIsUndecided(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, expect := range []string{"expect=[]", "expect=[no-loss]"} {
		result, err := mustLoad(t, careful, expect).Run(ctx, Options{})
		if err != nil || result.Outcome() != reports.Undecided {
			t.Errorf("%s: %v\n%s", expect, err, result.Text(reports.Stories))
		}
	}
}

func TestExpectAllowAndCheck(t *testing.T) {
	const lossy = "p.expiration=100ms ; c.start=500ms ; "
	for _, c := range []struct {
		settings string
		verdict  reports.Verdict
		outcome  reports.Outcome
	}{
		{lossy, reports.Fail, reports.Unexpected},
		{lossy + "expect=[no-loss]", reports.Fail, reports.AsExpected},
		{lossy + "expect=[no-loss, drains]", reports.Fail, reports.Unexpected},
		{lossy + "expect=[drains]", reports.Fail, reports.Unexpected},
		{"expect=[no-loss]", reports.Pass, reports.Unexpected},
		{lossy + "check=[idempotent]", reports.Pass, reports.AsExpected},
		{lossy + "allow=[{property: no-loss, queue: q, cause: expired}]", reports.Pass, reports.AsExpected},
		{lossy + "allow=[{property: no-loss, cause: overflow}]", reports.Fail, reports.Unexpected},
		{lossy + "queues=[{name: q}, {name: r}] ; allow=[{property: no-loss, queue: r}]", reports.Fail, reports.Unexpected},
	} {
		result := trialOf(t, c.settings)
		if result.Verdict != c.verdict || result.Outcome() != c.outcome || (result.Messages.Lost > 0) != strings.HasPrefix(c.settings, lossy) {
			t.Errorf("%s: want %s and outcome %d, got\n%s", c.settings, c.verdict, c.outcome, result.Text(reports.Figures))
		}
	}
}

func TestEachQueueOwedIsCountedOnItsOwn(t *testing.T) {
	result := trialOf(t, "queues=[{name: q}, {name: audit, arguments: {x-max-length: 30}}] ; exchanges=[{name: x, type: fanout}] ; "+
		"bindings=[{source: x, destination: q}, {source: x, destination: audit}] ; p.exchange=x")
	want := checkers.Counts{Sent: 1000, Applied: 1000, Parked: 300, Lost: 700}
	if result.Messages != want || result.Violations[0].Queue != "audit" {
		t.Errorf("want %+v, got\n%s", want, result.Text(reports.Figures))
	}
}

func TestIdleTimeCostsNoEvents(t *testing.T) {
	const delay = `queues=[{name: q}, {name: wait, arguments: {x-message-ttl: 864000000, x-dead-letter-exchange: "", x-dead-letter-routing-key: q}}]`
	result := trialOf(t, delay+" ; p.routing_key=wait ; max_events=3000")
	if days := result.Queues["q"].MeanLatencyMS / 86_400_000; verdictOf(result) != "pass" || days < 10 || days > 10.001 {
		t.Errorf("want a pass after ten days, got\n%s", result.Text(reports.Figures))
	}
}
