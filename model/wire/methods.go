package wire

import "github.com/warren/warren/model/amqp"

// fields is a codec with the values that a method's fields come from or go to.
type fields struct {
	codec
	*amqp.Frame
	content *amqp.Content // a message's exchange and routing key are its content's
}

// args returns the frame's arguments, which a frame that is being read gets at first need.
func (f *fields) args() *amqp.Args {
	if f.Args == nil {
		f.Args = &amqp.Args{}
	}
	return f.Args
}

func (f *fields) flags(order ...amqp.Flags) { f.bits(&f.Flags, order...) }

func (f *fields) tag() { number(&f.codec, 8, &f.Tag) }

// names is a reserved number and then strings, with which most requests begin.
func (f *fields) names(names ...*string) {
	f.constant(2, 0)
	f.short(names...)
}

func (f *fields) flagsAndArguments(order ...amqp.Flags) {
	f.flags(order...)
	f.table(&f.args().Arguments)
}

func (f *fields) address() { f.short(&f.content.Exchange, &f.content.RoutingKey) }

// methodID is a class's number and a method's.
type methodID [2]uint16

// layout is one method, and the "-ok" that answers it.
type layout struct {
	id     methodID
	fields func(*fields)
	ok     uint16 // the answer's number in the class, if there is one
	answer func(*fields)
}

func nothing(*fields) {}

func reservedShort(f *fields) { f.short(new("")) }

func messageCount(f *fields) { number(&f.codec, 4, &f.args().Messages) }

func consumerTag(f *fields) { f.short(&f.args().ConsumerTag) }

func flow(f *fields) { f.flags(amqp.Active) }

func recovering(f *fields) { f.flags(amqp.Requeue) }

func closing(f *fields) {
	var code amqp.Code
	var text string
	if err := f.args().Error; err != nil {
		code, text = err.Code, err.Error()
	}
	number(&f.codec, 2, &code)
	f.short(&text)
	f.constant(2, int(layouts[f.Answers].id[0]))
	f.constant(2, int(layouts[f.Answers].id[1]))
}

func exchangeBinding(f *fields) {
	f.names(&f.args().Destination, &f.Args.Exchange, &f.Args.RoutingKey)
	f.flagsAndArguments(amqp.NoWait)
}

var (
	layouts   [amqp.Written]layout
	byID      = map[methodID]amqp.Method{}
	okAnswers = map[methodID]amqp.Method{} // the answers that a client may send
)

func init() {
	layouts = [...]layout{
		amqp.ConnectionOpen: {methodID{10, 40}, func(f *fields) {
			f.short(&f.args().Vhost, new(""))
			f.constant(1, 0)
		}, 41, reservedShort},
		amqp.ConnectionClose:     {methodID{10, 50}, closing, 51, nothing},
		amqp.ConnectionBlocked:   {id: methodID{10, 60}, fields: func(f *fields) { f.short(&f.args().Reason) }},
		amqp.ConnectionUnblocked: {id: methodID{10, 61}, fields: nothing},
		amqp.ConnectionUpdateSecret: {methodID{10, 70}, func(f *fields) {
			f.long(new(""))
			f.short(new(""))
		}, 71, nothing},

		amqp.ChannelOpen:  {methodID{20, 10}, reservedShort, 11, func(f *fields) { f.long(new("")) }},
		amqp.ChannelFlow:  {methodID{20, 20}, flow, 21, flow},
		amqp.ChannelClose: {methodID{20, 40}, closing, 41, nothing},
		amqp.AccessRequest: {methodID{30, 10}, func(f *fields) {
			f.short(new(""))
			f.constant(1, 0)
		}, 11, func(f *fields) { f.constant(2, 1) }},

		amqp.ExchangeDeclare: {methodID{40, 10}, func(f *fields) {
			f.names(&f.args().Exchange, &f.Args.Type)
			f.flagsAndArguments(amqp.Passive, amqp.Durable, amqp.AutoDelete, amqp.Internal, amqp.NoWait)
		}, 11, nothing},
		amqp.ExchangeDelete: {methodID{40, 20}, func(f *fields) {
			f.names(&f.args().Exchange)
			f.flags(amqp.IfUnused, amqp.NoWait)
		}, 21, nothing},
		amqp.ExchangeBind:   {methodID{40, 30}, exchangeBinding, 31, nothing},
		amqp.ExchangeUnbind: {methodID{40, 40}, exchangeBinding, 51, nothing},

		amqp.QueueDeclare: {methodID{50, 10}, func(f *fields) {
			f.names(&f.args().Queue)
			f.flagsAndArguments(amqp.Passive, amqp.Durable, amqp.Exclusive, amqp.AutoDelete, amqp.NoWait)
		}, 11, func(f *fields) {
			f.short(&f.args().Queue)
			messageCount(f)
			number(&f.codec, 4, &f.Args.Consumers)
		}},
		amqp.QueueBind: {methodID{50, 20}, func(f *fields) {
			f.names(&f.args().Queue, &f.Args.Exchange, &f.Args.RoutingKey)
			f.flagsAndArguments(amqp.NoWait)
		}, 21, nothing},
		amqp.QueuePurge: {methodID{50, 30}, func(f *fields) {
			f.names(&f.args().Queue)
			f.flags(amqp.NoWait)
		}, 31, messageCount},
		amqp.QueueDelete: {methodID{50, 40}, func(f *fields) {
			f.names(&f.args().Queue)
			f.flags(amqp.IfUnused, amqp.IfEmpty, amqp.NoWait)
		}, 41, messageCount},
		amqp.QueueUnbind: {methodID{50, 50}, func(f *fields) {
			f.names(&f.args().Queue, &f.Args.Exchange, &f.Args.RoutingKey)
			f.table(&f.Args.Arguments)
		}, 51, nothing},

		amqp.BasicQos: {methodID{60, 10}, func(f *fields) {
			number(&f.codec, 4, &f.args().PrefetchBytes)
			number(&f.codec, 2, &f.Args.Prefetch)
			f.flags(amqp.Global)
		}, 11, nothing},
		amqp.BasicConsume: {methodID{60, 20}, func(f *fields) {
			f.names(&f.args().Queue, &f.Args.ConsumerTag)
			f.flagsAndArguments(amqp.NoLocal, amqp.NoAck, amqp.Exclusive, amqp.NoWait)
		}, 21, consumerTag},
		amqp.BasicCancel: {methodID{60, 30}, func(f *fields) {
			consumerTag(f)
			f.flags(amqp.NoWait)
		}, 31, consumerTag},
		amqp.BasicPublish: {id: methodID{60, 40}, fields: func(f *fields) {
			f.names(&f.content.Exchange, &f.content.RoutingKey)
			f.flags(amqp.Mandatory, amqp.Immediate)
		}},
		amqp.BasicReturn: {id: methodID{60, 50}, fields: func(f *fields) {
			f.constant(2, int(amqp.NoRoute))
			f.short(new(amqp.NoRoute.String()))
			f.address()
		}},
		amqp.BasicDeliver: {id: methodID{60, 60}, fields: func(f *fields) {
			consumerTag(f)
			f.tag()
			f.flags(amqp.Redelivered)
			f.address()
		}},
		amqp.BasicGet: {id: methodID{60, 70}, fields: func(f *fields) {
			f.names(&f.args().Queue)
			f.flags(amqp.NoAck)
		}},
		amqp.BasicGetOK: {id: methodID{60, 71}, fields: func(f *fields) {
			f.tag()
			f.flags(amqp.Redelivered)
			f.address()
			messageCount(f)
		}},
		amqp.BasicGetEmpty: {id: methodID{60, 72}, fields: reservedShort},
		amqp.BasicAck: {id: methodID{60, 80}, fields: func(f *fields) {
			f.tag()
			f.flags(amqp.Multiple)
		}},
		amqp.BasicReject: {id: methodID{60, 90}, fields: func(f *fields) {
			f.tag()
			f.flags(amqp.Requeue)
		}},
		amqp.BasicRecoverAsync: {id: methodID{60, 100}, fields: recovering},
		amqp.BasicRecover:      {methodID{60, 110}, recovering, 111, nothing},
		amqp.BasicNack: {id: methodID{60, 120}, fields: func(f *fields) {
			f.tag()
			f.flags(amqp.Multiple, amqp.Requeue)
		}},

		amqp.ConfirmSelect: {methodID{85, 10}, func(f *fields) { f.flags(amqp.NoWait) }, 11, nothing},
		amqp.TxSelect:      {methodID{90, 10}, nothing, 11, nothing},
		amqp.TxCommit:      {methodID{90, 20}, nothing, 21, nothing},
		amqp.TxRollback:    {methodID{90, 30}, nothing, 31, nothing},
	}
	for method, l := range layouts {
		if l.fields != nil {
			byID[l.id] = amqp.Method(method)
		}
	}
	for _, method := range []amqp.Method{amqp.ConnectionClose, amqp.ChannelClose, amqp.BasicCancel} {
		okAnswers[methodID{layouts[method].id[0], layouts[method].ok}] = method
	}
}

func carriesContent(method amqp.Method) bool {
	return method == amqp.BasicPublish || method == amqp.BasicDeliver || method == amqp.BasicGetOK || method == amqp.BasicReturn
}
