package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
)

// export is what is left to know of a RabbitMQ definitions export once its topology is in the scenario.
// Nothing else of the file is kept, so its credentials can reach no output.
type export struct {
	path    string
	version *document.Node
	gaps    []gap
	vhosts  map[string]string // with the default type of queue, if that is not classic
}

// topologyList is one of the four lists that a scenario shares with an export.
type topologyList struct {
	key, noun string
	keys      []string
	table     string   // the key of its arguments
	known     []string // what those may be; nil for anything
}

var topologyLists = []topologyList{
	{"exchanges", "exchange", document.Keys[exchangeEntry](decoder), "arguments", topology.ExchangeArguments()},
	{"queues", "queue", document.Keys[queueEntry](decoder), "arguments", topology.QueueArguments()},
	{"bindings", "binding", document.Keys[bindingEntry](decoder), "arguments", nil},
	{"policies", "policy", document.Keys[policyEntry](decoder), "definition", topology.PolicyKeys()},
}

// mergeDefinitions puts the export's topology under the scenario's own, and settles the usual vhost.
func mergeDefinitions(tree *document.Node, from origin) (*export, error) {
	root, x, err := readExport(tree.Get("definitions"), from)
	if err != nil {
		return nil, err
	}
	if err := chooseVhost(tree, root); err != nil {
		return nil, err
	}
	usual := tree.Get("vhost").String()
	x.readParameters(root, usual)
	vhosts := vhostEntries(root)
	x.vhosts = map[string]string{}
	for name, vhost := range vhosts {
		x.vhosts[name] = defaultQueueType(vhost).String()
	}
	for _, list := range topologyLists {
		own := tree.Get(list.key)
		if own != nil && own.Kind != document.List && own.Kind != document.Null {
			continue // for the decoder to refuse
		}
		replaced := map[entryKey]bool{}
		for _, entry := range own.Elements() {
			replaced[keyOf(entry, usual)] = entry.Get("name") != nil
		}
		merged := &document.Node{Position: tree.At(list.key), Kind: document.List}
		for _, entry := range withoutRepeats(root.Get(list.key).Elements(), list, usual) {
			if key := keyOf(entry, usual); !replaced[key] && x.adopt(entry, list, key.name, cmp.Or(vhosts[key.name.Vhost], root)) {
				merged.Items = append(merged.Items, entry)
			}
		}
		if merged.Items = append(merged.Items, own.Elements()...); len(merged.Items) > 0 {
			tree.Put(list.key, merged)
		}
	}
	return x, nil
}

// withoutRepeats does as RabbitMQ's import does: of those with one name, the last policy counts, and the first of anything else.
func withoutRepeats(entries []*document.Node, list topologyList, usualVhost string) []*document.Node {
	var kept []*document.Node
	places := map[entryKey]int{}
	for _, entry := range entries {
		key := keyOf(entry, usualVhost)
		switch i, repeated := places[key]; {
		case !repeated || list.noun == "binding" || key.name.Name == "":
			places[key], kept = len(kept), append(kept, entry)
		case list.noun == "policy":
			kept[i] = entry
		}
	}
	return kept
}

func readExport(name *document.Node, from origin) (*document.Node, *export, error) {
	if name.String() == "" {
		return nil, &export{}, nil
	}
	path := name.Text
	switch {
	case name.Source != from.path: // from the command line, so it means what any path there does
		from = fileOrigin(path)
	case !filepath.IsAbs(path):
		path = filepath.Join(filepath.Dir(from.path), path)
	}
	data, err := from.read(path)
	if err != nil {
		hint := ""
		if library.Path(name.Text) != "" {
			hint = fmt.Sprintf("; `warren show %s` prints the built-in one", name.Text)
		}
		return nil, nil, name.Errorf("%v%s", err, hint)
	}
	root, err := document.ParseJSON(path, data)
	if err != nil {
		return nil, nil, err
	}
	return root, &export{path: path, version: cmp.Or(root.Get("rabbit_version"), root.Get("rabbitmq_version"))}, checkShape(root)
}

func checkShape(root *document.Node) error {
	found := false
	for _, list := range topologyLists {
		entries := root.Get(list.key)
		if entries != nil && entries.Kind != document.List && entries.Kind != document.Null {
			return entries.Errorf("%s must be a list", list.key)
		}
		for _, entry := range entries.Elements() {
			if err := checkSpelling(entry, list.keys...); err != nil {
				return err
			}
		}
		found = found || entries != nil
	}
	if err := checkSpelling(root, "exchanges", "queues", "bindings", "policies", "parameters", "vhosts", "rabbit_version"); err != nil || found {
		return err
	}
	return root.Errorf("this is not a RabbitMQ definitions export: it has no exchanges, queues, bindings or policies")
}

// checkSpelling refuses a known key in other letter case, which would be passed over like any that is not known.
func checkSpelling(entry *document.Node, known ...string) error {
	for _, field := range entry.Fields {
		if slices.Contains(known, field.Key) {
			continue
		}
		if i := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(key, field.Key) }); i >= 0 {
			return field.Errorf("the key %q must be written %q", field.Key, known[i])
		}
	}
	return nil
}

// chooseVhost leaves the scenario without a usual vhost if several are in use, so that whatever needs one is refused.
func chooseVhost(tree, root *document.Node) error {
	inUse := map[string]bool{}
	for _, from := range []*document.Node{tree, root} {
		for _, entry := range slices.Concat(from.Get("queues").Elements(), from.Get("exchanges").Elements()) {
			if vhost := entry.Get("vhost").String(); vhost != "" && !isBuiltIn(entry) {
				inUse[vhost] = true
			}
		}
	}
	names := slices.Sorted(maps.Keys(inUse))
	switch chosen := tree.Get("vhost"); {
	case chosen == nil && len(names) <= 1:
		name := cmp.Or(strings.Join(names, ""), root.Get("original_vhost_name").String(), "/")
		tree.Put("vhost", document.NewString(tree.Position, name))
	case chosen != nil && chosen.Kind == document.Scalar && chosen.Text == "":
		return chosen.Errorf("vhost is empty; the default one is written /")
	case chosen != nil && root != nil && len(names) > 0 && !inUse[chosen.Text] && vhostEntries(root)[chosen.Text] == nil:
		return chosen.Errorf("the definitions have no vhost %q%s", chosen.Text, document.Suggest(chosen.Text, names))
	}
	return nil
}

func vhostEntries(root *document.Node) map[string]*document.Node {
	entries := map[string]*document.Node{}
	for _, entry := range slices.Backward(root.Get("vhosts").Elements()) {
		entries[entry.Get("name").String()] = entry
	}
	return entries
}

type entryKey struct {
	name     topology.Name
	operator bool
}

func keyOf(entry *document.Node, usualVhost string) entryKey {
	name := topology.Name{Vhost: cmp.Or(entry.Get("vhost").String(), usualVhost), Name: entry.Get("name").String()}
	return entryKey{name, entry.Get("operator").Is(true)}
}

// isBuiltIn reports whether RabbitMQ's own import would skip an exchange or a queue.
func isBuiltIn(entry *document.Node) bool {
	name := entry.Get("name")
	return name != nil && (name.Text == "" || strings.HasPrefix(name.Text, "amq."))
}

// isBuiltInBinding reports whether a binding is from the default exchange, or to a queue that the broker named for a client.
func isBuiltInBinding(entry *document.Node) bool {
	source := entry.Get("source")
	return source != nil && source.Text == "" ||
		!strings.EqualFold(entry.Get("destination_type").String(), "exchange") && strings.HasPrefix(entry.Get("destination").String(), "amq.")
}

// adopt trims an export's entry to what a scenario could say, notes what that loses, and reports whether to keep it.
func (x *export) adopt(entry *document.Node, list topologyList, name topology.Name, vhost *document.Node) bool {
	if list.noun != "policy" && isBuiltIn(entry) || isBuiltInBinding(entry) {
		return false
	}
	entry.Keep(func(f document.Field) bool {
		empty := f.Value.Kind == document.Null || f.Key == list.table && len(f.Value.Fields)+len(f.Value.Items) == 0
		return slices.Contains(list.keys, f.Key) && f.Key != "node" && !empty
	})
	entry.Get(list.table).Keep(func(f document.Field) bool {
		known := list.known == nil || slices.Contains(list.known, f.Key)
		if !known {
			x.gaps = append(x.gaps, gap{feature: f.Key, noun: list.noun, name: name, entry: entry})
		}
		return known
	})
	if list.noun == "queue" {
		settleQueueType(entry, vhost)
	}
	return true
}

// settleQueueType reads the other spellings that exports have, and gives the vhost's default to a queue that can have it.
func settleQueueType(queue, vhost *document.Node) {
	arguments := queue.Get("arguments")
	arguments.Keep(func(f document.Field) bool { return f.Key != "x-queue-type" || f.Value.Text != "undefined" })
	lasts := !queue.Get("durable").Is(false) && !queue.Get("auto_delete").Is(true)
	switch written, usual := queue.Get("type"), defaultQueueType(vhost); {
	case written != nil: // perhaps as the name of an Erlang module
		written.Text = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(written.Text), "rabbit_"), "_queue")
	case usual != nil && lasts && arguments.Get("x-queue-type") == nil:
		queue.Put("type", usual)
	}
}

// defaultQueueType returns a vhost's, unless that is classic.
func defaultQueueType(vhost *document.Node) *document.Node {
	usual := cmp.Or(vhost.Get("default_queue_type"), vhost.Get("metadata").Get("default_queue_type"))
	if kind := strings.ToLower(usual.String()); kind == topology.Quorum || kind == topology.Stream {
		return document.NewString(usual.Position, kind)
	}
	return nil
}

// readParameters turns operator policies into entries of policies, and notes what else is not modelled.
func (x *export) readParameters(root *document.Node, usualVhost string) {
	for _, parameter := range root.Get("parameters").Elements() {
		name, value := keyOf(parameter, usualVhost).name, parameter.Get("value")
		switch component := strings.ToLower(parameter.Get("component").String()); {
		case component == "operator_policy" && value != nil && value.Kind == document.Map:
			value.Put("name", document.NewString(value.Position, name.Name))
			value.Put("vhost", document.NewString(value.Position, name.Vhost))
			value.Put("operator", &document.Node{Position: value.Position, Kind: document.Scalar, Text: "true"})
			root.Put("policies", &document.Node{Kind: document.List, Items: append(root.Get("policies").Elements(), value)})
		case component == "shovel":
			x.gaps = append(x.gaps, shovelGap(value))
		default:
			x.gaps = append(x.gaps, gap{feature: fmt.Sprintf("the %s parameter", component), noun: "vhost", name: topology.Name{Name: name.Vhost}})
		}
	}
	if len(root.Get("permissions").Elements())+len(root.Get("topic_permissions").Elements()) > 0 {
		x.gaps = append(x.gaps, gap{feature: "users' permissions"})
	}
}

// shovelGap puts a shovel on its source. Of an AMQP 1.0 address it keeps only the queue, as the rest can be a URI.
func shovelGap(shovel *document.Node) gap {
	noun, source := "queue", shovel.Get("src-queue").String()
	if address := shovel.Get("src-address").String(); source == "" && address != "" {
		source = address[strings.LastIndexAny(address, "/@")+1:]
	}
	if source == "" {
		noun, source = "exchange", shovel.Get("src-exchange").String()
	}
	return gap{feature: "a shovel", noun: noun, name: topology.Name{Name: source}}
}
