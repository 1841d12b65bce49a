package warrentest_test

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warren/warren/scenarios/warrentest"
)

type delivery = warrentest.Delivery

func once(d *delivery) error {
	return d.DB.Transact(func(tx *warrentest.Tx) error {
		if tx.Insert(d.ID, "") {
			tx.Apply()
		}
		return nil
	})
}

func leased(d *delivery) error {
	if state, _, err := d.Cache.Get(d.ID); state == "done" || err != nil {
		return err
	}
	if claimed, err := d.Cache.SetNX(d.ID, "working", time.Second); !claimed {
		d.Sleep(100 * time.Millisecond)
		return errors.Join(err, errors.New("another has it"))
	}
	if err := d.Apply(); err != nil {
		return errors.Join(err, d.Cache.Delete(d.ID))
	}
	return d.Cache.Set(d.ID, "done", 0)
}

func TestWhatBecomesOfHandlers(t *testing.T) {
	const crashAt = "faults[+]={kind: crash-consumer, for: 10ms, message: m3, site: consumer/"
	relay := []string{"consumers.billing.publish={routing_key: audit, confirm: true, persistent: true}"}
	for name, c := range map[string]struct {
		handler warrentest.Handler
		sets    []string
		want    string
		phrase  string
	}{
		"a transaction under every fault": {once, []string{"chaos=[crash-consumer, stop-consumer, pause-consumer, lose-ack, store-timeout, store-outage, crash-node]", "seeds=200"}, "pass", "suppressed"},
		"no guard":                        {(*delivery).Apply, []string{crashAt + "after-effect}"}, "fail idempotent/consumer-lost", "applies m3"},
		"a lease that runs out":           {leased, []string{crashAt + "after-claim, occurrence: 2}"}, "pass", "handler error"},
		"a lease and a crash after":       {leased, []string{crashAt + "after-effect}"}, "fail idempotent/requeued", "writes to the cache"},
		"a lease and a wipe":              {leased, []string{"faults[+]={kind: lose-ack, message: m3}", "faults[+]={kind: cache-wipe, at: 500ms}"}, "fail idempotent/consumer-lost", "loses all its keys"},
		"a commit that is not heard":      {(*delivery).Apply, []string{"faults[+]={kind: store-timeout, at: 50ms, for: 1s}"}, "fail idempotent/requeued", "time out"},
		"an error that is swallowed":      {func(d *delivery) error { _ = d.Apply(); return nil }, []string{"consumers.billing.fail.transient=20%"}, "fail no-loss/not-applied", "without applying"},
		"poison that is rejected":         {once, []string{"consumers.billing.fail.poison=20%", "consumers.billing.on_permanent_error=reject"}, "fail no-loss/rejected", "poison"},
		"an error without end":            {func(*delivery) error { return errors.New("no") }, []string{"seeds=1"}, "fail drains/livelock", "too often"},
		"an ack before the handler":       {once, []string{"consumers.billing.ack=before", crashAt + "after-delivery}"}, "fail no-loss/acked-before-effect", ""},
		"a relay":                         {func(d *delivery) error { return errors.Join(once(d), d.Publish()) }, append(relay, "chaos=[crash-consumer, reset-connection]"), "pass", ""},
		"a relay that forgets":            {once, relay, "fail no-loss/not-forwarded", ""},
		"a rollback": {func(d *delivery) error {
			_ = d.DB.Transact(func(tx *warrentest.Tx) error { tx.Apply(); tx.Put(d.ID, ""); return errors.New("undo") })
			return once(d)
		}, nil, "pass", ""},
		"a day's sleep": {func(d *delivery) error { d.Sleep(24 * time.Hour); return once(d) }, []string{"broker.consumer_timeout=0s", "seeds=1"}, "pass", ""},
		"an endless loop": {func(d *delivery) error {
			for {
				d.Sleep(time.Second)
			}
		}, []string{"broker.consumer_timeout=0s"}, "error", "a million calls"},
		"a panic":                       {func(*delivery) error { panic("oops") }, nil, "error", "in seed 1, the handler of billing panicked on m1: oops"},
		"a call inside a transaction":   {func(d *delivery) error { return d.DB.Transact(func(*warrentest.Tx) error { return d.Apply() }) }, nil, "error", "one call at a time"},
		"an e-mail in a transaction":    {once, []string{"consumers.billing.effect=external"}, "error", "no transaction can hold"},
		"a publish with nowhere to go":  {(*delivery).Publish, nil, "error", "needs the consumer to have `publish`"},
		"a consumer that takes batches": {once, []string{"consumers.billing.batch={size: 2}"}, "error", "batch cannot go with a handler"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := shop.Set(c.sets...).Handle("billing", c.handler).Explore()
			want(t, result, err, c.want, c.phrase)
		})
	}
}

func TestACrashRunsNoDeferredCallAndLeavesNoGoroutine(t *testing.T) {
	result, err := shop.Set("faults[+]={kind: crash-consumer, for: 10ms, message: m3, site: consumer/after-claim}").Handle("billing", func(d *delivery) error {
		if claimed, err := d.DB.Insert(d.ID, ""); !claimed {
			return err
		}
		defer func() {
			_ = recover()
			_ = d.DB.Delete(d.ID)
		}()
		return d.Apply()
	}).Explore()
	want(t, result, err, "fail no-loss/not-applied", "crashes")
	if stacks := make([]byte, 1<<22); strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), t.Name()+".func") {
		t.Error("a handler is still waiting")
	}
}

func TestMemoryGoesWithItsProcess(t *testing.T) {
	remembering := shop.HandleEach("billing", func() warrentest.Handler {
		seen := map[string]bool{}
		return func(d *delivery) error {
			if seen[d.ID] {
				return nil
			}
			seen[d.ID] = true
			return d.Apply()
		}
	})
	result, err := remembering.Set("faults[+]={kind: lose-ack, message: m3}").Explore()
	want(t, result, err, "pass", "suppressed")
	result, err = remembering.Set("faults[+]={kind: crash-consumer, for: 10ms, message: m3, site: consumer/after-effect}").Explore()
	want(t, result, err, "fail idempotent/consumer-lost")
}

func TestStateThatOutlivesASeedIsRefused(t *testing.T) {
	seen := map[string]bool{}
	result, err := shop.Set("chaos=[lose-ack]").Handle("billing", func(d *delivery) error {
		if seen[d.ID] {
			return nil
		}
		seen[d.ID] = true
		return d.Apply()
	}).Explore()
	want(t, result, err, "error", "went differently the second time")
}

func TestAHandlerThatWaitsForAMutexIsNamed(t *testing.T) {
	var mutex sync.Mutex
	t.Cleanup(mutex.Unlock)
	mutex.Lock()
	result, err := shop.Handle("billing", func(d *delivery) error {
		mutex.Lock()
		defer mutex.Unlock()
		return once(d)
	}).Explore()
	want(t, result, err, "error", "a handler is blocked: goroutine", "TestAHandlerThatWaitsForAMutexIsNamed")
}

func TestAPropertyOfOnesOwnIsShrunk(t *testing.T) {
	counting := shop.Set("consumers.billing.workers=2", "producers.checkout.rate=null").Handle("billing", func(d *delivery) error {
		text, _, _ := d.DB.Get("total")
		total, _ := strconv.Atoi(text)
		return errors.Join(d.Apply(), d.DB.Put("total", strconv.Itoa(total+1)))
	}).Property("balanced", func(h warrentest.History) error {
		var applied []warrentest.Event
		for _, e := range h.Events {
			if e.Kind == "applied" {
				applied = append(applied, e)
			}
		}
		if h.Rows["total"] != strconv.Itoa(len(applied)) {
			return applied[len(applied)-1].Errorf("%d debits come to %s", len(applied), h.Rows["total"])
		}
		return nil
	})
	result, err := counting.Explore()
	want(t, result, err, "fail balanced/violated", "0 faults and 2 messages: balanced does not hold: 2 debits come to 1")
	result, err = counting.Set("consumers.billing.workers=1").Explore()
	want(t, result, err, "pass")
}

func TestMistakesAreNamed(t *testing.T) {
	for phrase, s := range map[string]warrentest.Scenario{
		`no consumer "biling" to take the handler; did you mean "billing"?`: shop.Handle("biling", once),
		"cannot read missing.yaml": warrentest.Load("missing.yaml"),
		"scenario:1: unknown key":  warrentest.Parse("queus: []"),
		"a name of its own":        shop.Property("no-loss", nil),
		"only with CheckProgram":   shop.Simulate("checkout"),
	} {
		result, err := s.Explore()
		want(t, result, err, "error", phrase)
	}
}

func TestCheckFailsWithTheStoryAndTheCommand(t *testing.T) {
	var failed, undecided recorder
	shop.Set("chaos=[lose-ack]").Handle("billing", (*delivery).Apply).Check(&failed)
	for _, phrase := range []string{"shrunk to 1 fault and 1 message", `go test github.com/warren/warren/scenarios/warrentest -run '^TestShop$/^a\+b$' -warren.seed=1`} {
		if !strings.Contains(failed.failure, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, failed.failure)
		}
	}
	if shop.Set("max_events=10").Check(&undecided); !strings.Contains(undecided.failure, "UNKNOWN") {
		t.Errorf("an undecided scenario gives %q", undecided.failure)
	}
}

func TestDrawnPlansFindARepeatedEffect(t *testing.T) {
	failures := 0
	for i := range 40 {
		s := warrentest.Scenarios("billing").Example(i).Handle("billing", (*delivery).Apply)
		result, err := s.With(s.FaultPlans().Example(i)).Explore()
		if err != nil || result.Seeds != 1 {
			t.Fatalf("%d seeds, %v:\n%v", result.Seeds, err, s)
		}
		if result.Verdict == "fail" {
			failures++
		}
	}
	if failures == 0 {
		t.Error("none of 40 plans has an effect repeated")
	}
}

func TestDrawnScenariosBlameOnlyTheHandler(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { warrentest.Scenarios("a b").Draw(t, "scenario").Handle("a b", once).Check(t) })
}
