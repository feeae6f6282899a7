package format

import "strings"

// ClosingQuote returns the offset of the first double quote from p on that no backslash escapes, or -1.
func ClosingQuote(s string, p int) int {
	for from := p; ; p++ {
		n := strings.IndexByte(s[p:], '"')
		if n < 0 {
			return -1
		}
		p += n
		run := p
		for run > from && s[run-1] == '\\' {
			run--
		}
		if (p-run)%2 == 0 {
			return p
		}
	}
}
