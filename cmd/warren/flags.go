package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/library"
)

const (
	defaultOut = "warren-out"
	maxJobs    = 1024
)

var errNoCommand = errors.New("no command given")

// takeScenarios gives a command the flags that change its scenarios, and completes their names.
func takeScenarios(cmd *cobra.Command) *scenarios.Selection {
	selection, flags := &scenarios.Selection{}, cmd.Flags()
	flags.StringArrayVar(&selection.Sets, "set", nil, "change a setting, as in consumers.billing.prefetch=50 (`PATH=VALUE`; may be repeated)")
	flags.StringArrayVar(&selection.Failpoints, "failpoint", nil, "set a failpoint, as in 'consumer/after-effect=2*off->1*panic' (`SITE=TERMS`; once for each site)")
	_ = cmd.RegisterFlagCompletionFunc("failpoint", cobra.FixedCompletions(scenarios.FailpointPrefixes(), cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.ValidArgsFunction = func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		// A shell offers files only if there is nothing else, so those that are here come first.
		if files, _ := os.ReadDir("."); slices.ContainsFunc(files, func(f os.DirEntry) bool { return strings.HasPrefix(f.Name(), typed) }) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return slices.DeleteFunc(slices.Clone(library.Names()), func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
	}
	return selection
}

func addAgainstFlag(cmd *cobra.Command, selection *scenarios.Selection) {
	cmd.Flags().StringVar(&selection.Against, "against", "", "put the repro files' faults on the settings of `SCENARIO`")
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "write the result to standard output as JSON")
}

func addTimeFlag(cmd *cobra.Command, name, usage string) *time.Duration {
	length := new(time.Duration)
	cmd.Flags().Var((*scenarios.TimeFlag)(length), name, usage)
	return length
}

// takeSeeds gives a command --seed, --seeds, --jobs and --out. Call what it returns once they are parsed.
func takeSeeds(cmd *cobra.Command, mostSeeds int, seedsUsage, outUsage string) func() (scenarios.Options, error) {
	options, flags := scenarios.Options{Progress: reports.NewProgress(os.Stderr)}, cmd.Flags()
	seed := flags.Uint64("seed", 0, "use only seed `S`")
	flags.IntVar(&options.Seeds, "seeds", 0, seedsUsage)
	flags.IntVar(&options.Jobs, "jobs", runtime.GOMAXPROCS(0), "run `N` seeds at once")
	flags.StringVar(&options.Out, "out", defaultOut, outUsage)
	cmd.MarkFlagsMutuallyExclusive("seed", "seeds")
	return func() (scenarios.Options, error) {
		switch {
		case flags.Changed("seeds") && (options.Seeds < 1 || options.Seeds > mostSeeds):
			return options, fmt.Errorf("--seeds must be from 1 to %d", mostSeeds)
		case options.Jobs < 1 || options.Jobs > maxJobs:
			return options, fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
		case flags.Changed("seed"):
			options.Seed = seed
		}
		return options, nil
	}
}

// refuseEmptyFlags keeps a variable that CI has not set from quietly turning a flag off.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

func printPaths(cmd *cobra.Command, paths []string) {
	for _, path := range paths {
		_, _ = fmt.Fprintln(cmd.OutOrStdout(), reports.Printable(path))
	}
}
