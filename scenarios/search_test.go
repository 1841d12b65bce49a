package scenarios

import (
	"context"
	"fmt"
	"testing"
	"time"
)

func TestSurvey(t *testing.T) {
	loaded, _ := Load(Selection{Library: true})
	for _, s := range loaded {
		if len(s.expect) == 0 {
			continue
		}
		r := mustRun(t, s, Options{Jobs: 2})
		for _, v := range r.Violations {
			began := time.Now()
			tr := s.trial(v.Seeds[0])
			small := tr.shrink(context.Background(), v, shrinkRuns)
			took := time.Since(began)
			_ = small.tell(r.Violations[:0:0], "")
			fmt.Printf("%-30s %-28s %3d/%3d  %d->%d faults %d->%d msgs %v\n", s.Name, v.Cause, len(v.Seeds), r.Seeds, len(tr.plan.Faults), v.Shrunk.Faults, s.cast.Messages, v.Shrunk.Messages, took.Round(time.Millisecond))
		}
	}
}
