package outside

import (
	"math"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim/history"
)

// ledger is what real consumers have been given, and what they have made of it.
type ledger struct {
	groups    []*group // as in the cast
	byQueue   map[history.QueueID]*group
	standings map[standingKey]*standing
	acks      []*delivery // by the Value of their events
	once      map[string]bool

	promises       int // messages that are promised
	reportedInBand bool
	doubts         []string
}

// group is all that consumes one queue, unless the scenario has several consumers of it.
type group struct {
	index  int
	queue  history.QueueID
	client history.ClientID
	party  *party
	config *app.ConsumerConfig // nil unless the scenario describes it
	given  bool                // it has had a message
	// Whether anything has been published to the address of its `publish`, and whether it has done so under a delivery's id.
	addressUsed, keepsIDs bool

	subscribed bool
	filters    bool // it asks a stream for only some messages
	reports    bool // it has reported an effect
	awaited    int  // messages that it has acknowledged, and neither applied nor passed on
}

type standingKey struct {
	group   *group
	message history.MessageID
}

// standing is what one group has made of one message.
type standing struct {
	group                    *group
	latest                   *delivery
	hops                     int // the most of any of its deliveries
	acked, applied, resolved bool
}

type delivery struct {
	*standing
	message        *message
	link           *Link
	channel        *channel
	content        *amqp.Content
	tag            uint64
	branch         history.QueueID
	hops           int  // of the publish that it comes of
	settled, taken bool // in any way; by an ack
	// A delivery is effective if an effect followed it, or came before it, and superseded if it was then given again.
	effective, reported, superseded bool
}

func newLedger() ledger {
	return ledger{byQueue: map[history.QueueID]*group{}, standings: map[standingKey]*standing{}, once: map[string]bool{}}
}

func (r *Run) addGroup(index int, client history.ClientID, p *party) {
	g := &group{index: index, queue: r.log.Cast.Groups[index].Queue, client: client, party: p}
	if index < len(r.config.Plan.Consumers) {
		g.config = &r.config.Plan.Consumers[index]
	}
	if r.groups = append(r.groups, g); r.byQueue[g.queue] == nil {
		r.byQueue[g.queue] = g
	}
}

// ShareOf returns the Share of a group that reads a stream: far above any queue that a program declares.
func ShareOf(group int) history.QueueID { return history.MaxQueues - history.QueueID(group) }

// groupOf notes that a link consumes a queue. It returns nil if there is no such queue.
func (l *Link) groupOf(queue string) *group {
	r, name := l.run, topology.Name{Vhost: l.vhost, Name: queue}
	id := r.Cluster().QueueID(name)
	if id == 0 {
		return nil
	}
	if cast := &r.log.Cast; r.byQueue[id] == nil {
		if len(cast.Clients) >= history.MaxQueues/2 || id >= history.MaxQueues/2 {
			r.Kernel().Abandon("had more queues than a history can")
			return nil
		}
		t, _ := r.Cluster().Node(l.node).Topology()
		q, _ := t.QueueByID(id)
		found := history.Group{Name: r.config.Label(name), Queue: id, Stream: q != nil && q.Type() == topology.Stream}
		if found.Stream {
			found.Share = ShareOf(len(cast.Groups))
		}
		cast.Groups = append(cast.Groups, found)
		cast.Clients = append(cast.Clients, history.Client{Name: r.config.Label(name), Group: len(cast.Groups) - 1})
		r.addGroup(len(cast.Groups)-1, history.ClientID(len(cast.Clients)-1), r.program)
	}
	r.byQueue[id].subscribed = true
	l.play(r.byQueue[id].party)
	return r.byQueue[id]
}

func (r *Run) standing(g *group, m *message) *standing {
	key := standingKey{g, m.id}
	if r.standings[key] == nil {
		r.standings[key] = &standing{group: g}
		r.progress()
	}
	return r.standings[key]
}

func (d *delivery) note(r *Run, kind history.Kind) *history.Event {
	event := r.note(kind, d.group.client, d.message)
	event.Queue, event.Branch = d.group.queue, d.branch
	return event
}

func (l *Link) deliver(frame *amqp.Frame, content *amqp.Content) {
	r := l.run
	var g *group
	if frame.Args != nil && frame.Message.Business != 0 {
		g = l.groupOf(frame.Args.Queue)
	}
	if g == nil {
		l.peer.Deliver(frame, content)
		return
	}
	m, content := r.embody(&frame.Message, content)
	s := r.standing(g, m)
	if s.latest == nil || s.latest.link == nil {
		m.standings = append(m.standings, s)
	} else if frame.Flags.Has(amqp.Redelivered) {
		s.latest.superseded = true
	}
	ch := l.channel(frame.Channel)
	d := &delivery{standing: s, message: m, link: l, channel: ch, content: content, tag: frame.Tag, branch: frame.Message.Branch, effective: s.applied}
	if p := r.publishOf(&frame.Message); p != nil {
		d.hops = p.hops
	}
	s.latest, s.hops, g.given = d, max(s.hops, d.hops), true
	l.peer.Deliver(frame, content)
	if r.move(); frame.Flags.Has(amqp.NoAck) {
		r.acknowledge(d, history.AutoAcked)
		d.note(r, history.Released).Flags = history.AutoAck
	} else {
		ch.unsettled = append(ch.unsettled, d)
	}
	r.countDelivery(d)
	l.pass(g.party, trap.AfterDelivery, m)
}

// settle takes an ack, a nack or a reject, and reports whether it gets onto the wire.
func (l *Link) settle(frame *amqp.Frame) bool {
	last, multiple := frame.Tag, frame.Flags.Has(amqp.Multiple)
	if multiple && last == 0 {
		last = math.MaxUint64
	}
	settled := takeUpTo(&l.channel(frame.Channel).unsettled, last, multiple, func(d *delivery) uint64 { return d.tag })
	for _, d := range settled {
		d.settled = true
	}
	if l.run.move(); frame.Method != amqp.BasicAck {
		return true
	}
	for _, d := range settled {
		l.run.acknowledge(d, history.AckedBeforeEffect)
	}
	for _, d := range settled {
		if !l.pass(d.group.party, trap.AckInFlight, d.message) {
			return false
		}
	}
	return true
}

// acknowledge leaves a mark in the history. What it means is only known at the end, with whether the group reports effects.
func (r *Run) acknowledge(d *delivery, how history.Cause) {
	event := d.note(r, history.Skipped)
	event.Cause, event.Value, r.acks = how, uint32(len(r.acks)), append(r.acks, d)
	if d.taken = true; !d.acked {
		if d.acked = true; !d.resolved {
			d.group.awaited++
		}
		r.progress()
	}
}

// resolve notes that a message has been applied or passed on.
func (r *Run) resolve(s *standing) {
	if !s.resolved {
		if s.resolved = true; s.acked {
			s.group.awaited--
		}
		r.progress()
	}
}
