package pgwire

import (
	"strings"

	"github.com/streamsql/streamsql/parser/ast"
)

// words is a cursor over the lexemes of one statement.
type words struct {
	source *ast.Source
	spans  []ast.Span
}

// here returns the next lexeme, or the end of the text.
func (w *words) here() ast.Span {
	if len(w.spans) == 0 {
		return ast.Span{Source: w.source, Start: len(w.source.Text), End: len(w.source.Text)}
	}
	return w.spans[0]
}

func (w *words) fail(state sqlState, format string, args ...any) {
	panic(w.here().Errorf("%w", errorf(state, format, args...)))
}

// accept reads the first of some phrases that comes next, and reports whether one does.
func (w *words) accept(phrases ...string) bool {
	for _, phrase := range phrases {
		n := 0
		for word := range strings.FieldsSeq(phrase) {
			if n >= 0 && n < len(w.spans) && strings.EqualFold(w.spans[n].Text(), word) {
				n++
			} else {
				n = -1
			}
		}
		if n > 0 {
			w.spans = w.spans[n:]
			return true
		}
	}
	return false
}

func (w *words) expect(phrases ...string) {
	if !w.accept(phrases...) {
		w.fail(syntaxError, "expected %s", strings.ToUpper(strings.Join(phrases, " or ")))
	}
}

// next reads a name, a number or a string. What has no quotes comes in lower case.
func (w *words) next() string {
	if len(w.spans) == 0 {
		w.fail(syntaxError, "the statement ends too soon")
	}
	text := w.spans[0].Text()
	w.spans = w.spans[1:]
	if quote := text[:1]; len(text) > 1 && (quote == `"` || quote == "'") && strings.HasSuffix(text, quote) {
		return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
	}
	return strings.ToLower(text)
}
