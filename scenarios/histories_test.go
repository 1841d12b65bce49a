package scenarios

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/warren/warren/reports"
	"github.com/warren/warren/sim/history/jsonl"
)

func judgementOf(r *reports.Result) string {
	text := fmt.Sprintf("%s %v %+v", r.Verdict, r.Outcome(), r.Messages)
	for _, v := range slices.Concat(r.Violations, r.Allowed) {
		text += fmt.Sprintf("; %s %s %s %d", v.Property, v.Queue, v.Cause, v.Count)
	}
	return text
}

func checkRoundTrip(t *testing.T, s *Scenario, seed uint64) {
	t.Helper()
	var lines bytes.Buffer
	replayed := mustRun(t, s, Options{Seed: &seed})
	if err := s.WriteHistory(t.Context(), seed, replayed, &lines); err != nil {
		t.Fatal(err)
	}
	checked, err := CheckHistory("h.jsonl", &lines)
	if err != nil {
		t.Fatalf("%s, seed %d: %v", s.Name, seed, err)
	}
	if got, want := judgementOf(checked), judgementOf(replayed); got != want {
		t.Errorf("%s, seed %d:\n check %s\nreplay %s", s.Name, seed, got, want)
	}
}

func TestAHistoryIsJudgedAsItsRunWas(t *testing.T) {
	all, err := Load(Selection{Library: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		if s.cast.Messages <= 500 {
			checkRoundTrip(t, s, 1)
		}
	}
	for seed := range uint64(10) {
		checkRoundTrip(t, mustLoad(t, careful, "check=[linearizable]", "chaos=[crash-node, lose-ack, cache-wipe]", "consumers.0.idempotency=lease"), seed)
	}
	checkRoundTrip(t, mustLoad(t, careful, "max_events=50"), 1)
}

const loggedOrders = `{"at": 1, "event": "sent", "message": "a", "key": 7, "queue": "q"}
{"at": 2, "event": "owed", "message": "a"}
{"at": 3, "event": "sent", "message": "b", "key": 7, "queue": "q"}
{"at": 4, "event": "owed", "message": "b"}
`

func applied(at, message string) string {
	return `{"at": ` + at + `, "event": "applied", "message": "` + message + `", "queue": "q"}` + "\n"
}

const end = `{"event": "end"}` + "\n"

func TestHistoriesFromLogs(t *testing.T) {
	both := loggedOrders + applied("5", "a") + applied("6", "b")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(loggedOrders + applied("5", "a") + end)
	for _, c := range []struct{ name, history, want string }{
		{"all applied", both + end, "pass"},
		{"one lost", loggedOrders + applied("5", "a") + end, "no-loss/unexplained"},
		{"one still queued", loggedOrders + applied("5", "a") + `{"event": "held", "message": "b", "queue": "q"}` + "\n" + end, "drains/not-consuming"},
		{"twice, by two instances", both + `{"event": "applied", "message": "b", "queue": "q", "instance": "other"}` + "\n" + end, "idempotent/unexplained"},
		{"twice, but a set", `{"group": {"name": "g", "queue": "q", "effect": "SET"}}` + "\n" + both + applied("7", "b") + end, "pass"},
		{"never sent", both + applied("7", "c") + end, "no-phantom/never-sent"},
		{"rolled back", both + `{"event": "Rolled_Back", "message": "a"}` + "\n" + end, "no-phantom/rolled-back"},
		{"in order of time, not of lines", loggedOrders + applied("6", "a") + applied("5", "b") + end, "key-order/unexplained"},
		{"the consumer's clock is behind", loggedOrders + applied("0.1", "a") + applied(`"200ms"`, "b") + end, "pass"},
		{"and that hides no reordering", loggedOrders + applied("0.2", "a") + applied("0.1", "b") + end, "key-order/unexplained"},
		{"sent to a second queue", both + `{"event": "sent", "message": "a", "queue": "r"}` + "\n" + end, "no-loss/unexplained"},
		{"rolled back, and tried again", `{"event": "sent", "message": "a", "queue": "q"}` + "\n" + `{"event": "rolled-back", "message": "a"}` + "\n" + both + end, "pass"},
		{"keys that only the consumer logs", strings.ReplaceAll(loggedOrders, `"key": 7, `, "") + strings.ReplaceAll(applied("5", "b")+applied("6", "a"), "}", `, "key": 7}`) + end, "key-order/unexplained"},
		{"cut off", loggedOrders + applied("5", "a"), "unknown"},
		{"nothing owed", `{"event": "sent", "message": 1, "queues": ["q", "r"]}` + "\n" + end, "unknown"},
		{"nothing to judge", `{"history": {"format": 1, "check": ["deadline"]}}` + "\n" + both + end, "unknown"},
		{"allowed", `{"history": {"format": 1, "allow": [{"property": "no-loss", "queue": "q"}]}}` + "\n" + loggedOrders + applied("5", "a") + end, "pass"},
		{"from Windows", "\ufeff" + strings.ReplaceAll(loggedOrders+"\n"+applied("5", "a")+end, "\n", "\r\n"), "no-loss/unexplained"},
		{"in UTF-16", wide, "no-loss/unexplained"},
	} {
		if result, err := CheckHistory("h", strings.NewReader(c.history)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := verdictOf(result); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var badLines = map[string]string{
	`{"event": "owed", "message": "a", "key": 8}`: `the key "7"`,
	`[1]`:                                   "one JSON object",
	`{"event": "owed"`:                      "the line ends inside its object",
	`{"event": "end"} {}`:                   "something follows",
	`{"event": "end",}`:                     "not valid JSON",
	`{"event": "aplied"}`:                   `there is no event "aplied"`,
	`{"event": "owed", "mesage": "a"}`:      `unknown key "mesage"`,
	`{"event": "owed"}`:                     "needs a message",
	`{"event": "owed", "message": "z"}`:     `message "z" is owed here, but no line has it sent`,
	`{"event": "owed", "message": ["a"]}`:   "a text or a number",
	`{"event": "sent", "message": "c"}`:     "needs the queue",
	`{"event": "applied", "message": "a"}`:  "needs a queue",
	`{"event": "fault-began"}`:              "numbers a fault line",
	`{"event": "sent", "queues": "q"}`:      "queues must be a list",
	`{"event": "end", "at": 1800000000000}`: "seconds, not milliseconds",
	`{"event": "owed", "message": "a", "at": "2030-01-31 09:30:00"}`:  "with its zone",
	`{"event": "owed", "message": "a", "at": "2030-01-31T09:30:00Z"}`: "do not mix dates",
	`{"history": {"format": 2}}`:                                      "format 1, not 2",
	`{"history": {"format": 1, "check": ["no-los"]}}`:                 `did you mean "no-loss"`,
	"{\"event\": \"owed\", \"message\": \"\xe9\"}":                    "not UTF-8",
	`{"route": {"debts": [{"branch": "q"}]}}`:                         "before the first sent",
}

func TestABadLineIsNamedByItsNumber(t *testing.T) {
	for line, want := range badLines {
		_, err := CheckHistory("h.jsonl", strings.NewReader(loggedOrders+"\n"+line+"\n"+end))
		if err == nil || !strings.HasPrefix(err.Error(), "h.jsonl:6: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAConsumerHasOneQueue(t *testing.T) {
	twice := strings.ReplaceAll(applied("5", "a")+strings.Replace(applied("6", "a"), `"q"`, `"r"`, 1), "}", `, "consumer": "c"}`)
	if _, err := CheckHistory("h", strings.NewReader(loggedOrders+twice+end)); err == nil || !strings.HasPrefix(err.Error(), `h:6: the consumer "c" has the queue "q"`) {
		t.Errorf("got %v", err)
	}
}

func TestAStoredHistoryOfFormat1StillReads(t *testing.T) {
	result, err := CheckHistory("h", strings.NewReader(mustRead(t, "testdata/format-1.jsonl")))
	if want := "idempotent/consumer-lost"; err != nil || verdictOf(result) != want {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestEveryEventIsExplained(t *testing.T) {
	page := mustRead(t, "../docs/histories.md")
	for _, name := range jsonl.EventNames() {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("histories.md does not mention %s", name)
		}
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(mustRead(f, "testdata/format-1.jsonl"))
	for line := range badLines {
		f.Add(loggedOrders + line + "\n" + end)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if result, err := CheckHistory("h", strings.NewReader(text)); err == nil && strings.Contains(result.Text(reports.Figures), "met a bug in Warren (") && !strings.Contains(text, "bug") {
			t.Error(result.Undecided)
		}
	})
}
