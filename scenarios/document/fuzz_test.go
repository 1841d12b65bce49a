package document

import "testing"

// Repro files rest on this: whatever was read, from either format, is written so that it reads back the same.
func FuzzDocument(f *testing.F) {
	f.Add([]byte(`{"a": [3.10, "5", true, null, "\u0000 x\ny"], "<<": {"": {}}}`))
	f.Add([]byte("\ufeffa: &a {b: 1_000, c: ~}\r\nd: [*a, {<<: *a}, '#']\r\ne: |\r\n  text\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, parse := range []func(string, []byte) (*Node, error){ParseJSON, ParseYAML} {
			n, err := parse("f", data)
			if err != nil || n.Kind != Map {
				continue
			}
			written, err := n.YAML()
			if err != nil {
				t.Fatal(err)
			}
			if again := mustParse(t, string(written)); brief(again) != brief(n) {
				t.Errorf("%s came back as %s from\n%s", brief(n), brief(again), written)
			}
		}
	})
}
