package jsonl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/warren/warren/sim/history"
)

// names builds a cast from the names that lines use, and from their declarations.
type names struct {
	cast           *history.Cast
	messages       map[Name]history.MessageID
	queues         map[string]history.QueueID
	clients        map[history.Client]history.ClientID
	groups         map[string]int
	groupOfQueue   map[history.QueueID]int // -1 if it has several
	keys           map[producerKey]uint32
	routes         map[string]uint32
	declaredRoutes int
}

type producerKey struct {
	producer history.ClientID
	name     Name
}

func newNames(cast *history.Cast) names {
	*cast = history.Cast{Queues: []string{""}, Clients: []history.Client{{}}, MessageNames: []string{""}, KeyNames: map[history.ClientID][]string{}}
	return names{
		cast: cast, messages: map[Name]history.MessageID{"": 0}, queues: map[string]history.QueueID{"": 0}, clients: map[history.Client]history.ClientID{},
		groups: map[string]int{}, groupOfQueue: map[history.QueueID]int{}, keys: map[producerKey]uint32{}, routes: map[string]uint32{},
	}
}

// number returns a name's place in a list, which it is added to if it is new.
func number[K comparable, ID ~uint16 | ~uint32, T any](known map[K]ID, name K, list *[]T, entry T) ID {
	id, found := known[name]
	if !found {
		id, *list = ID(len(*list)), append(*list, entry)
		known[name] = id
	}
	return id
}

func (n *names) message(name Name) history.MessageID {
	return number(n.messages, name, &n.cast.MessageNames, string(name))
}

func (n *names) queue(name string) history.QueueID {
	return number(n.queues, name, &n.cast.Queues, name)
}

func (n *names) client(name string, group int) history.ClientID {
	client := history.Client{Name: name, Group: group}
	return number(n.clients, client, &n.cast.Clients, client)
}

func (n *names) isConsumer(client history.ClientID) bool {
	return client != 0 && n.cast.Clients[client].Group != history.NoGroup
}

func (n *names) key(producer history.ClientID, name Name) uint32 {
	if name == "" {
		return 0
	}
	list := n.cast.KeyNames[producer]
	if list == nil {
		list = []string{""}
	}
	key := number(n.keys, producerKey{producer, name}, &list, string(name))
	n.cast.KeyNames[producer] = list
	return key
}

func (n *names) branch(b branch) history.QueueID {
	if b.forks {
		return n.queue(b.root).Fork(n.queue(b.target))
	}
	return n.queue(b.root)
}

func (n *names) tooMany() error {
	if len(n.cast.Queues) > history.MaxQueues || len(n.cast.Clients) > math.MaxUint16 || len(n.cast.Groups) > math.MaxUint16 {
		return fmt.Errorf("a history can have at most %d queues, and as many consumers and clients", history.MaxQueues-1)
	}
	return nil
}

// group finds a consumer by its name or else by its queue. One that was not declared has an effect that must not be repeated.
func (n *names) group(name, queue string) (int, error) {
	if only, found := n.groupOfQueue[n.queue(queue)]; name == "" && found {
		if only < 0 {
			return 0, fmt.Errorf("%.60q has several consumers, so this event must name its own", queue)
		}
		return only, nil
	}
	if index, found := n.groups[cmp.Or(name, queue)]; found {
		return index, nil
	}
	if queue == "" {
		return 0, errors.New("this event needs a queue")
	}
	return len(n.cast.Groups), n.declareGroup(&groupLine{Name: cmp.Or(name, queue), Queue: queue})
}

func (n *names) declareGroup(line *groupLine) error {
	effect := slices.Index(effectNames[:], plain(cmp.Or(line.Effect, effectNames[history.Debit])))
	switch _, taken := n.groups[line.Name]; {
	case line.Name == "" || line.Queue == "":
		return errors.New("a group needs a name and a queue")
	case taken:
		return fmt.Errorf("the group %.60q is declared twice, or after its first event", line.Name)
	case effect < 0:
		return fmt.Errorf("effect cannot be %.60q (one of %s)", line.Effect, strings.Join(effectNames[:], ", "))
	}
	g := history.Group{
		Name: line.Name, Queue: n.queue(line.Queue), Effect: history.Effect(effect), Stream: line.Stream, Share: n.queue(line.Share), Own: n.queue(line.Own),
		MaxBacklog: line.MaxBacklog, MaxOvertakes: line.MaxOvertakes, Lives: map[uint32]time.Duration{},
	}
	for value, life := range line.Lives {
		g.Lives[value] = life.Duration
	}
	index := len(n.cast.Groups)
	n.groups[g.Name], n.cast.Groups = index, append(n.cast.Groups, g)
	if _, shared := n.groupOfQueue[g.Queue]; shared {
		index = -1
	}
	n.groupOfQueue[g.Queue] = index
	return n.tooMany()
}

// routeTo returns the route of a message that is owed to some queues. With none it is unroutable.
func (n *names) routeTo(queues []string) uint32 {
	name := strings.Join(queues, "\x00")
	if _, known := n.routes[name]; !known {
		route := history.Route{{}}
		if len(queues) > 0 {
			route = nil
		}
		for _, queue := range slices.Compact(slices.Sorted(slices.Values(queues))) {
			route = append(route, history.Debt{Queue: n.queue(queue)})
		}
		n.routes[name] = n.addRoute(route, history.Urgency{})
	}
	return n.routes[name]
}

func (n *names) addRoute(route history.Route, urgency history.Urgency) uint32 {
	slices.SortFunc(route, func(a, b history.Debt) int { return cmp.Compare(a.Queue, b.Queue) })
	n.cast.Routes, n.cast.Urgencies = append(n.cast.Routes, route), append(n.cast.Urgencies, urgency)
	return uint32(len(n.cast.Routes) - 1)
}

func (n *names) declareRoute(line *routeLine) error {
	var route history.Route
	has := map[history.QueueID]bool{}
	for _, written := range line.Debts {
		debt := history.Debt{Queue: n.branch(written.Branch), Unbound: written.Unbound, Indirect: written.Indirect, Unread: written.Unread}
		for _, split := range written.Splits {
			var forks []history.QueueID
			for _, fork := range split {
				forks = append(forks, n.branch(fork))
			}
			debt.Splits = append(debt.Splits, forks)
		}
		route, has[debt.Queue] = append(route, debt), true
	}
	isStray := func(split []history.QueueID) bool {
		return len(split) == 0 || slices.ContainsFunc(split, func(fork history.QueueID) bool { return !has[fork] })
	}
	switch {
	case len(n.cast.Routes) > n.declaredRoutes:
		return errors.New("routes are declared before the first sent event that names a queue")
	case len(has) != len(route) || !slices.ContainsFunc(route, func(debt history.Debt) bool { return !debt.Queue.IsFork() }):
		return errors.New("a route needs a debt that is no fork, and has each branch once")
	case slices.ContainsFunc(route, func(debt history.Debt) bool { return slices.ContainsFunc(debt.Splits, isStray) }):
		return errors.New("a split lists branches that its route has debts for")
	}
	n.addRoute(route, history.Urgency{Priority: line.Priority, Awaited: line.Awaited, DueAfter: line.DueAfter.Duration, Deadline: line.Deadline.Duration})
	n.declaredRoutes++
	return n.tooMany()
}

func (n *names) declareOrder(line *orderLine) error {
	d := history.Discipline{TakeTurns: line.TakeTurns, RequeuesToBack: line.RequeuesToBack, Stream: line.Stream}
	if line.Queue == "" || len(line.Levels) == 0 || len(line.Levels) > len(d.Levels) || slices.Min(line.Levels) < 0 || slices.Max(line.Levels) > math.MaxUint8 {
		return errors.New("an order needs a queue, and at most 256 levels from 0 to 255")
	}
	for priority := range d.Levels {
		d.Levels[priority] = uint8(line.Levels[min(priority, len(line.Levels)-1)])
	}
	id := n.queue(line.Queue)
	n.cast.Disciplines = append(n.cast.Disciplines, make([]history.Discipline, len(n.cast.Queues)-len(n.cast.Disciplines))...)
	n.cast.Disciplines[id] = d
	return n.tooMany()
}
