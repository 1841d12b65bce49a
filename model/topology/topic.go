package topology

import (
	"strings"

	"github.com/warren/warren/model/amqp"
)

// topicNode is a trie of binding keys, a word to an edge.
type topicNode struct {
	children map[string]*topicNode
	bindings []*Binding
	isHash   bool // reached by "#", so it can swallow more words
}

// topicWords splits a key. The empty key has no words, though "a." has two.
func topicWords(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

func (n *topicNode) add(b *Binding) {
	for _, word := range topicWords(b.RoutingKey) {
		if n.children == nil {
			n.children = map[string]*topicNode{}
		}
		if n.children[word] == nil {
			n.children[word] = &topicNode{isHash: word == "#"}
		}
		n = n.children[word]
	}
	n.bindings = append(n.bindings, b)
}

// match advances all live nodes a word at a time, since backtracking over "#.#.#" is exponential.
func (n *topicNode) match(into []*Binding, routingKey string, _ *amqp.Content) []*Binding {
	var live topicFrontier
	live.enter(n)
	for _, word := range topicWords(routingKey) {
		var next topicFrontier
		for _, node := range live.nodes {
			next.enter(node.children[word])
			next.enter(node.children["*"])
			if node.isHash {
				next.enter(node)
			}
		}
		live = next
	}
	for _, node := range live.nodes {
		into = append(into, node.bindings...)
	}
	return into
}

// topicFrontier is the nodes that the words so far lead to.
type topicFrontier struct {
	nodes []*topicNode
	seen  map[*topicNode]bool
}

// enter adds a node, and the "#" nodes after it, which match no words.
func (f *topicFrontier) enter(node *topicNode) {
	for ; node != nil && !f.seen[node]; node = node.children["#"] {
		if f.seen == nil {
			f.seen = map[*topicNode]bool{}
		}
		f.seen[node] = true
		f.nodes = append(f.nodes, node)
	}
}
