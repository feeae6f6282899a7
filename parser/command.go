package parser

import (
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/parser/ast"
)

// command reads a dot command, or one of psql's, whose name keeps its backslash. A comment or a semicolon at its end is no part of it.
func (s *script) command(line statementRange) ast.Statement {
	command := &ast.Command{Span: s.span(line.start, line.start+1)}
	s.size = 0
	s.countBytes(command.Span, line.end-line.start)
	var words []string
	for pos := command.End; ; pos = command.End {
		pos += prefixLength(s.source.Text[pos:line.end], unicode.IsSpace)
		rest := s.source.Text[pos:line.end]
		if endsCommand(rest) {
			break
		}
		word, length := s.commandWord(pos, rest)
		words, command.End = append(words, word), pos+length
	}
	if len(words) == 0 {
		fail(command, "expected a command's name after the dot, such as .read")
	}
	command.Name, command.Args = strings.TrimPrefix(s.source.Text[line.start:line.start+1], ".")+words[0], words[1:]
	return command
}

// endsCommand reports whether the rest of a line holds no more words.
func endsCommand(rest string) bool {
	rest = strings.TrimLeftFunc(strings.TrimPrefix(rest, ";"), unicode.IsSpace)
	return rest == "" || rest == "--" || strings.HasPrefix(rest, "-- ")
}

// commandWord reads the word that starts the rest of a line, which lies at pos.
func (s *script) commandWord(pos int, rest string) (word string, length int) {
	var text ast.Span
	unescape := func(part string) string { return part }
	if quote := rest[:1]; quote == "'" || quote == `"` {
		var k kind
		k, length = quoted(stringToken, rest, 0)
		if k == unclosedLexeme {
			fail(s.span(pos, pos+length), "this quote is never closed; add %s", quote)
		}
		text = s.span(pos+1, pos+length-1)
		unescape = func(part string) string { return strings.ReplaceAll(part, quote+quote, quote) }
	} else {
		length = prefixLength(rest, func(r rune) bool { return !unicode.IsSpace(r) })
		if rest[length-1] == ';' && endsCommand(rest[length-1:]) {
			length--
		}
		text = s.span(pos, pos+length)
	}
	word, _ = s.expand(text, unescape)
	return word, length
}
