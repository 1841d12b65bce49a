package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
)

func mergeCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RESULT...",
		Short: "Make one result of the --json of every shard",
		Example: `  warren run scenarios/ --shard 1/2 --json > shard-1.json
  warren run scenarios/ --shard 2/2 --json > shard-2.json
  warren merge shard-*.json --junit results.xml`,
	}
	out := addOutputFlags(cmd, outcome)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("merge takes the files that `warren run --shard I/N --json` wrote")
		}
		results, err := reports.Merge(args)
		if err != nil {
			return err
		}
		baseline, err := out.readBaseline(len(results))
		if err != nil {
			return err
		}
		for _, result := range results {
			baseline.Apply(result)
			out.add(result, len(results))
		}
		return out.finish()
	}
	return cmd
}
