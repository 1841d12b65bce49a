package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warren/warren/sim/history"
)

// Limits on a history, far above real use.
const (
	maxLineBytes = 16 << 20
	maxLines     = 50_000_000
	maxDebts     = 200_000_000 // over all messages
)

var errTooManyDebts = fmt.Errorf("the messages of a history can be owed to at most %d queues in all", maxDebts)

// reader builds a log from lines.
type reader struct {
	names
	header Header
	log    *history.Log
	line   int
	lines  []int32 // of each event
	ended  bool
	debts  int
	clock  clock
	keyOf  map[history.MessageID]Name
}

// Read returns a history in order of time. An error starts with the source's name and the number of the line at fault.
func Read(source string, from io.Reader) (Header, *history.Log, error) {
	r := &reader{log: &history.Log{}, keyOf: map[history.MessageID]Name{}}
	r.names = newNames(&r.log.Cast)
	scanner := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	err := r.scan(scanner)
	if err == nil {
		err = r.finish()
	}
	if err != nil {
		return Header{}, nil, fmt.Errorf("%s:%d: %w", source, r.line, err)
	}
	return r.header, r.log, nil
}

func (r *reader) scan(scanner *bufio.Scanner) error {
	// One decoder takes the lines in turn, as making one for each would double the time.
	var pending bytes.Buffer
	decoder, line, fed := json.NewDecoder(&pending), new(Line), int64(0)
	decoder.DisallowUnknownFields()
	for r.line = 1; scanner.Scan(); r.line++ {
		text := bytes.TrimSpace(scanner.Bytes())
		switch {
		case r.line > maxLines:
			return fmt.Errorf("a history can have at most %d lines", maxLines)
		case len(text) == 0:
			continue
		case !utf8.Valid(text):
			return errors.New("this is not UTF-8; save the file as UTF-8")
		case text[0] != '{':
			return errors.New(`each line of a history is one JSON object, such as {"event": "sent", "message": "order-1", "queue": "billing"}`)
		}
		pending.Write(text)
		*line, fed = Line{}, fed+int64(len(text))
		if err := decoder.Decode(line); err != nil {
			return plainly(err)
		}
		if decoder.InputOffset() != fed {
			return errors.New("something follows the line's JSON object")
		}
		if err := r.take(line); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line can have at most %d MiB", maxLineBytes>>20)
	}
	return scanner.Err()
}

// plainly puts the decoder's error in the format's words, not Go's.
func plainly(err error) error {
	if wrong, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		wanted := map[reflect.Kind]string{reflect.String: "a text", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Bool: "true or false"}[wrong.Type.Kind()]
		if wanted == "" {
			wanted = "a whole number"
		}
		return fmt.Errorf("%s must be %s, not this %.40s", wrong.Field, wanted, wrong.Value)
	}
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("not valid JSON: the line ends inside its object")
	}
	return errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown key", 1))
}

func (r *reader) take(line *Line) error {
	declarations := 0
	for _, has := range [...]bool{line.History != nil, line.Group != nil, line.Route != nil, line.Order != nil, line.Fault != nil, line.Event != ""} {
		if has {
			declarations++
		}
	}
	switch {
	case r.ended:
		return errors.New("this comes after the history's end")
	case declarations != 1:
		return errors.New("a line has one of event, history, group, route, order and fault")
	case line.History != nil:
		return r.takeHeader(line.History)
	case line.Group != nil:
		return r.declareGroup(line.Group)
	case line.Route != nil:
		return r.declareRoute(line.Route)
	case line.Order != nil:
		return r.declareOrder(line.Order)
	case line.Fault != nil:
		r.cast.Faults = append(r.cast.Faults, history.Fault(*line.Fault))
	case strings.EqualFold(line.Event, endEvent):
		r.ended, r.log.CutShort = true, line.CutShort
	default:
		return r.takeEvent(line)
	}
	return nil
}

func (r *reader) takeHeader(header *Header) error {
	switch {
	case r.header.Format != 0:
		return errors.New("a second history begins here; a file holds one")
	case header.Format != format:
		return fmt.Errorf("this Warren reads histories of format %d, not %d", format, header.Format)
	}
	r.header = *header
	r.header.Line = r.line
	return nil
}

func (r *reader) finish() error {
	if len(r.log.Events) == 0 {
		r.line = 1
		return errors.New("the history has no events")
	}
	if !r.ended {
		r.log.CutShort = `has no last line {"event": "end"}, so part of its history may be missing`
	}
	if r.cast.Messages = len(r.cast.MessageNames) - 1; r.cast.Disciplines != nil {
		r.cast.Disciplines = append(r.cast.Disciplines, make([]history.Discipline, len(r.cast.Queues)-len(r.cast.Disciplines))...)
	}
	r.cast.ClientsOnly = !slices.ContainsFunc(r.log.Events, func(e history.Event) bool { return e.Kind == history.QueueUp || e.Kind == history.Enqueued })
	if err := r.completeSends(); err != nil {
		return err
	}
	r.log.Events = withoutRetriedRollbacks(inOrder(r.log.Events, r.cast.Messages))
	return nil
}
