package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/broker"
	"github.com/warren/warren/model/outside"
	"github.com/warren/warren/model/topology"
	"github.com/warren/warren/sim/history"
)

// DefaultIdle is how long a program that has nothing left to do is left running.
const DefaultIdle = 5 * time.Second

const (
	idlesOfPatience = 6
	lookInterval    = 50 * time.Millisecond
	// lastWordsTime is the most that is waited for what a program wrote before it ended.
	lastWordsTime = time.Second
)

// Ports plays runs in real time, with a command as their client or else with whoever connects.
type Ports struct {
	Address     string // of the first node
	Command     []string
	Idle        time.Duration
	MemoryLimit int64
	Output      io.Writer         // takes the command's standard output
	Say         func(text string) // takes a line of progress
}

// Play implements scenarios.Player. With no command, the run lasts until the context ends.
func (p *Ports) Play(ctx context.Context, seed uint64, run *outside.Run) error {
	nodes := run.Cluster().Size()
	listeners, err := Listen(p.Address, nodes+2)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	t := NewTrial(run, p.MemoryLimit)
	desk, err := t.reportDesk()
	if err != nil {
		return errors.Join(err, closeAll(listeners))
	}
	var urls []string
	for _, listener := range listeners {
		urls = append(urls, t.URL(listener.Addr().String()))
	}
	variables := []string{
		"AMQP_URL=" + urls[nodes], "AMQP_URLS=" + strings.Join(urls[:nodes], ","), "WARREN_URL=" + urls[nodes+1], "WARREN_SEED=" + strconv.FormatUint(seed, 10),
	}
	if warning := Exposure(listeners[0]); warning != "" {
		p.Say("Note: " + warning)
	}
	open, shut := context.WithCancel(context.WithoutCancel(ctx))
	var accepting sync.WaitGroup
	for i, listener := range listeners {
		server, node := t.Server, history.NodeID(i+1)
		if i >= nodes {
			node = 0
		}
		if i > nodes {
			server = desk
		}
		accepting.Go(func() { server.acceptOn(open, listener, node) })
	}
	if p.Command == nil {
		_, err = fmt.Fprintln(p.Output, strings.Join(variables, "\n"))
		p.Say("Ready. Faults begin with the first connection. Stop your clients, then press Ctrl-C for the verdict.")
		<-ctx.Done()
		t.endWithoutClients(desk, outside.Exited)
	} else {
		err = p.supervise(ctx, t, desk, variables)
	}
	shut()
	err = errors.Join(err, closeAll(listeners))
	accepting.Wait()
	t.HangUp()
	desk.Close()
	return err
}

// reportDesk is a broker that no fault touches, and that only takes reports.
func (t *Trial) reportDesk() (*Server, error) {
	bare := topology.New(t.profile)
	bare.AddVhost(t.run.Vhost())
	if err := bare.DeclareExchange(topology.Exchange{Name: topology.Name{Vhost: t.run.Vhost(), Name: outside.ReportExchange}, Type: "fanout", Durable: true}); err != nil {
		return nil, err
	}
	return newEndless(broker.Config{Topology: bare, Nodes: 1}, t.memoryLimit, func(content *amqp.Content) {
		if content.Exchange == outside.ReportExchange {
			t.Report(outside.ReportOf(content))
		}
	}), nil
}

func (p *Ports) supervise(ctx context.Context, t *Trial, desk *Server, variables []string) (err error) {
	scratch, err := os.MkdirTemp("", "warren-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	variables = append(variables, "WARREN_DIR="+scratch)
	program := &process{command: p.Command, environment: append(os.Environ(), variables...), output: p.Output, exited: make(chan error, 1)}
	t.run.Process = program
	ctx, unwatch := watchSignals(ctx, program)
	defer unwatch()
	if program.Restart(); program.unstartable != nil {
		return fmt.Errorf("cannot run the command: %w", program.unstartable)
	}
	waits, launched, look := outside.Waits{Idle: p.Idle, Patience: idlesOfPatience * p.Idle}, time.Now(), time.NewTicker(lookInterval)
	defer look.Stop()
	for {
		select {
		case failure := <-program.exited:
			state := outside.Exited
			if failure != nil {
				state = outside.Failed
				p.Say("The command ended with " + failure.Error() + ".")
			}
			program.finish()
			t.endWithoutClients(desk, state)
			return nil
		case <-ctx.Done():
			t.do(func() { t.run.Kernel().Abandon("was interrupted") })
		case <-look.C:
			if !t.Connected() && time.Since(launched) < waits.Patience || t.Connected() && t.Left(waits, outside.Running) > 0 {
				continue
			}
		}
		t.End(outside.Running)
		program.finish()
		desk.awaitClients()
		t.awaitClients()
		return nil
	}
}

// watchSignals keeps Warren from ending before the command, which no terminal's signal reaches. The first ends the context, and a second the command.
func watchSignals(parent context.Context, program *process) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	go func() {
		<-signals
		cancel()
		for range signals {
			program.Kill()
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

func (t *Trial) endWithoutClients(desk *Server, state outside.State) {
	desk.awaitClients()
	t.awaitClients()
	t.HangUp()
	t.End(state)
}

// awaitClients gives connections whose far end has closed the time to be read to their end.
func (s *Server) awaitClients() {
	for deadline, open := time.Now().Add(lastWordsTime), 1; open > 0 && time.Now().Before(deadline); {
		time.Sleep(lookInterval / 5)
		s.do(func() { open = len(s.connections) })
	}
}

// Exposure returns a warning if others can reach a listener.
func Exposure(listener net.Listener) string {
	if at, _ := listener.Addr().(*net.TCPAddr); !at.IP.IsLoopback() {
		return "anyone who can reach this address can log in as guest"
	}
	return ""
}
