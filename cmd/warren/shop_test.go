package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// shop is a program for `warren serve` to run. Its arguments are any of publish, consume, report, twice and give-up.
func shop() {
	does := func(what string) bool { return slices.Contains(os.Args, what) }
	open := func(variable string) (*amqp.Channel, error) {
		connection, err := amqp.Dial(os.Getenv(variable))
		if err != nil {
			return nil, err
		}
		return connection.Channel()
	}
	reports, err := open("WARREN_URL")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("shop starts with seed", os.Getenv("WARREN_SEED"))
	for sent := 0; ; time.Sleep(20 * time.Millisecond) {
		ch, err := open("AMQP_URL")
		if err != nil || ch.Confirm(false) != nil {
			continue
		}
		for ; does("publish") && sent < 5; sent++ {
			if confirm, err := ch.PublishWithDeferredConfirm("", "work", false, false, amqp.Publishing{Body: fmt.Append(nil, "order ", sent+1)}); err != nil || !confirm.Wait() {
				break
			}
		}
		if does("give-up") && sent < 5 {
			time.Sleep(time.Minute)
		}
		if !does("consume") && sent == 5 {
			return
		}
		deliveries, err := ch.Consume("work", "", false, false, false, false, nil)
		if err != nil {
			continue
		}
		for d := range deliveries {
			if report := (amqp.Publishing{Body: d.Body, Headers: amqp.Table{"once": "row"}}); does("report") {
				if does("twice") {
					report.Headers = nil
				}
				if err := reports.Publish("warren", "applied", false, false, report); err != nil {
					log.Fatal(err)
				}
			}
			_ = d.Ack(false) // it will come again
		}
	}
}
