package pgoutput

import (
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Settings are those under which the server must spell values. They also keep a value's text the same from one run to the next.
func Settings() map[string]string {
	return map[string]string{"DateStyle": "ISO", "IntervalStyle": "postgres", "TimeZone": "UTC", "extra_float_digits": "3", "bytea_output": "hex"}
}

// Rounding is given each number that has more digits after the point than its DECIMAL, and may refuse it.
type Rounding func(number string) error

// DecimalParser returns a parser of the server's text of a numeric, which never has an exponent.
func DecimalParser(t column.Type, rounding Rounding) text.Parser {
	parse := text.NewParser(t, nil)
	return func(v *column.Vector, row int, s string) error {
		if err := parse(v, row, s); err != nil {
			return err
		} else if _, fraction, _ := strings.Cut(s, "."); len(fraction) > t.Scale && strings.TrimRight(fraction[t.Scale:], "0") != "" {
			return rounding(s)
		}
		return nil
	}
}

// newParser returns a parser of the server's text for a type. It keeps in the arena what it has to unescape.
func newParser(t column.Type, zone *time.Location, rounding Rounding, arena *column.Arena) text.Parser {
	switch t.Kind {
	case column.Decimal:
		return DecimalParser(t, rounding)
	case column.Bytes:
		return func(v *column.Vector, row int, s string) error {
			decoded, err := hex.AppendDecode(arena.Tail(), column.AsBytes(strings.TrimPrefix(s, `\x`)))
			v.Strings[row] = arena.Keep(decoded)
			return err
		}
	case column.Array:
		return arrayParser(newParser(t.Fields[0].Type, zone, rounding, arena), arena)
	}
	return text.NewParser(t, zone)
}

var errNotList = errors.New("it is not an array of one dimension; declare the column as STRING")

// arrayParser reads {1,NULL,"a \"b\""}, which follows its bounds, as in [0:2]=, unless they begin at 1.
func arrayParser(parse text.Parser, arena *column.Arena) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		if strings.HasPrefix(s, "[") {
			_, s, _ = strings.Cut(s, "=")
		}
		rest, opened := strings.CutPrefix(s, "{")
		rest, closed := strings.CutSuffix(rest, "}")
		if !opened || !closed || strings.HasPrefix(rest, "{") {
			return errNotList
		}
		elements := v.Children[0]
		start := elements.Len
		for rest != "" {
			var element string
			quoted, at := rest[0] == '"', elements.Extend()
			if quoted {
				element, rest = cutQuoted(rest[1:], arena)
			} else {
				element, rest, _ = strings.Cut(rest, ",")
			}
			if !quoted && element == "NULL" {
				elements.SetNull(at)
			} else if err := parse(elements, at, element); err != nil {
				return err
			}
		}
		v.Spans[row] = column.Span{Start: int32(start), End: int32(elements.Len)}
		return nil
	}
}

// cutQuoted returns the text before the closing quote, and what follows the comma after that.
func cutQuoted(s string, arena *column.Arena) (element, rest string) {
	built := arena.Tail()
	for ; s != "" && s[0] != '"'; s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
		}
		built = append(built, s[0])
	}
	return arena.Keep(built), s[min(2, len(s)):]
}
