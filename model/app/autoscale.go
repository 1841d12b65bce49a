package app

import (
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// ScaleConfig describes an autoscaler. The consumer's instances are its least.
type ScaleConfig struct {
	Max         int      `yaml:"max" usual:"required" doc:"The most instances"`
	PerInstance int      `yaml:"per_instance" default:"100" doc:"It wants one instance for each so many messages, ready or unacknowledged"`
	Every       sim.Time `yaml:"every" default:"15s" doc:"How often it looks"`
	StartUp     sim.Time `yaml:"start_up" default:"30s" doc:"How long a new instance takes to connect"`
	CoolDown    sim.Time `yaml:"cool_down" default:"5min" doc:"How long it must have wanted fewer before it stops any"`
}

type scaler struct {
	env      *Env
	group    *group
	timer    *sim.Timer
	count    int
	neededAt sim.Time  // when it last wanted as many as it has
	seen     [2]uint64 // the depth, and the run's progress, at its last look
}

func (g *group) autoscale(e *Env) {
	config := g.config.Autoscale
	if config == nil {
		return
	}
	s := &scaler{env: e, group: g, count: g.config.Instances}
	for _, c := range g.instances[s.count:] {
		c.dormant = true
		c.boot.Stop()
	}
	s.timer = e.Network.Kernel().NewTimer(s.look).InBackground()
	s.timer.Set(g.config.Start + config.Every)
	e.longestRetry = max(e.longestRetry, config.Every)
}

func (s *scaler) look() {
	g, config, now := s.group, s.group.config.Autoscale, s.env.now()
	s.timer.SetAfter(config.Every)
	depth, known := s.env.Depth(g.config.QueueID)
	wanted := min(max((depth+config.PerInstance-1)/config.PerInstance, g.config.Instances), config.Max)
	if wanted >= s.count || !known {
		s.neededAt = now
	}
	if seen := [...]uint64{uint64(depth), s.env.progress}; seen != s.seen {
		s.seen = seen
	} else if wanted == s.count && known { // so that idle time costs nothing
		s.timer.Stop()
		s.env.dozing = append(s.env.dozing, s)
	}
	if !known || wanted == s.count || wanted < s.count && now < s.neededAt+config.CoolDown {
		return
	}
	event := g.instances[0].note(history.Scaled, 0)
	event.Queue, event.Value = g.config.QueueID, uint32(wanted)
	for ; s.count < wanted; s.count++ {
		g.instances[s.count].enlist(config.StartUp)
	}
	for ; s.count > wanted; s.count-- {
		g.instances[s.count-1].retire()
	}
}

func (e *Env) wakeScalers() {
	for _, s := range e.dozing {
		config := s.group.config
		s.timer.Set(config.Start + nextTick(e.now()-config.Start, config.Autoscale.Every))
		s.neededAt = e.now()
	}
	e.dozing = nil
}

// enlist leaves an instance that a fault has killed for that fault to restart.
func (c *Client) enlist(startUp sim.Time) {
	if c.dormant, c.replaced = false, c.stopping; c.process.Running() && !c.stopping {
		c.boot.SetAfter(startUp)
	}
}

func (c *Client) retire() {
	c.boot.Stop()
	if c.dormant = true; c.process.Running() {
		c.Stop()
	}
}
