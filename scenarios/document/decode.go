package document

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Decoder fills in structs by their yaml tags, and refuses keys that they do not have.
//
// A field tagged ",source" gets the map that its struct came from, and one tagged ",inline" shares it.
// A string type with a Choices method takes only those values, in any letter case.
type Decoder struct {
	parsers  map[reflect.Type]func(*Node, reflect.Value) error
	defaults map[reflect.Type]reflect.Value
}

// NewDecoder returns a decoder that knows strings, whole numbers, booleans, slices, pointers and structs.
func NewDecoder() *Decoder {
	return &Decoder{map[reflect.Type]func(*Node, reflect.Value) error{}, map[reflect.Type]reflect.Value{}}
}

// Problem is what is wrong with a value, as words that follow the name of its key.
type Problem string

func (p Problem) Error() string { return string(p) }

// Problemf returns a formatted Problem.
func Problemf(format string, args ...any) error { return Problem(fmt.Sprintf(format, args...)) }

// Teach gives the decoder its way to read a type. Decode puts the position and key in front of a Problem.
func Teach[T any](d *Decoder, parse func(*Node) (T, error)) {
	d.parsers[reflect.TypeFor[T]()] = func(n *Node, into reflect.Value) error {
		value, err := parse(n)
		into.Set(reflect.ValueOf(value))
		return err
	}
}

// Default gives the value that a struct has before its keys are read.
func Default[T any](d *Decoder, value T) { d.defaults[reflect.TypeFor[T]()] = reflect.ValueOf(value) }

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

// open gives a struct its defaults and source, and returns its keys with their fields.
func (d *Decoder) open(source *Node, into reflect.Value) (names []string, fields []reflect.Value) {
	if value, has := d.defaults[into.Type()]; has {
		into.Set(value)
	}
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

// Keys lists the keys that a struct takes.
func Keys[T any](d *Decoder) []string {
	names, _ := d.open(nil, reflect.ValueOf(new(T)).Elem())
	return names
}

func decodeScalar(text string, into reflect.Value) error {
	switch {
	case into.Kind() == reflect.String:
		return decodeString(text, into)
	case into.Kind() == reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
		if !yes && !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text)) {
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

func decodeString(text string, into reflect.Value) error {
	method := into.MethodByName("Choices")
	if !method.IsValid() {
		into.SetString(text)
		return nil
	}
	var choices []string
	for _, choice := range method.Call(nil)[0].Seq2() {
		choices = append(choices, choice.String())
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
