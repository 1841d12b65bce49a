package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
)

// origin is where a scenario and the definitions that it names are read from.
type origin struct {
	argument string // what to give the command to run it again
	path     string
	open     func(path string) (fs.File, error)
}

func fileOrigin(path string) origin {
	return origin{path, path, func(path string) (fs.File, error) { return os.Open(path) }}
}

func libraryOrigin(name string) origin {
	return origin{name, library.Path(name), func(path string) (fs.File, error) { return library.Files.Open(filepath.ToSlash(path)) }}
}

func (o origin) read(path string) ([]byte, error) {
	var data []byte
	opened, err := o.open(path)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(opened, document.MaxBytes+1))
		err = errors.Join(err, opened.Close())
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, pathErr.Err)
	}
	if len(data) > document.MaxBytes {
		return nil, fmt.Errorf("cannot read %s: it is over %d MiB", path, document.MaxBytes>>20)
	}
	return data, err
}

func (o origin) readTree() (*document.Node, error) {
	data, err := o.read(o.path)
	if err != nil {
		return nil, err
	}
	tree, err := document.ParseYAML(o.path, data)
	if err == nil && tree.Kind != document.Map {
		return nil, tree.Errorf("this is not a scenario, which has keys such as queues, producers and consumers")
	}
	return tree, err
}

func isExport(tree *document.Node) bool {
	return tree.Get("rabbit_version") != nil || tree.Get("vhosts") != nil && tree.Get("producers") == nil
}

func load(from origin, sets []string) (*Scenario, error) { return loadWith(from, sets, Code{}) }

func loadWith(from origin, sets []string, code Code) (*Scenario, error) {
	tree, namesExport, err := from.readWithBases(0)
	if err != nil {
		return nil, err
	}
	if isExport(tree) {
		return nil, tree.Errorf("this is a definitions export, not a scenario; `warren init %s` prints one for it", tree.Source)
	}
	return from.compileTree(tree, namesExport, sets, code)
}

func (o origin) compileTree(tree *document.Node, namesExport origin, sets []string, code Code) (*Scenario, error) {
	written, imported, err := decode(tree, namesExport, sets)
	if err != nil {
		return nil, err
	}
	written.Name = cmp.Or(written.Name, strings.TrimSuffix(filepath.Base(o.path), filepath.Ext(o.path)))
	s, err := compile(written, imported, code)
	if err == nil {
		s.argument, s.sets, s.written = o.argument, sets, tree
	}
	return s, err
}

// decode applies the settings that choose the export before it is merged in, and the rest after, so that they reach into it.
func decode(tree *document.Node, from origin, sets []string) (*file, *export, error) {
	if err := assign(tree, sets, choosesExport); err != nil {
		return nil, nil, err
	}
	imported, err := mergeDefinitions(tree, from)
	if err != nil {
		return nil, nil, err
	}
	written, err := decodeMerged(tree, sets)
	return written, imported, err
}

func choosesExport(a document.Assignment) bool {
	return a.Path[0] == "definitions" || a.Path[0] == "vhost"
}

func decodeMerged(tree *document.Node, sets []string) (*file, error) {
	if err := assign(tree, sets, func(a document.Assignment) bool { return !choosesExport(a) }); err != nil {
		return nil, err
	}
	spellOutChaos(tree)
	var written file
	return &written, document.Decode(decoder, "the scenario", fillIn(tree), &written)
}

// with returns the scenario as it would be with more settings, and reads no file again.
func (s *Scenario) with(sets []string) (*Scenario, error) {
	tree := s.written.Clone()
	written, err := decodeMerged(tree, sets)
	if err != nil {
		return nil, err
	}
	written.Name = cmp.Or(written.Name, s.Name)
	changed, err := compile(written, s.imported, s.code)
	changed.written, changed.sets = tree, slices.Concat(s.sets, sets)
	return changed, err
}

const failpointsPath = "failpoints."

// asFlag returns the words that give a setting on the command line.
func asFlag(set string) []string {
	if terms, isFailpoint := strings.CutPrefix(set, failpointsPath); isFailpoint {
		return []string{"--failpoint", terms}
	}
	return []string{"--set", set}
}

func assign(tree *document.Node, sets []string, wanted func(document.Assignment) bool) error {
	label := func(item *document.Node) string {
		return queueLabel(tree.Get("vhost").String(), item.Get("vhost").String(), item.Get("name").String())
	}
	for _, text := range sets {
		a, err := document.ParseAssignment(strings.Join(asFlag(text), " "), text)
		if err != nil {
			return err
		}
		if !wanted(a) {
			continue
		}
		if a.Path[0] == "base" {
			return a.Errorf("a base can be named only in a file")
		}
		if a.Path[0] == "chaos" && len(a.Path) > 1 {
			spellOutChaos(tree)
		}
		if len(a.Path) > 1 && !a.Appends() && slices.Contains(listKeys, a.Path[0]) && len(tree.Get(a.Path[0]).Elements()) == 0 {
			return a.Errorf("%s has no %s", tree.Source, a.Path[0])
		}
		if err := a.Apply(tree, label); err != nil {
			return err
		}
	}
	return nil
}

var listKeys = []string{"exchanges", "queues", "bindings", "policies", "producers", "consumers", "faults", "allow"}

// spellOutChaos turns the short form, a list of kinds, into the long one.
func spellOutChaos(tree *document.Node) {
	if kinds := tree.Get("chaos"); kinds != nil && kinds.Kind != document.Map {
		long := &document.Node{Position: kinds.Position, Kind: document.Map}
		long.Put("kinds", kinds)
		tree.Put("chaos", long)
	}
}

// queueLabel names something in reports and paths: with its vhost in front, unless that is the scenario's.
func queueLabel(usualVhost, vhost, name string) string {
	if vhost == usualVhost || vhost == "" || name == "" {
		return name
	}
	return vhost + ":" + name
}
