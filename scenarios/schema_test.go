package scenarios

import (
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/warren/warren/scenarios/library"
)

func TestTheSchemaAcceptsTheLibraryAndRefusesMistakes(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := Schema()
	must(err)
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("schema.json", parsed))
	schema, err := compiler.Compile("schema.json")
	must(err)
	validate := func(scenario string) error {
		var value any // as the validator takes it
		must(yaml.Unmarshal([]byte(scenario), &value))
		return schema.Validate(value)
	}
	for _, name := range library.Names() {
		scenario, err := fs.ReadFile(library.Files, library.Path(name))
		must(err)
		if err := validate(string(scenario)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	must(validate(careful))
	for right, wrong := range map[string]string{"prefetch:": "prefech:", "unique-key": "unique", "[{name: q}]": "{name: q}", "resend: true": "resend: [1]"} {
		if validate(strings.Replace(careful, right, wrong, 1)) == nil {
			t.Errorf("%s is accepted", wrong)
		}
	}
}
