package parser

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser/suggest"
)

// Sniff returns an error if text that begins with some whole lines is plainly no script. sure is false if they have only comments and space.
func Sniff(lines string) (sure bool, _ error) {
	s := scanner{text: lines}
	first := s.next()
	if first.kind == endToken || strings.HasPrefix(lines[first.start:], "/*") {
		return false, nil
	}
	word := strings.ToLower(lines[first.start:first.end])
	rest, _, _ := strings.Cut(lines[first.end:], "\n")
	isField := strings.IndexAny(rest, ",=:") == 0 // as in the header from,to
	isStatement := slices.Contains(statementWords, word) || unsupportedStatements[word] != "" ||
		slices.Contains([]string{"desc", "statement", "(", ";", ".", `\`}, word)
	switch {
	case isStatement && !isField, strings.HasSuffix(strings.TrimSpace(rest), ";"):
		return true, nil
	case isField:
		return true, errors.New("this is not SQL")
	}
	return true, errors.New("this is not SQL" + suggest.Hint(word, statementWords))
}
