package scenarios

// Limits on what a scenario's parts come to together.
const (
	maxCopies       = 100_000_000
	maxPolicies     = 10_000
	maxTiedPolicies = 1000 // the workload is traced again for each
	longestName     = 255
)

// checkCopies bounds what a run must keep account of: each message in each queue.
func (c *compiler) checkCopies() error {
	var copies int64
	for i := range c.plan.Producers {
		p, widest := &c.plan.Producers[i], 0
		for _, variant := range p.Variants {
			widest = max(widest, len(c.cast.Routes[variant.Route]))
		}
		if copies += int64(p.Messages) * int64(widest); copies > maxCopies {
			return c.file.Producers[i].Source.Errorf("messages, times the queues that they can reach, can be at most %d over all producers", maxCopies)
		}
	}
	return nil
}

func (c *compiler) checkTies() error {
	if len(c.tiedPolicies) > maxTiedPolicies {
		return c.tree.At("policies").Errorf("%d policies tie with others, and at most %d can; give them different priorities", len(c.tiedPolicies), maxTiedPolicies)
	}
	return nil
}
