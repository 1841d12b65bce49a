package scenarios

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/warren/warren/scenarios/document"
	"github.com/warren/warren/scenarios/library"
)

const mostBases = 16

var namedLists = []string{"exchanges", "queues", "policies", "producers", "consumers"}

// readWithBases returns a scenario laid over its base, and the origin of whichever names the definitions.
func (o origin) readWithBases(depth int) (*document.Node, origin, error) {
	tree, err := o.readTree()
	name := tree.Get("base")
	switch {
	case err != nil || name == nil:
		return tree, o, err
	case depth == mostBases:
		return nil, o, name.Errorf("the bases go more than %d deep, or round in a circle", mostBases)
	}
	from, err := o.findBase(name)
	if err != nil {
		return nil, o, err
	}
	base, from, err := from.readWithBases(depth + 1)
	if err != nil {
		return nil, o, err
	}
	if tree.Get("definitions") != nil {
		from = o
	}
	base.Keep(func(f document.Field) bool { return !slices.Contains([]string{"name", "description", "expect"}, f.Key) })
	return overlay("", base, tree), from, nil
}

// findBase takes a file beside the scenario before a scenario of the library.
func (o origin) findBase(name *document.Node) (origin, error) {
	beside := name.Text
	if !filepath.IsAbs(beside) {
		beside = filepath.Join(filepath.Dir(o.path), beside)
	}
	switch {
	case o.has(beside):
		return origin{beside, beside, o.open}, nil
	case slices.Contains(library.Names(), name.Text):
		return libraryOrigin(name.Text), nil
	}
	return o, name.Errorf("the base %q is no file beside this one, and no scenario of the library%s", name.Text, document.Suggest(name.Text, library.Names()))
}

// has reports whether a file, rather than a folder, is there. What is wrong with it is for reading to tell.
func (o origin) has(path string) bool {
	opened, err := o.open(path)
	if err != nil {
		return errors.Is(err, fs.ErrPermission)
	}
	info, err := opened.Stat()
	return errors.Join(err, opened.Close()) == nil && !info.IsDir()
}

// overlay returns the value of a key with another laid over it, and changes neither.
func overlay(key string, under, over *document.Node) *document.Node {
	switch {
	case under == nil || under.Kind != over.Kind || key == "work":
		return over
	case over.Kind == document.Map:
		merged := &document.Node{Position: over.Position, Kind: document.Map, Fields: slices.Clone(under.Fields)}
		for _, field := range over.Fields {
			if field.Value.Kind == document.Null && under.Get(field.Key) != nil {
				merged.Keep(func(f document.Field) bool { return f.Key != field.Key })
			} else {
				merged.Put(field.Key, overlay(field.Key, under.Get(field.Key), field.Value))
			}
		}
		return merged
	case over.Kind == document.List && key == "bindings":
		return &document.Node{Position: over.Position, Kind: document.List, Items: slices.Concat(under.Items, over.Items)}
	case over.Kind == document.List && slices.Contains(namedLists, key):
		return overlayByName(under, over)
	}
	return over
}

func overlayByName(under, over *document.Node) *document.Node {
	items, places := slices.Clone(under.Items), map[entryKey]int{}
	for i, old := range slices.Backward(items) {
		places[keyOf(old, "")] = i
	}
	for _, entry := range over.Items {
		key := keyOf(entry, "")
		switch i, found := places[key]; {
		case !found:
			items = append(items, entry)
		case entry.Get("drop").Is(true):
			items[i] = nil
		default:
			items[i] = overlay("", items[i], entry)
		}
		delete(places, key) // a second entry of that name stays one, to be refused
	}
	return &document.Node{Position: over.Position, Kind: document.List, Items: slices.DeleteFunc(items, func(n *document.Node) bool { return n == nil })}
}
