package scenarios

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// Limits that keep a drafted scenario readable, and its run short.
const (
	mostDraftQueues = 250
	mostDraftKinds  = 250  // of one producer; times draftKeys, this is within maxVariants
	mostDraftRoutes = 1000 // pairs of a kind of message and a queue that it reaches
)

const (
	anyWord   = "any" // stands for a wildcard
	draftKeys = 32    // that are spread over a consistent hash
)

// draft is the workload that Init makes up for an export.
type draft struct {
	*survey
	*layout
	producers []*draftProducer
	fed       map[history.QueueID]bool // its messages get there if no handler fails
	routes    int

	acceptsGaps bool
	met         []bool // by gap
	avoided     []bool
	tooMany     []topology.Name // exchanges that lost some kind of message to the limits
}

type draftProducer struct {
	exchange topology.Name
	kinds    []*draftKind
}

// draftKind is one entry of a mix.
type draftKind struct {
	messageForm
	reaches []history.QueueID // whatever its {key}
	feeds   []history.QueueID // with some {key}, and after waiting in delay queues
}

// Init returns a commented scenario, ready to run, for a definitions export. The output is the file that it will be
// written to, or nil.
func Init(export string, output fs.FileInfo) (string, error) {
	definitions, err := pathToExport(export, output)
	if err != nil {
		return "", err
	}
	return draftScenario(fileOrigin(export), definitions)
}

func draftScenario(from origin, definitions string) (string, error) {
	if _, err := from.read(from.path); err != nil {
		return "", err
	}
	s, err := newSurvey(from, scenarioNaming(from.path), 0)
	if err != nil {
		if tree, _ := from.readTree(); tree.Get("producers") != nil {
			return "", fmt.Errorf("%s is a scenario already; init takes a RabbitMQ definitions export", from.path)
		}
		return "", err
	}
	if len(s.file.Queues) == 0 {
		return "", fmt.Errorf("%s has no queues, so there is nothing to simulate; export the definitions once your applications have declared theirs", from.path)
	}
	roles := s.layout()
	d := s.draft(roles, false)
	if d.producers == nil { // a verdict of unknown, with its reason, is better than no scenario
		d = s.draft(roles, true)
	}
	if d.producers == nil {
		clear(roles.roles)
		d = s.draft(roles, true)
	}
	if d.producers == nil {
		return "", fmt.Errorf("%s has no queue that a scenario can publish to, as {key} and {shard} in a routing key are placeholders", from.path)
	}
	return d.write(definitions), nil
}

func (s *survey) draft(l *layout, acceptsGaps bool) *draft {
	d := &draft{
		survey: s, layout: l, fed: map[history.QueueID]bool{}, acceptsGaps: acceptsGaps,
		met: make([]bool, len(s.gaps)), avoided: make([]bool, len(s.gaps)),
	}
	// A dead-letter or alternate exchange is an entry point too if some work can come from nowhere else.
	for _, aside := range []bool{false, true} {
		for _, x := range s.topology.Exchanges() {
			if l.aside[x.Name] == aside && !x.Internal {
				d.publishTo(x.Name)
			}
		}
	}
	defaults := map[string]*draftProducer{}
	for _, purpose := range []role{delayQueue, workQueue} {
		for _, q := range s.topology.Queues() {
			if l.roles[q.ID] != purpose || d.fed[q.ID] || purpose == delayQueue && l.catches[q.ID] {
				continue
			}
			if defaults[q.Vhost] == nil {
				defaults[q.Vhost] = &draftProducer{exchange: topology.Name{Vhost: q.Vhost}}
			}
			d.add(defaults[q.Vhost], app.Address{RoutingKey: &q.Name.Name}, false)
		}
	}
	return d
}

func (d *draft) publishTo(exchange topology.Name) {
	p, tried := &draftProducer{exchange: exchange}, map[string]bool{}
	ways := slices.DeleteFunc(slices.Clone(d.waysFrom(exchange, topology.AnyKey)), func(w topology.Way) bool {
		needless := d.fed[w.Queue] || d.roles[w.Queue] == delayQueue && d.catches[w.Queue]
		return w.Fallback || d.roles[w.Queue] == parkingQueue || d.aside[exchange] && needless
	})
	for _, way := range ways {
		key, headers := way.Example(anyWord)
		address := app.Address{Exchange: exchange.Name, RoutingKey: &key, Headers: headers}
		if way.Delayed {
			address.Delay = time.Second
		}
		spreads := way.Hashed && !hasPlaceholder(address)
		if spreads {
			key, address.Headers = way.Example("{key}")
		}
		if identity := flow([]any{key, address.Headers, way.Delayed}); !tried[identity] {
			tried[identity] = true
			d.add(p, address, spreads)
		}
	}
}

func hasPlaceholder(address app.Address) bool {
	form := messageForm{Address: address}
	return form.mentions("{key}") || form.mentions("{shard}")
}

// add gives a producer a kind of message, unless that would test nothing, meet a gap or exceed the limits.
func (d *draft) add(p *draftProducer, address app.Address, spreads bool) {
	if !spreads && hasPlaceholder(address) {
		return
	}
	kind := &draftKind{messageForm: messageForm{Address: address}}
	fits := len(p.kinds) < mostDraftKinds && d.routes < mostDraftRoutes
	if fits && !d.route(p.exchange.Vhost, kind) {
		return
	}
	fresh := slices.DeleteFunc(slices.Clone(kind.feeds), func(id history.QueueID) bool { return d.fed[id] })
	if !fits || len(d.fed)+len(fresh) > mostDraftQueues {
		d.tooMany = append(d.tooMany, p.exchange)
		return
	}
	if d.avoids(p.exchange.Vhost, kind) {
		return
	}
	if p.kinds = append(p.kinds, kind); len(p.kinds) == 1 {
		d.producers = append(d.producers, p)
	}
	d.routes += len(kind.feeds)
	for _, id := range fresh {
		d.fed[id] = true
	}
}

// contents returns a kind of message with each value of its {key}.
func (k *draftKind) contents() (contents []*amqp.Content) {
	for i := 0; i == 0 || i < draftKeys && k.mentions("{key}"); i++ {
		content := k.Content("")
		fillPlaceholders(content, i+1, 1)
		content.ExtraKeys = content.HeaderKeys()
		contents = append(contents, content)
	}
	return contents
}

// route finds where the model sends a kind of message, and reports whether it always gets to work.
func (d *draft) route(vhost string, kind *draftKind) bool {
	feeds, waitsForEver := map[history.QueueID]bool{}, true
	for i, content := range kind.contents() {
		queues := d.topology.Eventually(d.topology.Route(vhost, content)).Queues
		if i == 0 {
			kind.reaches = slices.Clone(queues)
		}
		kind.reaches = slices.DeleteFunc(kind.reaches, func(id history.QueueID) bool {
			_, found := slices.BinarySearch(queues, id)
			return !found
		})
		if !d.getsToWork(queues, content, feeds, 0) {
			return false
		}
		waitsForEver = waitsForEver && !slices.ContainsFunc(queues, func(id history.QueueID) bool {
			return d.roles[id] != delayQueue || d.expiresOnward(id)
		})
	}
	if kind.feeds = slices.Sorted(maps.Keys(feeds)); waitsForEver {
		kind.Expiration = new(time.Second)
	}
	return true
}

// getsToWork reports whether one of a message's copies ends in a work queue, and notes the queues on its way.
func (d *draft) getsToWork(queues []history.QueueID, content *amqp.Content, feeds map[history.QueueID]bool, waits int) bool {
	const mostWaits = 4
	works := false
	for _, id := range queues {
		feeds[id], works = true, works || d.roles[id] == workQueue
		if d.roles[id] == delayQueue && waits < mostWaits && len(feeds) <= mostDraftQueues {
			letter := d.topology.DeadLetter(id, content, history.Expired, 0)
			works = d.getsToWork(d.topology.Eventually(letter.Route).Queues, letter.Content, feeds, waits+1) || works
		}
	}
	return works
}

// avoids reports whether a kind of message must be left out for a gap that the scenario cannot close.
func (d *draft) avoids(vhost string, kind *draftKind) bool {
	if len(d.gaps) == 0 {
		return false
	}
	meets := make([]bool, len(d.gaps))
	for _, content := range kind.contents() {
		markGaps(d.gaps, d.topology, d.pathsOf(d.topology, &origination{vhost: vhost, content: content}), meets)
	}
	blocked := false
	for i, met := range meets {
		if met && d.gaps[i].entry == nil && !d.acceptsGaps {
			d.avoided[i], blocked = true, true
		}
	}
	for i, met := range meets {
		d.met[i] = d.met[i] || met && !blocked
	}
	return blocked
}
