package format

import "strings"

// Padding returns the length of the run of NULs that s begins with, unless that is a single one. Such a run before
// a record is no data: a crash leaves one, and so does a writer that keeps its offset in a file that was emptied.
func Padding(s string) int {
	if len(s) < 2 || s[0]|s[1] != 0 {
		return 0
	}
	return len(s) - len(strings.TrimLeft(s, "\x00"))
}
