// Package phrase picks and lists the words of reports and error messages.
package phrase

// When returns words, or nothing unless the condition holds.
func When(condition bool, words string) string { return Either(condition, words, "") }

// Either returns words if the condition holds, and else the others.
func Either(condition bool, words, otherwise string) string {
	if condition {
		return words
	}
	return otherwise
}

// Names returns named strings as plain ones.
func Names[T ~string](values []T) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}
