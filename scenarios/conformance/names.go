package conformance

import (
	"crypto/rand"
	"strings"
)

const directReplyTo = "amq.rabbitmq.reply-to"

// names isolates a case. Any string equal to a queue or exchange name that the
// case declares gets a random prefix on the wire and loses it again in results.
type names struct {
	wire      map[string]string
	script    map[string]string
	queues    map[string]bool // wire names, to delete afterwards
	exchanges map[string]bool
}

func newNames(c *Case) *names {
	n := &names{map[string]string{}, map[string]string{}, map[string]bool{}, map[string]bool{}}
	prefix := rand.Text()[:10] + "-"
	for _, s := range c.steps {
		if s.op != "queue" && s.op != "exchange" {
			continue
		}
		name := s.operands[0]
		if name == "" || strings.HasPrefix(name, "amq.") {
			continue
		}
		n.alias(name, prefix+name)
		if s.op == "queue" {
			n.queues[prefix+name] = true
		} else {
			n.exchanges[prefix+name] = true
		}
	}
	return n
}

func (n *names) alias(script, wire string) {
	n.wire[script], n.script[wire] = wire, script
}

func (n *names) toWire(s string) string {
	if wire, ok := n.wire[s]; ok {
		return wire
	}
	return s
}

func (n *names) toScript(s string) string {
	if script, ok := n.script[s]; ok {
		return script
	}
	if strings.HasPrefix(s, directReplyTo+".") {
		return directReplyTo + ".*"
	}
	return s
}
