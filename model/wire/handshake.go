package wire

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/version"
)

const (
	protocolHeader  = "AMQP\x00\x00\x09\x01"
	connectionClass = 10

	// What RabbitMQ proposes.
	channelMax = 2047
	frameMax   = 128 << 10
	heartbeat  = 60
)

var (
	start   = methodID{connectionClass, 10}
	startOK = methodID{connectionClass, 11}
	tune    = methodID{connectionClass, 30}
	tuneOK  = methodID{connectionClass, 31}

	errHandshake = errors.New("the client does not follow AMQP 0-9-1's handshake")
	errLogin     = errors.New("the client cannot log in")
)

// Session is a connection that has logged in and agreed its limits. The client's connection.open comes next.
type Session struct {
	*Reader
	*Writer
	Heartbeat    time.Duration
	capabilities amqp.Table
}

// Understands reports whether the client takes a method that the broker sends unasked.
func (s *Session) Understands(method amqp.Method) bool {
	switch method {
	case amqp.BasicCancel:
		return s.capabilities["consumer_cancel_notify"] == true
	case amqp.ConnectionBlocked, amqp.ConnectionUnblocked:
		return s.capabilities["connection.blocked"] == true
	}
	return true
}

// Accept takes a client through the handshake. If that fails with an *amqp.Error, the session is good for saying so.
func Accept(source io.Reader, sink io.Writer, profile *version.Profile) (*Session, error) {
	s := &Session{Reader: newReader(source, profile.MinFrameSize, profile.MaxMessageSize), Writer: newWriter(sink, profile.MinFrameSize)}
	header := make([]byte, len(protocolHeader))
	if _, err := io.ReadFull(s.source, header); err != nil {
		return s, err
	}
	if string(header) != protocolHeader && string(header) != "AMQP\x01\x01\x00\x09" { // 0-9, which RabbitMQ takes for 0-9-1
		_, _ = s.sink.WriteString(protocolHeader) // Flush has the error
		return s, errors.Join(errHandshake, s.Flush())
	}
	if err := s.logIn(profile); err != nil {
		return s, err
	}
	return s, s.agreeLimits(profile)
}

// exchange sends a method of the handshake, and reads the one that must follow.
func (s *Session) exchange(ask methodID, question func(*fields), expect methodID, answer func(*codec)) error {
	s.writeMethod(0, ask, question)
	if err := s.Flush(); err != nil {
		return err
	}
	kind, channel, payload, err := s.nextFrame()
	if err != nil {
		return err
	}
	c := codec{reading: true, data: payload}
	id := c.methodID()
	if answer(&c); kind != methodFrame || channel != 0 || id != expect || c.broken {
		return errHandshake
	}
	return nil
}

func serverProperties(profile *version.Profile) amqp.Table {
	capabilities := amqp.Table{}
	for name := range strings.FieldsSeq(`publisher_confirms exchange_exchange_bindings basic.nack consumer_cancel_notify
		connection.blocked consumer_priorities authentication_failure_close per_consumer_qos direct_reply_to`) {
		capabilities[name] = true
	}
	return amqp.Table{
		"product":      "RabbitMQ", // some clients choose their behaviour by it
		"version":      profile.Name + ".0",
		"platform":     "Warren",
		"information":  "A model of RabbitMQ, which keeps nothing on disk",
		"cluster_name": "warren",
		"capabilities": capabilities,
	}
}

func (s *Session) logIn(profile *version.Profile) error {
	var client amqp.Table
	var mechanism, response string
	err := s.exchange(start, func(f *fields) {
		f.constant(2, 9) // version 0-9
		f.table(new(serverProperties(profile)))
		f.long(new("PLAIN AMQPLAIN"))
		f.long(new("en_US"))
	}, startOK, func(c *codec) {
		c.table(&client)
		c.short(&mechanism)
		c.long(&response)
	})
	s.capabilities, _ = client["capabilities"].(amqp.Table)
	switch {
	case err != nil || isGuest(mechanism, response):
		return err
	case s.capabilities["authentication_failure_close"] != true:
		return errLogin
	}
	return amqp.Errorf(amqp.AccessRefused, "Login was refused using authentication mechanism %s. For details see the broker logfile.", mechanism)
}

func isGuest(mechanism, response string) bool {
	if mechanism == "PLAIN" {
		return response == "\x00"+amqp.User+"\x00"+amqp.User // RabbitMQ takes no identity to act as
	}
	login, c := amqp.Table{}, codec{reading: true, data: []byte(response)}
	for len(c.data) > 0 && !c.broken {
		c.readField(login)
	}
	return mechanism == "AMQPLAIN" && login["LOGIN"] == amqp.User && login["PASSWORD"] == amqp.User
}

func (s *Session) agreeLimits(profile *version.Profile) error {
	var frames uint32
	var seconds time.Duration
	err := s.exchange(tune, func(f *fields) {
		f.constant(2, channelMax)
		f.constant(4, frameMax)
		f.constant(2, heartbeat)
	}, tuneOK, func(c *codec) {
		number(c, 2, &s.channelMax)
		number(c, 4, &frames)
		number(c, 2, &seconds)
	})
	switch {
	case err != nil:
		return err
	case frames < uint32(profile.MinFrameSize) || frames > frameMax:
		return amqp.Errorf(amqp.NotAllowed, "negotiated frame_max = %d is not from %d to %d", frames, profile.MinFrameSize, frameMax)
	case s.channelMax == 0 || s.channelMax > channelMax:
		return amqp.Errorf(amqp.NotAllowed, "negotiated channel_max = %d is not from 1 to %d", s.channelMax, channelMax)
	}
	s.Reader.frameMax, s.Writer.frameMax, s.Heartbeat = int(frames), int(frames), seconds*time.Second
	return nil
}
