package amqp

// Table is an AMQP field table. Its values are nil, bool, int8 to int64, uint8 to uint32, float32, float64,
// Decimal, string, []byte, Timestamp, []any or Table.
type Table map[string]any

// Timestamp is AMQP's time, in seconds.
type Timestamp int64

// Decimal is Value divided by ten to the Scale.
type Decimal struct {
	Scale uint8
	Value uint32
}

// Strings returns the strings in an array field.
func (t Table) Strings(key string) []string {
	items, _ := t[key].([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Has reports whether there is such a field, even a void one.
func (t Table) Has(key string) bool {
	_, present := t[key]
	return present
}

// Widened returns a copy whose numbers are all int64 or float64.
func (t Table) Widened() Table {
	wide := make(Table, len(t))
	for key, value := range t {
		wide[key] = Widen(value)
	}
	return wide
}

// Widen turns any integer into an int64 and any float into a float64.
func Widen(value any) any {
	switch n := value.(type) {
	case int8:
		return int64(n)
	case int16:
		return int64(n)
	case int32:
		return int64(n)
	case uint8:
		return int64(n)
	case uint16:
		return int64(n)
	case uint32:
		return int64(n)
	case float32:
		return float64(n)
	}
	return value
}
