package linear

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20000"} { // the command line can override them
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// anyItems draws from so few moments that ties are common, and mostly puts an item's operations in a likely order.
func anyItems(t *rapid.T) []Item {
	upTo := func(most int) int { return rapid.IntRange(0, most).Draw(t, "number") }
	interval := func(from time.Duration) Interval {
		call := max(0, from+time.Duration(upTo(7)-1))
		return Interval{call, call + time.Duration(upTo(4))}
	}
	items, levels := make([]Item, 1+upTo(4)), upTo(2)
	for i := range items {
		item := &items[i]
		*item = Item{Name: fmt.Sprint(i), Level: uint8(upTo(levels)), Put: interval(0)}
		from := item.Put.Call
		for again := range []int{1, 1, 1, 1, 2, 2, 3, 0}[upTo(7)] {
			item.Takes = append(item.Takes, Take{Interval: interval(from), Final: upTo(7) < 7})
			if item.Owed = min(upTo(again+1), 1+upTo(1)); again > 0 && upTo(7) < 7 {
				item.Returns = append(item.Returns, interval(from).Call)
			}
		}
		if upTo(5) == 5 {
			item.Put.Return = Forever
		}
	}
	return items
}

func TestTheQuickCheckAgreesWithPorcupine(t *testing.T) {
	flaws, sound := map[Flaw]int{}, 0
	rapid.Check(t, func(t *rapid.T) {
		items := anyItems(t)
		verdict, breaches := SearchQueue(items).Run(), CheckQueue(items)
		if verdict == GaveUp || (verdict == Linearizable) != (len(breaches) == 0) {
			t.Fatalf("porcupine says %d, and the quick check %v, of %+v", verdict, breaches, items)
		}
		if len(breaches) == 0 {
			sound++
		} else {
			flaws[breaches[0].Flaw]++
		}
	})
	if len(flaws) != int(Outranked)+1 || sound < 2000 {
		t.Errorf("the histories were too alike to tell: %d sound, flaws %v", sound, flaws)
	}
}

func access(call, end time.Duration, verb Verb, value, found uint32) Access {
	return Access{Interval: Interval{call, end}, Verb: verb, Value: value, Found: found}
}

func TestRegisters(t *testing.T) {
	lease, unanswered := access(0, 2, Claim, 1, 0), access(0, 2, Raise, 5, 0)
	lease.Life, unanswered.Unanswered = 10, true
	for name, c := range map[string]struct {
		accesses []Access
		want     Verdict
	}{
		"a read that overlaps a write sees either": {[]Access{access(0, 4, Write, 1, 0), access(1, 2, Read, 0, 0), access(3, 5, Read, 0, 1)}, Linearizable},
		"but not the old after the new":            {[]Access{access(0, 9, Write, 1, 0), access(1, 2, Read, 0, 1), access(3, 5, Read, 0, 0)}, NotLinearizable},
		"two claims cannot both win":               {[]Access{access(0, 2, Claim, 1, 0), access(1, 3, Claim, 1, 0)}, NotLinearizable},
		"until the first expires":                  {[]Access{lease, access(10, 11, Claim, 1, 0)}, Linearizable},
		"and no sooner":                            {[]Access{lease, access(8, 9, Claim, 1, 0)}, NotLinearizable},
		"nor later":                                {[]Access{lease, access(13, 14, Read, 0, 1)}, NotLinearizable},
		"a later write outlives that expiry":       {[]Access{lease, access(3, 4, Write, 2, 0), access(20, 21, Read, 0, 2)}, Linearizable},
		"a version never falls":                    {[]Access{access(0, 1, Raise, 5, 0), access(2, 3, Raise, 4, 5), access(4, 5, Read, 0, 4)}, NotLinearizable},
		"a timeout may have committed":             {[]Access{unanswered, access(3, 4, Read, 0, 5)}, Linearizable},
		"or not":                                   {[]Access{unanswered, access(3, 4, Read, 0, 0)}, Linearizable},
		"but not both":                             {[]Access{unanswered, access(3, 4, Read, 0, 5), access(5, 6, Read, 0, 0)}, NotLinearizable},
	} {
		if got := SearchRegister(c.accesses).Run(); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestASearchThatRunsOutOfStepsSaysSo(t *testing.T) {
	accesses := []Access{access(2, 3, Read, 0, 99)}
	for value := range uint32(30) {
		accesses = append(accesses, access(0, 1, Write, value, 0))
	}
	if got := SearchRegister(accesses).Run(); got != GaveUp {
		t.Errorf("got %d", got)
	}
}

func TestADrawingShowsEachOperation(t *testing.T) {
	var page strings.Builder
	err := SearchQueue([]Item{{Name: "m7", Put: Interval{1, 2}, Owed: 1}}).Write(&page)
	if text := page.String(); err != nil || !strings.Contains(text, "publish m7") || !strings.Contains(text, "nothing is missing") {
		t.Errorf("error %v", err)
	}
}
