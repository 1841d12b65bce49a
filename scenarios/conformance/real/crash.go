package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/conformance/rabbit"
)

const (
	crashMessages = 20_000
	crashWindow   = 200
)

// logLine is what an application would log. It uses none of Warren's code, as a user's could not.
type logLine struct {
	At      time.Time `json:"at"`
	Event   string    `json:"event"`
	Message int       `json:"message,omitempty"`
	Queue   string    `json:"queue,omitempty"`
}

// shop publishes persistent messages to a node that is killed half way, and then consumes what that has kept.
type shop struct {
	node     *rabbit.Node
	queue    string
	confirms bool
	log      []logLine
	sent     int
	owed     int
}

// checkCrashes wants `warren check` to find a loss without confirms, and none with them.
func checkCrashes(ctx context.Context, n *rabbit.Node) (problems error) {
	for _, want := range []struct {
		queue    string
		confirms bool
		verdict  string
	}{{"without-confirms", false, "fail"}, {"with-confirms", true, "pass"}} {
		s := &shop{node: n, queue: want.queue, confirms: want.confirms}
		if err := s.run(ctx); err != nil {
			return err
		}
		verdict, lost, err := s.check()
		fmt.Printf("RabbitMQ %s, killed in mid-run, %s: %s, with %d of %d messages lost\n", n.Version, want.queue, verdict, lost, s.sent)
		if problems = errors.Join(problems, err); verdict != want.verdict || lost == 0 != want.confirms {
			problems = errors.Join(problems, fmt.Errorf("the history %s should %s no-loss", want.queue, want.verdict))
		}
	}
	return problems
}

func (s *shop) note(event string, message int) {
	s.log = append(s.log, logLine{time.Now(), event, message, s.queue})
}

func (s *shop) run(ctx context.Context) error {
	killed := make(chan error, 1)
	crash := func() { go func() { killed <- s.node.Kill() }() }
	if err := s.withChannel(func(ch *amqp.Channel) error { return s.publish(ctx, ch, crash) }); s.sent <= crashMessages/2 {
		return fmt.Errorf("the node failed before it was killed: %w", err)
	}
	if err := <-killed; err != nil {
		return err
	}
	if err := s.node.Start(ctx); err != nil {
		return err
	}
	return s.withChannel(func(ch *amqp.Channel) error { return errors.Join(s.publish(ctx, ch, nil), s.consume(ch)) })
}

func (s *shop) withChannel(use func(*amqp.Channel) error) error {
	connection, err := amqp.DialConfig("amqp://localhost", amqp.Config{Dial: func(string, string) (net.Conn, error) { return s.node.Connect() }})
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }() // the node may be dead
	ch, err := connection.Channel()
	if err == nil {
		_, err = ch.QueueDeclare(s.queue, true, false, false, false, nil)
	}
	if err == nil && s.confirms {
		err = ch.Confirm(false)
	}
	if err != nil {
		return err
	}
	return use(ch)
}

// publish goes on from the first message that is not owed. Given a crash, it sets that off half way and publishes until it fails.
func (s *shop) publish(ctx context.Context, ch *amqp.Channel, crash func()) error {
	var waiting []*amqp.DeferredConfirmation
	for next := s.owed + 1; crash != nil || s.owed < max(s.sent, crashMessages); {
		if len(waiting) < crashWindow && (crash != nil || next <= max(s.sent, crashMessages)) {
			if next > s.sent {
				s.sent++
				s.note("sent", next)
			}
			confirm, err := ch.PublishWithDeferredConfirmWithContext(ctx, "", s.queue, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: fmt.Append(nil, next)})
			if err != nil {
				return err
			}
			if waiting, next = append(waiting, confirm), next+1; next == crashMessages/2+1 && crash != nil {
				crash()
			}
			if s.confirms {
				continue
			}
		}
		if s.confirms && !waiting[0].Wait() {
			return errors.New("a publish was not confirmed")
		}
		waiting, s.owed = waiting[1:], s.owed+1
		s.note("owed", s.owed)
	}
	return nil
}

// consume applies each message once, until none has come for a while.
func (s *shop) consume(ch *amqp.Channel) error {
	deliveries, err := ch.Consume(s.queue, "", true, false, false, false, nil)
	for applied := map[int]bool{}; err == nil; {
		select {
		case d := <-deliveries:
			var message int
			if err = json.Unmarshal(d.Body, &message); !applied[message] {
				applied[message] = true
				s.note("applied", message)
			}
		case <-time.After(3 * time.Second):
			s.log = append(s.log, logLine{At: time.Now(), Event: "end"})
			return nil
		}
	}
	return err
}

func (s *shop) check() (verdict string, lost int, err error) {
	var text []byte
	for _, line := range s.log {
		encoded, _ := json.Marshal(line) // it is plain data
		text = append(append(text, encoded...), '\n')
	}
	path := filepath.Join(s.node.Folder, s.queue+".jsonl")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return "", 0, err
	}
	cmd := exec.Command(*warren, "check", path, "--json")
	cmd.Stderr = os.Stderr
	output, failure := cmd.Output()
	var result struct {
		Scenarios [1]struct {
			Verdict  string
			Messages struct{ Lost int }
		}
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return "", 0, errors.Join(failure, err)
	}
	return result.Scenarios[0].Verdict, result.Scenarios[0].Messages.Lost, nil
}
