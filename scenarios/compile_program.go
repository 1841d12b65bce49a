package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// programName stands for the real clients in whichever roles the scenario does not describe.
const programName = "program"

// Program says how real clients take the place of a scenario's.
type Program struct {
	Simulate []string // the producers that stay simulated
	Killable bool     // faults can end its process
}

// compileProgram follows the producers and consumers, and makes names for the program's parts of them.
func (c *compiler) compileProgram() error {
	program := c.code.Program
	if program == nil {
		return nil
	}
	producers := c.parties[:len(c.plan.Producers)]
	var names []string
	for i := range producers {
		names, c.simulated = append(names, producers[i].name), append(c.simulated, slices.Contains(program.Simulate, producers[i].name))
	}
	for _, name := range program.Simulate {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s has no producer %q to simulate%s", c.Name, name, document.Suggest(name, names))
		}
	}
	whole := party{name: programName, names: []string{programName}, clients: []history.ClientID{history.ClientID(len(c.cast.Clients))}}
	if c.cast.Clients = append(c.cast.Clients, history.Client{Name: programName, Group: history.NoGroup}); len(producers) == 0 {
		whole.role |= fault.Producers
	}
	if len(c.plan.Consumers) == 0 {
		whole.role |= fault.Consumers
	}
	c.parties = append(c.parties, whole)
	for i := range c.parties {
		if p := &c.parties[i]; i >= len(producers) || !c.simulated[i] {
			p.real, p.sites = true, slices.Concat(outside.Sites[p.role&fault.Producers], outside.Sites[p.role&fault.Consumers])
		}
	}
	// What a real consumer publishes is seen as it happens. Shares move out of the way of the queues that it declares.
	for i := range c.cast.Groups {
		g := &c.cast.Groups[i]
		if g.Share, g.Own = 0, 0; g.Stream {
			g.Share = outside.ShareOf(i)
		}
	}
	return c.openToClients()
}

// openToClients adds the vhosts that real clients may ask for, and in each the exchange for their reports.
func (c *compiler) openToClients() error {
	c.vhost = cmp.Or(c.file.Vhost, "/")
	c.addServedVhosts()
	for _, vhost := range c.topology.Vhosts() {
		name := topology.Name{Vhost: vhost, Name: outside.ReportExchange}
		if x, _ := c.topology.Exchange(name); x != nil {
			return c.tree.At("exchanges").Errorf("the exchange %q is kept for the program's reports", name.Name)
		}
		if err := c.topology.DeclareExchange(topology.Exchange{Name: name, Type: "fanout", Durable: true}); err != nil {
			return err
		}
	}
	return nil
}

// canSuffer reports whether a kind of fault can be done to a party.
func (s *Scenario) canSuffer(p *party, kind *fault.Kind) bool {
	return p.role&kind.Targets != 0 && (!p.real || kind.Reach == fault.Connections || kind.Reach == fault.Processes && s.code.Program.Killable)
}

// checkProgram refuses what is asked for and cannot be done to real clients, or judged of them.
func (c *compiler) checkProgram() error {
	if c.code.Program == nil {
		return nil
	}
	faults := slices.Clone(c.plan.Faults)
	for _, point := range c.plan.Failpoints {
		faults = append(faults, point.Faults...)
	}
	for _, f := range faults {
		for i := range c.parties {
			p := &c.parties[i]
			struck := slices.ContainsFunc(p.clients, func(id history.ClientID) bool { return slices.Contains(f.Aim.Clients, id) }) ||
				f.Target == "" && f.Kind != "" && p.role&f.Kind.Kind().Targets != 0
			if struck && !c.canSuffer(p, f.Kind.Kind()) {
				return fmt.Errorf("%s: %s cannot be done to real code%s", c.Name, f.Asked,
					phrase.When(f.Kind.Kind().Reach == fault.Processes, ", unless that is a command run by `warren serve`"))
			}
		}
	}
	if c.insists = c.tree.Get("check") != nil; slices.Contains(c.check, checkers.Linearizable) {
		c.cannotPass("linearizable is checked, but cannot be judged of real clients")
	}
	c.cast.Disciplines, c.plan.Detailed, c.programGaps = nil, false, c.gaps
	if len(c.plan.Producers) == 0 {
		for _, q := range c.topology.Queues() {
			c.busyQueues = append(c.busyQueues, q.ID)
		}
	}
	return nil
}
