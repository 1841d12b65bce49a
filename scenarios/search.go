package scenarios

import (
	"slices"
	"time"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
)

// swarm is one seed's share of the chaos. Leaving kinds out lets the rest pile up in ways that an even mix seldom does.
type swarm struct {
	*Scenario
	choices []chaosChoice
	random  sim.Rand
}

// episode is faults that are drawn together, and put off together.
type episode []fault.Fault

// drawChaos returns the faults that a seed adds to those written in the scenario.
func (s *Scenario) drawChaos(seed uint64) []fault.Fault {
	stream := sim.NewRand(seed, "chaos")
	w := &swarm{Scenario: s}
	for len(w.choices) == 0 {
		w.choices = slices.DeleteFunc(slices.Clone(s.choices), func(chaosChoice) bool { return stream.IntN(2) == 0 })
	}
	var episodes []episode
	for left := 1 + stream.IntN(s.chaos.Faults); left > 0; {
		w.random = stream.Fork(uint64(left))
		for _, drawn := range w.drawEpisodes(left) {
			episodes, left = append(episodes, drawn), left-len(drawn)
		}
	}
	return s.limitNodesDown(episodes, &stream)
}

// pick draws by weight among the kinds that suit, or among all if none does.
func (w *swarm) pick(suits func(*fault.Kind) bool) (picked chaosChoice) {
	total := 0
	for _, choice := range w.choices {
		if suits(choice.kind) {
			if total += choice.kind.Weight(); w.random.IntN(total) < choice.kind.Weight() {
				picked = choice
			}
		}
	}
	if total == 0 {
		return w.pick(anyKind)
	}
	return picked
}

func anyKind(*fault.Kind) bool { return true }

// drawEpisodes returns one fault, or a sequence of at most so many.
func (w *swarm) drawEpisodes(most int) []episode {
	choice := w.pick(anyKind)
	first := w.drawFault(choice)
	switch sequence := w.random.IntN(8); {
	case most == 1 || sequence < 3:
		return []episode{{first}}
	case sequence == 3 || choice.kind.OnlySlows:
		return w.widen(first)
	case choice.kind.TakesDown && sequence == 4:
		return w.roll(choice, min(most, 3))
	case choice.kind.TakesDown:
		return w.duringRecovery(first)
	case first.Where() != "" && sequence < 6:
		return w.hound(first, min(most, 3))
	}
	// The same again, once its target has had time to recover.
	second := first
	w.arm(&second, second.Site, first.At+first.For+anyScale(&w.random, time.Second, 1)/2)
	return []episode{{first}, {second}}
}

// widen slows something down just before a fault, so that more is under way when that strikes.
func (w *swarm) widen(f fault.Fault) []episode {
	if f.Kind.Kind().OnlySlows {
		slow := f
		f = w.drawFault(w.pick(func(kind *fault.Kind) bool { return !kind.OnlySlows }))
		w.arm(&f, f.Site, slow.At+anyScale(&w.random, time.Millisecond, 2))
		return []episode{{slow}, {f}}
	}
	choice := w.pick(func(kind *fault.Kind) bool { return kind.OnlySlows && kind.Lasts() && !kind.Silent })
	slow := w.drawUnaimed(choice.kind, sim.Pick(&w.random, sim.Pick(&w.random, choice.targets)))
	slow.At = max(0, f.At-anyScale(&w.random, 10*time.Millisecond, 1))
	return []episode{{slow}, {f}}
}

func (w *swarm) drawFault(choice chaosChoice) fault.Fault {
	target := sim.Pick(&w.random, sim.Pick(&w.random, choice.targets))
	f := w.drawUnaimed(choice.kind, target)
	// A silent fault that nobody notices is only a delay, and a long outage leaves little traffic for the next fault.
	switch detection := w.longestDetection(choice.kind); {
	case w.random.IntN(4) == 0 || f.For == 0:
	case choice.kind.Silent && choice.kind.Name != "power-loss":
		f.For = detection + anyScale(&w.random, 100*time.Millisecond, 2)
	case choice.kind.TakesDown:
		f.For = anyScale(&w.random, 100*time.Millisecond, 1)
	}
	if choice.kind.Site == "" && w.random.IntN(8) > 0 {
		w.aimAtSite(&f, target.sites)
	}
	return f
}

func (w *swarm) drawUnaimed(kind *fault.Kind, target chaosTarget) fault.Fault {
	random := &w.random
	f := fault.Fault{Kind: kind.Name, Asked: chaosRequest(kind.Name), Target: target.name, Aim: target.aim, At: w.activity().draw(random)}
	if kind.Lasts() {
		f.For = anyScale(random, 100*time.Millisecond, 2)
		if kind.Silent && random.IntN(2) == 0 {
			f.For += w.longestDetection(kind)
		}
	}
	if slices.Contains(kind.Options, "by") {
		f.By = anyScale(random, time.Millisecond, 3)
	}
	if slices.Contains(kind.Options, "loss") {
		f.Loss = sim.Chance(1+random.IntN(30)) * (sim.Certain / 100)
	}
	return f
}

// aimAtSite is needed because the gaps between steps are microseconds long, so that a time alone would seldom hit one.
// Mostly it strikes whoever is in the gap, and otherwise the other end.
func (w *swarm) aimAtSite(f *fault.Fault, own []trap.Site) {
	onNode, passer := f.OnNode(), w.random.IntN(6) > 0
	passage, found := w.activity().drawPassage(&w.random, func(site trap.Site) bool {
		if passer && f.Aim.Store == "" {
			return onNode && site.InBroker() || slices.Contains(own, site)
		}
		return site.InBroker() == (len(own) > 0)
	})
	if !found {
		return
	}
	if onNode && passer {
		f.Target, f.Aim = "", fault.Aim{}
	}
	f.Aim.Bystander = len(own) > 0 && !slices.Contains(own, passage.Site)
	// The passage itself comes a little sooner or later with another seed.
	w.arm(f, passage.Site, max(0, passage.at-w.random.Between(0, 2*time.Millisecond)).Truncate(time.Microsecond))
}

// arm has a fault of a node wait only so long for its site, so that nodes_down can be kept to.
func (w *swarm) arm(f *fault.Fault, site trap.Site, at sim.Time) {
	if f.Site, f.At, f.Until = site, at, 0; site != "" && f.OnNode() {
		first, last := w.activity().span()
		f.Until = at + max(50*time.Millisecond, (last-first)/8).Truncate(time.Millisecond)
	}
}

// unaim gives a node's fault a time in place of its site, and a leader if it has no other target.
func (w *swarm) unaim(f *fault.Fault, at sim.Time) {
	if w.arm(f, "", at); f.Target == "" {
		leaders := w.leaderTargets()
		if len(leaders) == 0 { // a program declares all its queues
			leaders = append(leaders, w.nodeTarget(1))
		}
		leader := sim.Pick(&w.random, leaders)
		f.Target, f.Aim = leader.name, leader.aim
	}
}

// roll takes nodes down one after another, as briefly as a rolling restart does. limitNodesDown spaces them.
func (w *swarm) roll(choice chaosChoice, count int) (episodes []episode) {
	nodes, at := slices.Clone(choice.targets[0]), w.activity().draw(&w.random)
	sim.Shuffle(&w.random, nodes)
	if leaders := choice.targets[len(choice.targets)-1]; w.random.IntN(2) == 0 {
		nodes[(count-1)%len(nodes)] = sim.Pick(&w.random, leaders)
	}
	for i := range count {
		f := w.drawFault(choice)
		f.Target, f.Aim = nodes[i%len(nodes)].name, nodes[i%len(nodes)].aim
		if w.arm(&f, "", at); !choice.kind.Silent {
			f.For = anyScale(&w.random, 100*time.Millisecond, 1)
		}
		episodes = append(episodes, episode{f})
	}
	return episodes
}

// duringRecovery follows a node's outage with a fault in the promotion, the election or the sync that it leads to.
func (w *swarm) duringRecovery(first fault.Fault) []episode {
	onNode := w.random.IntN(3) > 0
	second := w.drawFault(w.pick(func(kind *fault.Kind) bool { return kind.TakesDown == onNode }))
	sites := w.recoverySites()
	if second.Kind.Kind().Site != "" || len(sites) == 0 {
		w.arm(&second, second.Site, first.At+first.For)
		return []episode{{first}, {second}}
	}
	second.Site, second.At, second.Until = sim.Pick(&w.random, sites), first.At, 0
	second.Aim.Bystander = len(second.Aim.Clients) > 0
	if second.OnNode() {
		second.Until = max(first.At, first.Until) + first.For + rejoinTime
	}
	if !second.Kind.Kind().TakesDown {
		return []episode{{first, second}}
	}
	second.Target, second.Aim = "", fault.Aim{}
	comesBackWhole := slices.Contains([]fault.Name{"crash-node", "stop-node", "power-loss"}, first.Kind)
	switch {
	case w.chaos.NodesDown > 1:
	case comesBackWhole && slices.Contains(sites, trap.Syncing):
		// The sync shows that the first node is back, so the two make one outage.
		w.unaim(&first, first.At)
		second.Site = sim.Pick(&w.random, []trap.Site{trap.Syncing, trap.Syncing, trap.Synced})
		second.At, second.Until = first.At+first.For, first.At+first.For+rejoinTime
		return []episode{{first, second}}
	default:
		w.unaim(&second, first.At)
	}
	return []episode{{first}, {second}}
}

func (s *Scenario) recoverySites() []trap.Site {
	var sites []trap.Site
	add := func(site trap.Site, possible bool) {
		if possible && s.plan.Broker.Nodes > 1 && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	for _, id := range s.busyQueues {
		_, settings := s.plan.Broker.Topology.QueueByID(id)
		add(trap.Promoted, settings.Mirroring.Mode != "")
		add(trap.Syncing, settings.Mirroring.AutoSync)
		add(trap.Synced, settings.Mirroring.AutoSync)
		add(trap.Elected, settings.Copies > 1)
	}
	return sites
}

// hound strikes one message each time that it comes by, as retry counts and the redelivered flag must withstand.
func (w *swarm) hound(f fault.Fault, count int) []episode {
	passage, found := w.activity().drawPassage(&w.random, func(site trap.Site) bool { return site == f.Where() })
	if !found {
		return []episode{{f}}
	}
	var faults episode
	for f.At, f.Message, f.Occurrence = 0, passage.Message, 1; f.Occurrence <= count; f.Occurrence++ {
		faults = append(faults, f)
	}
	return []episode{faults}
}

// anyScale draws a time from least to least times ten to the decades, each decade as likely as another.
func anyScale(random *sim.Rand, least sim.Time, decades int) sim.Time {
	for range random.IntN(decades) {
		least *= 10
	}
	return random.Between(least, 10*least).Truncate(time.Millisecond)
}

// longestDetection is how long a silent fault must last for the others to be sure to notice.
func (s *Scenario) longestDetection(kind *fault.Kind) sim.Time {
	if tick := s.plan.Broker.NetTickTime; kind.TakesDown {
		return tick + tick/4
	}
	var heartbeat sim.Time
	for i := range s.plan.Consumers {
		heartbeat = max(heartbeat, s.plan.Consumers[i].Heartbeat)
	}
	for i := range s.plan.Producers {
		if kind.Targets&fault.Producers != 0 {
			heartbeat = max(heartbeat, s.plan.Producers[i].Heartbeat)
		}
	}
	return 3 * heartbeat
}
