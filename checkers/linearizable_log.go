package checkers

import (
	"slices"
	"time"

	"github.com/warren/warren/checkers/linear"
	"github.com/warren/warren/sim/history"
)

// queueLogs sorts what clients did and saw by queue and message. Of the broker's own events it takes only those that
// are operations with no client: a failover, a drop, and the arrival of what was dead-lettered, delayed or relayed.
type queueLogs struct {
	*ledger
	logs      []queueLog // by QueueID
	channels  map[channelKey]*channelLog
	relays    map[history.MessageID]*relayLog
	delayed   history.MessageSet
	publishes int
}

type queueLog struct {
	stays     []*stayLog // in order of first mention
	byMessage map[history.MessageID]*stayLog
	channels  []*channelLog
	failovers []time.Duration
	disturbed bool // a delivery may have been made that no client saw
}

// stayLog is one message in one queue.
type stayLog struct {
	message    history.MessageID
	puts       []time.Duration
	confirmed  time.Duration // first
	confirms   int
	refusals   int        // for want of room, that a confirm may yet hide
	shared     bool       // more than one client has published it
	origin     channelKey // of its first; zero unless a producer's
	order      int        // likewise, among all publishes
	deliveries []delivery
	ends       []history.Event // Removed and Held
}

type channelKey struct {
	client     history.ClientID
	connection uint32
}

type channelLog struct {
	key          channelKey
	first, since time.Duration // it subscribed
	autoAck      bool
	current      *subscriptionLog
	received     []*stayLog // those not flagged as redelivered, with nil between two subscriptions
	lastTag      uint32
	ackedUpTo    uint32
	highest      uint32 // tag that it settled
	finished     map[uint32]bool
	nacked       map[uint32]time.Duration
}

type subscriptionLog struct {
	lost bool
	// The broker may drop a channel long before its client notices, but not before it has something to deliver on it.
	aliveAt time.Duration
}

type delivery struct {
	linear.Interval
	channel      *channelLog
	subscription *subscriptionLog
	tag          uint32
	redelivered  bool
}

// relayLog learns which queues a consumer's publish went to, as long as there is one at a time to put them down to.
type relayLog struct {
	open   int
	unsure bool
	stays  []*stayLog
}

var drops = []history.Cause{
	history.Expired, history.Overflow, history.DeliveryLimit, history.Purged, history.AutoDeleted, history.QueueExpired, history.Truncated,
}

func newQueueLogs(l *ledger) *queueLogs {
	return &queueLogs{
		ledger: l, logs: make([]queueLog, len(l.cast.Queues)),
		channels: map[channelKey]*channelLog{}, relays: map[history.MessageID]*relayLog{},
	}
}

func (q *queueLogs) stay(queue history.QueueID, message history.MessageID) *stayLog {
	log := &q.logs[queue]
	if log.byMessage == nil {
		log.byMessage = map[history.MessageID]*stayLog{}
	}
	s := log.byMessage[message]
	if s == nil {
		s = &stayLog{message: message, confirmed: linear.Forever}
		log.byMessage[message], log.stays = s, append(log.stays, s)
	}
	return s
}

// routed returns a message's stays in the queues that its producer's exchange leads to.
func (q *queueLogs) routed(message history.MessageID) (stays []*stayLog) {
	_, route := q.debtsOf(message)
	for _, debt := range route {
		if debt.Queue != 0 && !debt.Queue.IsFork() && !debt.Unbound {
			stays = append(stays, q.stay(debt.Queue, message))
		}
	}
	return stays
}

func (q *queueLogs) observe(e *history.Event) {
	switch e.Kind {
	case history.Published:
		q.publish(e)
	case history.Confirmed:
		q.confirm(e)
	case history.Subscribed, history.Received, history.Settled, history.Unsubscribed:
		q.consume(e)
	case history.Enqueued:
		q.arrive(e)
	case history.Delayed:
		q.delayed.Add(e.Message)
	case history.Refused:
		if e.Cause == history.Overflow {
			q.stay(e.Queue, e.Message).refusals++
		}
	case history.Removed, history.Held:
		dropped := e.Kind == history.Removed && slices.Contains(drops, e.Cause)
		if dropped || e.Kind == history.Held && e.Queue != 0 && e.Flags&history.DeadLettered == 0 {
			s := q.stay(e.Queue, e.Message)
			s.ends = append(s.ends, *e)
		}
	case history.QueueUp, history.NodeChanged, history.FaultBegan:
		q.disturb(e)
	}
}

func (q *queueLogs) publish(e *history.Event) {
	if e.Branch != 0 {
		if q.relays[e.Message] == nil {
			q.relays[e.Message] = &relayLog{}
		}
		r := q.relays[e.Message]
		r.open, r.unsure, r.stays = r.open+1, r.unsure || r.open > 0, nil
		return
	}
	q.publishes++
	for _, s := range q.routed(e.Message) {
		if s.puts = append(s.puts, e.At); len(s.puts) == 1 {
			s.origin, s.order = channelKey{e.Client, e.Value}, q.publishes
		}
		if s.shared = s.shared || s.origin.client != e.Client; !s.shared { // its last publish is over
			s.refusals = 0
		}
	}
}

func (q *queueLogs) confirm(e *history.Event) {
	var stays []*stayLog
	if q.cast.Clients[e.Client].Group == history.NoGroup {
		stays = q.routed(e.Message)
	} else if r := q.relays[e.Message]; r != nil && !r.unsure {
		stays, r.open = r.stays, 0
	}
	for _, s := range stays {
		if s.refusals > 0 {
			s.refusals--
		} else if !q.delayed.Has(e.Message) { // a delayed exchange confirms for itself
			s.confirms, s.confirmed = s.confirms+1, min(s.confirmed, e.At)
		}
	}
}

func (q *queueLogs) arrive(e *history.Event) {
	indirect := e.Flags&history.DeadLettered != 0 || q.delayed.Has(e.Message)
	if !indirect && e.Branch == e.Queue {
		return
	}
	s := q.stay(e.Queue, e.Message)
	s.puts, s.refusals = append(s.puts, e.At), 0
	if r := q.relays[e.Message]; r != nil && !indirect && !slices.Contains(r.stays, s) {
		r.stays = append(r.stays, s)
	}
}

func (q *queueLogs) consume(e *history.Event) {
	key, log := channelKey{e.Client, e.Value}, &q.logs[e.Queue]
	ch := q.channels[key]
	if ch == nil {
		ch = &channelLog{key: key, first: e.At, current: &subscriptionLog{}, finished: map[uint32]bool{}, nacked: map[uint32]time.Duration{}}
		q.channels[key], log.channels = ch, append(log.channels, ch)
	}
	switch e.Kind {
	case history.Subscribed:
		ch.since, ch.autoAck = e.At, e.Flags&history.AutoAck != 0
	case history.Unsubscribed:
		ch.current.lost, log.disturbed = true, true
		ch.current, ch.received = &subscriptionLog{}, append(ch.received, nil)
	case history.Received:
		s, redelivered := q.stay(e.Queue, e.Message), e.Flags&history.Redelivered != 0
		s.deliveries, ch.lastTag = append(s.deliveries, delivery{linear.Interval{Call: ch.since, Return: e.At}, ch, ch.current, e.Key, redelivered}), e.Key
		if len(s.puts) > 0 {
			ch.current.aliveAt = max(ch.current.aliveAt, s.puts[0])
		}
		if !redelivered {
			ch.received = append(ch.received, s)
		}
	case history.Settled:
		switch ch.highest = max(ch.highest, e.Key); {
		case e.Flags&history.Multiple != 0:
			ch.ackedUpTo = max(ch.ackedUpTo, e.Key)
		case e.Cause != history.RequeuedAfterError:
			ch.finished[e.Key] = true
		case ch.nacked[e.Key] == 0:
			ch.nacked[e.Key] = e.At
		}
	}
}

// disturb takes a node's losing another for a failover too, since a quorum queue then takes back what that node's consumers hold.
func (q *queueLogs) disturb(e *history.Event) {
	logs := q.logs
	if e.Kind == history.QueueUp {
		logs = logs[e.Queue : e.Queue+1]
	}
	for i := range logs {
		switch log := &logs[i]; {
		case e.Kind == history.FaultBegan:
			log.disturbed = log.disturbed || e.Node != 0
			for _, ch := range log.channels {
				if ch.key.client == e.Client && q.cast.Faults[e.Value].Cuts {
					log.disturbed, ch.current.lost = true, true
				}
			}
		case e.Kind == history.QueueUp && e.Cause != history.Declared, e.Cause == history.PeerLost:
			log.disturbed, log.failovers = true, append(log.failovers, e.At)
		}
	}
}
