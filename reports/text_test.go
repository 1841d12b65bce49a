package reports

import (
	"strings"
	"testing"
)

func TestAnyTextNamesOneFileOfItsOwn(t *testing.T) {
	long := strings.Repeat("é", 200)
	seen := map[string]bool{}
	for _, text := range []string{"a.b", "a/b", "a%2Fb", `a\b`, "..", ".", "-rf", "a.", "a:b", long, long + "x"} {
		name := FileName(text)
		if seen[name] || len(name) > 200 || strings.ContainsAny(name, `/\:`) || strings.Trim(name, ".-") != name {
			t.Errorf("%q is named %q", text, name)
		}
		seen[name] = true
	}
}

func TestAShellReadsACommandBackWordForWord(t *testing.T) {
	got := shellCommand([]string{"warren", "a.b=1", `q["a b"]`, "$(id)", "it's", "", "~"})
	if want := `warren a.b=1 'q["a b"]' '$(id)' 'it'\''s' '' '~'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
