// Command bench times the warren command on one core, beside an event loop that does nothing else,
// and prints the ratios. Run it with make bench.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const rounds = 3

var benchmarks = []struct {
	file  string
	seeds int
}{{"single.yaml", 1}, {"mirrored.yaml", 1}, {"failover.yaml", 2000}}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: bench WARREN CEILING FOLDER")
	}
	warren, ceiling, folder := os.Args[1], os.Args[2], os.Args[3]

	// Taking turns spreads any drift in the machine's speed over all of them.
	var ceilings []float64
	rates, seconds := make([][]float64, len(benchmarks)), make([][]float64, len(benchmarks))
	for range rounds {
		output, _ := onOneCore(ceiling)
		rate, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
		if err != nil {
			log.Fatal(err)
		}
		ceilings = append(ceilings, rate)
		for i, b := range benchmarks {
			output, took := onOneCore(warren, "run", filepath.Join(folder, b.file), "--seeds", strconv.Itoa(b.seeds), "--jobs", "1", "--json")
			rates[i], seconds[i] = append(rates[i], messagesApplied(output)/took), append(seconds[i], took)
		}
	}

	fmt.Printf("%-16s %12s %10s %9s\n", "", "messages/s", "of ceiling", "seeds/s")
	fmt.Printf("%-16s %12.0f\n", "empty event loop", median(ceilings))
	for i, b := range benchmarks {
		ratio := fmt.Sprintf("1/%.1f", median(ceilings)/median(rates[i]))
		fmt.Printf("%-16s %12.0f %10s %9.1f\n", b.file, median(rates[i]), ratio, float64(b.seeds)/median(seconds[i]))
	}
}

func onOneCore(program string, args ...string) (output []byte, seconds float64) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
	return output, time.Since(start).Seconds()
}

func messagesApplied(output []byte) float64 {
	var result struct {
		Scenarios []struct{ Messages struct{ Applied float64 } }
	}
	if err := json.Unmarshal(output, &result); err != nil {
		log.Fatal(err)
	}
	return result.Scenarios[0].Messages.Applied
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
