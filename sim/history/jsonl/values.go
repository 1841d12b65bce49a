package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Time is a moment or a span: a number of seconds, a text such as "1.5s", or an RFC 3339 timestamp.
type Time struct {
	time.Duration
	given bool
}

// latest leaves room to add and subtract times.
const latest = 140 * 365 * 24 * time.Hour

func timeOf(d time.Duration) Time { return Time{d, true} }

func spanOf(d time.Duration) Time { return Time{d, d != 0} }

// IsZero reports whether the time was left out.
func (t Time) IsZero() bool { return !t.given }

// MarshalJSON writes seconds, exactly.
func (t Time) MarshalJSON() ([]byte, error) {
	digits := fmt.Appendf(nil, "%d.%09d", t.Duration/time.Second, t.Duration%time.Second)
	return bytes.TrimSuffix(bytes.TrimRight(digits, "0"), []byte(".")), nil
}

// UnmarshalJSON reads any of the three forms.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	switch text := strings.Trim(string(data), `"`); {
	case string(data) == "null":
		return nil
	case data[0] != '"' && strings.ContainsAny(text, "eE"):
		var seconds float64
		err = json.Unmarshal(data, &seconds)
		t.Duration = time.Duration(min(max(seconds, -1), 2*latest.Seconds()) * float64(time.Second))
	case data[0] != '"':
		t.Duration, err = time.ParseDuration(text + "s")
	case strings.Contains(text, ":"):
		var moment time.Time
		moment, err = time.Parse(time.RFC3339Nano, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
		t.Duration = moment.Sub(time.Unix(0, 0))
	default:
		t.Duration, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	}
	if t.given = true; err != nil || t.Duration < 0 || t.Duration > latest {
		return fmt.Errorf(`%.60s is no time: write seconds, not milliseconds; or "1.5s"; or a timestamp with its zone, such as "2030-01-31T09:30:00.25Z"`, data)
	}
	return nil
}

// Name is a text, or a number that is taken as written.
type Name string

// UnmarshalJSON reads either.
func (n *Name) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '-' || data[0] >= '0' && data[0] <= '9':
		*n = Name(data)
	case json.Unmarshal(data, (*string)(n)) != nil:
		return fmt.Errorf("a message or a key is a text or a number, not %.60s", data)
	}
	return nil
}

// branch is a queue's name or, for a fork, a list of that and the name of where the fork leads.
type branch struct {
	root, target string
	forks        bool
}

func (b branch) MarshalJSON() ([]byte, error) {
	if b.forks {
		return json.Marshal([]string{b.root, b.target})
	}
	return json.Marshal(b.root)
}

func (b *branch) UnmarshalJSON(data []byte) error {
	var pair []string
	if data[0] == '"' {
		return json.Unmarshal(data, &b.root)
	}
	if json.Unmarshal(data, &pair) != nil || len(pair) != 2 || pair[0] == "" {
		return errors.New("a branch is a queue's name, or a list of two")
	}
	*b = branch{pair[0], pair[1], true}
	return nil
}
