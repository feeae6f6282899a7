package format

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// NewParser is text.NewParser for one decoder, and for a type t within the column at an index. It also reads numbers and dates in the
// table's locale, and BYTES as base64. If the column was inferred, it refuses a value that the type would change.
func (s Schema) NewParser(index int, t column.Type, arena *column.Arena) text.Parser {
	parse, exact := text.NewParser(t, s.Zone), s.IsInferred(index)
	switch kind := t.Kind; {
	case kind == column.Variant:
		return s.NewVariantParsers([]string{s.Columns[index].Name}, t, arena).Text
	case kind == column.Bytes:
		return base64Parser(arena)
	case kind.IsNumeric() && exact:
		return numberParser(exactNumber(parse, t), t, s.Locale)
	case kind.IsNumeric():
		return numberParser(parse, t, s.Locale)
	case kind == column.Boolean && exact:
		return exactBool(parse)
	case kind == column.Time && exact:
		return exactTime(text.NewParser(column.Type{Kind: kind, Precision: column.MaxFractionDigits}, s.Zone), t)
	case kind == column.Date && exact:
		parse = exactDate(parse)
	case kind.IsTimestamp() && exact:
		parse = exactTime(text.NewCachingParser(column.Type{Kind: kind, Precision: column.MaxFractionDigits}, s.Zone), t)
	case kind.IsTimestamp():
		parse = text.NewCachingParser(t, s.Zone)
	case kind != column.Date:
		return parse
	}
	if parse = dateParser(parse, s.Locale.Order); exact && s.Open {
		return blankAsNull(parse)
	}
	return parse
}

// blankAsNull reads "-" and "" as NULL, which is what logs mean by them.
func blankAsNull(parse text.Parser) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		err := parse(v, row, s)
		if err != nil && text.IsNoNumber(s) {
			v.SetNull(row)
			return nil
		}
		return err
	}
}

// CheckFlat refuses wanted columns of nested types, for a format whose values are all text.
func (s Schema) CheckFlat(format string) error {
	for _, i := range s.Wanted {
		if c := s.Columns[i]; text.NewParser(c.Type, nil) == nil && c.Type.Kind != column.Variant {
			return fmt.Errorf("column %s: %s cannot be read as %s; declare it as STRING", column.QuoteName(c.Name), format, c.Type)
		}
	}
	return nil
}

func base64Parser(arena *column.Arena) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		decoded, err := base64.StdEncoding.AppendDecode(arena.Tail(), column.AsBytes(s))
		if err != nil {
			return fmt.Errorf("%s is not base64, as BYTES must be", text.Quote(s))
		}
		v.Strings[row] = arena.Keep(decoded)
		return nil
	}
}

func invalid(s string, t column.Type) error {
	return &text.Error{Value: text.Quote(s), Type: t.Kind.String()}
}

func numberParser(parse text.Parser, t column.Type, locale infer.Locale) text.Parser {
	var respelled, other []byte
	return func(v *column.Vector, row int, s string) error {
		if isPlain(s, locale.PlainPoints()) {
			return parse(v, row, s)
		}
		var ok, also bool
		if locale.Decimal != 0 {
			respelled, ok = text.NormalizeNumber(respelled[:0], s, locale.Decimal)
		} else {
			respelled, ok = text.NormalizeNumber(respelled[:0], s, '.')
			other, also = text.NormalizeNumber(other[:0], s, ',')
		}
		switch {
		case ok && also && string(respelled) != string(other):
			return fmt.Errorf("%s may be a fraction or a whole number; %s", text.Quote(s), infer.DecimalAdvice)
		case !ok && also:
			respelled, other = other, respelled
		case !ok:
			return invalid(s, t)
		}
		if parse(v, row, column.AsString(respelled)) != nil {
			return invalid(s, t)
		}
		return nil
	}
}

// isPlain reports whether s has no separator or other character that a locale could give a meaning.
func isPlain(s string, points bool) bool {
	for i := range len(s) {
		if c := s[i]; c == ',' || c == '\'' || c >= 0x80 || c == '.' && !points || c == ' ' && 0 < i && i < len(s)-1 && s[i-1] != ' ' && s[i+1] != ' ' {
			return false
		}
	}
	return true
}

func dateParser(parse text.Parser, order text.DateOrder) text.Parser {
	var (
		respelled []byte
		last      []byte // the text that was respelled last, which a log repeats for a second
		lastValue int64
	)
	return func(v *column.Vector, row int, s string) error {
		if text.IsISO(s) {
			return parse(v, row, s)
		} else if last != nil && s == string(last) {
			v.Ints[row] = lastValue
			return nil
		}
		var ok bool
		if respelled, ok = text.NormalizeTime(respelled[:0], s, order); ok && parse(v, row, column.AsString(respelled)) == nil {
			last, lastValue = append(last[:0], s...), v.Ints[row]
			return nil
		}
		if _, dayFirst := text.NormalizeTime(nil, s, text.DayFirst); !ok && dayFirst && order == text.AnyOrder {
			return fmt.Errorf("%s may have its day or its month first; %s", text.Quote(s), infer.DateOrderAdvice)
		}
		return parse(v, row, s)
	}
}

// A declared type may round or truncate a value, as CAST does. An inferred type must not, since the user did
// not choose it. These parsers refuse such a value, so that the type can be widened.

func inexact(s string, t column.Type) error {
	return fmt.Errorf("%s would lose something as %s", text.Quote(s), t)
}

func exactNumber(parse text.Parser, t column.Type) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		err := parse(v, row, s)
		if err == nil && (text.IsCode(s) || t.Kind == column.Double && infer.ExceedsDouble(s) || t.Kind == column.Decimal && rounds(s, t.Scale)) {
			return inexact(s, t)
		}
		return err
	}
}

// rounds reports whether a number may have more than scale digits after its point.
func rounds(s string, scale int) bool {
	_, fraction, _ := strings.Cut(s, ".")
	return len(strings.TrimRight(fraction, "0 ")) > scale || strings.ContainsAny(s, "eE")
}

func exactBool(parse text.Parser) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		if len(strings.TrimSpace(s)) < len("true") {
			return invalid(s, v.Type)
		}
		return parse(v, row, s)
	}
}

func exactDate(parse text.Parser) text.Parser {
	return func(v *column.Vector, row int, s string) error {
		err := parse(v, row, s)
		if err == nil && len(s) > len("2026-03-01") && strings.Contains(s, ":") {
			return inexact(s, v.Type)
		}
		return err
	}
}

// exactTime refuses a fraction of a second finer than t. parse must keep microseconds.
func exactTime(parse text.Parser, t column.Type) text.Parser {
	if t.Precision == column.MaxFractionDigits {
		return parse
	}
	return func(v *column.Vector, row int, s string) error {
		err := parse(v, row, s)
		if err == nil && text.Truncate(v.Ints[row], t.Precision) != v.Ints[row] {
			return inexact(s, t)
		}
		return err
	}
}
