package scenarios

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/warren/warren/model/fault"
	"github.com/warren/warren/reports"
	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/sim"
)

// writeRepro saves the trial as a scenario that needs no other file: its seed, its topology and its faults.
func (t *trial) writeRepro(v *reports.Violation, out string) error {
	s := t.scenario
	kind := strings.Join(slices.DeleteFunc([]string{string(v.Property), v.Queue, v.Cause}, func(part string) bool { return part == "" }), ".")
	repro := &document.Node{Kind: document.Map}
	repro.Put("name", text(s.Name+"."+kind))
	repro.Put("seed", plain(strconv.FormatUint(t.seed, 10)))
	broker := &document.Node{Kind: document.Map}
	if written := s.written.Get("broker"); written != nil {
		broker.Fields = slices.Clone(written.Fields)
	}
	broker.Put("version", text(t.plan.Broker.Topology.Profile().Name))
	repro.Put("broker", broker)
	for _, field := range s.written.Fields {
		switch field.Key {
		case "base", "name", "description", "seed", "seeds", "broker", "definitions", "faults", "chaos", "expect":
		case "bindings":
			bound := slices.DeleteFunc(slices.Clone(field.Value.Items), func(b *document.Node) bool { return slices.Contains(s.unbound, b) })
			repro.Put(field.Key, &document.Node{Kind: document.List, Items: bound})
		default:
			repro.Put(field.Key, field.Value)
		}
	}
	faults := &document.Node{Kind: document.List}
	for i := range t.plan.Faults {
		faults.Items = append(faults.Items, faultNode(&t.plan.Faults[i]))
	}
	repro.Put("faults", faults)

	data, err := repro.YAML()
	if err != nil {
		return err
	}
	path := filepath.Join(out, reports.FileName(s.Name), reports.FileName(kind)+".yaml")
	if err := reports.WriteFile(path, append([]byte("# One failing run. Give this file to `warren replay`.\n"), data...)); err != nil {
		return err
	}
	v.Repro = filepath.ToSlash(path)
	return nil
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
	put("target", true, text(f.Target))
	put("at", true, text(f.At.String()))
	put("for", f.For != 0, text(f.For.String()))
	put("site", f.Site != "", text(string(f.Site)))
	put("message", f.Message != 0, text(f.Message.String()))
	put("occurrence", f.Occurrence != 0, plain(strconv.Itoa(f.Occurrence)))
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
