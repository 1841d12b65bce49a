package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

func checkCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check HISTORY",
		Short: "Judge a recorded history, in JSON Lines",
		Long: `Check runs the checkers on a history: one that replay or serve wrote, or one made from an application's logs.

  {"event": "sent", "message": "order-1", "queue": "billing"}
  {"event": "owed", "message": "order-1"}
  {"event": "applied", "message": "order-1", "queue": "billing"}
  {"event": "end"}`,
		Example: `  warren replay billing.yaml --seed 17 --history run.jsonl
  warren check run.jsonl
  cat logs/*.jsonl end.jsonl | warren check -`,
	}
	out := addOutputFlags(cmd, outcome)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return errors.New("check takes one history, or - for standard input")
		}
		baseline, err := out.readBaseline(1)
		source, from := "stdin", os.Stdin
		if args[0] != "-" && err == nil {
			source = args[0]
			from, err = os.Open(source)
		}
		if err != nil {
			return err
		}
		result, err := scenarios.CheckHistory(source, interruptible{cmd.Context(), from})
		if err = errors.Join(err, from.Close()); err != nil {
			return err
		}
		baseline.Apply(result)
		out.add(result, 1)
		return out.finish()
	}
	return cmd
}

// interruptible stops reading at Ctrl-C.
type interruptible struct {
	ctx  context.Context
	file *os.File
}

func (r interruptible) Read(into []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, scenarios.ErrInterrupted
	}
	return r.file.Read(into)
}

func addHistoryFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("history", "", "write the history to `FILE`, for warren check")
}

// writeHistory does nothing without a path.
func writeHistory(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return reports.StreamReport(path, write)
}
