package topology

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPatternsThatPeopleWriteMatchAsInRabbitMQ(t *testing.T) {
	trap := strings.Repeat("a", 254) + "!" // 2^254 tries, for an engine that backtracks
	for _, c := range []struct{ pattern, matches, misses string }{
		{`^(a|aa)+$`, "aaa", trap},
		{`^(\w+\.?)*$`, "a.b", trap},
		{`^[[:alpha:]]+$`, "orders", "orders1"},
		{`^(?!amq\.).*`, "orders", "amq.gen"},
		{`^((?!dlq|retry).)*$`, "orders", "orders.retry.1"},
		{`^(?!amq\.)(?!.*\.dlq$).*\..*\..*\.events$`, "a.b.c.events", trap},
		{`^(?!amq\.)([a-z]+\.)*orders$`, "eu.shop.orders", trap},
		{`^(?!amq\.)(eu\.|us\.)+orders$`, "eu.us.orders", "orders"},
		{`.*(?<!\.dlq)$`, "orders", "orders.dlq"},
		{`^(\w+)\.\1$`, "a.a", "a.b"},
	} {
		matches, err := compilePattern(c.pattern)
		if err != nil || !matches(c.matches) || matches(c.misses) {
			t.Errorf("%s should match %s and not %s (%v)", c.pattern, c.matches, c.misses, err)
		}
	}
}

func TestAPatternThatCouldBacktrackWithoutEndIsRefusedUntried(t *testing.T) {
	for pattern, want := range map[string]string{
		`^(?!x)(a|aa)+$`:                            "backtrack",
		`^(?!(\w+\.?)*$)`:                           "backtrack",
		`^(?!x).*a.*a.*a.*a.*a.*b`:                  "backtrack",
		`(?:(?=a)()){2000000000}b`:                  "backtrack",
		`(?!x)` + strings.Repeat("(a?)", 40) + "b$": "backtrack",
		strings.Repeat("a", longestPattern+1):       "bytes long",
	} {
		if _, err := compilePattern(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", pattern, err, want)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`^(?!amq\.)([a-z]+\.)*(a|b)$`, "eu.orders")
	f.Add(`(?<!x)(\w{2,5}?)\1(?>a*)`, "abab")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		matches, err := compilePattern(pattern)
		if err != nil || len(name) > 255 || !utf8.ValidString(name) || !utf8.ValidString(pattern) {
			return
		}
		// The fuzzer itself reports a match that hangs.
		if found := matches(name); pattern == regexp.QuoteMeta(pattern) && found != strings.Contains(name, pattern) {
			t.Errorf("the plain text %q in %q: got %t", pattern, name, found)
		}
	})
}
