package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// page is a draft being written as YAML.
type page struct {
	*draft
	out   strings.Builder
	names map[string]bool // of clients, after their list's
}

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.out, format+"\n", args...) }

// comment keeps users' text on the one line.
func (p *page) comment(format string, args ...any) {
	p.line("# %s", reports.Printable(fmt.Sprintf(format, args...)))
}

func (d *draft) write(definitions string) string {
	p := &page{draft: d, names: map[string]bool{}}
	p.comment("An export says nothing of clients. These are careful ones, so that what fails is down to the topology.")
	p.comment("Correct every setting marked ASSUMED: until then, the verdict is not about your applications.")
	p.line("definitions: %s%s", flow(definitions), phrase.When(filepath.IsAbs(definitions), "  # make it relative to this file before you commit it"))
	p.line("vhost: %s", flow(p.file.Vhost))
	if len(p.fed) > mostDraftQueues/5 {
		p.line("seeds: 20  # few, as the scenario is large")
	}
	p.writeBroker()
	p.writeRestated()
	p.writeProducers()
	p.writeConsumers()
	p.line("\nchaos: [crash-node, crash-consumer, lose-confirm]  # each seed draws a few; try partition and power-loss too")
	if slices.ContainsFunc(p.producers, (*draftProducer).spreads) {
		p.line("check: [no-loss, idempotent, no-phantom, drains]  # add key-order if the order within a key matters")
	}
	p.writeOmissions()
	return p.out.String()
}

func (p *page) writeBroker() {
	p.line("broker:")
	for _, guess := range p.guesses {
		p.line("  version: %q  # ASSUMED: %s", p.topology.Profile().Name, guess)
	}
	p.line("  nodes: %d  # ASSUMED: %s", p.file.Broker.Nodes, p.nodesGuess())
}

// writeRestated gives again the export's entries that would stop a run or keep it from passing, less what does that.
func (p *page) writeRestated() {
	reasons := map[*document.Node][]string{}
	for _, m := range p.mended {
		reasons[m.entry] = append(reasons[m.entry], m.why.reason)
	}
	for i, g := range p.gaps {
		if reason := "not modelled: " + g.feature; p.met[i] && g.entry != nil && !slices.Contains(reasons[g.entry], reason) {
			reasons[g.entry] = append(reasons[g.entry], reason)
		}
	}
	if len(reasons) > 0 {
		p.line("")
		p.comment("These replace the export's entries, and leave out what cannot be simulated. Each comment says what that is.")
	}
	for _, list := range topologyLists {
		entries := slices.DeleteFunc(slices.Clone(p.tree.Get(list.key).Elements()), func(entry *document.Node) bool { return reasons[entry] == nil })
		if len(entries) > 0 {
			p.line("%s:", list.key)
		}
		for _, entry := range entries {
			p.line("  # %s", reports.Printable(strings.Join(reasons[entry], "; ")))
			p.line("  - %s", flow(p.withOwnNodes(tableValue(entry).(amqp.Table))))
		}
	}
}

// withOwnNodes puts simulated nodes in place of those that a policy names.
func (p *page) withOwnNodes(entry amqp.Table) amqp.Table {
	definition, _ := entry["definition"].(amqp.Table)
	var nodes []any
	for i := range min(len(definition.Strings("ha-params")), p.file.Broker.Nodes) {
		nodes = append(nodes, history.NodeID(i+1).String())
	}
	if nodes != nil {
		definition["ha-params"] = nodes
	}
	return entry
}

// uniqueName adds a number to a name that another in the list has.
func (p *page) uniqueName(list, wanted string) string {
	name := wanted
	for i := 2; p.names[list+name]; i++ {
		name = fmt.Sprintf("%s-%d", wanted, i)
	}
	p.names[list+name] = true
	return flow(name)
}

func (p *draftProducer) spreads() bool {
	return slices.ContainsFunc(p.kinds, func(k *draftKind) bool { return k.mentions("{key}") })
}

func (p *page) writeProducers() {
	const seconds, leastRate, eachKind = 5, 20, 2
	p.line("")
	p.comment("ASSUMED: persistent messages, confirms, resends, mandatory, and a light load. Routing keys are made from the bindings.")
	p.comment("Delete the settings that your publishers lack: few libraries have any by default.")
	p.line("producers:")
	for i, producer := range p.producers {
		exchange := producer.exchange
		p.line("  - name: %s", p.uniqueName("producers", p.label(topology.Name{Vhost: exchange.Vhost, Name: cmp.Or(exchange.Name, "default-exchange")})))
		if i == 0 {
			p.line("    <<: &publisher {persistent: true, confirm: async, resend: true, mandatory: true}  # ASSUMED, for all")
		} else {
			p.line("    <<: *publisher")
		}
		if exchange.Vhost != p.file.Vhost {
			p.line("    vhost: %s", flow(exchange.Vhost))
		}
		if exchange.Name != "" {
			p.line("    exchange: %s", flow(exchange.Name))
		}
		rate := max(leastRate, eachKind*len(producer.kinds))
		p.line("    messages: %d\n    rate: %d/s", seconds*rate, rate)
		if producer.spreads() {
			p.line("    keys: %d  # for the consistent hash to spread", draftKeys)
		}
		if slices.ContainsFunc(producer.kinds, func(k *draftKind) bool { return k.Delay > 0 }) {
			p.line("    mandatory: false  # a delayed exchange returns every mandatory message")
		}
		if len(producer.kinds) == 1 {
			p.line("    %s", strings.Join(p.fieldsOf(producer.kinds[0]), "\n    "))
			continue
		}
		p.line("    mix:")
		for _, kind := range producer.kinds {
			p.line("      - {%s}", strings.Join(p.fieldsOf(kind), ", "))
		}
	}
}

func (p *page) fieldsOf(kind *draftKind) []string {
	fields := []string{"routing_key: " + flow(*kind.RoutingKey)}
	if len(kind.Headers) > 0 {
		fields = append(fields, "headers: "+flow(kind.Headers))
	}
	if kind.Delay > 0 {
		fields = append(fields, "delay: "+kind.Delay.String())
	}
	if kind.Expiration != nil {
		fields = append(fields, "expiration: "+kind.Expiration.String())
	}
	var names []any
	for _, id := range kind.reaches {
		q, _ := p.topology.QueueByID(id)
		names = append(names, q.Name.Name)
	}
	if names != nil {
		fields = append(fields, "reaches: "+flow(names))
	}
	return fields
}

func (p *page) writeConsumers() {
	p.line("")
	p.comment("ASSUMED: one instance, a prefetch, acks after the work, duplicates stopped by a unique key, and no failing handler.")
	p.comment("Without such a key, delete idempotency. To try dead-lettering, add  fail: {poison: 1%%}, on_error: reject")
	p.line("consumers:")
	for _, q := range p.topology.Queues() {
		if !p.fed[q.ID] || p.roles[q.ID] != workQueue {
			continue
		}
		more := ""
		if q.Vhost != p.file.Vhost {
			more = ", vhost: " + flow(q.Vhost)
		}
		if q.Type() == topology.Stream {
			more += ", arguments: {x-stream-offset: first}"
		}
		p.line("  - {name: %s, queue: %s%s, prefetch: 10, ack: after, idempotency: unique-key}",
			p.uniqueName("consumers", p.label(q.Name)), flow(q.Name.Name), more)
	}
}

func (p *page) writeOmissions() {
	p.line("")
	var unfed, transient, crowded []string
	idle := map[role][]string{}
	for _, q := range p.topology.Queues() {
		switch name := p.label(q.Name); {
		case p.roles[q.ID] != workQueue:
			idle[p.roles[q.ID]] = append(idle[p.roles[q.ID]], name)
		case !p.fed[q.ID]:
			unfed = append(unfed, name)
		case !q.Durable || q.AutoDelete:
			transient = append(transient, name)
		}
	}
	for _, exchange := range p.tooMany {
		crowded = append(crowded, cmp.Or(p.label(exchange), "the default exchange"))
	}
	say := func(words string, names []string) {
		if names != nil {
			p.comment("%s: %s", words, firstFew(names))
		}
	}
	say("ASSUMED to be delay queues, so with no consumer", idle[delayQueue])
	say("ASSUMED to be parking queues, so with no consumer", idle[parkingQueue])
	say("Transient or auto-delete, so they lose messages by design, which `allow` can tolerate", transient)
	say("Left out, "+counted(len(unfed), "queue"), unfed)
	say(fmt.Sprintf("Left out to stay within %d queues and %d routes, messages to", mostDraftQueues, mostDraftRoutes),
		slices.Compact(slices.Sorted(slices.Values(crowded))))
	p.writeGaps("Left out, as it is not modelled: messages that would meet", func(i int) bool { return p.avoided[i] })
	p.writeGaps("The verdict cannot be pass, as this is not modelled:", func(i int) bool { return p.met[i] && p.gaps[i].entry == nil })
	p.writeGaps("Not modelled:", func(i int) bool { return !p.met[i] && !p.avoided[i] && p.gaps[i].binding == nil })
	p.comment("`warren lint` finds what is wrong with the topology alone.")
}

func (p *page) writeGaps(words string, wanted func(i int) bool) {
	var gaps []*gap
	for i := range p.gaps {
		if wanted(i) {
			gaps = append(gaps, &p.gaps[i])
		}
	}
	for _, line := range describeGaps(gaps, p.file.Vhost) {
		p.comment("%s %s", words, line)
	}
}

var (
	plainText   = regexp.MustCompile(`^[A-Za-z/][A-Za-z0-9_./-]*$`)
	yamlKeyword = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$`)
)

// flow writes a value as YAML on one line, so that it reads back the same. Go's escapes are all YAML's too.
func flow(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		if plainText.MatchString(value) && !yamlKeyword.MatchString(value) {
			return value
		}
		return strconv.Quote(value)
	case float64:
		return strconv.FormatFloat(value, 'e', -1, 64) // 2.0 must not come back as 2
	case []any:
		for _, item := range value {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case amqp.Table:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if field := flow(key) + ": " + flow(value[key]); key == "name" {
				parts = slices.Insert(parts, 0, field)
			} else {
				parts = append(parts, field)
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
