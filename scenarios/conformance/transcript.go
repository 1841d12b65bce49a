// Package conformance plays scripts of AMQP operations against a broker, real or modelled, through amqp091-go.
// It must know nothing of which it is talking to. docs/fidelity.md has the grammar.
package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Versions are those that a transcript holds results for.
var Versions = []string{"3.10", "4.2"}

// resultOK is the result of a step with nothing to report. It is left unwritten.
const resultOK = "ok"

// Transcript is a file of cases, with what real brokers answered.
type Transcript struct {
	Cases []*Case
	lines []string
}

// Case is a script that starts from an empty broker.
type Case struct {
	Name  string
	steps []*step
}

type step struct {
	command
	line int
	text string            // without its result
	want map[string]string // by version
}

// Parse reads a transcript.
func Parse(path, text string) (*Transcript, error) {
	t := &Transcript{lines: strings.Split(text, "\n")}
	for i, line := range t.lines {
		if err := t.parseLine(i, strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return t, nil
}

func (t *Transcript) parseLine(number int, line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if name, ok := strings.CutPrefix(line, "case "); ok {
		t.Cases = append(t.Cases, &Case{Name: name})
		return nil
	}
	if len(t.Cases) == 0 {
		return errors.New("operation before the first case")
	}
	text, result, _ := strings.Cut(line, " => ")
	parsed, err := parseCommand(text)
	if err != nil {
		return err
	}
	want, err := parseResult(cmp.Or(result, resultOK))
	c := t.Cases[len(t.Cases)-1]
	c.steps = append(c.steps, &step{command: parsed, line: number, text: text, want: want})
	return err
}

// parseResult reads either "RESULT" or "3.10: RESULT || 4.2: RESULT".
func parseResult(text string) (map[string]string, error) {
	want, parts := map[string]string{}, strings.Split(text, " || ")
	for i, version := range Versions {
		switch {
		case len(parts) == 1:
			want[version] = text
		case len(parts) == len(Versions) && strings.HasPrefix(parts[i], version+": "):
			want[version] = strings.TrimPrefix(parts[i], version+": ")
		default:
			return nil, fmt.Errorf("want one result for each of %v, in that order", Versions)
		}
	}
	return want, nil
}

func (s *step) String() string {
	var results, labelled []string
	for _, version := range Versions {
		results, labelled = append(results, s.want[version]), append(labelled, version+": "+s.want[version])
	}
	switch results = slices.Compact(results); {
	case len(results) > 1:
		return s.text + " => " + strings.Join(labelled, " || ")
	case results[0] == resultOK:
		return s.text
	}
	return s.text + " => " + results[0]
}

// String returns the transcript with its results as they now stand.
func (t *Transcript) String() string {
	lines := slices.Clone(t.lines)
	for _, c := range t.Cases {
		for _, s := range c.steps {
			lines[s.line] = s.String()
		}
	}
	return strings.Join(lines, "\n")
}
