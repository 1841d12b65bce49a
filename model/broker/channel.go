package broker

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/queue"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/deque"
	"github.com/warren/warren/sim/history"
)

// channel carries out a client's methods, one at a time.
type channel struct {
	connection *connection // nil if it is a forwarder's
	node       *Node
	number     uint16
	address    queue.Channel
	closed     bool // it lingers, deaf, until the client answers the broker's channel.close

	request amqp.Method // the one in hand
	noWait  bool        // it wants no answer
	busy    bool        // it is waiting for a queue, the metadata or a commit
	backlog deque.Deque[amqp.Frame]
	call    *call

	lastQueue string            // that it declared, for which an empty name stands
	visited   []history.QueueID // every queue that may hold something of this channel's

	publishing
	consuming
	watching
	transaction *transaction // nil unless the channel is transactional
}

func (n *Node) newChannel() *channel {
	c := n.cluster
	c.lastChannel++
	ch := &channel{node: n, address: queue.Channel{ID: c.lastChannel, Node: n.id, Life: uint16(n.life)}}
	*c.channels.add(uint64(c.lastChannel)) = ch
	return ch
}

func (ch *channel) receive(frame *amqp.Frame) {
	switch {
	case ch.closed && frame.Method == amqp.OK:
		ch.connection.channels[ch.number] = nil
	case ch.closed && frame.Method == amqp.ChannelClose: // it crossed the broker's
		ch.send(&amqp.Frame{Method: amqp.OK, Answers: amqp.ChannelClose}, amqp.MethodSize)
	case ch.closed:
	case ch.busy:
		ch.backlog.Push(*frame)
	default:
		ch.request, ch.noWait = frame.Method, frame.Flags.Has(amqp.NoWait)
		if err := ch.handle(frame); err != nil {
			ch.fail(err)
		}
	}
}

func (ch *channel) handle(frame *amqp.Frame) *amqp.Error {
	switch frame.Method {
	case amqp.BasicPublish:
		return ch.publish(frame)
	case amqp.BasicAck, amqp.BasicNack, amqp.BasicReject:
		return ch.acknowledge(frame)
	case amqp.BasicQos:
		return ch.setPrefetch(frame.Args, frame.Flags)
	case amqp.BasicConsume:
		return ch.consume(frame.Args, frame.Flags)
	case amqp.BasicCancel:
		ch.cancel(frame.Args)
	case amqp.BasicGet:
		return ch.get(frame.Args.Queue, frame.Flags)
	case amqp.BasicRecover, amqp.BasicRecoverAsync:
		return ch.recover(frame.Flags)
	case amqp.ConfirmSelect:
		return ch.selectConfirms()
	case amqp.TxSelect, amqp.TxCommit, amqp.TxRollback:
		return ch.transact(frame.Method)
	case amqp.ChannelOpen:
		return amqp.Errorf(amqp.ChannelError, "second 'channel.open' seen")
	case amqp.ChannelFlow, amqp.AccessRequest:
		if frame.Method == amqp.ChannelFlow && !frame.Flags.Has(amqp.Active) {
			return amqp.Errorf(amqp.NotImplemented, "active=false")
		}
		ch.reply(&amqp.Frame{Method: amqp.OK, Flags: amqp.Active})
	case amqp.ChannelClose:
		ch.close(history.ConsumerLost)
		ch.connection.channels[ch.number] = nil
		ch.sendOK()
	default:
		return ch.declare(*frame)
	}
	return nil
}

func (ch *channel) send(frame *amqp.Frame, size int) {
	frame.Channel = ch.number
	ch.connection.socket.Send(frame, size)
}

// reply answers the request in hand.
func (ch *channel) reply(frame *amqp.Frame) {
	if frame.Answers = ch.request; !ch.noWait {
		ch.send(frame, amqp.MethodSize)
	}
}

func (ch *channel) sendOK() { ch.reply(&amqp.Frame{Method: amqp.OK}) }

// finish answers the method that the channel was busy with, and takes up those that came meanwhile.
func (ch *channel) finish(reply *amqp.Frame, err *amqp.Error) {
	switch {
	case ch.closed:
	case err != nil:
		ch.fail(err)
	default:
		ch.reply(reply)
		ch.carryOn()
	}
}

// carryOn works by errand, as its caller may be deep in a change of records.
func (ch *channel) carryOn() {
	ch.node.tell(ch.node.id, func(*Node) {
		for ch.busy = false; !ch.busy && ch.backlog.Len() > 0; {
			next := ch.backlog.Pop()
			ch.receive(&next)
		}
		ch.connection.leaveIfDone()
	})
}

func (ch *channel) fail(err *amqp.Error) { ch.failFor(history.ConsumerLost, err) }

func (ch *channel) failFor(why history.Cause, err *amqp.Error) {
	if err.Code.ClosesConnection() {
		ch.connection.fail(ch.request, err)
		return
	}
	ch.send(&amqp.Frame{Method: amqp.ChannelClose, Answers: ch.request, Args: &amqp.Args{Error: err}}, amqp.MethodSize)
	ch.close(why)
	ch.carryOn() // the client's own channel.close may be in the backlog
}

// close gives back to each queue its consumers and unacknowledged deliveries.
func (ch *channel) close(why history.Cause) {
	if ch.closed {
		return
	}
	ch.forget()
	address := ch.address
	for _, id := range ch.visited {
		s := ch.node.site(id)
		if session := s.sessions[address.ID]; session != nil {
			session.close(why)
		}
		s.tellMaster(func(m *master) { m.release(func(c queue.Channel) bool { return c == address }, why) })
	}
}

func (ch *channel) forget() {
	ch.closed = true
	ch.stopWatching()
	ch.node.cluster.channels.remove(uint64(ch.address.ID))
	ch.endCall()
	for _, sub := range ch.subscriptions.values() {
		ch.unsubscribe(sub)
	}
	if ch.overdue != nil {
		ch.overdue.Stop()
	}
}

func (ch *channel) visit(id history.QueueID) {
	if !slices.Contains(ch.visited, id) {
		ch.visited = append(ch.visited, id)
	}
}

func (ch *channel) name(name string) topology.Name {
	return topology.Name{Vhost: ch.connection.vhost, Name: name}
}

// orLastQueue resolves the empty name of a queue.
func (ch *channel) orLastQueue(name string) (string, *amqp.Error) {
	switch {
	case name != "":
		return name, nil
	case ch.lastQueue == "":
		return "", amqp.Errorf(amqp.NotFound, "no previously declared queue")
	}
	return ch.lastQueue, nil
}

// useQueue looks up a queue for a method that another's exclusive queue refuses.
func (ch *channel) useQueue(name string) (*topology.Queue, *amqp.Error) {
	name, err := ch.orLastQueue(name)
	if err != nil {
		return nil, err
	}
	q, err := ch.node.topology.Queue(ch.name(name))
	if err != nil {
		return nil, err
	}
	return q, q.CheckAccess(ch.connection.id)
}

// recordChanged is how a channel learns that a queue's master or mirrors have come or gone.
func (ch *channel) recordChanged(s *site, departed nodeSet) {
	if departed != 0 {
		ch.stopWaitingFor(s, departed)
	}
	ch.followMaster(s)
	if ch.call != nil && ch.call.site == s {
		ch.pursueCall()
	}
}
