package failpoint

import (
	"strings"
	"testing"

	"github.com/warren/warren/sim"
)

// evaluate returns a letter for each evaluation: the first of its action, or a dot.
func evaluate(t *testing.T, text string, seed uint64, times int) string {
	t.Helper()
	terms, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	point, letters := new(Registry).Enable(terms, sim.NewRand(seed, "test")), []byte(strings.Repeat(".", times))
	for i := range letters {
		if term, applies := point.Eval(); applies {
			letters[i] = terms[term].Action[0]
		}
	}
	return string(letters)
}

func TestTermsApplyInTurn(t *testing.T) {
	for text, want := range map[string]string{
		"2*off->1*panic":                    "oop...",
		" 1*sleep(50) -> return ":           "srrrrr",
		`0*panic->100%2*return("a")->0%off`: "rr....",
		"panic":                             "pppppp",
	} {
		if got := evaluate(t, text, 1, 6); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestAPercentageComesFromTheSeedAndSpendsItsCountOnlyWhenItHits(t *testing.T) {
	const chain = "12.5%panic->50%7*sleep(1)->off"
	first := evaluate(t, chain, 1, 8000)
	if first != evaluate(t, chain, 1, 8000) || first == evaluate(t, chain, 2, 8000) {
		t.Error("the seed does not decide")
	}
	if panics, sleeps := strings.Count(first, "p"), strings.Count(first, "s"); panics < 900 || panics > 1100 || sleeps != 7 {
		t.Errorf("%d panics and %d sleeps", panics, sleeps)
	}
}

func TestWhatTheLibraryWouldMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"": "is not", "3*": "is not", "return(1": "is not", "50%": "is not", "1*off->": "is not", "101%panic": "over 100%", "999%panic": "over 100%",
		"pause": "none of", "break": "none of", "print(1)": "none of", "off->panic": "never gets to", strings.Repeat("1*off->", 100) + "off": "over 100 terms",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzTerms(f *testing.F) {
	for _, text := range []string{"2*off->1*panic", `12.5%3*return("a")->sleep(50)`, "0*Panic -> 100%off"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		terms, err := Parse(text)
		if err != nil {
			return
		}
		point, applied := new(Registry).Enable(terms, sim.NewRand(1, "test")), make([]int, len(terms))
		for range 20 {
			if i, applies := point.Eval(); applies {
				if applied[i]++; terms[i].Chance == 0 || terms[i].Count != Always && applied[i] > terms[i].Count {
					t.Fatalf("%+v applied %d times", terms[i], applied[i])
				}
			}
		}
	})
}
