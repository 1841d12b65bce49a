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
	cmd := &cobra.Command{Use: "list", Short: "List the built-in scenarios", Example: "  warren list\n  warren list --failpoints", Args: cobra.NoArgs}
	failpoints := cmd.Flags().Bool("failpoints", false, "list the sites that failpoints and faults can be set at instead")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *failpoints {
			fmt.Print(scenarios.ListFailpoints())
			return nil
		}
		text, err := scenarios.ListLibrary()
		fmt.Print(text)
		return err
	}
	return cmd
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "show NAME",
		Short:     "Print a built-in scenario, or the definitions file that one uses",
		Example:   "  warren show lost-ack > mine.yaml",
		Args:      cobra.ExactArgs(1),
		ValidArgs: library.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if data, err := library.Files.ReadFile(library.Path(args[0])); err == nil {
				_, err = os.Stdout.Write(data)
				return err
			}
			return fmt.Errorf("the library has no %q%s", args[0], document.Suggest(args[0], library.Names()))
		},
	}
}
