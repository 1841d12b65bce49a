package serve

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/warren/warren/sim/history"
)

// acceptPause is the wait after a failed accept, as when the process is out of file descriptors.
const acceptPause = 50 * time.Millisecond

// Listen opens a port for each node, counting up from the address's; with port 0 the system picks each.
// An address that is only a port, with or without a colon, is on loopback.
func Listen(address string, nodes int) ([]net.Listener, error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		digits = address
	}
	if host == "" {
		host = "127.0.0.1"
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:5672", address)
	}
	if last := port + uint64(nodes) - 1; last > math.MaxUint16 {
		return nil, fmt.Errorf("%d nodes need ports %d to %d, and the last port is %d", nodes, port, last, math.MaxUint16)
	}
	var listeners []net.Listener
	for i := range uint64(nodes) {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.FormatUint(port+i*min(port, 1), 10)))
		if err != nil {
			return nil, errors.Join(err, closeAll(listeners))
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener) (err error) {
	for _, listener := range listeners {
		err = errors.Join(err, listener.Close())
	}
	return err
}

// Serve takes clients on a listener for each node until the context ends. It then closes those and the server.
func (s *Server) Serve(ctx context.Context, listeners []net.Listener) error {
	var accepting sync.WaitGroup
	for i, listener := range listeners {
		accepting.Go(func() { s.acceptOn(ctx, listener, history.NodeID(i+1)) })
	}
	<-ctx.Done()
	err := closeAll(listeners)
	accepting.Wait()
	s.Close()
	return err
}

func (s *Server) acceptOn(ctx context.Context, listener net.Listener, node history.NodeID) {
	for ctx.Err() == nil {
		if socket, err := listener.Accept(); err == nil {
			s.accept(node, socket)
		} else if ctx.Err() == nil {
			time.Sleep(acceptPause)
		}
	}
}

// Pipe returns a connection to a node that needs no port, and so works in testing/synctest's virtual time.
func (s *Server) Pipe(node int) net.Conn {
	near, far := net.Pipe()
	s.accept(history.NodeID(node), far)
	return near
}
