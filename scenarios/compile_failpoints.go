package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/failpoint"
)

// failpointLength is how long the fault behind panic or return lasts.
const failpointLength = time.Second

// failpointEntries maps sites to terms.
type failpointEntries []document.Field

// passers says what the terms do to each sort of process that has sites.
var passers = map[string]struct {
	role                  fault.Targets
	panics, sleeps, fails fault.Name
}{
	"producer": {fault.Producers, "crash-producer", "pause-producer", "reset-connection"},
	"consumer": {fault.Consumers, "crash-consumer", "slow-handler", "reset-connection"},
	"broker":   {fault.Nodes, "crash-node", "pause-node", ""},
}

func parseFailpoints(n *document.Node) (failpointEntries, error) {
	if n.Kind != document.Map {
		return nil, document.Problem("must map sites to terms, as in {consumer/after-effect: 1*panic}")
	}
	return n.Fields, nil
}

func (c *compiler) compileFailpoints() error {
	return each(c.file.Failpoints, func(entry *document.Field) error {
		sites := trap.Site("").Choices()
		i, err := document.Choose(entry.Key, phrase.Names(sites))
		if err != nil {
			return entry.Errorf("there is no site %q%s `warren list --failpoints` describes them", entry.Key, document.Suggest(entry.Key, phrase.Names(sites)))
		}
		point := fault.Failpoint{Site: sites[i], Text: entry.Value.Text}
		if point.Terms, err = failpoint.Parse(point.Text); err != nil {
			return entry.Errorf("the failpoint %s %v", point.Site, err)
		}
		for _, term := range point.Terms {
			f, err := c.faultOf(point.Site, term)
			if err != nil {
				return entry.Errorf("at %s, %v", point.Site, err)
			}
			f.Asked = failpointRequest(&point)
			point.Faults = append(point.Faults, f)
		}
		c.plan.Failpoints = append(c.plan.Failpoints, point)
		return c.checkSiteIsPassed(entry.Position, point.Site)
	})
}

func failpointRequest(point *fault.Failpoint) string {
	return "the failpoint " + string(point.Site) + "=" + point.Text
}

// checkSiteIsPassed lets a repro be, since a change of settings may have taken its site away. It then cannot pass.
func (c *compiler) checkSiteIsPassed(at document.Position, site trap.Site) error {
	if site.InBroker() || c.repro != nil || slices.ContainsFunc(c.parties, func(p party) bool { return slices.Contains(p.sites, site) }) {
		return nil
	}
	return at.Errorf("no %s in this scenario ever gets to %s", site.Owner(), site)
}

func (c *compiler) faultOf(site trap.Site, term failpoint.Term) (f fault.Fault, err error) {
	passer := passers[site.Owner()]
	switch f.Site = site; term.Action {
	case failpoint.Off:
		return fault.Fault{}, nil
	case failpoint.Panic:
		f.Kind, f.For = passer.panics, failpointLength
	case failpoint.Sleep:
		if f.Kind = passer.sleeps; site == trap.AckInFlight {
			f.Kind = "pause-consumer"
		}
		length := &f.For
		if !f.Kind.Kind().Lasts() {
			length = &f.By
		}
		*length, err = sleepTime(term.Argument)
	case failpoint.Return:
		err = c.returnFault(&f, term.Argument)
	}
	return f, err
}

func sleepTime(argument string) (sim.Time, error) {
	if _, err := strconv.ParseUint(argument, 10, 64); err == nil {
		argument += "ms"
	}
	length, err := durationOf(argument)
	if err != nil || length == 0 {
		return 0, fmt.Errorf(`sleep takes milliseconds or a time, above zero and up to ten years, as in sleep(50) or sleep("2s")`)
	}
	return length, nil
}

// returnFault reads return("KIND"). With no kind, a client's step fails as its connection does.
func (c *compiler) returnFault(f *fault.Fault, argument string) error {
	passer := passers[f.Site.Owner()]
	kinds := slices.DeleteFunc(fault.Name("").Choices(), func(name fault.Name) bool {
		return name.Kind().Targets&(passer.role|fault.Databases|fault.Caches) == 0 || name.Kind().Site != "" || name == "partition" && c.plan.Broker.Nodes == 1
	})
	if argument == "" || argument == "true" {
		argument = string(passer.fails)
	}
	i, err := document.Choose(argument, phrase.Names(kinds))
	if err != nil {
		return fmt.Errorf(`return takes a kind of fault, as in return("%s"): one of %s`, passer.panics, strings.Join(phrase.Names(kinds), ", "))
	}
	if f.Kind = kinds[i]; f.Kind.Kind().Lasts() {
		f.For = failpointLength
	}
	if f.Kind.Kind().Targets&passer.role == 0 {
		return c.aimAtStore(f, document.Position{})
	}
	return nil
}

// FailpointPrefixes returns how each --failpoint begins, for a shell to complete.
func FailpointPrefixes() (prefixes []string) {
	for _, each := range trap.Sites {
		prefixes = append(prefixes, string(each.Site)+"=\t"+each.Meaning)
	}
	return prefixes
}

// ListFailpoints returns a line for each site, and what the terms do there.
func ListFailpoints() string {
	var text strings.Builder
	for _, each := range trap.Sites {
		fmt.Fprintf(&text, "%-28s %s\n", each.Site, each.Meaning)
	}
	return text.String() + `
Set one with --failpoint SITE=TERMS, as in --failpoint 'consumer/after-effect=2*off->1*panic'.
Each term is [PERCENT%][COUNT*]ACTION, and the first that applies is taken:
  off              nothing happens
  panic            the process crashes, and restarts a second later
  sleep(50)        the handler is held up, or any other process frozen, for 50 ms
  return           the client's connection is reset
  return("KIND")   the process suffers that kind of fault, such as power-loss, for a second
`
}
