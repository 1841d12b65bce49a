package outside

import (
	"slices"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/trap"
	"github.com/warren/warren/sim"
	"github.com/warren/warren/sim/history"
)

// Peer is the real end of a connection.
type Peer interface {
	Deliver(frame *amqp.Frame, content *amqp.Content)
	// Silenced says whether the broker's heartbeats have stopped getting through.
	Silenced(silent bool)
	Disconnected()
}

// Link is a real client's connection, as the simulated network carries it.
type Link struct {
	run       *Run
	peer      Peer
	socket    *sim.Socket[amqp.Frame]
	node      history.NodeID
	heartbeat sim.Time
	vhost     string
	channels  map[uint16]*channel
	parties   []*party // whose parts it has played

	silent, blocked, leaving bool
	struck                   bool // it has lost a confirm
}

// channel is what a client has to remember of one of its channels.
type channel struct {
	mode      amqp.Method // ConfirmSelect, TxSelect or zero
	published uint64
	awaited   []*publish // an answer, in order
	commits   []uint64   // how many had been published at each commit that is unanswered
	unsettled []*delivery
}

// Dial connects a client that has logged in, with the heartbeat timeout that it has agreed.
func (r *Run) Dial(node history.NodeID, peer Peer, heartbeat sim.Time) *Link {
	l := &Link{run: r, peer: peer, node: node, heartbeat: heartbeat, channels: map[uint16]*channel{}}
	l.socket = r.Cluster().Node(node).Dial(r.machine, r.program.client.ID(), heartbeat)
	l.socket.Handle(l)
	l.socket.Suspect(0, 0, func(silent bool) {
		l.silent = silent
		peer.Silenced(silent)
	})
	r.links, r.cutOff, r.dialled = append(r.links, l), false, true
	return l
}

func (l *Link) channel(number uint16) *channel {
	if l.channels[number] == nil {
		l.channels[number] = &channel{}
	}
	return l.channels[number]
}

func (l *Link) play(p *party) {
	if !slices.Contains(l.parties, p) {
		l.parties = append(l.parties, p)
	}
}

// pass reports whether the frame at a site gets through. One that does not takes its connection with it.
func (l *Link) pass(p *party, site trap.Site, m *message) bool {
	if l.socket.Closed() {
		return true
	}
	l.run.passing = l
	passes := p.client.Pass(site, m.id)
	if l.run.passing = nil; !passes {
		l.socket.Reset()
	}
	return passes
}

// Send takes a frame that the client has written, even if the connection has died meanwhile.
func (l *Link) Send(frame *amqp.Frame, content *amqp.Content) {
	switch frame.Method {
	case amqp.BasicPublish:
		l.publish(frame, content)
		return
	case amqp.BasicAck, amqp.BasicNack, amqp.BasicReject:
		if !l.settle(frame) {
			return
		}
	case amqp.ConnectionOpen:
		l.vhost = frame.Args.Vhost
	case amqp.ConnectionClose:
		l.leaving = true
	case amqp.ChannelOpen:
		l.channels[frame.Channel] = &channel{}
	case amqp.ChannelClose:
		l.channel(frame.Channel).abandon()
	case amqp.ConfirmSelect, amqp.TxSelect:
		if ch := l.channel(frame.Channel); ch.mode == 0 {
			ch.mode = frame.Method
		}
	case amqp.TxCommit:
		ch := l.channel(frame.Channel)
		ch.commits = append(ch.commits, ch.published)
	case amqp.TxRollback:
		l.channel(frame.Channel).rollBack()
	case amqp.BasicConsume, amqp.BasicGet:
		if g := l.groupOf(frame.Args.Queue); g != nil && frame.Args.Arguments.Has("x-stream-filter") {
			g.filters = true
		}
	case amqp.Written:
		l.socket.Send(frame, 0)
		return
	}
	l.socket.Send(frame, amqp.MethodSize)
}

// Receive implements sim.Handler.
func (l *Link) Receive(frame *amqp.Frame) {
	var content *amqp.Content
	if frame.Message.Content != 0 {
		content = l.run.Cluster().Contents().Get(frame.Message.Content)
	}
	switch frame.Method {
	case amqp.BasicDeliver, amqp.BasicGetOK:
		l.deliver(frame, content)
		return
	case amqp.BasicAck, amqp.BasicNack:
		l.confirm(frame)
		return
	case amqp.BasicReturn:
		l.channel(frame.Channel).noteReturn(frame.Message.Business)
	case amqp.OK:
		if frame.Answers == amqp.TxCommit {
			l.confirm(frame)
			return
		}
		if frame.Answers == amqp.BasicConsume {
			l.groupOf(frame.Args.Queue)
		}
	case amqp.ChannelClose:
		l.channel(frame.Channel).abandon()
	case amqp.ConnectionBlocked, amqp.ConnectionUnblocked:
		l.blocked = frame.Method == amqp.ConnectionBlocked
	}
	l.peer.Deliver(frame, content)
}

// abandon forgets what a channel that is closing will never hear of, and keeps its mode for the publishes that cross that.
func (ch *channel) abandon() { ch.awaited, ch.commits, ch.unsettled = nil, nil, nil }

// Disconnected implements sim.Handler.
func (l *Link) Disconnected() {
	if !l.leaving {
		for _, p := range l.parties {
			l.run.note(history.Disconnected, p.client.ID(), nil).Node = l.node
		}
		l.noteLoss()
	}
	l.peer.Disconnected()
}

// Close is for when the real connection has ended. It may be called again.
func (l *Link) Close() {
	l.socket.Close()
	l.run.links = slices.DeleteFunc(l.run.links, func(other *Link) bool { return other == l })
	if l.silent {
		l.noteLoss()
	}
	l.silent = false
}

func (l *Link) noteLoss() {
	l.run.cutOff, l.run.interrupted = true, l.run.interrupted || l.awaitsConfirms() > 0 || l.struck
}

func (l *Link) hasMessages() bool {
	for _, ch := range l.channels {
		if len(ch.awaited)+len(ch.unsettled) > 0 {
			return true
		}
	}
	return l.socket.InFlight()
}
