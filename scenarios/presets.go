package scenarios

import (
	"slices"

	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/document"
)

// preset names a client library.
type preset string

// presets are what each library does until it is told otherwise, where that is not Warren's own default.
var presets = []struct {
	name                       preset
	producer, consumer, onward string
}{
	{
		"spring-amqp", "{persistent: true}",
		"{prefetch: 250, reconnect_delay: 5s, on_stop: drain, stop_after: 5s}", "{persistent: true}",
	},
	{"pika", "{reconnect: false}", "{reconnect: false, blocks_io: true, on_error: crash}", "{}"},
	{"amqp091-go", "{reconnect: false, heartbeat: 10s}", "{reconnect: false, heartbeat: 10s}", "{}"},
	{"amqplib", "{reconnect: false}", "{reconnect: false, workers: 100000, on_error: crash}", "{}"},
}

func (preset) Choices() []preset {
	var names []preset
	for _, p := range presets {
		names = append(names, p.name)
	}
	return names
}

// fillIn returns a copy of a scenario in which clients have their presets' keys, and each entry of a mix its producer's.
func fillIn(tree *document.Node) *document.Node {
	filled := &document.Node{Position: tree.Position, Kind: tree.Kind, Fields: slices.Clone(tree.Fields)}
	for _, key := range []string{"producers", "consumers"} {
		if list := tree.Get(key); list != nil && list.Kind == document.List {
			filled.Put(key, mapItems(list, func(entry *document.Node) *document.Node { return withMix(withPreset(key, entry)) }))
		}
	}
	return filled
}

func mapItems(list *document.Node, change func(*document.Node) *document.Node) *document.Node {
	changed := &document.Node{Position: list.Position, Kind: document.List}
	for _, item := range list.Items {
		changed.Items = append(changed.Items, change(item))
	}
	return changed
}

// withPreset leaves an unknown name for the decoder to refuse.
func withPreset(list string, entry *document.Node) *document.Node {
	i, unknown := document.Choose(entry.Get("client").String(), phrase.Names(preset("").Choices()))
	if unknown != nil {
		return entry
	}
	parse := func(text string) *document.Node {
		keys, _ := document.ParseYAML("the preset "+string(presets[i].name), []byte(text)) // tests load every one
		return keys
	}
	if list == "producers" {
		return overlay("", parse(presets[i].producer), entry)
	}
	keys := parse(presets[i].consumer)
	for _, route := range []string{"publish", "error_route"} {
		if entry.Get(route) != nil {
			keys.Put(route, parse(presets[i].onward))
		}
	}
	return overlay("", keys, entry)
}

var formKeys = document.Keys[messageForm](decoder)

func withMix(producer *document.Node) *document.Node {
	mix := producer.Get("mix")
	if len(mix.Elements()) == 0 {
		return producer
	}
	shared := &document.Node{Kind: document.Map, Fields: slices.Clone(producer.Fields)}
	shared.Keep(func(f document.Field) bool { return slices.Contains(formKeys, f.Key) })
	filled := &document.Node{Position: producer.Position, Kind: document.Map, Fields: slices.Clone(producer.Fields)}
	filled.Put("mix", mapItems(mix, func(entry *document.Node) *document.Node { return overlay("", shared, entry) }))
	return filled
}
