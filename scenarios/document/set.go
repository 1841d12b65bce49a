package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Assignment is a PATH=VALUE from the command line.
type Assignment struct {
	Position
	Path    []string
	value   *Node
	appends bool
}

var pathStep = regexp.MustCompile(`^(?:\.?([^.\[\]="']+)|\["([^"]*)"\]|\['([^']*)'\]|\[([^\]"']+)\])`)

// CutPath splits PATH=REST.
func CutPath(text string) (path, rest string, found bool) {
	rest = text
	for step := pathStep.FindString(rest); step != ""; step = pathStep.FindString(rest) {
		rest = rest[len(step):]
	}
	path = text[:len(text)-len(rest)]
	rest, found = strings.CutPrefix(rest, "=")
	return path, rest, found && path != ""
}

// ParseAssignment reads PATH=VALUE. A value is plain text unless it starts as a YAML list, map or
// quoted string does, and null removes the key.
func ParseAssignment(source, text string) (Assignment, error) {
	a := Assignment{Position: Position{Source: source}}
	path, text, found := CutPath(text)
	for step := pathStep.FindStringSubmatch(path); step != nil; step = pathStep.FindStringSubmatch(path) {
		a.Path = append(a.Path, strings.Join(step[1:], ""))
		path, a.appends = path[len(step[0]):], step[0] == "[+]"
	}
	if !found {
		return a, a.Errorf(`write PATH=VALUE, such as consumers.billing.prefetch=50 or queues["a.b"].durable=false`)
	}
	if text != "null" && strings.IndexAny(text, `[{"'`) != 0 {
		a.value = &Node{Position: a.Position, Kind: Scalar, Text: text, Quoted: text == ""}
		return a, nil
	}
	var err error
	if a.value, err = ParseYAML(source, []byte(text)); err == nil {
		a.value.forgetLines()
	}
	return a, err
}

func (n *Node) forgetLines() {
	n.Line = 0
	for _, item := range n.Items {
		item.forgetLines()
	}
	for i := range n.Fields {
		n.Fields[i].Line = 0
		n.Fields[i].Value.forgetLines()
	}
}

// Appends reports whether the path ends in [+], which adds an item to a list.
func (a Assignment) Appends() bool { return a.appends }

// Apply carries out the assignment. It adds keys to maps, but an item of a list must be there,
// by the name that label gives it or by its index from 0.
func (a Assignment) Apply(root *Node, label func(item *Node) string) error {
	n := root
	for i, step := range a.Path {
		last := i == len(a.Path)-1
		if last && a.appends && (n.Kind == Null || n.Kind == List) {
			n.Kind, n.Items = List, append(n.Items, a.value)
			return nil
		}
		if n.Kind == Null {
			n.Kind = Map
		}
		switch n.Kind {
		case Map:
			switch {
			case last && a.value.Kind == Null && n.Get(step) == nil:
				return a.Errorf("there is no %q to remove", step)
			case last && a.value.Kind == Null:
				n.Keep(func(f Field) bool { return f.Key != step })
			case last:
				n.Put(step, a.value)
			case n.Get(step) == nil:
				n.Put(step, &Node{Position: a.Position})
			}
			n = n.Get(step)
		case List:
			index, err := a.find(n, step, label)
			switch {
			case err != nil:
				return err
			case last && a.value.Kind == Null:
				n.Items = slices.Delete(n.Items, index, index+1)
			case last:
				n.Items[index] = a.value
			default:
				n = n.Items[index]
			}
		default:
			return a.Errorf("%s is a single value, with no %q in it", strings.Join(a.Path[:i], "."), step)
		}
	}
	return nil
}

func (a Assignment) find(list *Node, step string, label func(*Node) string) (int, error) {
	var labels []string
	for i, item := range list.Items {
		name := label(item)
		if name == step {
			return i, nil
		}
		if name != "" {
			labels = append(labels, name)
		}
	}
	if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(list.Items) {
		return index, nil
	}
	if i := slices.IndexFunc(labels, func(name string) bool { return strings.HasPrefix(name, step+".") }); i >= 0 {
		return 0, a.Errorf("nothing is named %q; a name with dots is written [%q]", step, labels[i])
	}
	return 0, a.Errorf("nothing is named %q%s", step, Suggest(step, labels))
}
