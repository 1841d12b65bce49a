package reports

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// failingShard returns the --json of shard 1/1, which lost messages in seed 3.
func failingShard(t testing.TB) string {
	tally, run := NewTally(), losing(3, 30)
	run.Meter = NewMeter(oneQueue)
	run.Meter.latencies[1].add(time.Second)
	tally.Add(run)
	result := tally.Result(Brief{Name: "s"}, &Shard{Index: 1, Count: 1, Fingerprint: "f"})
	result.Fix = &Fix{Sets: []string{"a=b"}, Candidates: 1, Before: &Cost{}, After: &Cost{}}
	result.Violations[0].Story = []StoryLine{{At: "1s", Who: "p", What: "sends m30", To: "n1"}}
	result.NoteBug("shrinking seed 3")
	var out bytes.Buffer
	if err := WriteJSON(&out, []*Result{result}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "r.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAResultAsShellsSaveItMergesTheSame(t *testing.T) {
	clean := failingShard(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		merged, err := Merge([]string{saved(t, text)})
		if err != nil {
			t.Fatal(err)
		}
		if r := merged[0]; r.Verdict != Fail || r.Digest != tallied(losing(3, 30)).Digest || !strings.Contains(r.Text(Stories), "while shrinking seed 3") {
			t.Errorf("got\n%s", r.Text(Figures))
		}
	}
}

func TestAResultThatWouldBeMisreadIsRefused(t *testing.T) {
	clean := failingShard(t)
	for want, text := range map[string]string{
		`verdict "fail", with 0 violations`: strings.Replace(clean, `"violations"`, `"violation"`, 1),
		`"No-Loss", which is no property`:   strings.Replace(clean, "no-loss", "No-Loss", 1),
		"after top-level value":             clean + clean,
		"or 2000000 values":                 strings.Repeat(",", maxResultValues+1),
	} {
		if _, err := readResults(saved(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzResult(f *testing.F) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(failingShard(f))); err != nil {
		f.Fatal(err)
	}
	f.Add(compact.String())
	f.Fuzz(func(t *testing.T, text string) {
		path := saved(t, text)
		read, err := readResults(path)
		if err != nil {
			return
		}
		(&Baseline{results: read}).Apply(tallied(losing(1, 10)))
		merged, err := Merge([]string{path})
		for i, r := range merged {
			if read[i].Verdict == Fail && r.Verdict != Fail {
				t.Errorf("a shard that failed merged into\n%s", r.Text(Figures))
			}
			_ = r.Text(Figures)
		}
		if err == nil {
			if err := xml.Unmarshal(JUnit(merged), new(struct{})); err != nil || len(Markdown(merged)) == 0 {
				t.Errorf("its reports are malformed: %v", err)
			}
		}
	})
}
