package reports

import (
	"testing"
	"time"
)

func TestAHistogramThatWidensKeepsWhatItHad(t *testing.T) {
	var brief, mixed, merged latencies
	for range 9 {
		brief.add(100 * time.Microsecond)
		mixed.add(100 * time.Microsecond)
	}
	mixed.add(240 * time.Hour)
	merged.merge(&brief)
	merged.merge(&mixed)
	for _, l := range []*latencies{&mixed, &merged} {
		if median, longest := l.percentile(50), l.percentile(100); median != 100*time.Microsecond || longest != 240*time.Hour {
			t.Errorf("the median is %v and the longest %v", median, longest)
		}
	}
	if count := merged.histogram.TotalCount(); count != 19 {
		t.Errorf("the merge has %d", count)
	}
}
