// Package amqp is the one interface between clients and the broker model: AMQP 0-9-1's methods, as
// values. It must know nothing of how they are encoded or carried out.
package amqp

// Method is an AMQP method.
type Method uint8

// The methods. The broker answers any request that has a plain "-ok" with OK.
const (
	OK Method = iota + 1
	ConnectionOpen
	ConnectionClose
	ConnectionBlocked
	ConnectionUnblocked
	ConnectionUpdateSecret
	ChannelOpen
	ChannelFlow
	ChannelClose
	AccessRequest
	ExchangeDeclare
	ExchangeDelete
	ExchangeBind
	ExchangeUnbind
	QueueDeclare
	QueueDelete
	QueueBind
	QueueUnbind
	QueuePurge
	ConfirmSelect
	TxSelect
	TxCommit
	TxRollback
	BasicQos
	BasicConsume
	BasicCancel
	BasicGet
	BasicGetOK
	BasicGetEmpty
	BasicPublish
	BasicReturn
	BasicDeliver
	BasicAck
	BasicNack
	BasicReject
	BasicRecover
	BasicRecoverAsync

	// Written stands for TCP's flow control on a Paced connection: Tag more of a channel's deliveries have left.
	Written
)

// Flags are the bit arguments of all methods.
type Flags uint32

// The flags, by their AMQP names.
const (
	Mandatory Flags = 1 << iota
	Immediate
	Multiple
	Requeue
	Redelivered
	NoAck
	NoLocal
	NoWait
	Passive
	Durable
	Exclusive
	AutoDelete
	Internal
	IfUnused
	IfEmpty
	Global
	Active

	// Paced, on connection.open, holds deliveries back until Written says that earlier ones have left.
	Paced
	// Counted and FromStream say which header a delivery's Position is.
	Counted
	FromStream
)

// Has reports whether a flag is set.
func (f Flags) Has(flag Flags) bool { return f&flag != 0 }

// When returns the flag if the condition holds, and none otherwise.
func (f Flags) When(condition bool) Flags {
	if condition {
		return f
	}
	return 0
}

// Frame is a method with its arguments and, if it has one, its message.
type Frame struct {
	Method   Method
	Answers  Method // the request that an OK answers, or that a close blames
	Channel  uint16
	Flags    Flags
	Tag      uint64 // a delivery tag, or a publish's number in a confirm
	Position uint64
	Message  Message
	Args     *Args // nil on the methods that publish or settle messages. A delivery's name its queue, as no bytes do
}

// AddedHeader returns the header that a delivery has on top of its content's, if the name is not empty.
func (f *Frame) AddedHeader() (name string, value int64) {
	switch {
	case f.Flags.Has(Counted):
		name = "x-delivery-count"
	case f.Flags.Has(FromStream):
		name = "x-stream-offset"
	}
	return name, int64(f.Position)
}

// Args are the arguments of the methods that are not sent for every message. Nobody changes them once sent.
type Args struct {
	Vhost         string
	Queue         string
	Exchange      string // the source, in a binding
	Destination   string // the exchange that exchange.bind leads to
	Type          string
	RoutingKey    string
	ConsumerTag   string
	Arguments     Table
	Prefetch      int
	PrefetchBytes int
	Messages      int
	Consumers     int
	Reason        string // why the broker blocks a connection
	Error         *Error // why the broker closes a channel or connection
}

// MethodSize is about what a method with no message takes on the wire, TCP and IP headers included.
const MethodSize = 80

// User is the name, and the password, of the only user.
const User = "guest"

// DirectReplyTo is the pseudo-queue of RabbitMQ's direct reply-to.
const DirectReplyTo = "amq.rabbitmq.reply-to"
