package main

import (
	"bufio"
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func replayCommand(outcome *reports.Outcome) *cobra.Command {
	var asJSON, trace bool
	var follow string
	cmd := &cobra.Command{
		Use:     "replay FILE|NAME",
		Short:   "Run one seed, or a repro file, and tell its story",
		Example: "  warren replay billing.yaml --seed 17\n  warren replay billing.yaml --seed 17 --follow m42",
	}
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&trace, "trace", false, "first print every event")
	cmd.Flags().StringVar(&follow, "follow", "", "first print every event of one `MESSAGE`, such as m42, with the faults and failovers")
	cmd.MarkFlagsMutuallyExclusive("json", "trace", "follow")
	return withOneSeed(cmd, func(s *scenarios.Scenario, seed uint64) error {
		if trace || cmd.Flags().Changed("follow") {
			out := bufio.NewWriter(cmd.OutOrStdout())
			if err := s.Trace(seed, trace, follow, out); err != nil {
				return err
			}
			if err := cmp.Or(out.WriteByte('\n'), out.Flush()); err != nil {
				return err
			}
		}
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
