package conformance

import (
	"net"
	"time"

	"github.com/warren/warren/scenarios"
	"github.com/warren/warren/scenarios/serve"
)

// StartModel starts the model of a version in this process, behind the wire code but on no port.
// Its clients connect to the last of its nodes.
func StartModel(version string, nodes int) (target *Target, stop func(), err error) {
	broker, err := scenarios.LoadBroker("", version, nodes)
	if err != nil {
		return nil, nil, err
	}
	server := serve.New(broker.Config, serve.DefaultMemoryLimit)
	connect := func() (net.Conn, error) { return server.Pipe(nodes), nil }
	return &Target{Version: version, Connect: connect, Pause: 15 * time.Millisecond, RaftPause: 15 * time.Millisecond}, server.Close, nil
}
