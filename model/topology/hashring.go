package topology

import (
	"slices"
	"strconv"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/model/topology/erlang"
	"github.com/warren/warren/model/version"
)

// hashRing is an x-consistent-hash exchange. It sends each key to the very queue that RabbitMQ would.
type hashRing struct {
	header, property any
	typedHeaders     bool       // a header is hashed together with the name of its AMQP type
	bindings         []*Binding // in the order bound
	ends             []int64    // one past each one's last bucket
}

func newHashRing(x *Exchange, profile *version.Profile) matcher {
	return &hashRing{header: x.Arguments["hash-header"], property: x.Arguments["hash-property"], typedHeaders: !profile.MessageContainers}
}

var hashArguments = map[string]valueCheck{"hash-header": text, "hash-property": oneOf("correlation_id", "message_id", "timestamp")}

func checkHashing(x *Exchange) *amqp.Error {
	if x.Arguments.Has("hash-header") && x.Arguments.Has("hash-property") {
		return amqp.Errorf(amqp.PreconditionFailed, "'hash-header' and 'hash-property' are mutually exclusive")
	}
	return checkArguments(x.Describe("exchange"), x.Arguments, hashArguments)
}

// weight returns the number of buckets that a binding's key asks for, or zero.
func (b *Binding) weight() int64 {
	weight, err := strconv.ParseInt(b.RoutingKey, 10, 32)
	if err != nil {
		return 0
	}
	return weight
}

func (r *hashRing) buckets() int64 {
	if len(r.ends) == 0 {
		return 0
	}
	return r.ends[len(r.ends)-1]
}

func (r *hashRing) add(b *Binding) {
	if !b.idle && b.weight() > 0 && !slices.ContainsFunc(r.bindings, b.leadsWith) {
		r.bindings, r.ends = append(r.bindings, b), append(r.ends, r.buckets()+b.weight())
	}
}

// match is Lamping and Veach's jump hash, on the first routing key alone.
func (r *hashRing) match(into []*Binding, _ string, content *amqp.Content) []*Binding {
	if len(r.bindings) == 0 {
		return into
	}
	random, bucket := erlang.NewExs1024(r.key(content)), int64(0)
	for next := 0.0; next < float64(r.buckets()); next = float64(bucket+1) / random.Uniform() {
		bucket = int64(next)
	}
	i, _ := slices.BinarySearch(r.ends, bucket+1)
	return append(into, r.bindings[i])
}

func (r *hashRing) key(content *amqp.Content) int64 {
	optional := func(text string) erlang.Hash {
		if text == "" {
			return erlang.Hash(0).Atom("undefined")
		}
		return erlang.Hash(0).Binary(text)
	}
	switch name, byHeader := r.header.(string); {
	case byHeader:
		return r.headerKey(content.Headers, name)
	case r.property == "correlation_id":
		return optional(content.CorrelationID).Phash2()
	case r.property == "message_id":
		return optional(content.MessageID).Phash2()
	case r.property == "timestamp" && content.Timestamp == 0:
		return optional("").Phash2()
	case r.property == "timestamp":
		return optional(strconv.FormatInt(int64(content.Timestamp), 10)).Phash2()
	}
	return erlang.Hash(0).Binary(content.RoutingKey).Phash2()
}

func (r *hashRing) headerKey(headers amqp.Table, name string) int64 {
	var hash erlang.Hash
	value, present := headers[name]
	if present && r.typedHeaders {
		hash = hash.Tuple(2).Atom(erlangTypeName(value))
	}
	switch value := bare(value).(type) {
	case nil:
		return hash.Atom("undefined").Phash2()
	case bool:
		return hash.Atom(strconv.FormatBool(value)).Phash2()
	case string:
		return hash.Binary(value).Phash2()
	case int64:
		if r.typedHeaders {
			return hash.Integer(value).Phash2()
		}
		return value
	}
	return hash.Binary(typedFields(amqp.Table{name: value})).Phash2() // as steady as RabbitMQ's, but not the same
}

func erlangTypeName(value any) string {
	switch value.(type) {
	case nil:
		return "void"
	case bool:
		return "bool"
	case int8:
		return "byte"
	case uint8:
		return "unsignedbyte"
	case int16:
		return "short"
	case uint16:
		return "unsignedshort"
	case int32:
		return "signedint"
	case uint32:
		return "unsignedint"
	case int64:
		return "long"
	case amqp.Timestamp:
		return "timestamp"
	case []byte:
		return "binary"
	}
	return "longstr"
}
