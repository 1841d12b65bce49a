package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
)

func plotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plot FILE|NAME",
		Short:   "Draw one seed's throughput, backlog and latency, as SVG and PNG",
		Example: "  warren plot billing.yaml --seed 17 --out plots",
	}
	out := cmd.Flags().String("out", defaultOut, "write the plots into `DIR`")
	return withOneSeed(cmd, func(s *scenarios.Scenario, seed uint64) error {
		paths, err := s.Plot(seed, *out)
		for _, path := range paths {
			fmt.Println(path)
		}
		return err
	})
}
