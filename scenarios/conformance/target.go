package conformance

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Target is a broker to play cases against.
type Target struct {
	Version string
	Connect func() (net.Conn, error)
	// Pause is how long it takes to fall quiet after a step, and RaftPause how long once it has a replicated queue.
	Pause, RaftPause time.Duration
}

// dial opens a connection whose socket is cut when ctx ends, so that no call can hang.
func (t *Target) dial(ctx context.Context) (*amqp.Connection, error) {
	return amqp.DialConfig("amqp://guest:guest@broker/", amqp.Config{Dial: func(string, string) (net.Conn, error) {
		socket, err := t.Connect()
		if err == nil {
			context.AfterFunc(ctx, func() { _ = socket.Close() })
		}
		return socket, err
	}})
}

// Record plays a case and keeps the results as those of the target's version.
func (t *Target) Record(c *Case) error {
	results, err := t.play(c)
	for i, result := range results {
		c.steps[i].want[t.Version] = result
	}
	return err
}

// Check plays a case, and fails if a result is not the one recorded.
func (t *Target) Check(c *Case) error {
	results, err := t.play(c)
	for i, result := range results {
		if s := c.steps[i]; result != s.want[t.Version] {
			return fmt.Errorf("%s on %s: %s\n  want %s\n  got  %s", c.Name, t.Version, s.text, s.want[t.Version], result)
		}
	}
	return err
}

// Verdict is how a model compares with a real broker on one script.
type Verdict uint8

// The verdicts.
const (
	Agrees        Verdict = iota
	AgreesOnRetry         // the real broker did not repeat its first answer
	Differs
)

// Compare plays a script on both. A real broker can be slow or lose a race, so it gets further tries, with
// longer pauses. If none agrees, the text shows the script up to the first difference.
func Compare(c *Case, real, model *Target) (Verdict, string) {
	const tries = 4
	modelled, err := model.play(c)
	if err != nil {
		return Differs, "the model: " + err.Error()
	}
	var observed []string
	patient := *real
	for try := range tries {
		if observed, _ = patient.play(c); slices.Equal(observed, modelled) {
			return min(Verdict(try), AgreesOnRetry), ""
		}
		patient.Pause, patient.RaftPause = patient.Pause+real.Pause, patient.RaftPause+real.RaftPause
	}
	var text strings.Builder
	fmt.Fprintln(&text, "case", c.Name)
	for i, s := range c.steps {
		result := append(observed, "no answer")[i]
		if fmt.Fprintln(&text, strings.TrimSuffix(s.text+" => "+result, " => "+resultOK)); result != modelled[i] {
			fmt.Fprintf(&text, "# That is %s. The model says: %s\n", real.Version, modelled[i])
			break
		}
	}
	return Differs, text.String()
}
