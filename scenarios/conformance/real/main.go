// Command real holds the model against real RabbitMQ brokers, which it starts on loopback: first the transcripts,
// then random scripts. It also has `warren check` judge what a crash of one does. `make conformance` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/warren/warren/scenarios/conformance"
	"github.com/warren/warren/scenarios/conformance/rabbit"
)

var (
	scripts  = flag.Int("scripts", 1000, "play this many random scripts on each version")
	seed     = flag.Uint64("seed", 1, "of the first random script")
	only     = flag.String("version", "", "use only this version, 3.10 or 4.2")
	record   = flag.Bool("record", false, "write the real brokers' answers into the transcripts, and do nothing else")
	warren   = flag.String("warren", ".bin/warren", "the command")
	parallel = flag.Int("jobs", 16, "play this many cases at once")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, paths []string) error {
	var transcripts []*conformance.Transcript
	var cases []*conformance.Case
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		t, err := conformance.Parse(path, string(text))
		if err != nil {
			return err
		}
		transcripts, cases = append(transcripts, t), append(cases, t.Cases...)
	}
	wanted := slices.DeleteFunc(slices.Clone(rabbit.Releases), func(r rabbit.Release) bool { return *only != "" && r.Version != *only })
	if len(wanted) == 0 || *parallel < 1 {
		return errors.New("-version must be 3.10 or 4.2, and -jobs at least 1")
	}
	var problems error
	for i := range wanted {
		problems = errors.Join(problems, wanted[i].Locate())
	}
	if problems != nil {
		return problems
	}
	for _, r := range wanted {
		problems = errors.Join(problems, r.With(ctx, func(n *rabbit.Node) error {
			real := &conformance.Target{Version: n.Version, Connect: n.Connect, Pause: 15 * time.Millisecond, RaftPause: 60 * time.Millisecond}
			if *record {
				return each(ctx, len(cases), func(i int) error { return real.Record(cases[i]) })
			}
			return errors.Join(checkTranscripts(ctx, real, cases), playRandom(ctx, real), checkCrashes(ctx, n))
		}))
	}
	for i, t := range transcripts {
		if *record && problems == nil {
			problems = os.WriteFile(paths[i], []byte(t.String()), 0o644)
		}
	}
	return problems
}

// each does a number of jobs, several at once, and prints the errors as they come.
func each(ctx context.Context, count int, job func(i int) error) error {
	var next, failures atomic.Int64
	var workers sync.WaitGroup
	for range *parallel {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(count) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if err := job(int(i)); err != nil {
					failures.Add(1)
					fmt.Println(err)
				}
			}
		})
	}
	if workers.Wait(); failures.Load() > 0 {
		return fmt.Errorf("%d of %d failed", failures.Load(), count)
	}
	return ctx.Err()
}

func checkTranscripts(ctx context.Context, real *conformance.Target, cases []*conformance.Case) error {
	var passed atomic.Int64
	patient := *real
	patient.Pause, patient.RaftPause = 4*real.Pause, 4*real.RaftPause
	err := each(ctx, len(cases), func(i int) (err error) {
		if real.Check(cases[i]) != nil { // it may only have been slow
			err = patient.Check(cases[i])
		}
		if err == nil {
			passed.Add(1)
		}
		return err
	})
	fmt.Printf("RabbitMQ %s: %d of %d transcripts play as recorded\n", real.Version, passed.Load(), len(cases))
	return err
}

func playRandom(ctx context.Context, real *conformance.Target) error {
	var verdicts [conformance.Differs + 1]atomic.Int64
	err := each(ctx, *scripts, func(i int) error {
		model, stop, err := conformance.StartModel(real.Version, 1)
		if err != nil {
			return err
		}
		defer stop()
		verdict, difference := conformance.Compare(conformance.Random(*seed+uint64(i)), real, model)
		if verdicts[verdict].Add(1); verdict == conformance.Differs {
			return errors.New(difference)
		}
		return nil
	})
	fmt.Printf("RabbitMQ %s: of %d random scripts from seed %d, %d agree, %d agree on a retry, and %d differ\n", real.Version, *scripts, *seed,
		verdicts[conformance.Agrees].Load(), verdicts[conformance.AgreesOnRetry].Load(), verdicts[conformance.Differs].Load())
	return err
}
