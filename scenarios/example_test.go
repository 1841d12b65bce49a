package scenarios_test

import (
	"context"
	"fmt"
	"log"

	"github.com/warren/warren/scenarios"
)

func Example() {
	loaded, err := scenarios.Load(scenarios.Selection{
		Arguments: []string{"lost-ack-unique-key"},
		Sets:      []string{"consumers.ledger.idempotency=none"},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := loaded[0].Run(context.Background(), scenarios.Options{Seeds: 20})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range result.Violations {
		fmt.Println(result.Verdict, v.Property, v.Queue, v.Cause)
	}
	// Output: fail idempotent debits consumer-lost
}
