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
	ChannelOpen
	ChannelClose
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
)

// Flags are the bit arguments of all methods.
type Flags uint16

// The flags, by their AMQP names.
const (
	Mandatory Flags = 1 << iota
	Multiple
	Requeue
	Redelivered
	NoAck
	Passive
	Durable
	Internal
	IfUnused
	IfEmpty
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
	Flags    Flags
	Channel  uint16
	Consumer ConsumerTag
	Tag      uint64 // a delivery tag, or a publish's number in a confirm
	Message  Message
	Args     *Args // nil on the methods that carry or settle messages
}

// ConsumerTag names a consumer on its channel.
type ConsumerTag uint32

// Args are the arguments of the methods that are not sent for every message. Nobody changes them once sent.
type Args struct {
	Vhost       string
	Queue       string
	Exchange    string // the source, in a binding
	Destination string // the exchange that exchange.bind leads to
	Type        string
	RoutingKey  string
	Arguments   Table
	Prefetch    int
	Messages    int
	Consumers   int
	Error       *Error // why the broker closes a channel or connection
}

// MethodSize is about what a method with no message takes on the wire, TCP and IP headers included.
const MethodSize = 80
