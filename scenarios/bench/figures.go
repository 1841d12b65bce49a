package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"
)

// figure is what a row found.
type figure struct {
	value, target string
	met           bool
	from          string // the measurements behind the value
}

// measure takes a figure.
type measure func(*lab) figure

// job prepares the input for a command of some size.
type job func(l *lab, size int) command

const (
	rounds = 3
	// patience ends the rounds early: a run that long varies little.
	patience = 10 * time.Second
)

// inTurns runs each command once a round, which spreads any drift in the machine's speed over all of them.
// It returns the sample of median time of each.
func (l *lab) inTurns(commands ...command) []sample {
	samples := make([][]sample, len(commands))
	for range rounds {
		var longest float64
		for i, c := range commands {
			s := l.run(c)
			samples[i], longest = append(samples[i], s), max(longest, s.seconds)
		}
		if longest > patience.Seconds() {
			break
		}
	}
	medians := make([]sample, len(commands))
	for i, all := range samples {
		slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
		medians[i] = all[len(all)/2]
	}
	return medians
}

func (l *lab) runSeeds(file string, seeds int) command {
	return l.simulate("run", filepath.Join(l.scenarios, file), seeds, "--json")
}

// ofCeiling compares a scenario's messages a second with the empty event loop's.
func ofCeiling(file string, seeds int, slowest float64) measure {
	return func(l *lab) figure {
		samples := l.inTurns(command{program: l.ceiling, cores: 1}, l.runSeeds(file, seeds))
		var ceiling float64
		var result struct {
			Scenarios [1]struct{ Messages struct{ Applied float64 } }
		}
		l.decode(samples[0], &ceiling)
		l.decode(samples[1], &result)
		rate := result.Scenarios[0].Messages.Applied / samples[1].seconds
		from := fmt.Sprintf("%.0f of %.0f messages/s", rate, ceiling)
		if seeds > 1 {
			from += fmt.Sprintf(", %.0f seeds/s", float64(seeds)/samples[1].seconds)
		}
		return figure{fmt.Sprintf("1/%.1f", ceiling/rate), fmt.Sprintf("at least 1/%g", slowest), ceiling/rate <= slowest, from}
	}
}

// onTwoCores compares two cores with one.
func onTwoCores(file string, seeds int, least float64) measure {
	return func(l *lab) figure {
		one, two := l.runSeeds(file, seeds), l.runSeeds(file, seeds)
		two.cores = 2
		samples := l.inTurns(one, two)
		gain := samples[0].seconds / samples[1].seconds
		return figure{fmt.Sprintf("%.2fx", gain), fmt.Sprintf("at least %gx", least), gain >= least, bothTimes(samples)}
	}
}

// tenfold compares the time of a job with that of a tenth of it.
func tenfold(prepare job, size int) measure {
	const most = 15
	return func(l *lab) figure {
		samples := l.inTurns(prepare(l, size/10), prepare(l, size))
		growth := samples[1].seconds / samples[0].seconds
		return figure{fmt.Sprintf("%.1fx", growth), fmt.Sprintf("at most %dx", most), growth <= most, bothTimes(samples)}
	}
}

func bothTimes(samples []sample) string {
	return fmt.Sprintf("%.2f s, then %.2f s", samples[0].seconds, samples[1].seconds)
}

// seedsASecond times one of the Go tests.
func seedsASecond(test string, seeds int, least float64) measure {
	return func(l *lab) figure {
		rate := float64(seeds) / l.inTurns(goTesting(test, seeds)(l, 100))[0].seconds
		return figure{fmt.Sprintf("%.0f/s", rate), fmt.Sprintf("at least %g/s", least), rate >= least, ""}
	}
}

// within times a job, from the start of its process to the end.
func within(prepare job, size int, limit time.Duration) measure {
	return func(l *lab) figure {
		seconds := l.inTurns(prepare(l, size))[0].seconds
		return figure{fmt.Sprintf("%.0f ms", 1000*seconds), fmt.Sprintf("under %d ms", limit.Milliseconds()), seconds < limit.Seconds(), ""}
	}
}

// fitsIn takes a job's peak resident size.
func fitsIn(prepare job, size int, gigabytes float64) measure {
	return func(l *lab) figure {
		s := l.run(prepare(l, size))
		peak := s.peakBytes / 1e9
		return figure{fmt.Sprintf("%.2f GB", peak), fmt.Sprintf("at most %g GB", gigabytes), peak > 0 && peak <= gigabytes, fmt.Sprintf("%.1f s", s.seconds)}
	}
}

// levelMemory compares the peak resident size of a job with that of a tenth of it.
func levelMemory(prepare job, size int) measure {
	const most = 1.2 // a collector that falls behind for a moment adds some megabytes
	return func(l *lab) figure {
		leastPeak := func(c command) float64 {
			least := math.Inf(1)
			for range rounds {
				least = min(least, l.run(c).peakBytes)
			}
			return least
		}
		small, large := leastPeak(prepare(l, size/10)), leastPeak(prepare(l, size))
		return figure{
			fmt.Sprintf("%.2fx", large/small), fmt.Sprintf("at most %gx", most), large/small <= most,
			fmt.Sprintf("%.0f MB, then %.0f MB", small/1e6, large/1e6),
		}
	}
}
