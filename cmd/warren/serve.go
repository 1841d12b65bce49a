package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

func serveCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Run the broker model on a real AMQP 0-9-1 port",
		Long: `Serve runs the broker model in real time, for any AMQP 0-9-1 client. Log in as guest, with password guest.
FILE is a scenario or a definitions export to take the topology from. Nothing is kept after it stops.`,
		Example: `  warren serve
  warren serve definitions.json --broker 3.10 --nodes 3`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	address := flags.String("listen", "127.0.0.1:5672", "listen on `ADDRESS`; each further node takes the next port")
	version := flags.String("broker", "", "behave as RabbitMQ `VERSION` (default: the file's, or 4.2)")
	nodes := flags.Int("nodes", 0, "run `N` nodes (default: the file's, or 1)")
	memory := flags.Int64("memory-limit", serve.DefaultMemoryLimit>>20, "block publishers while messages take over `MiB`")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case flags.Changed("nodes") && *nodes < 1:
			return errors.New("--nodes must be at least 1")
		case *memory < 1 || *memory > 1<<30:
			return fmt.Errorf("--memory-limit must be from 1 to %d", 1<<30)
		}
		broker, err := scenarios.LoadBroker(append(args, "")[0], *version, *nodes)
		if err != nil {
			return err
		}
		listeners, err := serve.Listen(*address, broker.Config.Nodes)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		if at, _ := listeners[0].Addr().(*net.TCPAddr); !at.IP.IsLoopback() {
			broker.Notes = append(broker.Notes, "anyone who can reach this address can log in as guest")
		}
		server := serve.New(broker.Config, *memory<<20)
		for _, note := range broker.Notes {
			cmd.PrintErrln("Note:", reports.Printable(note))
		}
		for i, listener := range listeners {
			fmt.Printf("n%d is ready at amqp://guest:guest@%s/ as RabbitMQ %s\n", i+1, listener.Addr(), broker.Version())
		}
		return server.Serve(cmd.Context(), listeners)
	}
	return cmd
}
