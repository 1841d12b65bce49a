package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// longestDelay keeps added latency below what a failure detector would have to notice.
const longestDelay = 10 * time.Second

func (c *compiler) compileFaults() error {
	return each(c.file.Faults, func(entry *faultEntry) error {
		f, source := entry.Fault, entry.Source
		if err := needs(source, "fault", "kind"); err != nil {
			return err
		}
		struck, err := c.aim(&f, source)
		if err = firstError(err, c.checkFaultOptions(&f, source)); err != nil {
			return err
		}
		switch site := f.Where(); {
		case site == "" && (f.Message != 0 || f.Occurrence != 0 || f.Until != 0):
			return source.Errorf("message, occurrence and until need a site")
		case f.Site != "" && f.Kind.Kind().Site != "":
			return source.At("site").Errorf("%s takes no site: it is a reset-connection at %s", f.Kind, f.Kind.Kind().Site)
		case source.Get("until") != nil && f.Until <= f.At:
			return source.At("until").Errorf("until must come after at")
		case f.Site == "":
		case c.repro == nil && struck != nil && struck.roleName() == site.Owner() && !slices.Contains(struck.sites, site):
			return source.At("site").Errorf("%s never gets to %s", f.Target, site)
		default:
			f.Aim.Bystander, err = struck != nil && struck.roleName() != site.Owner(), c.checkSiteIsPassed(source.At("site"), site)
		}
		f.Asked = "the fault " + faultLine(&f)
		c.plan.Faults = append(c.plan.Faults, f)
		return err
	})
}

func (c *compiler) checkFaultOptions(f *fault.Fault, source *document.Node) error {
	kind := f.Kind.Kind()
	for _, key := range []string{"by", "loss", "from", "direction"} {
		if source.Get(key) != nil && !slices.Contains(kind.Options, key) {
			return source.At(key).Errorf("%s does not take %s", f.Kind, key)
		}
	}
	for key, isZero := range map[string]bool{"for": f.For == 0, "by": f.By == 0, "loss": f.Loss == 0, "occurrence": f.Occurrence == 0} {
		if source.Get(key) != nil && isZero {
			return source.Errorf("none of for, by, loss and occurrence can be zero")
		}
	}
	if f.For != 0 && !kind.Lasts() {
		c.note("%s is over at once, so its `for` changes nothing", f.Kind)
	}
	switch {
	case f.Kind == "partition" && c.plan.Broker.Nodes == 1:
		return source.Errorf("a partition needs a cluster: broker.nodes is 1")
	case f.From != 0 && f.From == f.Aim.Node:
		return source.At("from").Errorf("%s cannot be cut off from itself", f.From)
	case f.Loss > sim.Certain/2:
		return source.At("loss").Errorf("loss must be at most 50%%; for more, use partition or blackhole")
	case f.Kind == "delay" && f.By > longestDelay:
		return source.At("by").Errorf("a delay must be at most %v; for more, use partition or blackhole", longestDelay)
	}
	return c.checkNode(source, "from", f.From)
}

// aim resolves a fault's target. If that is a producer or a consumer, it returns which.
func (c *compiler) aim(f *fault.Fault, source *document.Node) (*party, error) {
	targets, at := f.Kind.Kind().Targets, source.At("target")
	if targets&(fault.Databases|fault.Caches) != 0 {
		return nil, c.aimAtStore(f, at)
	}
	if site := f.Where(); source.Get("target") == nil && site != "" && passers[site.Owner()].role&targets != 0 {
		return nil, nil
	}
	if err := needs(source, "fault", "target"); err != nil {
		return nil, err
	}
	var found []*party
	for i := range c.parties {
		if clients := c.parties[i].clientsNamed(f.Target); clients != nil && c.parties[i].role&targets != 0 {
			found, f.Aim.Clients = append(found, &c.parties[i]), clients
		}
	}
	node, isNode := topology.ParseNode(f.Target)
	isNode = isNode && targets&fault.Nodes != 0
	queue, isLeader := strings.CutPrefix(f.Target, "leader:")
	var err error
	switch {
	case len(found) > 1 || len(found) == 1 && isNode:
		return nil, at.Errorf("more than one thing is named %q: write producer:%[1]s or consumer:%[1]s", f.Target)
	case len(found) == 1:
		return found[0], nil
	case isNode:
		f.Aim.Node, err = node, c.checkNode(source, "target", node)
	case isLeader && targets&fault.Nodes != 0:
		f.Aim.LeaderOf, err = c.queueByLabel(at, strings.TrimSpace(queue))
	default:
		known := c.targetsFor(targets)
		err = at.Errorf("%s cannot strike %q; it can strike: %s", f.Kind, f.Target, strings.Join(known[:min(len(known), 12)], ", "))
	}
	return nil, err
}

func (c *compiler) aimAtStore(f *fault.Fault, at document.Position) error {
	hasDatabase := f.Kind.Kind().Targets&fault.Databases != 0
	usesDatabase, usesCache := c.storesInUse()
	target := strings.ToLower(f.Target)
	switch unnamed := target == "" || target == "store"; {
	case hasDatabase && (target == string(app.Database) || unnamed && (usesDatabase || !usesCache)):
		f.Aim.Store = app.Database
	case unnamed || target == string(app.Cache):
		f.Aim.Store = app.Cache
	case hasDatabase:
		return at.Errorf("%s cannot strike %q; it can strike: database, cache", f.Kind, f.Target)
	default:
		return at.Errorf("%s cannot strike %q; it can strike: cache", f.Kind, f.Target)
	}
	f.Target = cmp.Or(f.Target, string(f.Aim.Store))
	if f.Aim.Store == app.Database && !usesDatabase || f.Aim.Store == app.Cache && !usesCache {
		c.note("%s strikes the %s, which no client uses", f.Kind, f.Aim.Store)
	}
	return nil
}

// clientsNamed returns the processes that a target means: all for NAME or ROLE:NAME, one for NAME/2 or NAME/relay1.
func (p *party) clientsNamed(target string) []history.ClientID {
	for _, name := range []string{target, strings.TrimPrefix(target, p.roleName()+":")} {
		if name == p.name {
			return p.clients
		}
		if i := slices.Index(p.names, name); i >= 0 || name == p.name+"/1" {
			return p.clients[max(i, 0):][:1]
		}
	}
	return nil
}

func (c *compiler) targetsFor(targets fault.Targets) []string {
	var names []string
	for _, p := range c.parties {
		if p.role&targets != 0 {
			names = append(names, p.name)
		}
	}
	if targets&fault.Nodes != 0 {
		names = append(names, "leader:QUEUE")
		for i := range c.plan.Broker.Nodes {
			names = append(names, history.NodeID(i+1).String())
		}
	}
	if len(names) == 0 {
		return []string{"nothing in this scenario"}
	}
	return names
}
