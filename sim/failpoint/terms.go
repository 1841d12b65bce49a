package failpoint

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/warren/warren/sim"
)

// Action is what a term does.
type Action string

// The actions of failpoint's that have a meaning in virtual time.
const (
	Off    Action = "off"
	Return Action = "return"
	Sleep  Action = "sleep"
	Panic  Action = "panic"
)

// Term is one link of a chain such as 2*off->10%1*panic.
type Term struct {
	Chance   sim.Chance
	Count    int // how often it can apply, or Always
	Action   Action
	Argument string // without its quotes
}

// Always is the Count of a term that has none.
const Always = -1

const mostTerms = 100

var termPattern = regexp.MustCompile(`^\s*(?:(\d{1,3})(?:\.(\d{1,7}))?%)?(?:(\d{1,9})\*)?([a-zA-Z]+)(?:\((?:"([^"]*)"|([^()"]*))\))?\s*$`)

// Parse reads a chain of terms. The library's own parser panics on some mistakes, and takes others for terms that never apply.
func Parse(text string) ([]Term, error) {
	parts := strings.Split(text, "->")
	if len(parts) > mostTerms {
		return nil, fmt.Errorf("has over %d terms", mostTerms)
	}
	terms := make([]Term, len(parts))
	for i, part := range parts {
		var err error
		if terms[i], err = parseTerm(part); err != nil {
			return nil, fmt.Errorf("has the term %q, which %w", strings.TrimSpace(part), err)
		}
		if i > 0 && terms[i-1].Chance == sim.Certain && terms[i-1].Count == Always {
			return nil, fmt.Errorf("never gets to %q, as the term before it has no count or percentage", strings.TrimSpace(part))
		}
	}
	return terms, nil
}

func parseTerm(text string) (Term, error) {
	match := termPattern.FindStringSubmatch(text)
	if match == nil {
		return Term{}, errors.New("is not [PERCENT%][COUNT*]ACTION[(VALUE)], as in 2*off or 10%sleep(50)")
	}
	term := Term{Chance: sim.Certain, Count: Always, Action: Action(strings.ToLower(match[4])), Argument: match[5] + match[6]}
	if match[1] != "" {
		parts, _ := strconv.ParseUint(match[1]+(match[2] + "0000000")[:7], 10, 64) // at most ten digits
		if term.Chance = sim.Chance(parts); parts > uint64(sim.Certain) {
			return term, errors.New("is over 100%")
		}
	}
	if match[3] != "" {
		term.Count, _ = strconv.Atoi(match[3]) // at most nine digits
	}
	switch term.Action {
	case Off, Return, Sleep, Panic:
		return term, nil
	}
	return term, errors.New("is none of off, panic, sleep and return, the actions that can be simulated")
}
