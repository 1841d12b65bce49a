package document

import (
	"reflect"
	"strings"
)

// Shape is what a value may look like, for editors and for the manual.
type Shape struct {
	Types   []string // JSON's names
	Choices []string
	Keys    []Key  // of a map, if it takes only those
	Items   *Shape // of a list
}

// Key is one key of a map, from the tags of its field.
type Key struct {
	Name    string
	Default string // as it would be written
	Usual   string // in words, if there is no such value
	Doc     string
	Shape
}

// Describe returns the shape that the decoder reads into a type.
func Describe[T any](d *Decoder) Shape { return d.describe(reflect.TypeFor[T]()) }

func (d *Decoder) describe(t reflect.Type) Shape {
	if shape, taught := d.shapes[t]; taught {
		return shape
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.describe(t.Elem())
	case reflect.Slice:
		return Shape{Types: []string{"array"}, Items: new(d.describe(t.Elem()))}
	case reflect.Struct:
		return Shape{Types: []string{"object"}, Keys: d.keysOf(t)}
	case reflect.Bool:
		return Shape{Types: []string{"boolean"}}
	case reflect.String:
		return Shape{Types: []string{"string", "number"}, Choices: choicesOf(reflect.Zero(t))}
	}
	return Shape{Types: []string{"integer"}}
}

func (d *Decoder) keysOf(t reflect.Type) []Key {
	var keys []Key
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			keys = append(keys, d.keysOf(field.Type)...)
		case name != "" && name != "-":
			keys = append(keys, Key{name, field.Tag.Get("default"), field.Tag.Get("usual"), field.Tag.Get("doc"), d.describe(field.Type)})
		}
	}
	return keys
}

// Keys lists the keys that a struct takes.
func Keys[T any](d *Decoder) []string {
	var names []string
	for _, key := range Describe[T](d).Keys {
		names = append(names, key.Name)
	}
	return names
}

// Schema is the part of JSON Schema that shapes need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Types       []string           `json:"type,omitempty"`
	Choices     []*string          `json:"enum,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	OtherKeys   *bool              `json:"additionalProperties,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
}

// Schema returns the shape as a JSON Schema. It requires no key, and lets a map's values be null.
func (s *Shape) Schema() *Schema {
	schema := &Schema{Types: s.Types}
	for _, choice := range s.Choices {
		schema.Choices = append(schema.Choices, &choice)
	}
	if s.Items != nil {
		schema.Items = s.Items.Schema()
	}
	if s.Keys != nil {
		schema.Properties, schema.OtherKeys = map[string]*Schema{}, new(false)
	}
	for _, key := range s.Keys {
		property := key.Schema()
		if property.Description = key.Doc + "."; key.Default+key.Usual != "" {
			property.Description += " Default: " + key.Default + key.Usual + "."
		}
		if property.Types = append([]string{"null"}, property.Types...); property.Choices != nil {
			property.Choices = append(property.Choices, nil)
		}
		schema.Properties[key.Name] = property
	}
	return schema
}
