package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
)

func plotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot FILE|NAME",
		Short: "Draw throughput, backlog and latency, as SVG, PNG and CSV",
		Example: `  warren plot billing.yaml --seed 17 --out plots
  warren plot billing.yaml --seeds 100 --out plots`,
	}
	selection := takeScenarios(cmd)
	readOptions := takeSeeds(cmd, scenarios.MaxPlottedSeeds, "draw the median of seeds 1 to `N`, with a band (default: a repro's seed, or 1, alone)", "write the plots into `DIR`")
	until := addTimeFlag(cmd, "until", "draw only up to this virtual `TIME`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions()
		if selection.Arguments = args; err != nil {
			return err
		}
		s, err := scenarios.LoadOne(*selection)
		if err != nil {
			return err
		}
		if options.Until = *until; options.Seed == nil && options.Seeds == 0 {
			options.Seed = new(s.FirstSeed())
		}
		plots, err := s.Plot(cmd.Context(), options)
		if plots == nil {
			return err
		}
		paths, unwritten := plots.Write(options.Out)
		printPaths(cmd, paths)
		return cmp.Or(unwritten, err)
	}
	return cmd
}
