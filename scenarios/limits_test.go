package scenarios

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/warren/warren/reports"
)

// listOfMany writes a YAML list of entries, which are numbered from 0.
func listOfMany(count int, format string) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

func TestAScenarioPastALimitIsRefused(t *testing.T) {
	for want, settings := range map[string]string{
		"nodes must be from 1 to 15":    "broker.nodes=16",
		"at most 20000000 messages":     "p.messages=20_000_000 ; p.rate=null ; producers[+]={name: more, routing_key: q}",
		"at most 10000 producers":       "c.instances=10_000",
		"must be at most ten years":     "c.start=3700d",
		"over 255 bytes long":           "queues[+]={name: " + strings.Repeat("q", 256) + "}",
		"could backtrack for too long":  `policies=[{name: a, pattern: "^(?!x)(a|aa)+$"}]`,
		"at most 10000 policies":        "policies=" + listOfMany(maxPolicies+1, "{name: p%d, pattern: q}"),
		"1001 policies tie with others": "policies=" + listOfMany(maxTiedPolicies+1, "{name: p%d, pattern: ^q}"),
		"times the queues that they can reach": "p.messages=20_000_000 ; p.exchange=amq.fanout ; c.queue=q0 ; queues=" + listOfMany(6, "{name: q%d}") +
			" ; bindings=" + listOfMany(6, "{source: amq.fanout, destination: q%d}"),
	} {
		if _, err := loadText(careful, "", expand(settings)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}

// endlessFile is /dev/zero on any system.
type endlessFile struct{ fs.File }

func (endlessFile) Read(into []byte) (int, error) { return len(into), nil }

func TestFilesWithoutEndAreRefused(t *testing.T) {
	files := fstest.MapFS{"a.yaml": {Data: []byte("base: b.yaml")}, "b.yaml": {Data: []byte("base: a.yaml")}, "c.yaml": {Data: []byte("base: zero")}, "zero": {}}
	open := func(path string) (fs.File, error) {
		file, err := files.Open(path)
		if path == "zero" {
			file = endlessFile{file}
		}
		return file, err
	}
	for path, want := range map[string]string{"a.yaml": "round in a circle", "c.yaml": "cannot read zero: it is over 64 MiB"} {
		if _, err := load(origin{path, path, open}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestLoopsThatTakeNoTimeEndInAVerdict(t *testing.T) {
	const (
		instant = "p.messages=2 ; c.work=0s ; database.latency=0s ; network.latency=1us ; max_events=3_000_000 ; "
		poison  = "c.fail.poison=100% ; "
		retry   = `queues=[{name: q, arguments: {x-dead-letter-exchange: "", x-dead-letter-routing-key: r}},
			{name: r, arguments: {x-message-ttl: 0, x-dead-letter-exchange: "", x-dead-letter-routing-key: q}}] ; `
		livelock = "drains on q: livelock"
		relay    = "as in an endless loop"
	)
	for settings, want := range map[string]string{
		poison:                  livelock,
		"c.fail.transient=100%": livelock,
		poison + "c.on_error=crash ; c.restart_delay=0s":            livelock,
		poison + "c.on_error=publish ; c.error_route.routing_key=q": livelock,
		poison + "c.on_error=crash ; c.prefetch=0 ; p.messages=300": livelock,
		poison + retry + "c.on_error=reject":                        livelock,
		retry + "q.x-message-ttl=0 ; c.start=1s":                    "dead-letter-cycle",
		"c.publish.routing_key=q":                                   relay,
		"c.publish={exchange: amq.fanout} ; " + retry + "bindings=[{source: amq.fanout, destination: q}, {source: amq.fanout, destination: r}]": relay,
	} {
		result := mustRun(t, mustLoad(t, careful, expand(instant+settings)...), Options{Seeds: 1})
		if text := result.Text(reports.Stories); result.AsExpected || !strings.Contains(text, want) || strings.Contains(text, "max_events") {
			t.Errorf("%s: want %s, got\n%s", settings, want, text)
		}
	}
}
