package scenarios

import (
	"encoding/json"

	"github.com/warren/warren/scenarios/document"
)

// Schema returns a JSON Schema of scenario files, for editors to complete and check them by.
func Schema() ([]byte, error) {
	shape := document.Describe[file](decoder)
	schema := shape.Schema()
	schema.Dialect, schema.Description = "http://json-schema.org/draft-07/schema#", "A Warren scenario."
	chaos := schema.Properties["chaos"]
	chaos.Types, chaos.Items = append(chaos.Types, "array"), chaos.Properties["kinds"].Items
	for _, list := range namedLists {
		schema.Properties[list].Items.Properties["drop"] = &document.Schema{Description: "Remove the base's entry of this name.", Types: []string{"boolean"}}
	}
	text, err := json.MarshalIndent(schema, "", " ")
	return append(text, '\n'), err
}
