package topology

import (
	"slices"
	"strings"

	"github.com/warren/warren/model/amqp"
)

// topicNode is a trie of binding keys, a word to an edge.
type topicNode struct {
	children   map[string]*topicNode
	star, hash *topicNode // two of those
	bindings   []*Binding
	isHash     bool // reached by "#", so it can swallow more words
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
			n.star, n.hash = n.children["*"], n.children["#"]
		}
		n = n.children[word]
	}
	n.bindings = append(n.bindings, b)
}

// match advances all live nodes a word at a time, since backtracking over "#.#.#" is exponential.
func (n *topicNode) match(into []*Binding, routingKey string, _ *amqp.Content) []*Binding {
	var rooms [2][fewNodes]*topicNode
	live, spare := topicFrontier{nodes: rooms[0][:0]}.with(n), rooms[1][:0]
	for _, word := range topicWords(routingKey) {
		next := topicFrontier{nodes: spare}
		for _, node := range live.nodes {
			if next = next.with(node.children[word]).with(node.star); node.isHash {
				next = next.with(node)
			}
		}
		live, spare = next, live.nodes[:0]
	}
	for _, node := range live.nodes {
		into = append(into, node.bindings...)
	}
	return into
}

// topicFrontier is the nodes that the words so far lead to.
type topicFrontier struct {
	nodes []*topicNode
	seen  map[*topicNode]bool // those after the first few, which are quicker to search
}

const fewNodes = 8

// with adds a node, and the "#" nodes after it, which match no words.
func (f topicFrontier) with(node *topicNode) topicFrontier {
	for ; node != nil && !slices.Contains(f.nodes[:min(len(f.nodes), fewNodes)], node) && !f.seen[node]; node = node.hash {
		if len(f.nodes) == fewNodes {
			f.seen = map[*topicNode]bool{}
		}
		if f.nodes = append(f.nodes, node); f.seen != nil {
			f.seen[node] = true
		}
	}
	return f
}
