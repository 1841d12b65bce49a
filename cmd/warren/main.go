// Command warren simulates RabbitMQ under faults and checks what becomes of the messages.
// It turns flags into calls and results into an exit code, and must hold no other logic.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/warren/warren/cmd/warren/environment" // before any library reads it
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
)

const exitBadInput = 2

var exitCodes = map[reports.Outcome]int{reports.AsExpected: 0, reports.Unexpected: 1, reports.Undecided: 3}

func main() {
	// Never touched, so it takes no memory, but it spaces out the collections that would follow every few short seeds.
	ballast := make([]byte, 32<<20)
	code := warren(os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(code)
}

func warren(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	var outcome reports.Outcome
	root := &cobra.Command{
		Use:   "warren",
		Short: "Simulate RabbitMQ under faults, and check that no message is lost, repeated or reordered",
		Long: `Warren simulates RabbitMQ under faults, and checks that no message is lost, repeated or reordered.

Exit codes: 0 as expected; 1 a violation, or an expected one not found;
2 bad usage or input; 3 undecided or interrupted.`,
		Example: `  warren run shop-payments
  warren init definitions.json > mine.yaml && warren run mine.yaml --html
  source <(warren completion bash)`,
		Version:           scenarios.Version(),
		PersistentPreRunE: refuseEmptyFlags,
		SilenceErrors:     true,
		SilenceUsage:      true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SetOut(os.Stderr)
			_ = cmd.Help() // it reports no error
			return errNoCommand
		},
	}
	root.AddCommand(runCommand(&outcome), replayCommand(&outcome), plotCommand(), sweepCommand(&outcome), mergeCommand(&outcome),
		initCommand(), lintCommand(&outcome), serveCommand(&outcome), checkCommand(&outcome), listCommand(), showCommand(), schemaCommand())
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "warren:", reports.Printable(strings.Join(strings.Fields(err.Error()), " ")))
		if errors.Is(err, scenarios.ErrInterrupted) || errors.Is(err, scenarios.ErrBug) {
			return exitCodes[reports.Undecided]
		}
		return exitBadInput
	}
	return exitCodes[outcome]
}
