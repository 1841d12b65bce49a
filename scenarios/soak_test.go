//go:build soak

package scenarios

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warren/warren/reports"
)

func loadLibrary(t *testing.T) []*Scenario {
	loaded, err := Load(Selection{Library: true})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestSoakNoRepairRaisesAnAlarm(t *testing.T) {
	const times, least = 20, 100_000
	total := 0
	for _, s := range loadLibrary(t) {
		if len(s.expect) == 0 {
			result := mustRun(t, s, Options{Seeds: times * s.seeds, Jobs: runtime.GOMAXPROCS(0), Shrink: true})
			if total += result.Seeds; result.Verdict != reports.Pass {
				t.Error(result.Text(reports.Stories))
			}
		}
	}
	if t.Logf("%d seeds", total); total < least {
		t.Errorf("that is fewer than %d", least)
	}
}

// isSettings reports whether a repair keeps the same clients, publishing to and consuming from the same places.
func isSettings(broken, repair *Scenario) bool {
	ends := func(s *Scenario) (all []string) {
		for _, o := range s.originations {
			all = append(all, o.content.Exchange+" "+o.content.RoutingKey)
		}
		for _, c := range s.plan.Consumers {
			all = append(all, c.Name+" "+c.Queue)
		}
		return all
	}
	return repair.Base == broken.Name && len(repair.expect) == 0 && slices.Equal(ends(broken), ends(repair))
}

func TestSoakMostBrokenScenariosAreFixedUnaided(t *testing.T) {
	loaded, fixable, fixed := loadLibrary(t), 0, 0
	for _, s := range loaded {
		if len(s.expect) == 0 {
			continue
		}
		began := time.Now()
		fix := mustRun(t, s, Options{Jobs: runtime.GOMAXPROCS(0), Fix: true}).Fix
		bySettings := slices.ContainsFunc(loaded, func(other *Scenario) bool { return isSettings(s, other) })
		t.Logf("%-28s %-5v %3d tried in %-6v %s", s.Name, bySettings, fix.Candidates, time.Since(began).Round(100*time.Millisecond), strings.Join(fix.Sets, "  "))
		if len(fix.Sets) > 0 {
			again, err := Load(Selection{Arguments: []string{s.Name}, Sets: fix.Sets})
			if err != nil || mustRun(t, again[0], Options{Jobs: runtime.GOMAXPROCS(0)}).Verdict != reports.Pass {
				t.Errorf("%s does not pass with its fix as printed: %v", s.Name, err)
			}
		}
		if bySettings {
			fixable, fixed = fixable+1, fixed+min(1, len(fix.Sets))
		}
	}
	if t.Logf("fixed %d of the %d whose repair is a change of settings", fixed, fixable); 10*fixed < 9*fixable {
		t.Error("that is under 90%")
	}
}
