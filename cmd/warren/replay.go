package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func replayCommand(outcome *reports.Outcome) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "replay FILE|NAME",
		Short:   "Run one seed, or a repro file, and tell its story",
		Example: "  warren replay billing.yaml --seed 17",
	}
	addJSONFlag(cmd, &asJSON)
	return withOneSeed(cmd, func(s *scenarios.Scenario, seed uint64) error {
		result, err := s.Run(cmd.Context(), scenarios.Options{Seed: &seed})
		if err != nil {
			return err
		}
		if *outcome = result.Outcome(); asJSON {
			return reports.WriteJSON(cmd.OutOrStdout(), []*reports.Result{result})
		}
		fmt.Print(result.Text(reports.Figures))
		for _, fault := range s.Faults(seed) {
			fmt.Println("  fault:", reports.Printable(fault))
		}
		return nil
	})
}
