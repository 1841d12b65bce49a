package history

import (
	"reflect"
	"testing"
	"time"
)

type ticking struct{ now time.Duration }

func (c *ticking) Now() time.Duration {
	c.now++
	return c.now
}

type tape []Event

func (t *tape) Read(events []Event) { *t = append(*t, events...) }

func digestOf(events ...Event) uint64 {
	r := NewRecorder(&ticking{})
	for _, e := range events {
		*r.Add(e.Kind) = e
	}
	r.Flush()
	return r.Digest()
}

func TestTheDigestChangesWithEveryBitOfEveryField(t *testing.T) {
	seen := map[uint64]string{digestOf(Event{}, Event{}): "no change"}
	for field := range reflect.TypeFor[Event]().Fields() {
		for bit := range field.Type.Bits() {
			var e Event
			reflect.ValueOf(&e).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(uint64(1) << bit).Convert(field.Type))
			digest := digestOf(e, Event{})
			if other, taken := seen[digest]; taken {
				t.Errorf("bit %d of %s digests like %s", bit, field.Name, other)
			}
			seen[digest] = field.Name
		}
	}
}

func TestTheDigestDependsOnOrderAndNumber(t *testing.T) {
	a, b := Event{Kind: Sent}, Event{Kind: Owed}
	if digestOf(a, b) == digestOf(b, a) || digestOf(a) == digestOf(a, a) || digestOf() == digestOf(a, a) {
		t.Error("different histories have one digest")
	}
}

func TestEveryReaderGetsEachEventOnceStampedAndInOrder(t *testing.T) {
	const events = 300 // more than two batches
	var first, second tape
	r := NewRecorder(&ticking{}, &first, &second)
	var want tape
	for i := range MessageID(events) {
		want = append(want, Event{At: time.Duration(i + 1), Kind: Sent})
		if e := r.Add(Sent); i%3 == 0 { // the others must not inherit it from a reused slot
			e.Message, want[i].Message = i, i
		}
	}
	r.Flush()
	r.Flush()
	if !reflect.DeepEqual(first, want) || !reflect.DeepEqual(second, want) {
		t.Errorf("the readers got %d and %d events that differ from the %d recorded", len(first), len(second), events)
	}
	if r.Digest() != digestOf(want...) {
		t.Error("an empty flush changed the digest")
	}
}

func TestEveryCauseHasItsOwnNameAndAMeaning(t *testing.T) {
	names := map[string]bool{"": true}
	for c := range causeCount {
		if names[c.String()] || c.Meaning() == "" {
			t.Errorf("cause %d is named %q and means %q", c, c, c.Meaning())
		}
		names[c.String()] = true
	}
}
