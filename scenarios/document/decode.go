package document

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Decoder fills in structs by their yaml tags, and refuses keys that they do not have.
//
// A field tagged ",source" gets the map that its struct came from, and one tagged ",inline" shares it.
// A string type with a Choices method takes only those values, in any letter case. A "default" tag is the value of a
// key that is left out, "usual" says in words what applies if there is no such value, and "doc" what the key means.
type Decoder struct {
	parsers  map[reflect.Type]func(*Node, reflect.Value) error
	shapes   map[reflect.Type]Shape
	defaults sync.Map // of structs, by reflect.Type
}

// NewDecoder returns a decoder that knows strings, whole numbers, booleans, slices, pointers and structs.
func NewDecoder() *Decoder {
	return &Decoder{parsers: map[reflect.Type]func(*Node, reflect.Value) error{}, shapes: map[reflect.Type]Shape{}}
}

// Problem is what is wrong with a value, as words that follow the name of its key.
type Problem string

func (p Problem) Error() string { return string(p) }

// Problemf returns a formatted Problem.
func Problemf(format string, args ...any) error { return Problem(fmt.Sprintf(format, args...)) }

// Teach gives the decoder its way to read a type. Decode puts the position and key in front of a Problem.
func Teach[T any](d *Decoder, parse func(*Node) (T, error), shape Shape) {
	d.shapes[reflect.TypeFor[T]()] = shape
	d.parsers[reflect.TypeFor[T]()] = func(n *Node, into reflect.Value) error {
		value, err := parse(n)
		into.Set(reflect.ValueOf(value))
		return err
	}
}

// defaultOf returns a struct as it is before its keys are read.
func (d *Decoder) defaultOf(t reflect.Type) reflect.Value {
	if known, cached := d.defaults.Load(t); cached {
		return known.(reflect.Value)
	}
	value := reflect.New(t).Elem()
	for field, into := range value.Fields() {
		if text, given := field.Tag.Lookup("default"); given {
			if err := d.decode(field.Name, &Node{Kind: Scalar, Text: text}, into); err != nil {
				panic(err)
			}
		} else if into.Kind() == reflect.Struct && into.CanSet() {
			into.Set(d.defaultOf(field.Type))
		}
	}
	d.defaults.Store(t, value)
	return value
}

// Decode reads a node, which errors call by a key, into what a pointer points to.
func Decode[T any](d *Decoder, key string, n *Node, into *T) error {
	return d.decode(key, n, reflect.ValueOf(into).Elem())
}

func (d *Decoder) decode(key string, n *Node, into reflect.Value) error {
	err := d.decodeValue(key, n, into)
	if problem, ok := err.(Problem); ok { //nolint:errorlint // a wrapped one already has its position
		return n.Errorf("%s %s", key, problem)
	}
	return err
}

func (d *Decoder) decodeValue(key string, n *Node, into reflect.Value) error {
	container := slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map}, into.Kind())
	parse := d.parsers[into.Type()]
	switch {
	case n.Kind == Null && container:
		return nil
	case n.Kind == Null:
		return Problem(`has no value (write "" for empty text, and quote text that starts with #)`)
	case parse != nil:
		return parse(n, into)
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decodeValue(key, n, into.Elem())
	case into.Kind() == reflect.Slice:
		return d.decodeList(key, n, into)
	case into.Kind() == reflect.Struct:
		return d.decodeStruct(key, n, into)
	case n.Kind != Scalar:
		return Problem("must be a single value")
	}
	return decodeScalar(n.Text, into)
}

func (d *Decoder) decodeList(key string, n *Node, into reflect.Value) error {
	if n.Kind != List {
		return Problem("must be a list, as in [a, b] or with a dash before each entry")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(n.Items), len(n.Items)))
	for i, item := range n.Items {
		if err := d.decode("an entry of "+key, item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) decodeStruct(key string, n *Node, into reflect.Value) error {
	if n.Kind != Map {
		return Problem("must be a map of keys and values")
	}
	into.Set(d.defaultOf(into.Type()))
	names, fields := d.open(n, into)
	for _, field := range n.Fields {
		i := slices.Index(names, field.Key)
		if i < 0 {
			return field.Errorf("unknown key %q in %s%s", field.Key, key, Suggest(field.Key, names))
		}
		if err := d.decode(field.Key, field.Value, fields[i]); err != nil {
			return err
		}
	}
	return nil
}

// open gives a struct its source, and returns its keys with their fields.
func (d *Decoder) open(source *Node, into reflect.Value) (names []string, fields []reflect.Value) {
	for i := range into.NumField() {
		switch name, option, _ := strings.Cut(into.Type().Field(i).Tag.Get("yaml"), ","); {
		case option == "source":
			into.Field(i).Set(reflect.ValueOf(source))
		case option == "inline":
			innerNames, innerFields := d.open(source, into.Field(i))
			names, fields = append(names, innerNames...), append(fields, innerFields...)
		case name != "" && name != "-":
			names, fields = append(names, name), append(fields, into.Field(i))
		}
	}
	return names, fields
}

func decodeScalar(text string, into reflect.Value) error {
	switch {
	case into.Kind() == reflect.String:
		return decodeString(text, into)
	case into.Kind() == reflect.Bool:
		yes, isBool := booleans[strings.ToLower(text)]
		if !isBool {
			return Problemf("must be true or false, not %q", text)
		}
		into.SetBool(yes)
		return nil
	}
	bits := into.Type().Bits()
	if into.Kind() == reflect.Int {
		bits = 31 // so that a file means the same on every CPU
	} else if into.CanInt() {
		bits--
	}
	number, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, bits)
	if err != nil {
		return Problemf("must be a whole number from 0 to %d, not %q", ^uint64(0)>>(64-bits), text)
	}
	into.Set(reflect.ValueOf(number).Convert(into.Type()))
	return nil
}

func choicesOf(value reflect.Value) (choices []string) {
	if method := value.MethodByName("Choices"); method.IsValid() {
		for _, choice := range method.Call(nil)[0].Seq2() {
			choices = append(choices, choice.String())
		}
	}
	return choices
}

func decodeString(text string, into reflect.Value) error {
	choices := choicesOf(into)
	if choices == nil {
		into.SetString(text)
		return nil
	}
	i, err := Choose(text, choices)
	into.SetString(choices[i])
	return err
}

// Choose returns the index of a name among the choices, in any letter case and with - or _.
func Choose(name string, choices []string) (int, error) {
	plain := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
	if i := slices.IndexFunc(choices, func(choice string) bool { return plain(choice) == plain(name) }); i >= 0 {
		return i, nil
	}
	return 0, Problemf("cannot be %q%s (one of %s)", name, Suggest(name, choices), strings.Join(choices, ", "))
}
