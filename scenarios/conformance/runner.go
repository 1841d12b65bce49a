package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	caseTimeout    = 60 * time.Second
	confirmTimeout = 5 * time.Second
)

// runner plays one case.
type runner struct {
	ctx         context.Context
	target      *Target
	pause       time.Duration
	names       *names
	connections map[string]*connection
}

type connection struct {
	*amqp.Connection
	closed   chan *amqp.Error
	channels map[string]*channel
}

// play runs a case and returns the result of each step.
func (t *Target) play(c *Case) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), caseTimeout)
	defer cancel()
	r := &runner{ctx, t, t.Pause, newNames(c), map[string]*connection{}}
	defer r.cleanUp()
	var results []string
	for _, s := range c.steps {
		if kind := s.options["x-queue-type"]; kind == "quorum" || kind == "stream" {
			r.pause = t.RaftPause
		}
		result, err := r.play(&s.command)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return results, fmt.Errorf("%s: %s: %w", c.Name, s.text, err)
		}
		results = append(results, result)
	}
	return results, nil
}

// play runs one command, lets the broker go quiet and gathers the result.
func (r *runner) play(c *command) (string, error) {
	ch, err := r.channel(c)
	if err != nil {
		return "", err
	}
	result, err := r.execute(ch, c)
	if err != nil && !ch.IsClosed() && !r.connections[c.connection].IsClosed() {
		return "", err
	}
	var words []string
	if err == nil && result != "" {
		words = append(words, result)
	}
	if c.op != "recv" && c.op != "count" {
		r.settle(ch)
	}
	words = slices.Concat(words, ch.takeNotices(), r.reapClosed())
	if len(words) == 0 {
		return resultOK, err
	}
	return strings.Join(words, " "), nil
}

// channel returns the command's channel, opening it and its connection if need be.
func (r *runner) channel(c *command) (*channel, error) {
	conn := r.connections[c.connection]
	if conn == nil {
		raw, err := r.target.dial(r.ctx)
		if err != nil {
			return nil, err
		}
		conn = &connection{raw, raw.NotifyClose(make(chan *amqp.Error, 1)), map[string]*channel{}}
		r.connections[c.connection] = conn
	}
	if conn.channels[c.channel] == nil {
		ch, err := openChannel(conn.Connection)
		if err != nil {
			return nil, err
		}
		conn.channels[c.channel] = ch
	}
	return conn.channels[c.channel], nil
}

// settle waits for the effects of the last command on active: a round trip to
// get it processed, a pause for the queues, and round trips to flush deliveries.
func (r *runner) settle(active *channel) {
	// If the command has closed the channel, the library can write a request after its close-ok, which costs the connection.
	time.Sleep(r.pause / 5)
	active.ping()
	time.Sleep(r.pause)
	active.ping()
	for _, conn := range r.connections {
		for _, ch := range conn.channels {
			ch.ping()
		}
	}
	time.Sleep(r.pause / 5)
}

// reapClosed forgets closed connections and channels and returns their errors.
func (r *runner) reapClosed() []string {
	var errs []string
	for _, name := range slices.Sorted(maps.Keys(r.connections)) {
		conn := r.connections[name]
		for _, chName := range slices.Sorted(maps.Keys(conn.channels)) {
			if ch := conn.channels[chName]; ch.IsClosed() {
				if e := r.await(ch.closed); e != nil && !conn.IsClosed() {
					errs = append(errs, renderError("channel", e))
				}
				delete(conn.channels, chName)
			}
		}
		if conn.IsClosed() {
			if e := r.await(conn.closed); e != nil {
				errs = append(errs, renderError("connection", e))
			}
			delete(r.connections, name)
		}
	}
	return errs
}

func (r *runner) await(closed <-chan *amqp.Error) *amqp.Error {
	select {
	case e := <-closed:
		return e
	case <-r.ctx.Done():
		return nil
	}
}

// cleanUp closes the case's connections and deletes what it declared, as far as it can.
func (r *runner) cleanUp() {
	for name, conn := range r.connections {
		_ = conn.Close()
		delete(r.connections, name)
	}
	attempt := func(remove func(*channel)) {
		if ch, err := r.channel(&command{}); err == nil {
			remove(ch)
			r.reapClosed()
		}
	}
	for name := range r.names.queues {
		attempt(func(ch *channel) { _, _ = ch.QueueDelete(name, false, false, false) })
	}
	for name := range r.names.exchanges {
		attempt(func(ch *channel) { _ = ch.ExchangeDelete(name, false, false) })
	}
	for _, conn := range r.connections {
		_ = conn.Close()
	}
}
