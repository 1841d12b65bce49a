package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

const ownSeedsUsage = "run `N` seeds (default: the scenario's own number, or 100)"

func runCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE|DIR|NAME...",
		Short: "Run scenarios over many seeds",
		Example: `  warren run billing.yaml --seeds 1000 --html
  warren run billing.yaml --set consumers.billing.prefetch=50
  warren run billing.yaml --failpoint 'consumer/after-effect=2*off->1*panic' --for 60s
  warren run scenarios/ --seed-from "$GITHUB_SHA" --junit results.xml
  warren run repros/ --against billing.yaml
  warren run --library`,
	}
	flags, selection, out := cmd.Flags(), takeScenarios(cmd), addOutputFlags(cmd, outcome)
	readOptions := takeSeeds(cmd, scenarios.MaxSeeds, ownSeedsUsage, "write repro files and the page under `DIR`")
	flags.BoolVar(&selection.Library, "library", false, "run every built-in scenario")
	addAgainstFlag(cmd, selection)
	searchFor := addTimeFlag(cmd, "for", "run as many seeds as fit in `TIME`, which the scenarios share")
	seedFrom := flags.String("seed-from", "", "begin at a seed made from `TEXT`, such as a commit's hash")
	shard := flags.String("shard", "", "run only share `I/N` of the seeds, to be merged later")
	shrink := flags.Bool("shrink", true, "cut each failure down to the fewest faults and messages")
	fix := flags.Bool("fix", true, "look for settings under which a failing scenario passes")
	html := flags.Bool("html", false, "write one page of everything, as report.html")
	for _, rivals := range [][]string{{"seed", "seeds", "for"}, {"seed", "seed-from"}, {"for", "shard"}, {"library", "against"}} {
		cmd.MarkFlagsMutuallyExclusive(rivals...)
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions()
		if err == nil && *shard != "" {
			options.Shard, err = scenarios.ParseShard(*shard)
		}
		if err == nil && flags.Changed("for") && *searchFor < time.Millisecond {
			err = errors.New("--for must be at least 1ms")
		}
		if err != nil {
			return err
		}
		selection.Arguments, selection.Skip = args, options.Out
		loaded, err := scenarios.Load(*selection)
		if err == nil {
			options.Baseline, err = out.readBaseline(len(loaded))
		}
		if err != nil {
			return err
		}
		options.For, options.SeedFrom = *searchFor/time.Duration(len(loaded)), *seedFrom
		if options.Shrink, options.Fix, options.SkipExpected, options.Exhibit = *shrink, *fix, selection.Library, *html; *html {
			out.pageFolder = options.Out
		}
		for _, s := range loaded {
			result, unwritten := s.Run(cmd.Context(), options)
			out.add(result, len(loaded))
			err = errors.Join(err, unwritten)
		}
		return errors.Join(err, out.finish())
	}
	return cmd
}
