package scenarios

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/scenarios/document"
)

// Broker is the cluster and topology of a scenario or an export, without a workload.
type Broker struct {
	Config    broker.Config
	Notes     []string
	HasFaults bool // its scenario asks for some
}

// Version returns the RabbitMQ series that it follows.
func (b *Broker) Version() string { return b.Config.Topology.Profile().Name }

// LoadBroker reads a scenario, a definitions export or, if the argument is empty, nothing.
// A version or a number of nodes that is not zero replaces the file's.
func LoadBroker(argument, version string, nodes int) (*Broker, error) {
	from, tree, err := readBrokerTree(argument)
	if err != nil {
		return nil, err
	}
	c, err := brokerCompiler(from, tree, version, nodes)
	if err != nil {
		return nil, err
	}
	written := c.file
	if err := inTurn(c.compileBroker, c.compileTopology); err != nil {
		return nil, err
	}
	c.addServedVhosts()
	c.gaps = slices.DeleteFunc(c.gaps, func(g gap) bool { return g.served })
	for _, g := range c.gaps {
		if g.stopsRun {
			return nil, tree.Errorf("it cannot be served, as this is not modelled: %s", describeGaps([]*gap{&g}, written.Vhost)[0])
		}
	}
	c.reportGaps(make([]bool, len(c.gaps)))
	return &Broker{c.plan.Broker, c.notes, len(written.Faults)+len(written.Failpoints)+len(written.Chaos.Kinds) > 0}, nil
}

func (c *compiler) addServedVhosts() {
	c.topology.AddVhost(cmp.Or(c.file.Vhost, "/"))
	c.topology.AddVhost("/")
	for vhost, kind := range c.export.vhosts {
		c.topology.SetDefaultQueueType(vhost, kind)
	}
}

// brokerCompiler decodes a scenario, with the version and the number of nodes replaced unless they are zero.
func brokerCompiler(from origin, tree *document.Node, version string, nodes int) (*compiler, error) {
	settings := cmp.Or(tree.Get("broker"), &document.Node{Kind: document.Map})
	if version != "" && settings.Kind == document.Map {
		settings.Put("version", document.NewString(document.Position{Source: "--broker"}, version))
	}
	if nodes != 0 && settings.Kind == document.Map {
		settings.Put("nodes", &document.Node{Position: document.Position{Source: "--nodes"}, Kind: document.Scalar, Text: strconv.Itoa(nodes)})
	}
	tree.Put("broker", settings)
	written, imported, err := decode(tree, from, nil)
	if err != nil {
		return nil, err
	}
	return newCompiler(written, imported), nil
}

// scenarioNaming returns the scenario that only names an export. It has no lines, unlike one that was read.
func scenarioNaming(export string) *document.Node {
	bare := &document.Node{Position: document.Position{Source: export}, Kind: document.Map}
	bare.Put("definitions", document.NewString(bare.Position, filepath.Base(export)))
	return bare
}

// readBrokerTree turns an export into the scenario that only names it.
func readBrokerTree(argument string) (origin, *document.Node, error) {
	if argument == "" {
		return origin{}, &document.Node{Kind: document.Map}, nil
	}
	from, err := findOrigin(argument)
	if err != nil {
		return from, nil, err
	}
	tree, from, err := from.readWithBases(0)
	if isJSON := strings.EqualFold(filepath.Ext(argument), ".json"); err == nil && (isExport(tree) || tree.Get("users") != nil) ||
		isJSON && (err != nil || tree.Get("producers") == nil && tree.Get("broker") == nil && tree.Get("definitions") == nil) {
		return from, scenarioNaming(argument), nil
	}
	return from, tree, err
}
