package reports

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/warren/warren/reports/phrase"
)

var english = message.NewPrinter(language.English)

// count writes a number with its noun.
func count[N int | int64](n N, noun string) string {
	return english.Sprintf("%d %s%s", n, noun, phrase.When(n != 1, "s"))
}

// Printable writes out the control characters in users' text, so that none can steer a terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// cells returns how wide text is, where a Latin letter is 1 and a Chinese one 2.
func cells(text string) int { return uniseg.StringWidth(text) }

func shorten(text string, most int) string {
	if cells(text) <= most {
		return text
	}
	runes := []rune(text)[:min(utf8.RuneCountInString(text), most)]
	for cells(string(runes)) >= most {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "…"
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:,%+@-][\pL\pN_./:,%+@=-]*$`)

// shellCommand writes a command so that a POSIX shell reads the same words back.
func shellCommand(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
