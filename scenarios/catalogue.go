package scenarios

import (
	"fmt"
	"strings"

	"github.com/warren/warren/reports/phrase"
	"github.com/warren/warren/scenarios/library"
)

// ListLibrary returns a line for each built-in scenario, by question, with repairs under what they repair.
func ListLibrary() (string, error) {
	var text strings.Builder
	for _, question := range library.Questions {
		fmt.Fprintln(&text, question.Text)
		for _, name := range question.Names() {
			s, err := load(libraryOrigin(name), nil)
			if err != nil {
				return "", err
			}
			if s.Base != "" {
				name = "  " + name
			}
			breaks := strings.Join(phrase.Names(s.expect), ", ")
			fmt.Fprintf(&text, "  %-38s %s%s\n", name, s.Description, phrase.When(breaks != "", " [breaks "+breaks+"]"))
		}
		fmt.Fprintln(&text)
	}
	return text.String() + "`warren show NAME` prints one, and `warren run NAME` runs it.\n", nil
}
