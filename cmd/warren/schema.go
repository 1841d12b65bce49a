package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema of scenario files, for your editor",
		Example: `  warren schema > warren.schema.json
  # then begin a scenario with:  # yaml-language-server: $schema=warren.schema.json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := scenarios.Schema()
			if err == nil {
				_, err = os.Stdout.Write(schema)
			}
			return err
		},
	}
}
