package outside

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/warren/warren/model/amqp"
	"github.com/warren/warren/sim/history"
)

// keyHeader is the header in which a publish can give its business key.
const keyHeader = "warren-key"

// catalogue knows each message by its message-id or else its body.
type catalogue struct {
	byName      map[string]*message
	byID        map[history.MessageID]*message
	messages    []*message // in order of first mention
	publishes   []*publish
	replyQueues map[string]bool
}

// message is one business message.
type message struct {
	id        history.MessageID
	name      string
	simulated bool
	sent      bool // the history has that
	key       string

	publishes []*publish // by its producer
	forwards  []*forward // by its consumers
	owed      bool
	told      bool // the program has said that it is owed
	promised  bool // and the broker has not yet answered for it
	late      bool // it was first published after the history's end

	standings  []*standing // of the groups that it has been delivered to
	deliveries int         // since the faults ended and anything last got further
	era        uint64      // in which they were counted
}

func newCatalogue() catalogue {
	return catalogue{byName: map[string]*message{}, byID: map[history.MessageID]*message{}, replyQueues: map[string]bool{}}
}

// nameOf stands a hash in for what is too long to show, or is no text.
func nameOf(identity string) string {
	const longest = 255 // as a message-id can be
	if len(identity) <= longest && identity != "" && utf8.ValidString(identity) {
		return identity
	}
	hash := sha256.Sum256([]byte(identity))
	return fmt.Sprintf("body#%x", hash[:12])
}

func identityOf(content *amqp.Content) string { return cmp.Or(content.MessageID, string(content.Body)) }

func (r *Run) named(identity string) *message {
	name := nameOf(identity)
	if r.byName[name] == nil {
		r.byName[name] = r.enter(&message{id: r.world.Apps.NewMessage(), name: name})
	}
	return r.byName[name]
}

func (c *catalogue) enter(m *message) *message {
	c.byID[m.id], c.messages = m, append(c.messages, m)
	return m
}

// introduce puts a message's send in the history. Its producer, key and route are filled in at the end.
func (r *Run) introduce(m *message) {
	if !m.sent {
		event := r.note(history.Sent, r.program.client.ID(), m)
		event.Since, m.sent, r.produces, r.introducedAt = event.At, true, true, event.At
		r.progress()
	}
}

// embody returns a delivery's message, and its content: with an id and a body if a simulated producer sent it.
func (r *Run) embody(delivered *amqp.Message, content *amqp.Content) (*message, *amqp.Content) {
	m := r.byID[delivered.Business]
	if m == nil {
		m = r.enter(&message{id: delivered.Business, simulated: true, sent: true})
	}
	if !m.simulated || r.publishOf(delivered) != nil { // or a real client has published it again
		return m, content
	}
	content = new(*content)
	content.MessageID = history.MessageID(delivered.ID).String()
	content.Body = fmt.Appendf(nil, `{"id":%q,"key":%d}`, m.id, r.world.Apps.KeyOf(m.id))
	content.ContentType, content.Present = "application/json", content.Present|amqp.HasMessageID|amqp.HasContentType
	if content.Persistent {
		content.DeliveryMode = 2
	}
	if content.Priority != 0 {
		content.Present |= amqp.HasPriority
	}
	if content.Expiration != "" {
		content.Present |= amqp.HasExpiration
	}
	if content.ReplyTo != "" {
		content.Present |= amqp.HasReplyTo
	}
	for _, name := range [...]string{content.MessageID, m.id.String(), string(content.Body)} {
		if r.byName[name] == nil {
			r.byName[name] = m
		}
	}
	return m, content
}

// textOf reads a header that is a text or a whole number.
func textOf(headers amqp.Table, key string) string {
	switch value := amqp.Widen(headers[key]).(type) {
	case string:
		return value
	case []byte:
		return string(value)
	case int64:
		return strconv.FormatInt(value, 10)
	}
	return ""
}
