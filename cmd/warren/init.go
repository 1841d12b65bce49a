package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/warren/warren/scenarios"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DEFINITIONS",
		Short: "Print a runnable scenario for a RabbitMQ definitions export",
		Example: `  rabbitmqctl export_definitions definitions.json
  warren init definitions.json > mine.yaml
  warren run mine.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("init takes one file: a RabbitMQ definitions export")
			}
			output, _ := os.Stdout.Stat() // nil will do
			scenario, err := scenarios.Init(args[0], output)
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), scenario)
			}
			return err
		},
	}
}
