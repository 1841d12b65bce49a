// Package topology is a broker's metadata: vhosts, exchanges, queues, bindings and policies, and the
// routing that they give. It must know nothing of nodes, time or the messages in a queue.
package topology

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
	"github.com/warren/warren/sim/history"
)

// Name is the name of an exchange or a queue in its vhost.
type Name struct{ Vhost, Name string }

// Describe writes a name as RabbitMQ's errors do.
func (n Name) Describe(kind string) string {
	return fmt.Sprintf("%s '%s' in vhost '%s'", kind, n.Name, n.Vhost)
}

// Exchange is an exchange as declared.
type Exchange struct {
	Name
	Type       string
	Durable    bool
	AutoDelete bool // it goes with the last binding from it
	Internal   bool
	Arguments  amqp.Table
}

// Queue is a queue as declared.
type Queue struct {
	Name
	ID          history.QueueID
	Durable     bool
	AutoDelete  bool   // it goes with its last consumer
	Owner       uint32 // the connection that it is exclusive to, if any
	ServerNamed bool
	Arguments   amqp.Table
}

// Topology is one copy of the metadata. Any number of goroutines may read one that nobody changes.
type Topology struct {
	profile   *version.Profile
	vhosts    map[string]string // with the default type of queue, or ""
	exchanges map[Name]*exchange
	queues    map[Name]*resolvedQueue
	byID      []*resolvedQueue // nil where there is none
	policies  []*policy        // of two with one priority, the earlier wins
}

type resolvedQueue struct {
	Queue
	settings *Settings
}

var builtInExchanges = map[string]string{
	"": "direct", "amq.direct": "direct", "amq.fanout": "fanout", "amq.topic": "topic",
	"amq.headers": "headers", "amq.match": "headers",
}

// New returns a topology with no vhosts.
func New(profile *version.Profile) *Topology {
	return &Topology{
		profile: profile, vhosts: map[string]string{},
		exchanges: map[Name]*exchange{}, queues: map[Name]*resolvedQueue{},
	}
}

// Profile returns the RabbitMQ version whose rules apply.
func (t *Topology) Profile() *version.Profile { return t.profile }

// Clone returns a copy that can be changed on its own.
func (t *Topology) Clone() *Topology {
	clone := &Topology{
		profile: t.profile, vhosts: maps.Clone(t.vhosts), exchanges: make(map[Name]*exchange, len(t.exchanges)),
		queues: maps.Clone(t.queues), byID: slices.Clone(t.byID), policies: slices.Clone(t.policies),
	}
	for name, x := range t.exchanges {
		copied := &exchange{Exchange: x.Exchange, alternate: x.alternate, profile: x.profile}
		copied.rebuild(x.bindings)
		clone.exchanges[name] = copied
	}
	return clone
}

// AddVhost creates a vhost with its built-in exchanges, unless it exists.
func (t *Topology) AddVhost(vhost string) {
	if t.HasVhost(vhost) {
		return
	}
	t.vhosts[vhost] = ""
	for name, kind := range builtInExchanges {
		t.addExchange(Exchange{Name: Name{vhost, name}, Type: kind, Durable: true})
	}
	t.addExchange(Exchange{Name: Name{vhost, "amq.rabbitmq.trace"}, Type: "topic", Durable: true, Internal: true})
	if vhost == "/" && t.profile.LogExchange {
		t.addExchange(Exchange{Name: Name{vhost, "amq.rabbitmq.log"}, Type: "topic", Durable: true, Internal: true})
	}
}

// Vhosts lists the vhosts, in order.
func (t *Topology) Vhosts() []string { return slices.Sorted(maps.Keys(t.vhosts)) }

// HasVhost reports whether a vhost exists.
func (t *Topology) HasVhost(vhost string) bool {
	_, exists := t.vhosts[vhost]
	return exists
}

// SetDefaultQueueType gives a vhost a type for the queues declared from now on that name none, and can have it.
func (t *Topology) SetDefaultQueueType(vhost, kind string) {
	t.AddVhost(vhost)
	t.vhosts[vhost] = kind
}

// Exchange looks up an exchange.
func (t *Topology) Exchange(name Name) (*Exchange, *amqp.Error) {
	if x := t.exchanges[name]; x != nil {
		return &x.Exchange, nil
	}
	return nil, amqp.Errorf(amqp.NotFound, "no %s", name.Describe("exchange"))
}

// Queue looks up a queue.
func (t *Topology) Queue(name Name) (*Queue, *amqp.Error) {
	if q := t.queues[name]; q != nil {
		return &q.Queue, nil
	}
	return nil, amqp.Errorf(amqp.NotFound, "no %s", name.Describe("queue"))
}

// QueueByID returns a queue and its settings, or nil if there is none.
func (t *Topology) QueueByID(id history.QueueID) (*Queue, *Settings) {
	if int(id) >= len(t.byID) || t.byID[id] == nil {
		return nil, nil
	}
	return &t.byID[id].Queue, t.byID[id].settings
}

// Queues returns every queue, in order of ID.
func (t *Topology) Queues() []*Queue {
	var queues []*Queue
	for _, q := range t.byID {
		if q != nil {
			queues = append(queues, &q.Queue)
		}
	}
	return queues
}

// DeclareExchange creates an exchange, or checks that the one of that name is equivalent.
func (t *Topology) DeclareExchange(x Exchange) *amqp.Error {
	if err := t.checkExchangeType(x.Type); err != nil {
		return err
	}
	if x.Name.Name == "" {
		return ErrDefaultExchange
	}
	if old := t.exchanges[x.Name]; old != nil {
		return checkEquivalent(x.Describe("exchange"), old.comparable(), x.comparable())
	}
	err := cmp.Or(checkUnreserved("exchange", x.Name), checkArguments(x.Describe("exchange"), x.Arguments, exchangeArguments))
	if err == nil && x.Type == DelayedExchange {
		err = t.checkDelayed(&x)
	}
	if err == nil && x.RoutesAs() == HashExchange {
		err = checkHashing(&x)
	}
	if err == nil {
		t.addExchange(x)
	}
	return err
}

func (t *Topology) checkExchangeType(kind string) *amqp.Error {
	switch {
	case IsExchangeType(kind):
		return nil
	case t.profile.UnknownExchangeTypeIsFatal:
		return amqp.Errorf(amqp.CommandInvalid, "unknown exchange type '%s'", kind)
	}
	return amqp.Errorf(amqp.PreconditionFailed, "unknown exchange type '%s'", kind)
}

func (t *Topology) addExchange(declared Exchange) {
	x := &exchange{Exchange: declared, profile: t.profile}
	x.rebuild(nil)
	t.resolveExchange(x)
	t.exchanges[x.Name] = x
}

// DeleteExchange removes an exchange, if it exists, with the bindings from and to it.
func (t *Topology) DeleteExchange(name Name, ifUnused bool) *amqp.Error {
	if name.Name == "" {
		return ErrDefaultExchange
	}
	if err := checkUnreserved("exchange", name); err != nil {
		return err
	}
	if x := t.exchanges[name]; x != nil && ifUnused && len(x.bindings) > 0 {
		return amqp.Errorf(amqp.PreconditionFailed, "%s in use", name.Describe("exchange"))
	}
	t.removeExchange(name)
	return nil
}

func (t *Topology) removeExchange(name Name) {
	delete(t.exchanges, name)
	t.unbindAll(func(b *Binding) bool { return b.ToExchange && b.destination() == name })
}

// DeclareQueue creates a queue, or checks that the one of that name is equivalent.
func (t *Topology) DeclareQueue(q Queue) *amqp.Error {
	exists, err := t.CheckDeclaration(&q)
	if err == nil && !exists {
		t.addQueue(q)
	}
	return err
}

// CheckDeclaration puts a queue in the form that the broker keeps, and says what DeclareQueue would make of it.
func (t *Topology) CheckDeclaration(q *Queue) (exists bool, err *amqp.Error) {
	if err := checkUnreserved("queue", q.Name); err != nil && !q.ServerNamed {
		return false, err
	}
	q.Arguments, q.Durable = t.understood(q.Arguments), q.Durable && q.Owner == 0
	if usual := t.vhosts[q.Vhost]; usual != "" && q.Durable && !q.AutoDelete && !q.Arguments.Has("x-queue-type") {
		q.Arguments["x-queue-type"] = usual
	}
	switch old := t.queues[q.Name]; {
	case old == nil:
		return false, t.checkQueue(q)
	case old.Owner != q.Owner:
		return true, old.locked()
	default:
		return true, checkEquivalent(q.Describe("queue"), t.comparable(&old.Queue, old.Type()), t.comparable(q, old.Type()))
	}
}

// CheckAccess refuses a connection the use of another's exclusive queue.
func (q *Queue) CheckAccess(connection uint32) *amqp.Error {
	if q.Owner != 0 && q.Owner != connection {
		return q.locked()
	}
	return nil
}

func (q *Queue) locked() *amqp.Error {
	return amqp.Errorf(amqp.ResourceLocked, "cannot obtain exclusive access to locked %s", q.Describe("queue"))
}

func (t *Topology) addQueue(declared Queue) {
	q := &resolvedQueue{declared, t.resolveQueue(&declared)}
	if missing := int(q.ID) + 1 - len(t.byID); missing > 0 {
		t.byID = append(t.byID, make([]*resolvedQueue, missing)...)
	}
	t.queues[q.Name], t.byID[q.ID] = q, q
}

// DeleteQueue removes a queue, if it exists, with the bindings to it.
func (t *Topology) DeleteQueue(name Name) {
	if q := t.queues[name]; q != nil {
		t.byID[q.ID] = nil
		delete(t.queues, name)
		t.unbindAll(func(b *Binding) bool { return !b.ToExchange && b.destination() == name })
	}
}

// TransientExchanges returns the names of the exchanges that a restart of the whole cluster removes.
func (t *Topology) TransientExchanges() []Name {
	var names []Name
	for name, x := range t.exchanges {
		if !x.Durable {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b Name) int { return strings.Compare(a.Describe(""), b.Describe("")) })
	return names
}

// ErrDefaultExchange refuses anything but a publish on the default exchange.
var ErrDefaultExchange = amqp.Errorf(amqp.AccessRefused, "operation not permitted on the default exchange")

func checkUnreserved(kind string, name Name) *amqp.Error {
	if strings.HasPrefix(name.Name, "amq.") {
		return amqp.Errorf(amqp.AccessRefused, "%s name '%s' contains reserved prefix 'amq.*'", kind, name.Name)
	}
	return nil
}

// comparable returns what a redeclaration must repeat.
func (x *Exchange) comparable() amqp.Table {
	return amqp.Table{
		"type": x.Type, "durable": x.Durable, "internal": x.Internal, "auto_delete": x.AutoDelete,
		"alternate-exchange": comparableField(x.Arguments, "alternate-exchange"),
	}
}

// comparableField tells a void field from one that is absent.
func comparableField(arguments amqp.Table, key string) any {
	if arguments[key] == nil && arguments.Has(key) {
		return "void"
	}
	return amqp.Widen(arguments[key])
}

func (t *Topology) comparable(q *Queue, kind string) amqp.Table {
	fields := amqp.Table{"durable": q.Durable, "auto_delete": q.AutoDelete}
	for key := range queueArguments {
		if t.takes(kind, key) {
			fields[key] = comparableField(q.Arguments, key)
		}
	}
	if fields["x-queue-type"] == nil {
		fields["x-queue-type"] = Classic
	}
	return fields
}

func orNone(value any) any {
	if value == nil {
		return "none"
	}
	return value
}

func checkEquivalent(what string, current, received amqp.Table) *amqp.Error {
	for _, key := range slices.Sorted(maps.Keys(current)) {
		if !reflect.DeepEqual(current[key], received[key]) {
			return amqp.Errorf(amqp.PreconditionFailed, "inequivalent arg '%s' for %s: received '%v' but current is '%v'",
				key, what, orNone(received[key]), orNone(current[key]))
		}
	}
	return nil
}
