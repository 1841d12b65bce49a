package main

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func runCommand(outcome *reports.Outcome) *cobra.Command {
	var (
		selection scenarios.Selection
		options   scenarios.Options
		seed      uint64
		searchFor time.Duration
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "run FILE|DIR|NAME...",
		Short: "Run scenarios over many seeds",
		Example: `  warren run billing.yaml --seeds 1000
  warren run billing.yaml --set consumers.billing.prefetch=50
  warren run billing.yaml --for 60s
  warren run billing.yaml --failpoint 'consumer/after-effect=2*off->1*panic'
  warren run --library`,
	}
	flags := cmd.Flags()
	flags.BoolVar(&selection.Library, "library", false, "run every built-in scenario")
	flags.IntVar(&options.Seeds, "seeds", 0, "run seeds 1 to `N` (default: the scenario's own number, or 100)")
	flags.Uint64Var(&seed, "seed", 0, "run only seed `S`")
	flags.DurationVar(&searchFor, "for", 0, "run seeds from 1 on for this `TIME`, shared among the scenarios")
	flags.BoolVar(&options.Shrink, "shrink", true, "cut each failure down to the fewest faults and messages")
	flags.BoolVar(&options.Fix, "fix", true, "look for settings under which a failing scenario passes")
	flags.IntVar(&options.Jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` seeds at once")
	flags.StringVar(&options.Out, "out", defaultOut, "write repro files under `DIR`")
	addSetFlags(cmd, &selection)
	addJSONFlag(cmd, &asJSON)
	cmd.MarkFlagsMutuallyExclusive("seed", "seeds", "for")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case flags.Changed("seeds") && (options.Seeds < 1 || options.Seeds > scenarios.MaxSeeds):
			return fmt.Errorf("--seeds must be from 1 to %d", scenarios.MaxSeeds)
		case options.Jobs < 1 || options.Jobs > maxJobs:
			return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
		case flags.Changed("for") && searchFor < time.Millisecond:
			return errors.New("--for must be at least 1ms")
		case options.Out == "":
			return errors.New("--out needs a folder")
		case flags.Changed("seed"):
			options.Seed = &seed
		}
		selection.Arguments, selection.Skip = args, options.Out
		loaded, err := scenarios.Load(selection)
		if err != nil {
			return err
		}
		options.For, options.SkipExpected = searchFor/time.Duration(len(loaded)), selection.Library
		detail := reports.Surprises
		if len(loaded) == 1 {
			detail = reports.Figures
		}
		var results []*reports.Result
		var unwritten error
		for _, s := range loaded {
			result, err := s.Run(cmd.Context(), options)
			results, unwritten, *outcome = append(results, result), errors.Join(unwritten, err), max(*outcome, result.Outcome())
			if asJSON {
				cmd.PrintErrln(result.Headline())
			} else {
				fmt.Print(result.Text(detail))
			}
		}
		if asJSON {
			return errors.Join(unwritten, reports.WriteJSON(cmd.OutOrStdout(), results))
		}
		if len(results) > 1 {
			fmt.Println(reports.Summary(results))
		}
		return unwritten
	}
	return cmd
}
