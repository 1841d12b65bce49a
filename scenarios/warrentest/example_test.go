package warrentest_test

import (
	"fmt"
	"log"

	"github.com/warren/warren/scenarios/warrentest"
)

// In a test, end with Check(t) in place of Explore.
func Example() {
	result, err := warrentest.Load("examples/billing.yaml").Handle("billing", func(d *warrentest.Delivery) error {
		if claimed, err := d.Cache.SetNX(d.ID, "", 0); !claimed {
			return err
		}
		return d.Apply()
	}).Explore()
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range result.Violations {
		fmt.Println(result.Verdict, v.Property, v.Queue, v.Cause)
	}
	// Output: fail no-loss billing not-applied
}
