// Package rabbit runs throw-away RabbitMQ nodes on loopback. It must know nothing of the model.
package rabbit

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
)

//go:embed start-node.sh
var startNode string

// Release is a real broker, and how to get it.
type Release struct {
	Version  string
	variable string // of the environment, which names its rabbitmq-server script
	script   string
	install  string
}

// Releases are those that the model is verified against.
var Releases = []Release{
	{"3.10", "RABBITMQ_3_10", "/usr/lib/rabbitmq/lib/rabbitmq_server-3.10.8/sbin/rabbitmq-server",
		"apt-get install rabbitmq-server (Debian 12)"},
	{"4.2", "RABBITMQ_4_2", ".bin/rabbitmq-4.2/bin/rabbitmq-server",
		"micromamba create -p ./.bin/rabbitmq-4.2 -c conda-forge rabbitmq-server=4.2.5"},
}

// Locate says how to install the release, if it is missing.
func (r *Release) Locate() error {
	r.script = cmp.Or(os.Getenv(r.variable), r.script)
	if _, err := exec.LookPath(r.script); err != nil {
		return fmt.Errorf("RabbitMQ %s is not at %s: run `%s`, or set %s to its rabbitmq-server script", r.Version, r.script, r.install, r.variable)
	}
	return nil
}

// With runs a throw-away node for as long as use takes.
func (r *Release) With(ctx context.Context, use func(*Node) error) (err error) {
	n := &Node{Release: r}
	if n.Folder, err = os.MkdirTemp("", "warren-conformance-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(n.Folder)) }()
	if n.ports, err = freePorts(3); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Kill(), n.shell(". ./env; sleep 1; epmd -kill")) }()
	if err := n.Start(ctx); err != nil {
		return err
	}
	return use(n)
}

// Node is one real broker, and the folder with its data.
type Node struct {
	*Release
	Folder  string
	ports   []string // for clients, other nodes and the port mapper
	process *exec.Cmd
}

// Connect opens a client's connection.
func (n *Node) Connect() (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+n.ports[0]) }

// Start boots the node, and waits until it takes clients.
func (n *Node) Start(ctx context.Context) error {
	process := exec.Command("sh", "-c", startNode, "start-node", n.script, "conformance", n.ports[0], n.Folder)
	process.Env = append(os.Environ(), "PLUGINS=rabbitmq_consistent_hash_exchange", "DIST_PORT="+n.ports[1], "ERL_EPMD_PORT="+n.ports[2])
	if err := process.Start(); err != nil {
		return err
	}
	n.process = process
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		socket, err := n.Connect()
		if err == nil {
			return socket.Close()
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("RabbitMQ %s did not start from %s: %w", n.Version, filepath.Clean(n.script), err)
		}
	}
}

// Kill ends the node as a crash does.
func (n *Node) Kill() error {
	if n.process == nil {
		return nil
	}
	err := n.shell(`kill -9 "$(cat pid)"`)
	_ = n.process.Process.Kill() // in case it never wrote its pid
	_ = n.process.Wait()         // it has been killed
	n.process = nil
	return err
}

func (n *Node) shell(script string) error {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = n.Folder
	return cmd.Run()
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
