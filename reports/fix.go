package reports

import (
	"fmt"
	"strings"
)

// Fix is what came of trying other settings.
type Fix struct {
	Sets       []string `json:"sets"` // as --set takes them; empty if none passed
	Candidates int      `json:"candidates"`
	Seeds      int      `json:"seeds"` // of the run's own that it passed, the failing ones first
	FreshSeeds int      `json:"fresh_seeds"`
	Before     *Cost    `json:"before,omitempty"`
	After      *Cost    `json:"after,omitempty"`

	Interrupted bool `json:"interrupted,omitempty"`
}

// Cost is how a scenario performs. Throughput and latency are those of a run with no faults.
type Cost struct {
	MessagesPerSecond float64 `json:"messages_per_second"` // with producers sending as fast as they can
	MeanLatencyMS     float64 `json:"mean_latency_ms"`     // at their own rates
	FailedShare       float64 `json:"failed_share"`        // of the messages sent, under the faults
	ParkedShare       float64 `json:"parked_share"`
}

func (f *Fix) write(p *page) {
	p.line("")
	switch {
	case f.Interrupted:
		p.line("  No fix: the search for one was interrupted.")
	case f.Candidates == 0:
		p.line("  No fix: Warren knows no change of settings for this.")
	case len(f.Sets) == 0:
		p.line("  No fix: Warren tried %s of settings, and none passed.", count(f.Candidates, "change"))
	default:
		p.line("  Fix, tried on %s of this run and %s:", count(f.Seeds, "seed"), count(f.FreshSeeds, "fresh one"))
		for _, set := range f.Sets {
			p.line("    %s", shellCommand([]string{"--set", set}))
		}
		if f.Before != nil && f.After != nil {
			p.line("  Cost: %s.", strings.Join(f.changes(), "; "))
		}
	}
}

func (f *Fix) changes() []string {
	before, after := f.Before, f.After
	changes := []string{english.Sprintf("top throughput %.0f → %.0f messages/s", before.MessagesPerSecond, after.MessagesPerSecond)}
	if before.MessagesPerSecond < 10 || after.MessagesPerSecond < 10 {
		changes[0] = fmt.Sprintf("top throughput %.3g → %.3g messages/s", before.MessagesPerSecond, after.MessagesPerSecond)
	}
	if before.MeanLatencyMS > 0 && after.MeanLatencyMS > 0 {
		changes = append(changes, fmt.Sprintf("mean latency %s → %s", roughTime(before.MeanLatencyMS), roughTime(after.MeanLatencyMS)))
	}
	share := func(words string, before, after float64) {
		if after > before*1.5 {
			changes = append(changes, fmt.Sprintf("%s %.3g%% → %.3g%%", words, 100*before, 100*after))
		}
	}
	share("callers told of a failure", before.FailedShare, after.FailedShare)
	share("parked", before.ParkedShare, after.ParkedShare)
	return changes
}
