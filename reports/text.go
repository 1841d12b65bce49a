package reports

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// count writes a number with its noun.
func count[N int | int64](n N, noun string) string {
	return english.Sprintf("%d %s%s", n, noun, when(n != 1, "s"))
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
