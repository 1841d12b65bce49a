//go:build planted

package scenarios

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
)

// The product's source has none of these bugs. This test builds itself again from a copy that has them all, each
// behind a switch.

const (
	bugSwitch    = "WARREN_PLANTED_BUG"
	plantedSeeds = 2000
	controlSeeds = 500
)

var hasBugs = flag.Bool("has-bugs", false, "this is the build with the bugs")

type plantedBug struct {
	Name string `yaml:"name"`
	What string `yaml:"what"`
	On   string `yaml:"on"`
	With string `yaml:"with"`
	File string `yaml:"file"`
	Old  string `yaml:"old"`
	New  string `yaml:"new"`
}

const (
	oneNode  = "broker.version=3.10 ; "
	cluster  = "broker={nodes: 3, net_ticktime: 4s} ; p.confirm_timeout=20s ; "
	inQuorum = cluster + "queues.q.type=quorum ; "
)

// setUps are careful, and pass with no bug. Chaos has every kind of fault but those that the set-up cannot be expected to survive.
var setUps = map[string]struct{ settings, without string }{
	"single":       {oneNode, "wipe-node"},
	"ordered":      {oneNode + "p.keys=3 ; p.confirm=each ; q.x-single-active-consumer=true ; c.retry={attempts: 1000, delay: 100ms}", "wipe-node"},
	"outbox":       {oneNode + "p.outbox.every=50ms", "wipe-node"},
	"parking":      {oneNode + "c.fail.poison=5% ; c.on_permanent_error=park", "wipe-node"},
	"relay":        {oneNode + "queues[+]={name: next} ; c.publish={routing_key: next, persistent: true, confirm: true, connection: separate}", "wipe-node"},
	"unreplicated": {cluster + oneNode, "wipe-node partition pause-node"},
	"mirrored":     {mirrored + "p.confirm_timeout=20s", ""},
	"two-copies":   {mirrored + twoCopies + "p.confirm_timeout=20s ; broker.partition_handling=ignore ; chaos.nodes_down=2", "wipe-node partition pause-node"},
	"quorum":       {inQuorum + "q.x-delivery-limit=-1", ""},
	"stream": {cluster + "queues.q.type=stream ; c.idempotency=none ; p.resend=false ; c.commit_offset=with-effect ; c.arguments.x-stream-offset=first",
		"power-loss store-outage store-timeout"},
	"dead-letters": {inQuorum + oneNode + `queues[+]={name: dead, node: n2} ; c.fail.poison=20% ; c.on_permanent_error=reject ; queues.q.arguments={x-overflow: reject-publish,
		x-dead-letter-strategy: at-least-once, x-dead-letter-exchange: "", x-dead-letter-routing-key: dead}`, "wipe-node partition pause-node"},
}

func readPlantedBugs(t *testing.T) (bugs []plantedBug) {
	tree, err := document.ParseYAML("planted.yaml", []byte(mustRead(t, "testdata/planted.yaml")))
	if err == nil {
		err = document.Decode(decoder, "bugs", tree, &bugs)
	}
	if err != nil {
		t.Fatal(err)
	}
	return bugs
}

// writeOverlay returns the path of a file for the go command's -overlay.
func writeOverlay(t *testing.T, bugs []plantedBug) string {
	sources := map[string]string{}
	for _, bug := range bugs {
		path, _ := filepath.Abs(filepath.Join("..", bug.File))
		source := cmp.Or(sources[path], mustRead(t, path))
		if strings.Count(source, bug.Old) != 1 {
			t.Fatalf("%s: %s does not have this exactly once:\n%s", bug.Name, bug.File, bug.Old)
		}
		sources[path] = strings.Replace(source, bug.Old, strings.ReplaceAll(bug.New, "PLANTED", fmt.Sprintf("planted(%q)", bug.Name)), 1)
		sources[filepath.Join(filepath.Dir(path), "planted.go")] = fmt.Sprintf(`package %s
			import "syscall"
			func planted(name string) bool { on, _ := syscall.Getenv(%q); return on == name }`, filepath.Base(filepath.Dir(path)), bugSwitch)
	}
	folder, replacements := t.TempDir(), map[string]string{}
	write := func(data []byte) string {
		path := filepath.Join(folder, fmt.Sprint(len(replacements)))
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, source := range sources {
		replacements[path] = write([]byte(source))
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replacements}) // it is only strings
	return write(overlay)
}

func (b *plantedBug) scenario(t *testing.T) *Scenario {
	setUp := setUps[b.On]
	kinds := slices.DeleteFunc(phrase.Names(fault.Name("").Choices()), func(kind string) bool { return slices.Contains(strings.Fields(setUp.without), kind) })
	settings := fmt.Sprintf("c.work=15ms ; max_events=2000000 ; chaos=[%s] ; %s ; %s", strings.Join(kinds, ", "), setUp.settings, b.With)
	return mustLoad(t, careful, expand(settings)...)
}

// uniformTrial has as many faults as an aimed one, within the same nodes_down. Each has any kind, target and time.
func (s *Scenario) uniformTrial(seed uint64) *trial {
	w := &swarm{Scenario: s, random: sim.NewRand(seed, "uniform")}
	episodes := make([]episode, 1+w.random.IntN(s.chaos.Faults))
	for i := range episodes {
		choice := sim.Pick(&w.random, s.choices)
		episodes[i] = episode{w.drawUnaimed(choice.kind, sim.Pick(&w.random, sim.Pick(&w.random, choice.targets)))}
		episodes[i][0].At = w.random.Between(s.activity().span())
	}
	return (&trial{scenario: s, seed: seed, plan: s.plan, cast: s.cast}).withFaults(s.limitNodesDown(episodes, &w.random))
}

// hunt returns the mean number of seeds to a failure, or all of them if there is none, and the commonest property broken.
func hunt(draw func(uint64) *trial) (wait float64, property string) {
	const batch, enough = 100, 40
	seeds, failures, counts := 0, 0, map[string]int{}
	for runs := make([]*reports.Run, batch); seeds < plantedSeeds && failures < enough; seeds += batch {
		inParallel(batch, runtime.GOMAXPROCS(0), never, func(i int) {
			runs[i] = guarded(0, func() *reports.Run { return draw(uint64(seeds + i + 1)).run() })
		})
		for _, run := range runs {
			if len(run.Violations) > 0 {
				name := string(run.Violations[0].Property)
				if failures, counts[name] = failures+1, counts[name]+1; counts[name] > counts[property] {
					property = name
				}
			}
		}
	}
	return float64(seeds) / float64(max(1, failures)), property
}

const plantedHead = `# Planted bugs

This page is made by ` + "`make planted`" + `, which builds Warren with these bugs and turns on one at a time. Each runs in a careful
scenario of 100 messages, under every kind of chaos that the scenario survives without it for %d seeds. The figures are
the mean number of seeds to a failure, over as many as give 40 failures and at most %d.

*Aimed* is [Warren's search](faults.md#the-search). *Uniform* draws as many faults, within the same ` + "`nodes_down`" + `, but each of
any kind, on any target, at any time while messages move. Where it finds nothing it is counted as %[2]d.

| Bug | Caught by | Aimed | Uniform |
|---|---|--:|--:|
`

func TestEveryPlantedBugIsCaughtAndSoonerByAiming(t *testing.T) {
	bugs := readPlantedBugs(t)
	if !*hasBugs {
		again := exec.Command("go", "test", "-tags=planted", "-overlay="+writeOverlay(t, bugs), "-vet=off", "-count=1", "-run="+t.Name(), ".",
			"-has-bugs", fmt.Sprint("-update=", *update))
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	page, logs, controlled := fmt.Sprintf(plantedHead, controlSeeds, plantedSeeds), [2]float64{}, map[string]bool{}
	for _, bug := range bugs {
		if t.Setenv(bugSwitch, ""); !controlled[bug.On+bug.With] {
			controlled[bug.On+bug.With] = true
			if r := mustRun(t, bug.scenario(t), Options{Seeds: controlSeeds, Jobs: runtime.GOMAXPROCS(0), Shrink: true}); r.Verdict != reports.Pass {
				t.Errorf("the scenario for %s fails without it:\n%s", bug.Name, r.Text(reports.Stories))
			}
		}
		t.Setenv(bugSwitch, bug.Name)
		s := bug.scenario(t)
		aimed, property := hunt(s.trial)
		uniform, found := hunt(s.uniformTrial)
		if property == "" {
			t.Errorf("%s is not caught", bug.Name)
		}
		logs[0], logs[1] = logs[0]+math.Log(aimed), logs[1]+math.Log(uniform)
		page += fmt.Sprintf("| %s | `%s` | %.1f | %s |\n", bug.What, property, aimed, cmp.Or(phrase.When(found == "", "never"), fmt.Sprintf("%.1f", uniform)))
	}
	aimed, uniform := math.Exp(logs[0]/float64(len(bugs))), math.Exp(logs[1]/float64(len(bugs)))
	page += fmt.Sprintf("| **Geometric mean of %d** | | **%.1f** | **%.1f** |\n", len(bugs), aimed, uniform)
	if len(bugs) < 25 || 2*aimed > uniform {
		t.Errorf("aiming must halve the seeds for at least 25 bugs:\n%s", page)
	}
	checkPage(t, "../docs/planted-bugs.md", page)
}
