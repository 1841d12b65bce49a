package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func replayCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay FILE|NAME",
		Short: "Run one seed, or a repro file, and tell its story",
		Example: `  warren replay billing.yaml --seed 17
  warren replay billing.yaml --seed 17 --follow m42`,
	}
	var asJSON bool
	flags, selection := cmd.Flags(), takeScenarios(cmd)
	addJSONFlag(cmd, &asJSON)
	addAgainstFlag(cmd, selection)
	seed := flags.Uint64("seed", 0, "use seed `S` (default: that of a repro file, or 1)")
	trace := flags.Bool("trace", false, "first print every event")
	follow := flags.String("follow", "", "first print every event of one `MESSAGE`, such as m42, with the faults and failovers")
	historyPath := addHistoryFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "trace", "follow")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selection.Arguments = args
		s, err := scenarios.LoadOne(*selection)
		if err != nil {
			return err
		}
		if !flags.Changed("seed") {
			*seed = s.FirstSeed()
		}
		if *trace || *follow != "" {
			out := bufio.NewWriter(cmd.OutOrStdout())
			if err := s.Trace(cmd.Context(), *seed, *follow, out); err != nil {
				return err
			}
			if err := cmp.Or(out.WriteByte('\n'), out.Flush()); err != nil {
				return err
			}
		}
		result, err := s.Run(cmd.Context(), scenarios.Options{Seed: seed})
		if err == nil {
			err = writeHistory(*historyPath, func(to io.Writer) error { return s.WriteHistory(cmd.Context(), *seed, result, to) })
		}
		if err != nil {
			return err
		}
		if *outcome = result.Outcome(); asJSON {
			return reports.WriteJSON(cmd.OutOrStdout(), []*reports.Result{result})
		}
		_, _ = fmt.Fprint(color.Output, result.Painted(reports.Figures))
		for _, fault := range s.Faults(*seed) {
			fmt.Println("  fault:", reports.Printable(fault))
		}
		return nil
	}
	return cmd
}
