package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warren/warren/scenarios/conformance/rabbit"
)

// againstRabbitMQ compares `warren serve` with a real node, under one client that uses whatever cores they leave it.
func againstRabbitMQ(least float64) measure {
	return func(l *lab) figure {
		release, target := rabbit.Releases[len(rabbit.Releases)-1], fmt.Sprintf("at least %gx", least)
		if err := release.Locate(); err != nil {
			return figure{"not taken", target, false, err.Error()}
		}
		var ours, theirs []float64
		l.err = l.serving(func(model func() (net.Conn, error)) error {
			return release.With(context.Background(), func(real *rabbit.Node) error {
				for range rounds {
					a, errOurs := confirmedASecond(model)
					b, errTheirs := confirmedASecond(real.Connect)
					if ours, theirs = append(ours, a), append(theirs, b); errOurs != nil || errTheirs != nil {
						return errors.Join(errOurs, errTheirs)
					}
				}
				return nil
			})
		})
		if l.err != nil {
			return figure{}
		}
		a, b := slices.Sorted(slices.Values(ours))[rounds/2], slices.Sorted(slices.Values(theirs))[rounds/2]
		return figure{fmt.Sprintf("%.1fx", a/b), target, a/b >= least, fmt.Sprintf("%.0f against %.0f messages/s", a, b)}
	}
}

func (l *lab) serving(use func(connect func() (net.Conn, error)) error) error {
	server := exec.Command(l.warren, "serve", "--listen", "127.0.0.1:0")
	output, err := server.StdoutPipe()
	if err = cmp.Or(err, server.Start()); err != nil {
		return err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }() // it only ends by being killed
	ready, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("warren serve did not start: %w", err)
	}
	return use(func() (net.Conn, error) {
		return net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(ready))
	})
}

// confirmedASecond publishes persistent messages of 100 bytes to a durable classic queue, with a window of confirms.
func confirmedASecond(connect func() (net.Conn, error)) (float64, error) {
	const messages, window = 100_000, 256
	connection, err := amqp.DialConfig("amqp://localhost", amqp.Config{Dial: func(string, string) (net.Conn, error) { return connect() }})
	if err != nil {
		return 0, err
	}
	defer func() { _ = connection.Close() }() // the figure is taken
	ch, err := connection.Channel()
	if err != nil {
		return 0, err
	}
	if _, err = ch.QueueDeclare("bench", true, false, false, false, nil); err == nil {
		err = ch.Confirm(false)
	}
	confirms, message, start := ch.NotifyPublish(make(chan amqp.Confirmation, window)), amqp.Publishing{DeliveryMode: amqp.Persistent, Body: make([]byte, 100)}, time.Now()
	for i := 0; i < messages+window && err == nil; i++ {
		if i >= window && !(<-confirms).Ack {
			return 0, errors.New("a publish was not confirmed")
		}
		if i < messages {
			err = ch.Publish("", "bench", false, false, message)
		}
	}
	rate := messages / time.Since(start).Seconds()
	if err == nil {
		_, err = ch.QueueDelete("bench", false, false, false)
	}
	return rate, err
}
