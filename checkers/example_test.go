package checkers_test

import (
	"fmt"

	"github.com/warren/warren/checkers"
	"github.com/warren/warren/sim/history"
)

// A producer tells its caller that a message is safe, and then the message expires.
func Example() {
	const billing, checkout = 1, 1
	cast := &history.Cast{
		Queues:  []string{billing: "billing"},
		Clients: []history.Client{checkout: {Name: "checkout", Group: history.NoGroup}},
		Routes:  []history.Route{{{Queue: billing}}},
	}
	suite := checkers.NewSuite(cast)
	suite.Read([]history.Event{
		{Kind: history.Sent, Message: 1, Client: checkout},
		{Kind: history.Owed, Message: 1, Client: checkout},
		{Kind: history.Removed, Message: 1, Queue: billing, Branch: billing, Cause: history.Expired},
	})
	for _, v := range suite.Judge(true).Violations {
		fmt.Printf("%s in %s: %s (%s)\n", v.Property, cast.Queues[v.Queue], v.Message, v.Cause)
	}
	// Output: no-loss in billing: m1 (expired)
}
