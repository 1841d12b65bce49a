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
	connection *connection
	node       *Node
	number     uint16
	address    queue.Channel
	closed     bool // it lingers, deaf, until the client answers the broker's channel.close

	busy    bool // a method is waiting for a queue, the metadata or a commit
	backlog deque.Deque[amqp.Frame]
	call    *call

	publishing
	consuming
	transaction *transaction // nil unless the channel is transactional
}

func (ch *channel) receive(frame *amqp.Frame) {
	switch {
	case ch.closed:
		if frame.Method == amqp.OK || frame.Method == amqp.ChannelClose {
			ch.connection.channels[ch.number] = nil
		}
	case ch.busy:
		ch.backlog.Push(*frame)
	default:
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
		ch.prefetch = frame.Args.Prefetch
		ch.sendOK()
	case amqp.BasicConsume:
		return ch.consume(*frame)
	case amqp.BasicCancel:
		ch.cancel(frame.Consumer)
	case amqp.BasicGet:
		return ch.get(*frame)
	case amqp.BasicRecover:
		return ch.recover(frame.Flags)
	case amqp.ConfirmSelect:
		return ch.selectConfirms()
	case amqp.TxSelect, amqp.TxCommit, amqp.TxRollback:
		return ch.transact(frame.Method)
	case amqp.ChannelClose:
		ch.close()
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

func (ch *channel) sendOK() { ch.send(&amqp.Frame{Method: amqp.OK}, amqp.MethodSize) }

// finish answers the method that the channel was busy with, and takes up those that came meanwhile.
func (ch *channel) finish(reply *amqp.Frame, err *amqp.Error) {
	if ch.closed {
		return
	}
	if err != nil {
		ch.fail(err)
		return
	}
	ch.send(reply, amqp.MethodSize)
	// By errand, as this may be deep in a change of records.
	ch.node.tell(ch.node.id, func(*Node) {
		for ch.busy = false; !ch.busy && !ch.closed && ch.backlog.Len() > 0; {
			next := ch.backlog.Pop()
			ch.receive(&next)
		}
	})
}

func (ch *channel) fail(err *amqp.Error) {
	if err.Code.ClosesConnection() {
		ch.connection.fail(err)
		return
	}
	ch.send(&amqp.Frame{Method: amqp.ChannelClose, Args: &amqp.Args{Error: err}}, amqp.MethodSize)
	ch.close()
}

// close gives back to each queue its consumers and unacknowledged deliveries.
func (ch *channel) close() {
	if ch.closed {
		return
	}
	ch.forget()
	address := ch.address
	for _, id := range ch.visited {
		ch.node.site(id).tellMaster(func(m *master) { m.release(func(c queue.Channel) bool { return c == address }) })
	}
}

func (ch *channel) forget() {
	ch.closed = true
	ch.node.cluster.channels[ch.address.ID] = nil
	ch.endCall()
	for _, sub := range ch.subscriptions {
		sub.patience.Stop()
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

// recordChanged is how a channel learns that a queue's master or mirrors have come or gone.
func (ch *channel) recordChanged(s *site, old *record) {
	if departed := s.record.departedSince(old); departed != 0 {
		ch.stopWaitingFor(s, departed)
	}
	ch.followMaster(s)
	if ch.call != nil && ch.call.site == s {
		ch.pursueCall()
	}
}
