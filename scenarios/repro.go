package scenarios

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/app"
	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
)

// release is set by the linker, in `make dist`.
var release string

// Version returns Warren's own, as Go recorded it in the build.
func Version() string {
	if release != "" {
		return release
	}
	if build, found := debug.ReadBuildInfo(); found && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

// reproNotes says if a repro file, run as it was written, has not gone as it did.
func (s *Scenario) reproNotes(tally *reports.Tally, first uint64) []string {
	switch r := s.repro; {
	case r == nil || len(s.sets)+len(s.flags) > 0 || tally.Judged != 1 || first != s.FirstSeed() || r.Digest == tally.DigestText():
		return nil
	case r.Warren == Version():
		return []string{fmt.Sprintf("this repro had the digest %s when it was made, and has %s now: it has been edited", r.Digest, tally.DigestText())}
	default:
		return []string{fmt.Sprintf("this repro was made by Warren %s, with the digest %s; Warren %s runs it differently, with %s", r.Warren, r.Digest, Version(), tally.DigestText())}
	}
}

// writeRepro saves the trial, and porcupine's drawing if the violation has one.
func (t *trial) writeRepro(v *reports.Violation, run *reports.Run, out string) error {
	kind := strings.Join(slices.DeleteFunc([]string{string(v.Property), v.Queue, v.Cause}, func(part string) bool { return part == "" }), ".")
	data, err := t.asScenario(t.scenario.Name+"."+kind, run).YAML()
	if err != nil {
		return err
	}
	path := filepath.Join(out, reports.FileName(t.scenario.Name), reports.FileName(kind))
	if err := reports.WriteFile(path+".yaml", append([]byte("# One failing run. Give this file to `warren replay`.\n"), data...)); err != nil {
		return err
	}
	if v.Repro = filepath.ToSlash(path + ".yaml"); v.Witness().Drawing == nil {
		return nil
	}
	var page bytes.Buffer
	if err := errors.Join(v.Witness().Drawing.Write(&page), reports.WriteFile(path+".html", page.Bytes())); err != nil {
		return err
	}
	v.Drawing = filepath.ToSlash(path + ".html")
	return nil
}

// asScenario writes the trial so that it needs no other file: with its seed, its topology, its messages and its faults.
func (t *trial) asScenario(name string, run *reports.Run) *document.Node {
	s := t.scenario
	repro := &document.Node{Kind: document.Map}
	put := func(section, key string, value *document.Node) {
		keys := cmp.Or(repro.Get(section), &document.Node{}).Clone()
		keys.Kind = document.Map
		keys.Put(key, value)
		repro.Put(section, keys)
	}
	repro.Put("name", text(name))
	repro.Put("seed", plain(strconv.FormatUint(t.seed, 10)))
	put("repro", "warren", text(Version()))
	put("repro", "digest", text(run.DigestText()))
	put("repro", "faults_met", plain(strconv.Itoa(run.Meter.FaultsMet())))
	for _, field := range s.written.Fields {
		switch field.Key {
		case "base", "name", "description", "seed", "seeds", "repro", "definitions", "only", "faults", "failpoints", "chaos", "expect":
		case "bindings":
			bound := slices.DeleteFunc(slices.Clone(field.Value.Items), func(b *document.Node) bool { return slices.Contains(s.unbound, b) })
			repro.Put(field.Key, &document.Node{Kind: document.List, Items: bound})
		default:
			repro.Put(field.Key, field.Value)
		}
	}
	put("broker", "version", text(t.plan.Broker.Topology.Profile().Name))
	for i, varied := range speedsOf(&t.plan) {
		if *varied.value != *speedsOf(&s.plan)[i].value {
			put(varied.section, varied.key, text(varied.value.String()))
		}
	}
	if t.plan.Network.Detection != s.plan.Network.Detection {
		put("network", "detection", text(string(t.plan.Network.Detection)))
	}
	if t.plan.Only != nil {
		repro.Put("only", listOf(t.plan.Only, spanNode))
	}
	for _, point := range t.plan.Failpoints {
		put("failpoints", string(point.Site), text(point.Text))
	}
	repro.Put("faults", listOf(t.plan.Faults, faultNode))
	return repro
}

func listOf[T any](items []T, write func(*T) *document.Node) *document.Node {
	list := &document.Node{Kind: document.List}
	for i := range items {
		list.Items = append(list.Items, write(&items[i]))
	}
	return list
}

func spanNode(span *app.Span) *document.Node {
	if span.First == span.Last {
		return text(span.First.String())
	}
	return text(span.First.String() + "-" + span.Last.String())
}

func text(value string) *document.Node { return document.NewString(document.Position{}, value) }

func plain(value string) *document.Node { return &document.Node{Kind: document.Scalar, Text: value} }

// faultNode writes a fault so that it reads back exactly.
func faultNode(f *fault.Fault) *document.Node {
	n := &document.Node{Kind: document.Map}
	put := func(key string, present bool, value *document.Node) {
		if present {
			n.Put(key, value)
		}
	}
	const percent = sim.Certain / 100
	loss := strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%07d", f.Loss/percent, f.Loss%percent), "0"), ".")
	put("kind", true, text(string(f.Kind)))
	put("target", f.Target != "", text(f.Target))
	put("at", f.At != 0 || f.Where() == "", text(f.At.String()))
	put("for", f.For != 0, text(f.For.String()))
	put("site", f.Site != "", text(string(f.Site)))
	put("message", f.Message != 0, text(f.Message.String()))
	put("occurrence", f.Occurrence != 0, plain(strconv.Itoa(f.Occurrence)))
	put("until", f.Until != 0, text(f.Until.String()))
	put("by", f.By != 0, text(f.By.String()))
	put("loss", f.Loss != 0, text(loss+"%"))
	put("from", f.From != 0, text(f.From.String()))
	put("direction", f.Direction != "", text(string(f.Direction)))
	return n
}

func faultLine(f *fault.Fault) string {
	words := []string{string(f.Kind)}
	for _, field := range faultNode(f).Fields[1:] {
		if field.Key != "target" {
			words = append(words, field.Key)
		}
		words = append(words, field.Value.Text)
	}
	return strings.Join(words, " ")
}
