// Package suggest finds the name that a misspelling was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the first of the candidates nearest to word, ignoring case, if any is near enough.
func Closest(word string, candidates []string) (string, bool) {
	word = strings.ToLower(word)
	best, bestDistance := "", min(max(len(word)/3, 1), 3)+1
	for _, candidate := range candidates {
		if d := distance(word, strings.ToLower(candidate)); d < bestDistance && d < len(word) {
			best, bestDistance = candidate, d
		}
	}
	return best, best != ""
}

// Hint returns `; did you mean "x"?` to end a message with, or "" if no candidate is near word.
func Hint(word string, candidates []string) string {
	if best, ok := Closest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// distance counts edits, taking two swapped neighbours as one.
func distance(a, b string) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > 3 {
		return gap
	}
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
				return 1
			}
			break
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
