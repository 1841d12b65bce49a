package scenarios

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim/history"
)

// usualCluster is the size assumed for a cluster, which no export gives.
const usualCluster = 3

// survey is a topology as lint and init see it: compiled past what a run would stop at.
type survey struct {
	*compiler
	isExport bool
	mended   []mended
	guesses  []string // at what an export does not say
	arrivals map[history.QueueID][]topology.Keys
	ways     map[waysQuery][]topology.Way
}

// mended is a refusal of an export's entry, which has been changed to get past it.
type mended struct {
	noun  string
	entry *document.Node
	why   *refusedError
}

type waysQuery struct {
	from topology.Name
	keys topology.Keys
}

// newSurvey takes a number of nodes that, unless zero, replaces the scenario's or the guess for an export.
func newSurvey(from origin, tree *document.Node, nodes int) (*survey, error) {
	c, err := brokerCompiler(from, tree, "", nodes)
	if err != nil {
		return nil, err
	}
	s := &survey{compiler: c, isExport: tree.Line == 0, ways: map[waysQuery][]topology.Way{}}
	if s.isExport {
		if s.file.Vhost == "" {
			s.file.Vhost = s.busiestVhost()
		}
		s.settleVersion()
	}
	if err := inTurn(s.compileBroker, func() error { return s.declareWith(s) }); err != nil {
		return nil, err
	}
	if s.isExport && s.export.version == nil {
		s.guesses = append(s.guesses, "the export gives no version that is modelled, so this takes it for "+s.topology.Profile().Name)
	}
	if s.isExport && nodes == 0 && s.asksForReplicas() {
		s.file.Broker.Nodes = usualCluster
	}
	s.arrivals = s.topology.ArrivalKeys()
	return s, nil
}

func (s *survey) busiestVhost() string {
	queues := map[string]int{}
	for _, x := range s.file.Exchanges {
		queues[x.Vhost] = 0
	}
	for _, q := range s.file.Queues {
		queues[q.Vhost]++
	}
	delete(queues, "")
	return slices.MaxFunc(slices.Sorted(maps.Keys(queues)), func(a, b string) int { return queues[a] - queues[b] })
}

var beforeOldestVersion = regexp.MustCompile(`^([12]|3\.[0-5])(\.|$)`)

// settleVersion stands in for a version that is not modelled.
func (s *survey) settleVersion() {
	written := s.export.version
	if _, err := version.Of(written.String()); err == nil {
		return
	}
	if s.export.version = nil; beforeOldestVersion.MatchString(written.String()) {
		s.tree.Get("broker").Put("version", text("3.6"))
	}
}

func (s *survey) asksForReplicas() bool {
	return slices.ContainsFunc(s.topology.Queues(), func(q *topology.Queue) bool { return q.Type() != topology.Classic }) ||
		slices.ContainsFunc(s.file.Policies, func(p policyEntry) bool { return p.Definition.Has("ha-mode") }) ||
		slices.ContainsFunc(s.mended, func(m mended) bool { return m.why.key == "ha-mode" })
}

// mend declares an entry. If it is the export's, it first drops one by one the arguments that the broker refuses.
func (s *survey) mend(noun string, entry *document.Node, table amqp.Table, declare func() error) error {
	for mirroringRefused := false; ; {
		err := declare()
		refused, isRefusal := errors.AsType[*refusedError](err)
		if !isRefusal || entry.Source != s.export.path {
			return err
		}
		isMirroring := strings.HasPrefix(refused.key, "ha-") // those keys stand or fall together, so one reason will do
		if !isMirroring || !mirroringRefused {
			s.mended = append(s.mended, mended{noun, entry, refused})
		}
		mirroringRefused = mirroringRefused || isMirroring
		if !table.Has(refused.key) {
			return err
		}
		delete(table, refused.key)
		cmp.Or(entry.Get("arguments"), entry.Get("definition")).Keep(func(f document.Field) bool { return f.Key != refused.key })
	}
}

func (s *survey) addExchange(x *exchangeEntry) error {
	return s.mend("exchange", x.Source, x.Arguments, func() error { return s.compiler.addExchange(x) })
}

func (s *survey) addPolicy(p *policyEntry) error {
	return s.mend("policy", p.Source, p.Definition, func() error { return s.compiler.addPolicy(p) })
}

func (s *survey) addQueue(q *queueEntry) error {
	declare := func() error { return s.compiler.addQueue(q) }
	err := s.mend("queue", q.Source, q.Arguments, declare)
	if err == nil || q.Source.Source != s.export.path || q.Durable && !q.AutoDelete {
		return err
	}
	q.Durable, q.AutoDelete = true, false
	q.Source.Keep(func(f document.Field) bool { return f.Key != "durable" && f.Key != "auto_delete" })
	return s.mend("queue", q.Source, q.Arguments, declare)
}

// addBinding lets a scenario's own binding lead to nothing, as an export's may.
func (s *survey) addBinding(b *bindingEntry) error {
	if refused := s.refusalOf(b); refused != nil && refused.Code == amqp.NotFound && b.Destination != "" && b.Source.Source != s.export.path {
		s.unbound = append(s.unbound, b.Source)
		return nil
	}
	return s.compiler.addBinding(b)
}

func (s *survey) refusalOf(b *bindingEntry) *amqp.Error {
	binding, err := s.binding(b)
	if err != nil {
		return nil
	}
	return s.topology.CheckBinding(&binding)
}

func (s *survey) settings(id history.QueueID) *topology.Settings {
	_, settings := s.topology.QueueByID(id)
	return settings
}

func (s *survey) label(name topology.Name) string {
	return queueLabel(s.file.Vhost, name.Vhost, name.Name)
}

// waysFrom remembers its answers, since many queues share a dead-letter exchange.
func (s *survey) waysFrom(from topology.Name, keys topology.Keys) []topology.Way {
	query := waysQuery{from, keys}
	if _, known := s.ways[query]; !known {
		s.ways[query] = s.topology.Ways(from, keys)
	}
	return s.ways[query]
}

// someWaysFrom returns nil only if there is none. It tries one key first, as that is looked up and not searched for.
func (s *survey) someWaysFrom(from topology.Name, keys topology.Keys) []topology.Way {
	if keys != topology.AnyKey {
		if ways := s.waysFrom(from, topology.Keys{Text: keys.Example(anyWord)}); ways != nil {
			return ways
		}
	}
	return s.waysFrom(from, keys)
}

// deadLetters returns where a queue sends its dead letters and with what routing keys; with no such exchange, no keys.
func (s *survey) deadLetters(q *topology.Queue) (topology.Name, []topology.Keys) {
	settings := s.settings(q.ID)
	if settings.DeadLetterExchange == nil {
		return topology.Name{}, nil
	}
	exchange := topology.Name{Vhost: q.Vhost, Name: *settings.DeadLetterExchange}
	switch {
	case settings.DeadLetterRoutingKey != nil:
		return exchange, []topology.Keys{{Text: *settings.DeadLetterRoutingKey}}
	case s.arrivals[q.ID] == nil: // only the default exchange leads there
		return exchange, []topology.Keys{{Text: q.Name.Name}}
	}
	return exchange, s.arrivals[q.ID]
}
