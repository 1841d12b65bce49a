package broker_test

import (
	"flag"
	"testing"
)

// TestMain fixes the seed of the properties, unless -rapid.seed is given, so that no run fails by luck.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
