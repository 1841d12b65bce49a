package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

// serving is the flags of serve.
type serving struct {
	cmd       *cobra.Command
	selection *scenarios.Selection
	out       *outputs
	history   *string

	address, version string
	nodes, seeds     int
	seed             uint64
	memory           int64
	idle             time.Duration
	simulate         []string
}

// trialFlags mean nothing unless the run is judged.
var trialFlags = []string{"seed", "seeds", "set", "failpoint", "simulate", "idle", "history", "json", "junit", "markdown", "baseline"}

func serveCommand(outcome *reports.Outcome) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [FILE] [-- COMMAND]",
		Short: "Run the broker model on a real AMQP 0-9-1 port, and test a program against it",
		Long: `Serve runs the broker model in real time, for any AMQP 0-9-1 client. Log in as guest, with password guest.
FILE is a scenario or a definitions export to take the topology from. Nothing is kept after it stops.

A scenario's faults and chaos strike the real connections, and the run is judged. With a COMMAND, serve runs that with
AMQP_URL set, heals, waits for the queues to drain, and exits with the verdict. A seed repeats the fault plan, not the timing.`,
		Example: `  warren serve
  warren serve definitions.json --broker 3.10 --nodes 3
  warren serve billing.yaml --seeds 5 -- ./billing-test
  warren serve billing.yaml --simulate checkout -- python3 consumer.py`,
	}
	s, flags := &serving{cmd: cmd, selection: takeScenarios(cmd), out: addOutputFlags(cmd, outcome), history: addHistoryFlag(cmd)}, cmd.Flags()
	flags.StringVar(&s.address, "listen", "127.0.0.1:5672", "listen on `ADDRESS`; each further node takes the next port (with a command, the default is free ports)")
	flags.StringVar(&s.version, "broker", "", "behave as RabbitMQ `VERSION` (default: the file's, or 4.2)")
	flags.IntVar(&s.nodes, "nodes", 0, "run `N` nodes (default: the file's, or 1)")
	flags.Int64Var(&s.memory, "memory-limit", serve.DefaultMemoryLimit>>20, "hold at most `MiB` of messages")
	flags.Uint64Var(&s.seed, "seed", 0, "take the faults of seed `S` (default: that of a repro file, or 1)")
	flags.IntVar(&s.seeds, "seeds", 0, "run the command with seeds 1 to `N`, up to the first that fails")
	flags.StringArrayVar(&s.simulate, "simulate", nil, "keep the scenario's `PRODUCER` simulated (may be repeated)")
	flags.DurationVar(&s.idle, "idle", serve.DefaultIdle, "stop a command that has had nothing to do for `TIME`; one that is stuck gets six times that")
	cmd.MarkFlagsMutuallyExclusive("seed", "seeds")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return s.run(args) }
	return cmd
}

func (s *serving) run(args []string) error {
	var command []string
	flags, dash := s.cmd.Flags(), s.cmd.ArgsLenAtDash()
	if dash >= 0 {
		args, command = args[:dash:dash], args[dash:]
	}
	switch {
	case len(args) > 1 || dash >= 0 && len(command) == 0:
		return errors.New("serve takes at most one file, and then -- before a command")
	case flags.Changed("nodes") && s.nodes < 1:
		return errors.New("--nodes must be at least 1")
	case s.memory < 1 || s.memory > 1<<30:
		return fmt.Errorf("--memory-limit must be from 1 to %d", 1<<30)
	case flags.Changed("seeds") && (command == nil || s.seeds < 1 || s.seeds > scenarios.MaxSeeds):
		return fmt.Errorf("--seeds needs a command, and must be from 1 to %d", scenarios.MaxSeeds)
	case s.idle < 100*time.Millisecond || s.idle > 24*time.Hour:
		return errors.New("--idle must be from 100ms to 24h")
	}
	file := append(args, "")[0]
	if command != nil || slices.ContainsFunc(trialFlags, flags.Changed) {
		return s.judge(file, command)
	}
	broker, err := scenarios.LoadBroker(file, s.version, s.nodes)
	switch {
	case err != nil:
		return err
	case broker.HasFaults:
		return s.judge(file, nil)
	}
	return s.serveWithoutEnd(broker)
}

func (s *serving) serveWithoutEnd(broker *scenarios.Broker) error {
	listeners, err := serve.Listen(s.address, broker.Config.Nodes)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	if warning := serve.Exposure(listeners[0]); warning != "" {
		broker.Notes = append(broker.Notes, warning)
	}
	server := serve.New(broker.Config, s.memory<<20)
	for _, note := range broker.Notes {
		s.cmd.PrintErrln("Note:", reports.Printable(note))
	}
	for i, listener := range listeners {
		fmt.Printf("n%d is ready at amqp://guest:guest@%s/ as RabbitMQ %s\n", i+1, listener.Addr(), broker.Version())
	}
	return server.Serve(s.cmd.Context(), listeners)
}

func (s *serving) judge(file string, command []string) error {
	scenario, err := scenarios.LoadServed(scenarios.Served{
		File: file, Selection: *s.selection, Version: s.version, Nodes: s.nodes, Simulate: s.simulate, Command: command,
	})
	if err != nil {
		return err
	}
	baseline, err := s.out.readBaseline(1)
	if err != nil {
		return err
	}
	ports := &serve.Ports{
		Address: s.address, Command: command, Idle: s.idle, MemoryLimit: s.memory << 20, Output: os.Stdout,
		Say: func(text string) { s.cmd.PrintErrln(reports.Printable(text)) },
	}
	if command != nil && !s.cmd.Flags().Changed("listen") {
		ports.Address = "127.0.0.1:0"
	}
	if s.out.asJSON {
		ports.Output = os.Stderr
	}
	options := scenarios.ProgramOptions{Play: ports.Play, Seeds: s.seeds}
	if s.cmd.Flags().Changed("seed") {
		options.Seed = &s.seed
	} else if s.seeds == 0 {
		options.Seed = new(scenario.FirstSeed())
	}
	played, err := scenario.RunProgram(s.cmd.Context(), options)
	if err != nil {
		return err
	}
	baseline.Apply(played.Result)
	s.out.add(played.Result, 1)
	return errors.Join(s.out.finish(), writeHistory(*s.history, played.WriteHistory))
}
