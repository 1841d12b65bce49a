package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func lintCommand(outcome *reports.Outcome) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "lint FILE",
		Short: "Find what is wrong with a scenario or an export, without running it",
		Long: `Lint finds what is wrong with the topology of a scenario or a definitions export, without running it.

Exit codes: 0 no findings; 1 some; 2 bad usage or input.`,
		Example: `  warren lint definitions.json --nodes 3
  warren lint billing.yaml --json`,
	}
	nodes := cmd.Flags().Int("nodes", 0, "the cluster has `N` nodes (default: the scenario's; for an export, 3 if it asks for replicas, else 1)")
	addJSONFlag(cmd, &asJSON)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) != 1 || args[0] == "":
			return errors.New("lint takes one file: a scenario or a RabbitMQ definitions export")
		case cmd.Flags().Changed("nodes") && *nodes < 1:
			return errors.New("--nodes must be at least 1")
		}
		review, err := scenarios.Lint(args[0], *nodes)
		if err != nil {
			return err
		}
		if *outcome = review.Outcome(); asJSON {
			return review.WriteJSON(cmd.OutOrStdout())
		}
		_, err = io.WriteString(cmd.OutOrStdout(), review.Text())
		return err
	}
	return cmd
}
