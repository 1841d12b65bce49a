package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/warren/warren/scenarios/conformance"
)

//go:embed start-node.sh
var startNode string

// release is a real broker, and how to get it.
type release struct {
	version  string
	variable string // of the environment, which names its rabbitmq-server script
	script   string
	install  string
}

var releases = []release{
	{"3.10", "RABBITMQ_3_10", "/usr/lib/rabbitmq/lib/rabbitmq_server-3.10.8/sbin/rabbitmq-server",
		"apt-get install rabbitmq-server (Debian 12)"},
	{"4.2", "RABBITMQ_4_2", ".bin/rabbitmq-4.2/bin/rabbitmq-server",
		"micromamba create -p ./.bin/rabbitmq-4.2 -c conda-forge rabbitmq-server=4.2.5"},
}

func (r *release) locate() error {
	r.script = cmp.Or(os.Getenv(r.variable), r.script)
	if _, err := exec.LookPath(r.script); err != nil {
		return fmt.Errorf("RabbitMQ %s is not at %s: run `%s`, or set %s to its rabbitmq-server script", r.version, r.script, r.install, r.variable)
	}
	return nil
}

// with runs a throw-away node for as long as use takes.
func (r *release) with(ctx context.Context, use func(*conformance.Target) error) (err error) {
	folder, err := os.MkdirTemp("", "warren-conformance-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	node := exec.Command("sh", "-c", startNode, "start-node", r.script, "conformance", ports[0], folder)
	node.Env = append(os.Environ(), "PLUGINS=rabbitmq_consistent_hash_exchange", "DIST_PORT="+ports[1], "ERL_EPMD_PORT="+ports[2])
	if err := node.Start(); err != nil {
		return err
	}
	defer func() {
		stop := exec.Command("sh", "-c", `kill -9 "$(cat pid)"; . ./env; sleep 1; epmd -kill`)
		stop.Dir = folder
		err = errors.Join(err, stop.Run())
		_ = node.Process.Kill() // in case it never wrote its pid
		_ = node.Wait()         // it has been killed
	}()
	connect := func() (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+ports[0]) }
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		socket, err := connect()
		if err == nil {
			_ = socket.Close() // nothing was written
			return use(&conformance.Target{Version: r.version, Connect: connect, Pause: 15 * time.Millisecond, RaftPause: 60 * time.Millisecond})
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("RabbitMQ %s did not start from %s: %w", r.version, filepath.Clean(r.script), err)
		}
	}
}

func freePorts(count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // held until all are chosen, so that they differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
