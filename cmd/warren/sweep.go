package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func sweepCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep FILE|NAME --vary PATH=A,B,C",
		Short: "Run the same seeds across one or two settings, side by side",
		Example: `  warren sweep billing.yaml --vary consumers.billing.instances=1,2,4,8 --vary consumers.billing.prefetch=1,20
  warren sweep billing.yaml --vary producers.checkout.confirm=none,async,each,tx
  warren sweep billing.yaml --vary queues.billing.type=classic,quorum`,
	}
	var asJSON bool
	selection, readOptions := takeScenarios(cmd), takeSeeds(cmd, scenarios.MaxSeeds, ownSeedsUsage, "write the table and the plots under `DIR`")
	vary := cmd.Flags().StringArray("vary", nil, "give a setting each of these values (`PATH=A,B,C`; once or twice)")
	addJSONFlag(cmd, &asJSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions()
		if selection.Arguments = args; err != nil {
			return err
		}
		sweep, err := scenarios.Sweep(cmd.Context(), *selection, *vary, options)
		if err != nil {
			return err
		}
		if *outcome = sweep.Outcome(); asJSON {
			err = sweep.WriteJSON(cmd.OutOrStdout())
		} else {
			fmt.Print(sweep.Text())
		}
		folder := filepath.Join(options.Out, reports.FileName(sweep.Name))
		_, unwritten := sweep.Write(folder)
		if unwritten == nil {
			cmd.PrintErrln("Plots and CSV:", reports.Printable(filepath.Join(folder, "sweep*")))
		}
		return errors.Join(err, unwritten)
	}
	return cmd
}
