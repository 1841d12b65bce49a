package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the built-in scenarios",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			loaded, err := scenarios.Load(scenarios.Selection{Library: true})
			width := 0
			for _, s := range loaded {
				width = max(width, len(s.Name))
			}
			for _, s := range loaded {
				fmt.Printf("%-*s  %s\n", width, s.Name, s.Description)
			}
			return err
		},
	}
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "show NAME",
		Short:     "Print a built-in scenario, or the definitions file that one uses",
		Example:   "  warren show lost-ack > mine.yaml",
		Args:      cobra.ExactArgs(1),
		ValidArgs: library.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			for _, name := range []string{args[0] + ".yaml", args[0]} {
				if data, err := library.Files.ReadFile(name); err == nil {
					_, err = os.Stdout.Write(data)
					return err
				}
			}
			return fmt.Errorf("the library has no %q%s", args[0], document.Suggest(args[0], library.Names()))
		},
	}
}
