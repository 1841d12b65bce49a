package wire

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/warren/warren/model/amqp"
)

const (
	// deepest is how far tables and arrays may nest.
	deepest = 256

	// A table of seven bytes on the wire is a whole map in memory.
	tableWeight = 320
	valueWeight = 64
)

func (c *codec) table(table *amqp.Table) {
	if c.reading {
		*table, c.weight = amqp.Table{}, c.weight+tableWeight
		c.readSized(func() { c.readField(*table) })
		return
	}
	c.writeSized(func() {
		for _, key := range slices.Sorted(maps.Keys(*table)) {
			c.short(&key)
			c.writeValue((*table)[key])
		}
	})
}

// readField keeps the first of two fields of one name, which is the one that RabbitMQ would look up.
func (c *codec) readField(into amqp.Table) {
	var key string
	c.short(&key)
	if value := c.readValue(); !into.Has(key) {
		into[key] = value
	}
}

// readSized reads items until it has had as many bytes as come first.
func (c *codec) readSized(item func()) {
	inner := c.take(uint64(readNumber[uint32](c, 4)))
	rest := c.data
	c.depth++
	c.broken = c.broken || c.depth > deepest
	for c.data = inner; len(c.data) > 0 && !c.broken; {
		item()
	}
	c.data = rest
	c.depth--
}

func (c *codec) writeSized(items func()) {
	c.constant(4, 0)
	start := len(c.data)
	items()
	binary.BigEndian.PutUint32(c.data[start-4:], uint32(len(c.data)-start))
}

func readNumber[N integer](c *codec, width int) (n N) {
	number(c, width, &n)
	return n
}

func (c *codec) readValue() any {
	c.weight += valueWeight
	switch kind := readNumber[uint8](c, 1); kind {
	case 'V':
		return nil
	case 't':
		return readNumber[uint8](c, 1) != 0
	case 'b':
		return readNumber[int8](c, 1)
	case 'B':
		return readNumber[uint8](c, 1)
	case 's':
		return readNumber[int16](c, 2)
	case 'u':
		return readNumber[uint16](c, 2)
	case 'I':
		return readNumber[int32](c, 4)
	case 'i':
		return readNumber[uint32](c, 4)
	case 'l', 'L':
		return readNumber[int64](c, 8)
	case 'T':
		return readNumber[amqp.Timestamp](c, 8)
	case 'f':
		return math.Float32frombits(readNumber[uint32](c, 4))
	case 'd':
		return math.Float64frombits(readNumber[uint64](c, 8))
	case 'D':
		return amqp.Decimal{Scale: readNumber[uint8](c, 1), Value: readNumber[uint32](c, 4)}
	case 'S', 'x':
		var text string
		if c.long(&text); kind == 'x' {
			return []byte(text)
		}
		return text
	case 'A':
		items := []any{}
		c.readSized(func() { items = append(items, c.readValue()) })
		return items
	case 'F':
		var table amqp.Table
		c.table(&table)
		return table
	}
	c.broken = true
	return nil
}

func writeNumber[N integer](c *codec, kind byte, width int, n N) {
	c.data = append(c.data, kind)
	number(c, width, &n)
}

func (c *codec) writeValue(value any) {
	switch value := value.(type) {
	case bool:
		c.data = append(c.data, 't')
		c.bits(new(amqp.Active.When(value)), amqp.Active)
	case int8:
		writeNumber(c, 'b', 1, value)
	case uint8:
		writeNumber(c, 'B', 1, value)
	case int16:
		writeNumber(c, 's', 2, value)
	case uint16:
		writeNumber(c, 'u', 2, value)
	case int32:
		writeNumber(c, 'I', 4, value)
	case uint32:
		writeNumber(c, 'i', 4, value)
	case int64:
		writeNumber(c, 'l', 8, value)
	case amqp.Timestamp:
		writeNumber(c, 'T', 8, value)
	case float32:
		writeNumber(c, 'f', 4, math.Float32bits(value))
	case float64:
		writeNumber(c, 'd', 8, math.Float64bits(value))
	case amqp.Decimal:
		writeNumber(c, 'D', 5, uint64(value.Scale)<<32|uint64(value.Value))
	case string:
		writeNumber(c, 'S', 4, len(value))
		c.data = append(c.data, value...)
	case []byte:
		writeNumber(c, 'x', 4, len(value))
		c.data = append(c.data, value...)
	case []any:
		c.data = append(c.data, 'A')
		c.writeSized(func() {
			for _, item := range value {
				c.writeValue(item)
			}
		})
	case amqp.Table:
		c.data = append(c.data, 'F')
		c.table(&value)
	default:
		c.data = append(c.data, 'V')
	}
}
