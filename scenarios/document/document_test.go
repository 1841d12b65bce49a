package document

import (
	"fmt"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	n, err := ParseYAML("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// brief writes a node on one line, with strings in quotes.
func brief(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, brief(item))
	}
	for _, field := range n.Fields {
		parts = append(parts, field.Key+":"+brief(field.Value))
	}
	switch {
	case n.Kind == Null:
		return "null"
	case n.Quoted:
		return fmt.Sprintf("%q", n.Text)
	case n.Kind == Scalar:
		return n.Text
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestBothFormatsGiveOneTreeWithLines(t *testing.T) {
	const text = "{\"a\": [3.10, \"5\",\n true, null],\n \"b\": {\"c\":\n\n 12345678901234567890}}"
	fromJSON, err := ParseJSON("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range []*Node{fromJSON, mustParse(t, text)} {
		if got, want := brief(n), `(a:(3.10 "5" true null) b:(c:12345678901234567890))`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if line := n.At("b", "c").Line; line != 5 {
			t.Errorf("c's value is on line 5, not %d", line)
		}
	}
}

func TestWrittenYAMLReadsBackTheSame(t *testing.T) {
	n := mustParse(t, `{"5": ["5", 5, "", "null", null, "true", "#", "a: b", "x\ny", " "], "<<": {k: {l: [1.50]}}}`)
	data, err := n.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if again := mustParse(t, string(data)); brief(again) != brief(n) {
		t.Errorf("got %s, want %s", brief(again), brief(n))
	}
}

func TestAMapsOwnKeysBeatMergedOnes(t *testing.T) {
	if got := brief(mustParse(t, "- &base {a: 1, b: 2}\n- {<<: *base, b: 3}").Items[1]); got != "(b:3 a:1)" {
		t.Errorf("got %s", got)
	}
}

func TestDocumentsPastTheLimitsAreRefused(t *testing.T) {
	repeated := func(times int, format string) string {
		var all strings.Builder
		for i := range times {
			fmt.Fprintf(&all, format, i+1, i)
		}
		return all.String()
	}
	for want, text := range map[string]string{
		"64 levels deep":     strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"too long":           "[" + strings.Repeat("1,", maxValues) + "1]",
		"at most 10000 keys": "{" + repeated(maxKeys, `"%d": %d, `) + `"last": 0}`,
	} {
		for _, parse := range []func(string, []byte) (*Node, error){ParseJSON, ParseYAML} {
			if _, err := parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
	for name, text := range map[string]string{
		"cycle":     "&a [*a]",
		"laughs":    "a0: &a0 [x, x]\n" + repeated(27, "a%d: &a%[1]d [*a%[2]d, *a%[2]d]\n"),
		"merges":    "a0: &a0 {x: 1}\n" + repeated(15, "a%d: &a%[1]d {<<: [*a%[2]d, *a%[2]d, *a%[2]d]}\n"),
		"long text": "- &a " + strings.Repeat("x", 1<<16) + strings.Repeat("\n- *a", 1<<10),
	} {
		if _, err := ParseYAML("f", []byte(text)); err == nil || !strings.Contains(err.Error(), "alias") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestYAMLThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a: {<<: publisher}": "<< takes a map",
		"a: !Ref name":       "the YAML tag !Ref",
		"a: !!binary aGk=":   "the YAML tag !!binary",
		"a: *.created":       "quote a value that starts with *",
		"a: caf\xe9 au lait": "save the file as UTF-8",
	} {
		if _, err := ParseYAML("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAssignments(t *testing.T) {
	for text, want := range map[string]string{
		`top=2`:             `(top:2 list:((name:"a.b" n:1) (name:"0")))`,
		`top=null`:          `(list:((name:"a.b" n:1) (name:"0")))`,
		`top=`:              `(top:"" list:((name:"a.b" n:1) (name:"0")))`,
		`top=a.# = b`:       `(top:a.# = b list:((name:"a.b" n:1) (name:"0")))`,
		`new.inner=[1]`:     `(top:1 list:((name:"a.b" n:1) (name:"0")) new:(inner:(1)))`,
		`list["a.b"].n="2"`: `(top:1 list:((name:"a.b" n:"2") (name:"0")))`,
		`list.0.n=2`:        `(top:1 list:((name:"a.b" n:1) (name:"0" n:2)))`,
		`list[1]=null`:      `(top:1 list:((name:"a.b" n:1)))`,
		`list.a.b.n=2`:      `set: nothing is named "a"; a name with dots is written ["a.b"]`,
		`top.inner=2`:       `set: top is a single value, with no "inner" in it`,
		`absent=null`:       `set: there is no "absent" to remove`,
	} {
		n := mustParse(t, `{top: 1, list: [{name: a.b, n: 1}, {name: "0"}]}`)
		a, err := ParseAssignment("set", text)
		if err == nil {
			err = a.Apply(n, func(item *Node) string { return item.Get("name").String() })
		}
		got := brief(n)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
