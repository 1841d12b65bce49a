package topology

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// Limits on a policy's pattern. None is a time, so that every machine accepts the same ones.
const (
	longestPattern = 1 << 16
	mostSteps      = 100_000_000 // that backtracking could take on a name of usualName characters
	usualName      = 64
)

// compilePattern returns the test of a name. RabbitMQ's patterns are PCRE. Go's own engine takes linear time on
// all that it can read; look-around and back-references need one that backtracks.
func compilePattern(text string) (func(name string) bool, error) {
	if len(text) > longestPattern {
		return nil, fmt.Errorf("is over %d bytes long", longestPattern)
	}
	if linear, err := regexp.Compile(text); err == nil {
		return linear.MatchString, nil
	}
	tree, err := syntax.Parse(text, syntax.ParseOptions{})
	if err != nil {
		return nil, fmt.Errorf("is not valid: %w", err)
	}
	if effortOf(tree.Root).steps >= mostSteps {
		return nil, errors.New("could backtrack for too long: with look-around or back-references, " +
			"it can have at most four repeats such as .* in a row, and no choice within a repeated group")
	}
	backtracking, err := regexp2.Compile(text, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		return nil, fmt.Errorf("is not valid: %w", err)
	}
	return func(name string) bool {
		matches, _ := backtracking.MatchString(name) // it has no limit to run into
		return matches
	}, nil
}

// effort bounds what a part of a pattern costs from one place in a name. Both counts stop at mostSteps.
type effort struct {
	ways  int64 // in which it can match, each of which the rest is tried after
	steps int64 // to go through them all
}

func (e effort) then(next effort) effort {
	return effort{min(e.ways*next.ways, mostSteps), min(e.steps+e.ways*next.steps, mostSteps)}
}

func (e effort) or(other effort) effort {
	return effort{min(e.ways+other.ways, mostSteps), min(e.steps+other.steps, mostSteps)}
}

func effortOf(n *syntax.RegexNode) effort {
	single := effort{1, 1}
	if n.T == syntax.NtAlternate || n.T == syntax.NtBackRefCond || n.T == syntax.NtExprCond {
		return effortOfChoice(n.Children)
	}
	inner := single
	for _, child := range n.Children {
		inner = inner.then(effortOf(child))
	}
	switch n.T {
	case syntax.NtPosLook, syntax.NtNegLook, syntax.NtAtomic:
		return effort{1, inner.steps}
	case syntax.NtOneloopatomic, syntax.NtNotoneloopatomic, syntax.NtSetloopatomic:
		return effort{1, 1 + int64(min(n.N, usualName))}
	case syntax.NtNestedloop:
		return effort{usualName, usualName}
	case syntax.NtOneloop, syntax.NtNotoneloop, syntax.NtSetloop, syntax.NtOnelazy, syntax.NtNotonelazy, syntax.NtSetlazy:
		return effort{1 + int64(min(n.N-n.M, usualName)), 1 + int64(min(n.N, usualName))}
	case syntax.NtLoop, syntax.NtLazyloop:
		return effortOfRepeat(inner, n.M, n.N)
	}
	return inner
}

// effortOfChoice knows that of words that begin differently, only one can match.
func effortOfChoice(branches []*syntax.RegexNode) effort {
	var all effort
	initials := map[rune]bool{}
	for _, branch := range branches {
		all = all.or(effortOf(branch))
		switch branch.T {
		case syntax.NtOne:
			initials[branch.Ch] = true
		case syntax.NtMulti:
			initials[branch.Str[0]] = true
		}
	}
	if len(initials) == len(branches) && branches[0].Options&(syntax.RightToLeft|syntax.IgnoreCase) == 0 {
		all.ways = 1
	}
	return all
}

func effortOfRepeat(body effort, least, most int) effort {
	const mostRequired = 1000 // a body that matches nothing is repeated that often, however short the name
	if least > mostRequired {
		return effort{mostSteps, mostSteps}
	}
	total := effort{1, 1}
	for range min(most-least, usualName) {
		total = body.then(total).or(effort{1, 1})
	}
	for range least {
		total = body.then(total)
	}
	return total
}
