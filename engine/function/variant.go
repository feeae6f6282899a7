package function

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// This file has the casts to and from VARIANT. by_use.go says when they are made without being asked for.

func isVariant(e *expr.Expr) bool { return e.Type.Kind == column.Variant }

// toVariant returns nil if there is no such cast.
func toVariant(from column.Type, json text.JSON) kernel {
	switch kind := from.Kind; {
	case kind == column.Variant:
		return identity
	case kind == column.Boolean:
		return encoding(variant.AppendBool)
	case kind.IsInteger():
		return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			variant.EncodeInts(out.Strings, args[0].Ints, rows, &c.Arena)
		}
	case kind.Layout() == column.Floats:
		return encoding(variant.AppendFloat)
	case kind == column.Decimal:
		return encoding(func(dst []byte, x column.Int128) []byte {
			if whole, exact := truncateDecimal(x, from.Scale); exact {
				return variant.AppendWide(dst, whole)
			}
			return variant.AppendFloat(dst, DecimalToFloat(x, from.Scale))
		})
	case kind == column.String:
		return encoding(text.EncodeText)
	case isNested(kind):
		return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
			return json.Append(variant.AppendDocument(dst, ""), args[0], row), nil
		})
	}
	return nil
}

func encoding[A column.Scalar](encode func([]byte, A) []byte) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a := column.Values[A](args[0])
		for _, row := range rows {
			out.Strings[row] = c.Arena.Keep(encode(c.Arena.Tail(), a[row]))
		}
	}
}

// fromVariant casts each value as its own type would be. Unless the cast is exact, an integer drops any fraction.
func (s *builder) fromVariant(from, to column.Type) *expr.Impl {
	if !readsVariants(to) || from.Sample != nil && !from.Sample.Equal(to) && s.conversion(*from.Sample, to) == nil {
		return nil
	}
	exact, zone := s.exact && from.Usual().Kind != column.Double, s.Location()
	return perWorker(func() kernel {
		r := &variantReader{sample: from.Sample, exact: exact, parsers: map[*column.Vector]text.Parser{}}
		r.newParser = func(t column.Type) text.Parser { return text.NewParser(t, zone) }
		return r.readAll
	}).impl()
}

func readsVariants(t column.Type) bool {
	for _, f := range t.Fields {
		if !readsVariants(f.Type) {
			return false
		}
	}
	return t.Kind == column.Variant || isNested(t.Kind) || text.NewParser(t, nil) != nil
}

var errTimeOfDay = errors.New("has a time of day, and the query uses it as a DATE; CAST drops the time")

// variantReader is the kernel of a cast from VARIANT.
type variantReader struct {
	sample    *column.Type
	exact     bool
	newParser func(column.Type) text.Parser
	parsers   map[*column.Vector]text.Parser
	arena     *column.Arena
}

func (r *variantReader) readAll(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	values := args[0].Strings
	r.arena = &c.Arena
	for rows = readNumbers(values, rows, out); len(rows) > 0; rows = readNumbers(values, rows[1:], out) {
		if err := r.read(variant.Value(values[rows[0]]), out, int(rows[0])); errors.Is(err, errTimeOfDay) {
			c.Fail(rows[0], err)
		} else if err != nil {
			c.Fail(rows[0], castError{err})
		}
	}
}

// readNumbers has the hot loops. It returns the rows from the first that they cannot convert.
func readNumbers(values []string, rows []int32, out *column.Vector) []int32 {
	switch ints, floats := out.Ints, out.Floats; out.Type.Kind {
	case column.BigInt:
		for i, row := range rows {
			v := variant.Value(values[row])
			if !v.IsPlainInteger() {
				return rows[i:]
			}
			ints[row] = v.Int()
		}
	case column.Double:
		for i, row := range rows {
			if v := variant.Value(values[row]); v.IsPlainInteger() {
				floats[row] = float64(v.Int())
			} else if v.IsNumber() {
				floats[row] = v.Float()
			} else {
				return rows[i:]
			}
		}
	case column.Date, column.Timestamp:
		for i, row := range rows {
			midnight, ok := variant.Value(values[row]).Midnight()
			if !ok {
				return rows[i:]
			} else if ints[row] = midnight; out.Type.Kind == column.Date {
				ints[row] /= text.Day
			}
		}
	default:
		return rows
	}
	return nil
}

// read converts any value, by way of its text.
func (r *variantReader) read(v variant.Value, out *column.Vector, row int) error {
	kind, class := out.Type.Kind, v.Class()
	if kind == column.Variant {
		out.Strings[row] = string(v)
		return nil
	}
	var s string
	if class >= variant.Text {
		s = v.Text()
	}
	switch {
	case class == variant.Boolean && kind.IsNumeric():
		s = fmt.Sprint(bit(v.Bool()))
	case class == variant.Float && kind.IsInteger() && !r.exact:
		s = fmt.Sprintf("%.0f", math.Trunc(v.Float()))
	case class < variant.Text && kind == column.String:
		s = r.arena.Keep(text.AppendVariant(r.arena.Tail(), v, r.sample))
	case class < variant.Text:
		s = r.arena.Keep(text.AppendVariant(r.arena.Tail(), v, nil))
	case kind.Layout() != column.Strings && text.IsNoNumber(s):
		out.SetNull(row)
		return nil
	case kind.IsInteger() && !r.exact:
		s = withoutFraction(s)
	case kind == column.Date && r.exact && r.sample != nil:
		if m, _ := text.ParseMoment(s); m.Wall%text.Day != 0 {
			return fmt.Errorf("%s %w", text.Quote(s), errTimeOfDay)
		}
	}
	if isNested(kind) {
		return r.readDocument(s, out, row)
	} else if r.parsers[out] == nil {
		r.parsers[out] = r.newParser(out.Type)
	}
	return r.parsers[out](out, row, s)
}

func (r *variantReader) readDocument(json string, out *column.Vector, row int) (err error) {
	document, kind := gjson.Parse(json), out.Type.Kind
	if !isValidJSON(json) || document.IsArray() != (kind == column.Array) || document.Type != gjson.JSON {
		return &text.Error{Value: text.Quote(json), Type: kind.String()}
	}
	if kind == column.Row {
		members := document.Map()
		for i := 0; i < len(out.Children) && err == nil; i++ {
			err = r.readMember(members[out.Type.Fields[i].Name], out.Children[i], row)
		}
		return err
	}
	values := out.Children[len(out.Children)-1]
	start := int32(values.Len)
	for key, value := range document.ForEach {
		if kind == column.Map && err == nil {
			err = r.readMember(key, out.Children[0], out.Children[0].Extend())
		} else if kind == column.Map {
			break
		}
		if failure := r.readMember(value, values, values.Extend()); err == nil {
			err = failure
		}
	}
	out.Spans[row] = column.Span{Start: start, End: int32(values.Len)}
	return err
}

func (r *variantReader) readMember(member gjson.Result, out *column.Vector, row int) error {
	switch member.Type {
	case gjson.Null:
		out.SetNull(row)
		return nil
	case gjson.String:
		return r.read(variant.Value(r.arena.Keep(text.EncodeText(r.arena.Tail(), member.Str))), out, row)
	}
	return r.read(variant.Value(r.arena.Keep(text.EncodeJSON(r.arena.Tail(), member.Raw))), out, row)
}

// Member selects a member of a loose value that holds an object, by its name in any letter case. It is NULL for any other value.
func Member(e *expr.Expr, name string) *expr.Expr {
	pick := kernel(func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		r := variantReader{arena: &c.Arena}
		for _, row := range rows {
			var found gjson.Result
			json := args[0].Strings[row]
			if v := variant.Value(json); isVariant(e) && v.Class() == variant.Document {
				json = v.Text()
			}
			if strings.HasPrefix(json, "{") {
				for key, value := range gjson.Parse(json).ForEach {
					if key.Str == name || !found.Exists() && strings.EqualFold(key.Str, name) {
						found = value
					}
				}
			}
			_ = r.readMember(found, out, int(row)) // a VARIANT holds anything
		}
	})
	member := expr.NewCall("member", column.Variant.Type(), pick.impl(), e, stringConst(name))
	member.Impl.Total = true
	return member
}

// leniency says what numberOf does with text that is no number, and is the name of its call.
type leniency string

const (
	onlyNumbers leniency = "number"             // "-" and "" are NULL, and any other is an error
	orText      leniency = "number_or_text"     // "-" and "" are NULL, and any other stays
	orAnyText   leniency = "number_or_any_text" // all stays
)

// numberOf returns a STRING or VARIANT as a VARIANT in which numerals are numbers.
func numberOf(e *expr.Expr, takes leniency) *expr.Expr {
	isText, lenient := !isVariant(e), takes != onlyNumbers
	if e.IsCall(string(onlyNumbers)) || e.Op == expr.Call && e.Variant == byRow && isVariant(e) {
		return e
	}
	parse := kernel(func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		values := args[0].Strings
		for _, row := range rows {
			s := values[row]
			switch v := variant.Value(s); {
			case isText:
			case v.IsNumber(), lenient && v.Class() != variant.Text:
				out.Strings[row] = s
				continue
			case v.Class() == variant.Boolean:
				s = fmt.Sprint(bit(v.Bool()))
			default:
				s = v.Text()
			}
			number, err := text.EncodeNumeral(c.Arena.Tail(), s)
			switch {
			case err != nil && takes != orAnyText && text.IsNoNumber(s):
				err = errNull
			case lenient && (err != nil || text.IsCode(s)):
				number, err = text.EncodeText(c.Arena.Tail(), s), nil
			case err != nil:
				err = fmt.Errorf("%s is not a number, and the query uses it as one; TRY_CAST gives NULL instead", text.Quote(s))
			}
			storeString(c, out, row, number, err)
		}
	})
	t := column.VariantOf(column.BigInt.Type())
	if sampledAs(e).IsNumeric() {
		t = column.VariantOf(*e.Type.Sample)
	}
	number := expr.NewCall(string(takes), t, parse.impl(), e)
	number.Impl.Total = lenient
	return fold(number)
}

// mapText returns a STRING or VARIANT as a VARIANT of type t, in which "-" and "" are NULL and other text has been encoded anew.
func mapText(name string, e *expr.Expr, t column.Type, encode func([]byte, string) []byte) *expr.Expr {
	isText := !isVariant(e)
	impl := kernel(func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		values := args[0].Strings
		for _, row := range rows {
			s := values[row]
			if v := variant.Value(s); !isText && (v.IsNumber() || v.Class() != variant.Text) {
				out.Strings[row] = s
				continue
			} else if !isText {
				s = v.Text()
			}
			if text.IsNoNumber(s) {
				out.SetNull(int(row))
			} else {
				out.Strings[row] = c.Arena.Keep(encode(c.Arena.Tail(), s))
			}
		}
	}).impl()
	impl.Total = true
	return expr.NewCall(name, t, impl, e)
}

// meaningOf returns a STRING or VARIANT as a VARIANT that is only for comparing, in which all spellings of a number or a time are equal.
func (env Env) meaningOf(e *expr.Expr) *expr.Expr {
	zone := env.Location()
	meaning := mapText("meaning", e, column.Variant.Type(), func(dst []byte, s string) []byte {
		key, ok := text.EncodeMeaning(dst, s, zone)
		if !ok {
			return variant.AppendText(dst, s)
		} else if text.IsISO(s) {
			return variant.AppendSpelling(key, len(dst), "")
		}
		return key
	})
	meaning.Zone = zone
	return fold(meaning)
}

// withoutNoNumber returns inferred text with NULL where it says that there is no number.
func withoutNoNumber(e *expr.Expr) *expr.Expr {
	blank := fallible1(func(s string) (string, error) { return orNull(s, !text.IsNoNumber(s)) }).impl()
	blank.Total = true
	return expr.NewCall("numeral", column.String.Type(), blank, e)
}
