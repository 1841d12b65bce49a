// Command bench measures the warren command, and prints each figure beside its target. Run it with make bench.
// It must know Warren only as a user does: by its command line, its files and its output.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
)

func main() {
	log.SetFlags(0)
	var l lab
	flag.StringVar(&l.warren, "warren", ".bin/warren", "the command to measure")
	flag.StringVar(&l.ceiling, "ceiling", ".bin/ceiling", "the empty event loop")
	flag.StringVar(&l.goTests, "tests", ".bin/gotest", "the tests that use warrentest")
	flag.StringVar(&l.scenarios, "scenarios", "scenarios/bench", "the `folder` of single.yaml and the like")
	flag.StringVar(&l.scratch, "keep", "", "generate the inputs in this `folder`, and leave them there")
	pattern := flag.String("rows", ".*", "measure only the rows whose whole name matches this `regexp`")
	flag.Parse()
	if err := measureRows(&l, *pattern); err != nil {
		log.Fatal("bench: ", err)
	}
}

func measureRows(l *lab, pattern string) error {
	names, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !names.MatchString(r.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no row is named %q", pattern)
	}
	if l.scratch == "" {
		if l.scratch, err = os.MkdirTemp("", "warren-bench"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(l.scratch) }() // the system clears its own in time
	}
	if err := os.MkdirAll(l.scratch, 0o755); err != nil {
		return err
	}

	const layout = "%-11s %-46s %9s  %-16s %-7s %s\n"
	fmt.Printf(layout, "row", "work", "figure", "target", "", "from")
	for _, r := range chosen {
		l.row = r.name
		f, verdict := r.measure(l), "MISSED"
		if l.err != nil {
			return fmt.Errorf("%s: %w", r.name, l.err)
		}
		if f.met {
			verdict = "met"
		}
		fmt.Printf(layout, r.name, r.work, f.value, f.target, verdict, f.from)
	}
	return nil
}
