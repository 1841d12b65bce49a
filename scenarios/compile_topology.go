package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// declarer puts the entries of the four lists in a topology.
type declarer interface {
	addExchange(*exchangeEntry) error
	addQueue(*queueEntry) error
	addBinding(*bindingEntry) error
	addPolicy(*policyEntry) error
}

func (c *compiler) compileTopology() error { return c.declareWith(c) }

func (c *compiler) declareWith(d declarer) error {
	c.cast.Queues = []string{""}
	for _, list := range topologyLists {
		if err := c.checkEntries(list); err != nil {
			return err
		}
	}
	return inTurn(
		func() error { return each(c.file.Exchanges, d.addExchange) },
		func() error { return each(c.file.Queues, d.addQueue) },
		func() error { return each(c.file.Bindings, d.addBinding) },
		func() error { return each(c.file.Policies, d.addPolicy) },
	)
}

// checkEntries refuses a name given twice, and an argument that RabbitMQ would silently ignore.
func (c *compiler) checkEntries(list topologyList) error {
	seen := map[entryKey]document.Position{}
	for _, entry := range c.tree.Get(list.key).Elements() {
		if list.known == nil {
			continue
		}
		key := keyOf(entry, c.file.Vhost)
		if key.name.Name == "" {
			return entry.Errorf("this %s needs a name", list.noun)
		}
		if len(key.name.Name) > longestName && list.noun != "policy" {
			return entry.Errorf("the name of this %s is over %d bytes long, which is all that AMQP has room for", list.noun, longestName)
		}
		if first, repeated := seen[key]; repeated {
			return entry.Errorf("%s %q is given twice (first at %s)", list.noun, key.name.Name, first)
		}
		seen[key] = entry.Position
		if table := entry.Get(list.table); table != nil {
			for _, field := range table.Fields {
				if !slices.Contains(list.known, field.Key) && !c.isPluginExchange(entry, list) {
					return field.Errorf("unknown key %q in the %s of %s %q%s", field.Key, list.table, list.noun, key.name.Name,
						document.Suggest(field.Key, list.known))
				}
			}
		}
	}
	return nil
}

func (c *compiler) isPluginExchange(entry *document.Node, list topologyList) bool {
	return list.noun == "exchange" && isUnmodelledPlugin(entry.Get("type").String())
}

func isUnmodelledPlugin(exchangeType string) bool {
	exchangeType = strings.ToLower(exchangeType)
	return strings.HasPrefix(exchangeType, "x-") && !topology.IsExchangeType(exchangeType)
}

// nameIn puts a name in the entry's vhost, or in the scenario's.
func (c *compiler) nameIn(source *document.Node, vhost, name string) (topology.Name, error) {
	full := topology.Name{Vhost: cmp.Or(vhost, c.file.Vhost), Name: name}
	if full.Vhost == "" {
		vhosts := map[string]bool{}
		for _, q := range c.file.Queues {
			vhosts[q.Vhost] = true
		}
		for _, x := range c.file.Exchanges {
			vhosts[x.Vhost] = true
		}
		delete(vhosts, "")
		return full, source.Errorf("several vhosts are in use (%s), so the scenario needs a line such as `vhost: %s`",
			strings.Join(slices.Sorted(maps.Keys(vhosts)), ", "), slices.Max(slices.Collect(maps.Keys(vhosts))))
	}
	c.topology.AddVhost(full.Vhost)
	return full, nil
}

// refusedError is the broker's refusal of an entry.
type refusedError struct {
	at     document.Position
	key    string // the argument at fault, if it names one
	reason string
}

func (e *refusedError) Error() string { return e.at.Errorf("%s", e.reason).Error() }

// refusal puts the broker's refusal of an entry at the argument that it names.
func refusal(source *document.Node, table, reason string) error {
	refused := &refusedError{at: source.Position, reason: reason}
	if arguments := source.Get(table); arguments != nil {
		for _, field := range arguments.Fields {
			if strings.Contains(reason, "'"+field.Key+"'") || strings.Contains(reason, " has "+field.Key) {
				refused.at, refused.key = field.Position, field.Key
			}
		}
	}
	return refused
}

func (c *compiler) addExchange(x *exchangeEntry) error {
	name, err := c.nameIn(x.Source, x.Vhost, x.Name)
	if err != nil {
		return err
	}
	kind := strings.ToLower(x.Type)
	if inner, _ := x.Arguments["x-delayed-type"].(string); isUnmodelledPlugin(kind) || isUnmodelledPlugin(inner) {
		c.gaps = append(c.gaps, gap{feature: "type " + x.Type, noun: "exchange", name: name, stopsRun: true})
		kind = "fanout" // only ever used to see what lies beyond it
	}
	if !topology.IsExchangeType(kind) {
		return x.Source.At("type").Errorf("type cannot be %q%s", x.Type, document.Suggest(x.Type, topology.ExchangeTypes()))
	}
	if x.Arguments.Has("hash-property") { // a simulated producer's messages have no properties to hash
		c.gaps = append(c.gaps, gap{feature: "hash-property", noun: "exchange", name: name, stopsRun: true, served: true})
	}
	declared := topology.Exchange{Name: name, Type: kind, Durable: x.Durable, AutoDelete: x.AutoDelete, Internal: x.Internal, Arguments: x.Arguments}
	if err := c.topology.DeclareExchange(declared); err != nil {
		return refusal(x.Source, "arguments", err.Reason)
	}
	return nil
}

func (c *compiler) addQueue(q *queueEntry) error {
	name, err := c.nameIn(q.Source, q.Vhost, q.Name)
	if err = firstError(err, c.checkNode(q.Source, "node", q.Node)); err != nil {
		return err
	}
	if len(c.cast.Queues) > history.MaxQueues {
		return q.Source.Errorf("a scenario can have at most %d queues", history.MaxQueues)
	}
	declared := topology.Queue{Name: name, ID: history.QueueID(len(c.cast.Queues)), Durable: q.Durable, AutoDelete: q.AutoDelete, Arguments: amqp.Table{}}
	if q.Type != "" {
		declared.Arguments["x-queue-type"] = strings.ToLower(q.Type)
	}
	maps.Copy(declared.Arguments, q.Arguments)
	if err := c.topology.DeclareQueue(declared); err != nil {
		return refusal(q.Source, "arguments", err.Reason)
	}
	c.cast.Queues = append(c.cast.Queues, queueLabel(c.file.Vhost, name.Vhost, name.Name))
	c.plan.Broker.Homes[declared.ID] = q.Node
	c.noteIgnored(declared.Arguments)
	return nil
}

// noteIgnored names the arguments or policy keys that are too new for the broker.
func (c *compiler) noteIgnored(table amqp.Table) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		note := fmt.Sprintf("RabbitMQ %s does not know %s: %v, so that has no effect", c.topology.Profile().Name, key, table[key])
		if c.topology.Ignores(key, table[key]) && table[key] != topology.Classic && !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	}
}

func (c *compiler) binding(b *bindingEntry) (topology.Binding, error) {
	source, err := c.nameIn(b.Source, b.Vhost, b.Exchange)
	return topology.Binding{
		Source: source, Destination: b.Destination, ToExchange: b.DestinationType == "exchange",
		RoutingKey: b.RoutingKey, Arguments: b.Arguments,
	}, err
}

func (c *compiler) addBinding(b *bindingEntry) error {
	binding, err := c.binding(b)
	if err = firstError(needs(b.Source, "binding", "source", "destination"), err); err != nil {
		return err
	}
	refused := c.topology.Bind(binding)
	switch {
	case refused == nil:
		return nil
	case b.Source.Source == c.export.path: // a scenario cannot replace it, as it has no name
		feature := "a binding to nothing"
		if refused.Code != amqp.NotFound {
			feature = "a binding that RabbitMQ refuses"
		}
		c.gaps = append(c.gaps, gap{feature: feature, noun: "exchange", name: binding.Source, binding: &binding})
		c.unbound = append(c.unbound, b.Source)
		return nil
	case refused.Code != amqp.NotFound:
		return refusal(b.Source, "arguments", refused.Reason)
	}
	destination := topology.Name{Vhost: binding.Source.Vhost, Name: b.Destination}
	if _, err := c.findExchange(b.Source.At("source"), binding.Source); err != nil {
		return err
	}
	if binding.ToExchange {
		_, err = c.findExchange(b.Source.At("destination"), destination)
	} else {
		_, err = c.findQueue(b.Source.At("destination"), destination)
	}
	return err
}

func (c *compiler) addPolicy(p *policyEntry) error {
	name, err := c.nameIn(p.Source, p.Vhost, p.Name)
	if err = firstError(needs(p.Source, "policy", "pattern"), err); err != nil {
		return err
	}
	policy := topology.Policy{
		Name: name, Pattern: p.Pattern, ApplyTo: string(p.ApplyTo), Priority: int64(p.Priority), Definition: p.Definition, Operator: p.Operator,
	}
	if len(c.file.Policies) > maxPolicies {
		return p.Source.Errorf("a scenario can have at most %d policies", maxPolicies)
	}
	if err := c.topology.SetPolicy(policy); err != nil {
		return refusal(p.Source, "definition", err.Error())
	}
	c.noteIgnored(p.Definition)
	for _, written := range p.Definition.Strings("ha-params") {
		if node, ok := topology.ParseNode(written); !ok || int(node) > c.file.Broker.Nodes {
			c.gaps = append(c.gaps, gap{feature: "ha-params that are not among the nodes n1, n2, ...", noun: "policy", name: name, stopsRun: true, entry: p.Source})
		}
	}
	return nil
}

func (c *compiler) findExchange(at document.Position, name topology.Name) (*topology.Exchange, error) {
	x, missing := c.topology.Exchange(name)
	if missing == nil {
		return x, nil
	}
	var known []string
	for _, entry := range c.file.Exchanges {
		if cmp.Or(entry.Vhost, c.file.Vhost) == name.Vhost {
			known = append(known, entry.Name)
		}
	}
	return nil, at.Errorf("there is %s%s", missing.Reason, document.Suggest(name.Name, known))
}

func (c *compiler) findQueue(at document.Position, name topology.Name) (*topology.Queue, error) {
	q, missing := c.topology.Queue(name)
	if missing == nil {
		return q, nil
	}
	var known []string
	for _, other := range c.topology.Queues() {
		if other.Vhost == name.Vhost {
			known = append(known, other.Name.Name)
		}
	}
	return nil, at.Errorf("there is %s%s", missing.Reason, document.Suggest(name.Name, known))
}

func (c *compiler) queueByLabel(at document.Position, label string) (history.QueueID, error) {
	if i := slices.Index(c.cast.Queues[1:], label); i >= 0 {
		return history.QueueID(i + 1), nil
	}
	return 0, at.Errorf("there is no queue %q%s", label, document.Suggest(label, c.cast.Queues[1:]))
}
