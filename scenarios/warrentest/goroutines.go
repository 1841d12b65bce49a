package warrentest

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// goroutine is one of those in a dump of all stacks.
type goroutine struct{ id, state, bubble, stack string }

var goroutineHeader = regexp.MustCompile(`^goroutine (\d+) .*?\[([^,\]]+)(?:.*?, synctest bubble (\d+))?`)

func parseGoroutine(stack string) goroutine {
	if header := goroutineHeader.FindStringSubmatch(stack); header != nil {
		return goroutine{header[1], header[2], header[3], stack}
	}
	return goroutine{}
}

func goroutines() (all []goroutine) {
	dump := make([]byte, 1<<20)
	for runtime.Stack(dump, true) == len(dump) {
		dump = make([]byte, 4*len(dump))
	}
	for stack := range strings.SplitSeq(strings.TrimRight(string(dump), "\x00"), "\n\n") {
		all = append(all, parseGoroutine(stack))
	}
	return all
}

func (g goroutine) waitsForLock() bool {
	return strings.HasPrefix(g.state, "sync.") || g.state == "semacquire"
}

var standardPrefixes = []string{"internal/", "runtime.", "sync.", "syscall.", "net.", "os.", "time."}

// String says where it waits: at the innermost call that is not the standard library's.
func (g goroutine) String() string {
	lines, place := strings.Split(g.stack, "\n"), "the standard library"
	for i := 1; i+1 < len(lines); i += 2 {
		function := lines[i][:max(0, strings.LastIndex(lines[i], "("))]
		if !slices.ContainsFunc(standardPrefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
			file, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
			place = function + " (" + file + ")"
			break
		}
	}
	return fmt.Sprintf("goroutine %s is in [%s] at %s", g.id, g.state, place)
}
