package accesslog

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// escapes is a way in which a server writes the bytes that would break a line.
type escapes uint8

const (
	// The zero value has only \" and \\.
	_ escapes = iota
	// byteEscapes add \xHH, which is undone only if the value is then printable text.
	byteEscapes
	jsonEscapes
	noEscapes
)

func (e escapes) undo(s string, arena *column.Arena) string {
	if e == noEscapes || strings.IndexByte(s, '\\') < 0 {
		return s
	}
	switch e {
	case jsonEscapes:
		if built, ok := format.AppendUnescapedJSON(arena.Tail(), s); ok {
			return arena.Keep(built)
		}
		return s
	case byteEscapes:
		if built := appendUnescaped(arena.Tail(), s, true); isPrintable(column.AsString(built)) {
			return arena.Keep(built)
		}
	}
	return arena.Keep(appendUnescaped(arena.Tail(), s, false))
}

func appendUnescaped(dst []byte, s string, bytes bool) []byte {
	for i := 0; i < len(s); i++ {
		switch rest := s[i:]; {
		case hasPrefix(rest, `\"`), hasPrefix(rest, `\\`):
			i++
		case bytes && len(rest) >= len(`\x00`) && hasPrefix(rest, `\x`):
			if decoded, err := hex.AppendDecode(dst, column.AsBytes(rest[2:4])); err == nil {
				dst, i = decoded, i+3
				continue
			}
		}
		dst = append(dst, s[i])
	}
	return dst
}

func isPrintable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' && r != '\t' })
}
