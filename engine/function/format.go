package function

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// replacement is some text and then, unless arg is 0, a field of a format in Python's style.
type replacement struct {
	text string
	arg  int
	// fill and align are empty unless given.
	fill, align string
	// number formats a number, as far as Go's verbs can.
	number           string
	width, precision int
	zeros, thousands bool
}

// replacementField matches {[index][:[[fill]align][sign][#][0][width][,][.precision][type]]}.
var replacementField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{(\d*)(?::(?:([^{}])?([<>^]))?([-+ ]?#?)(0?)(\d*)(,?)(?:\.(\d+))?([sdxXobfFeEgG]?))?\}`)
})

func bindFormat(c *call) *expr.Expr {
	if isStringLiteral(c.args[0]) && len(c.args) > 1 {
		if format := c.args[0].Value.Strings[0]; strings.Contains(format, "%") && !strings.Contains(format, "{") {
			return c.fail("FORMAT puts its values in place of {}; for %%s and %%d, use PRINTF")
		}
	}
	for i, arg := range c.args {
		if arg.Type.Kind == column.Decimal {
			c.args[i] = c.cast(arg, column.Double.Type())
		}
	}
	args, zone := c.args, c.zone()
	return byPattern(0, func(format string) (kernel, error) {
		fields, err := parseFormat(format, args)
		return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
			for _, f := range fields {
				if dst = append(dst, f.text...); f.arg > 0 {
					dst = f.append(dst, args[f.arg], row, zone)
				}
				if tooLong(dst, format) {
					return nil, errTooLong
				}
			}
			return dst, nil
		}), err
	})(c)
}

func parseFormat(format string, args []*expr.Expr) (fields []replacement, err error) {
	for next := 1; ; {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return append(fields, replacement{text: format}), nil
		} else if rest := format[at:]; strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}") {
			fields, format = append(fields, replacement{text: format[:at+1]}), rest[2:]
			continue
		}
		m := replacementField().FindStringSubmatch(format[at:])
		if m == nil {
			return nil, fmt.Errorf("%s does not start with a field; write one as in {}, {0}, {:>8} or {:,.2f}, and a brace as {{ or }}", text.Quote(format[at:]))
		}
		f := replacement{text: format[:at], arg: next, fill: m[2], align: m[3], zeros: m[5] != "", thousands: m[7] != "", precision: -1}
		if index, _ := leadingNumber(m[1]); m[1] != "" {
			f.arg = min(index, len(args)) + 1
		} else {
			next++
		}
		if f.width, _ = leadingNumber(m[6]); m[8] != "" {
			f.precision, _ = leadingNumber(m[8])
		}
		if err := f.check(args, strings.TrimPrefix(m[4], "-"), m[9]); err != nil {
			return nil, fmt.Errorf("%s in the format %w", text.Quote(m[0]), err)
		}
		fields, format = append(fields, f), format[at+len(m[0]):]
	}
}

// check checks that the field suits its argument, and sets number.
func (f *replacement) check(args []*expr.Expr, flags, verb string) error {
	if f.arg >= len(args) {
		return errors.New("needs a value that is not given")
	} else if max(f.width, f.precision) > maxPrintfWidth {
		return fmt.Errorf("is wider than %d characters", maxPrintfWidth)
	}
	t := args[f.arg].Type
	switch fraction := strings.ContainsAny(verb, "fFeEgG"); {
	case t.Kind == column.Null:
	case t.Kind.IsInteger() && f.precision < 0 && verb == "":
		f.number = "%" + flags + "d"
	case t.Kind.IsInteger() && f.precision < 0 && strings.ContainsAny(verb, "dxXob"):
		f.number = "%" + flags + verb
	case t.Kind.IsNumeric() && fraction && f.precision < 0:
		f.number = "%" + flags + ".6" + verb
	case t.Kind.IsNumeric() && fraction:
		f.number = "%" + flags + "." + strconv.Itoa(f.precision) + verb
	case t.Kind.IsNumeric() && verb == "" && f.precision >= 0:
		f.number = "%" + flags + "." + strconv.Itoa(f.precision) + "g"
	case t.Kind.IsNumeric() && verb == "":
		f.number = "%" + flags + "v"
	case t.Kind.IsNumeric(), verb != "" && verb != "s", flags != "" || f.thousands,
		verb == "" && t.Usual().Kind.IsNumeric() && (f.zeros || f.precision >= 0):
		fraction = fraction || f.precision >= 0 || verb == "" && t.Usual().Kind == column.Double
		return argumentTypeError{fmt.Errorf("cannot print %s; use {}", t), f.arg, printedKind(fraction)}
	}
	return nil
}

func (f *replacement) append(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	start, align := len(dst), f.align
	switch verb := f.number[max(len(f.number)-1, 0):]; {
	case verb == "" && v.Type.Kind == column.Boolean:
		dst = strconv.AppendBool(dst, v.Bools[row])
	case verb == "":
		dst = appendPrefix(dst, v, row, f.precision, zone)
	case strings.ContainsAny(verb, "dxXob"):
		dst = fmt.Appendf(dst, f.number, v.Ints[row])
	case v.Type.Kind.IsInteger():
		dst = fmt.Appendf(dst, f.number, float64(v.Ints[row]))
	default:
		dst = appendFloatField(dst, f.number, v.Floats[row], v.Type.Kind)
	}
	if f.thousands {
		dst = groupThousands(dst, start)
	}
	switch {
	case align != "":
	case f.number == "":
		align = "<"
	case f.zeros:
		align = "="
	}
	return padField(dst, start, f.width, align, cmp.Or(f.fill, " 0"[bit(f.zeros):][:1]))
}

// appendFloatField is fmt.Appendf, except that %v has a point, and an exponent only where Python's would.
func appendFloatField(dst []byte, format string, x float64, kind column.Kind) []byte {
	flags, shortest := strings.CutSuffix(format[1:], "v")
	switch {
	case !isFinite(x):
		return append(dst, strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))...)
	case !shortest:
		return fmt.Appendf(dst, format, x)
	case !math.Signbit(x):
		dst = append(dst, strings.TrimSuffix(flags, "#")...)
	}
	start, bits := len(dst), 64>>bit(kind == column.Float)
	if magnitude := math.Abs(x); magnitude >= 1e16 || (0 < magnitude && magnitude < 1e-4) {
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	} else if dst = strconv.AppendFloat(dst, x, 'f', -1, bits); !bytes.ContainsRune(dst[start:], '.') {
		dst = append(dst, ".0"...)
	}
	return dst
}
