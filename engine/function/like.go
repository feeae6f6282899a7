package function

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/find"
	"github.com/streamsql/streamsql/engine/function/regex"
)

func withEscape(compile func(pattern string, escape rune) (kernel, error)) bindFunc {
	return func(c *call) *expr.Expr {
		written := constant[string](c, 2, "escape")
		escape, width := utf8.DecodeRuneInString(written)
		switch {
		case width < len(written):
			return c.fail("the escape of %s must be one character, not %q", c.function.upperName(), written)
		case width == 0:
			escape = -1
		}
		return byPattern(1, func(pattern string) (kernel, error) { return compile(pattern, escape) })(c)
	}
}

// unescape calls f with each character of a pattern, and whether it was escaped. The escape character applies
// only to itself and to the characters in special; before any other it is literal.
func unescape(pattern string, escape rune, special string, f func(char string, escaped bool)) {
	for pattern != "" {
		r, width := utf8.DecodeRuneInString(pattern)
		next, nextWidth := utf8.DecodeRuneInString(pattern[width:])
		if r == escape && (next == escape || strings.ContainsRune(special, next)) {
			pattern, width = pattern[width:], nextWidth
		}
		f(pattern[:width], r == escape)
		pattern = pattern[width:]
	}
}

const anything = `.*?`

func compileLike(pattern string, escape rune) (kernel, error) {
	var piece, source strings.Builder
	var pieces []string
	plain := true
	unescape(pattern, escape, "%_", func(char string, escaped bool) {
		switch {
		case char == "%" && !escaped:
			pieces = append(pieces, piece.String())
			piece.Reset()
			source.WriteString(anything)
		case char == "_" && !escaped:
			plain = false
			source.WriteString(".")
		default:
			piece.WriteString(char)
			source.WriteString(regexp.QuoteMeta(char))
		}
	})
	if !plain { // a % at either end just removes the anchor there
		return matching(strings.TrimPrefix(strings.TrimSuffix(`\A`+source.String()+`\z`, anything+`\z`), `\A`+anything))
	}
	return matchingPieces(append(pieces, piece.String())), nil
}

// matchingPieces matches the literals between a pattern's percent signs.
func matchingPieces(pieces []string) kernel {
	if len(pieces) == 1 {
		return unary(func(s string) bool { return s == pieces[0] })
	}
	prefix, inner, suffix := pieces[0], pieces[1:len(pieces)-1], pieces[len(pieces)-1]
	matches := unary(func(s string) bool {
		s, ok := strings.CutPrefix(s, prefix)
		if ok {
			s, ok = strings.CutSuffix(s, suffix)
		}
		for i := 0; ok && i < len(inner); i++ {
			at := find.Index(s, inner[i])
			if ok = at >= 0; ok {
				s = s[at+len(inner[i]):]
			}
		}
		return ok
	})
	var candidates []int32
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		for _, row := range rows {
			out.Bools[row] = false
		}
		for _, piece := range inner {
			candidates = find.Candidates(candidates, args[0].Strings, rows, piece)
			rows = candidates
		}
		matches(c, args, rows, out)
	}
}

func matching(source string) (kernel, error) {
	return compileRegex(`(?s)`+source, func(m *regex.Matcher) kernel { return unary(m.Find) })
}

func compileSimilar(pattern string, escape rune) (kernel, error) {
	var source strings.Builder
	brackets := 0
	unescape(pattern, escape, `%_[]()|^-+*?{}.$`, func(char string, escaped bool) {
		switch {
		case escaped && char == "-":
			char = `\-`
		case escaped:
			char = regexp.QuoteMeta(char)
		case char == "[":
			brackets++
		case char == "]" && brackets > 0:
			brackets--
		case char == "%" && brackets == 0:
			char = ".*"
		case char == "_" && brackets == 0:
			char = "."
		}
		source.WriteString(char)
	})
	return matching(`\A(?:` + source.String() + `)\z`)
}
