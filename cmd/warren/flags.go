package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
)

const (
	defaultOut = "warren-out"
	maxJobs    = 1024
)

var errNoCommand = errors.New("no command given")

func addSetFlags(cmd *cobra.Command, selection *scenarios.Selection) {
	cmd.Flags().StringArrayVar(&selection.Sets, "set", nil, "change a setting, as in consumers.billing.prefetch=50 (`PATH=VALUE`; may be repeated)")
	cmd.Flags().StringArrayVar(&selection.Failpoints, "failpoint", nil, "set a failpoint, as in 'consumer/after-effect=2*off->1*panic' (`SITE=TERMS`; may be repeated)")
}

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "write the result to standard output as JSON")
}

// withOneSeed makes a command act on one seed of one scenario.
func withOneSeed(cmd *cobra.Command, act func(s *scenarios.Scenario, seed uint64) error) *cobra.Command {
	var selection scenarios.Selection
	seed := cmd.Flags().Uint64("seed", 0, "use seed `S` (default: that of a repro file, or 1)")
	addSetFlags(cmd, &selection)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one scenario: a file, or a name from `warren list`", cmd.Name())
		}
		selection.Arguments = args
		loaded, err := scenarios.Load(selection)
		switch {
		case err != nil:
			return err
		case len(loaded) > 1:
			return fmt.Errorf("%s takes one scenario, and %s holds %d", cmd.Name(), args[0], len(loaded))
		case !cmd.Flags().Changed("seed"):
			*seed = loaded[0].FirstSeed()
		}
		return act(loaded[0], *seed)
	}
	return cmd
}
