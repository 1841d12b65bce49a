package checkers_test

import (
	"slices"
	"testing"
	"time"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

func TestCountsSayWhatBecameOfTheMessages(t *testing.T) {
	for events, want := range map[string]checkers.Counts{
		"sent m1; resent m1; sent m1; failed m1; failed m1":                         {Sent: 1, Failed: 1},
		"sent m1; failed m1; applied m1 biller":                                     {Sent: 1, Failed: 1, Applied: 1},
		"sent m1 to=billing,audit,retry; owed m1; applied m1 biller; held m1 audit": {Sent: 1, Applied: 1, Parked: 1, Lost: 1},
		"sent m1 to=billing,audit; applied m1 biller; applied m1 auditor":           {Sent: 1, Applied: 2},
		"sent m1; applied m1 biller; applied m1 rival":                              {Sent: 1, Applied: 1},
		"sent m1; owed m1; held m1 billing; held m1 parking of=billing":             {Sent: 1, Parked: 1},
		"sent m1; owed m1; applied m1 biller; held m1 billing":                      {Sent: 1, Applied: 1},
		"sent m1; applied m1 biller; applied m1 biller; applied m1 biller2":         {Sent: 1, Applied: 1, Duplicated: 2},
		twoOfOneKey + swapped: {Sent: 2, Applied: 2, Reordered: 1},
	} {
		cast, parsed := story{history: events}.parse()
		if got := judge(cast, parsed, true).Counts; got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", events, got, want)
		}
	}
}

func TestCountsAddFieldByField(t *testing.T) {
	sum := checkers.Counts{Sent: 1, Failed: 2, Applied: 3, Parked: 4, Lost: 5, Duplicated: 6, Reordered: 7}
	sum.Add(sum)
	if want := (checkers.Counts{Sent: 2, Failed: 4, Applied: 6, Parked: 8, Lost: 10, Duplicated: 12, Reordered: 14}); sum != want {
		t.Errorf("got %+v, want %+v", sum, want)
	}
}

func TestEachOwedMessageIsOneSuccessOfItsProducer(t *testing.T) {
	cast, events := story{history: "sent m1; owed m1; owed m1; sent m2; owed m2; sent m3 kiosk; failed m3 kiosk"}.parse()
	if got := judge(cast, events, true).Succeeded[shop : shop+2]; !slices.Equal(got, []int64{2, 0}) {
		t.Errorf("shop and kiosk succeeded %v times, want 2 and 0", got)
	}
}

func TestLatencyRunsFromWhenAMessageWasDueToEachGroupsFirstEffect(t *testing.T) {
	cast, events := story{history: "sent m1 to=billing,audit; applied m1 biller; applied m1 biller2; applied m1 auditor; applied m2 biller"}.parse()
	events[0].Since -= time.Second
	suite := checkers.NewSuite(cast)
	var got []time.Duration
	suite.OnFirstEffect(func(_ *history.Event, latency time.Duration) { got = append(got, latency) })
	suite.Read(events)
	if want := []time.Duration{1001 * time.Millisecond, 1003 * time.Millisecond}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
