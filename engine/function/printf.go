package function

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// directive is some text, then "%[index$][flags][width][.precision]verb" unless verb is 0.
type directive struct {
	text             string
	arg              int
	flags            string
	width, precision int
	verb             byte
}

const maxPrintfWidth = 10_000

func bindPrintf(c *call) *expr.Expr {
	args, zone := c.args, c.zone()
	return seeingNulls(byPattern(0, func(format string) (kernel, error) {
		directives, err := parsePrintf(format, args)
		return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
			for _, d := range directives {
				dst = append(dst, d.text...)
				if d.verb != 0 {
					dst = d.pad(d.value(dst, args[d.arg], row, zone), len(dst))
				}
				if tooLong(dst, format) {
					return nil, errTooLong
				}
			}
			return dst, nil
		}), err
	}))(c)
}

func parsePrintf(format string, args []*expr.Expr) (directives []directive, err error) {
	for next := 1; ; {
		before, rest, found := strings.Cut(format, "%")
		if !found {
			return append(directives, directive{text: before}), nil
		}
		var d directive
		d, format = parseDirective(rest)
		switch d.verb {
		case '%':
			d = directive{text: before + "%"}
		case 'n':
			d = directive{text: before + "\n"}
		default:
			d.text = before
			if d.arg == 0 {
				d.arg, next = next, next+1
			}
			if err := d.check(args); err != nil {
				return nil, fmt.Errorf("%s in the format %w", text.Quote("%"+rest[:len(rest)-len(format)]), err)
			}
		}
		directives = append(directives, d)
	}
}

func parseDirective(s string) (d directive, rest string) {
	if index, after := leadingNumber(s); strings.HasPrefix(after, "$") {
		d.arg, s = index, after[1:]
	}
	rest = strings.TrimLeft(s, "-+0, ")
	d.flags, d.precision = s[:len(s)-len(rest)], -1
	d.width, rest = leadingNumber(rest)
	if strings.HasPrefix(rest, ".") {
		d.precision, rest = leadingNumber(rest[1:])
	}
	if rest = strings.TrimLeft(rest, "l"); rest != "" { // C's sizes mean nothing here
		d.verb, rest = rest[0], rest[1:]
	}
	if d.verb == 'i' {
		d.verb = 'd'
	}
	return d, rest
}

// leadingNumber reads any digits at the start of s. Too many give the greatest int.
func leadingNumber(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if rest != s {
		n, _ = strconv.Atoi(s[:len(s)-len(rest)])
	}
	return n, rest
}

func (d directive) check(args []*expr.Expr) error {
	switch {
	case !strings.ContainsRune("sbcdxXofeEg", rune(d.verb)):
		return fmt.Errorf("is unknown; use %%s, %%d, %%f, %%e, %%g, %%x, %%o, %%c, %%b, or %%%% for a percent sign")
	case max(d.width, d.precision) > maxPrintfWidth:
		return fmt.Errorf("is wider than %d characters", maxPrintfWidth)
	case d.arg >= len(args):
		return fmt.Errorf("needs value %d, which is not given", d.arg)
	}
	t := args[d.arg].Type
	takesFraction := strings.ContainsRune("feEg", rune(d.verb))
	fits := t.Kind == column.Null || t.Kind.IsInteger() || (takesFraction && t.Kind.IsNumeric())
	if d.isNumeric() && !fits {
		return argumentTypeError{fmt.Errorf("cannot print %s; use %%s", t), d.arg, printedKind(takesFraction)}
	}
	return nil
}

func printedKind(fraction bool) column.Kind {
	if fraction {
		return column.Double
	}
	return column.BigInt
}

func (d directive) isNumeric() bool    { return d.verb != 's' && d.verb != 'b' }
func (d directive) has(flag rune) bool { return strings.ContainsRune(d.flags, flag) }

func (d directive) value(dst []byte, v *column.Vector, row int, zone *time.Location) []byte {
	start := len(dst)
	switch isBoolean := v.Type.Kind == column.Boolean; {
	case d.verb == 'b' || (isBoolean && !v.IsNull(row)):
		return strconv.AppendBool(dst, !v.IsNull(row) && (!isBoolean || v.Bools[row]))
	case v.IsNull(row):
		return append(dst, "null"...)
	case d.verb == 's':
		return appendPrefix(dst, v, row, d.precision, zone)
	case d.verb == 'c':
		return utf8.AppendRune(dst, rune(max(-1, min(v.Ints[row], utf8.MaxRune+1))))
	}
	dst = d.number(dst, v, row)
	if (d.has('+') || d.has(' ')) && dst[start] != '-' {
		dst = slices.Insert(dst, start, " +"[bit(d.has('+'))])
	}
	if d.has(',') {
		dst = groupThousands(dst, start)
	}
	return dst
}

// appendPrefix appends the first n characters of a value's text, or all of it if n is negative.
func appendPrefix(dst []byte, v *column.Vector, row, n int, zone *time.Location) []byte {
	start := len(dst)
	if dst = text.Append(dst, v, row, zone); n >= 0 {
		dst = dst[:start+len(left(column.AsString(dst[start:]), int64(n)))]
	}
	return dst
}

// afterSign returns where the digits begin of the number at dst[start:].
func afterSign(dst []byte, start int) int { return len(dst) - len(bytes.TrimLeft(dst[start:], "+- ")) }

// groupThousands puts commas into the number at dst[start:].
func groupThousands(dst []byte, start int) []byte {
	first := afterSign(dst, start)
	for at := len(dst) - len(bytes.TrimLeft(dst[first:], "0123456789")) - 3; at > first; at -= 3 {
		dst = slices.Insert(dst, at, ',')
	}
	return dst
}

func (d directive) number(dst []byte, v *column.Vector, row int) []byte {
	switch d.verb {
	case 'd':
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case 'o', 'x', 'X': // a negative number shows the two's complement of its own width
		spare := spareBits(v.Type.Kind)
		return fmt.Appendf(dst, "%"+string(d.verb), uint64(v.Ints[row])<<spare>>spare)
	}
	digits := d.precision
	if digits < 0 {
		digits = 6
	}
	var f float64
	switch v.Type.Kind.Layout() {
	case column.Ints:
		f = float64(v.Ints[row])
	case column.Floats:
		f = v.Floats[row]
	default:
		if x, ok := rescale(v.Decimals[row], digits-v.Type.Scale); ok && d.verb == 'f' && digits <= column.MaxDecimalDigits {
			return text.AppendDecimal(dst, x, digits)
		}
		f = DecimalToFloat(v.Decimals[row], v.Type.Scale)
	}
	switch d.verb {
	case 'f':
		f = halfUp.float(f, int64(digits), column.Double)
	case 'g': // Java's keeps trailing zeros
		return append(dst, strings.Replace(strings.TrimSuffix(fmt.Sprintf("%#.*g", digits, f), "."), ".e", "e", 1)...)
	}
	return strconv.AppendFloat(dst, f, d.verb, digits, 64)
}

// pad widens the value at dst[start:].
func (d directive) pad(dst []byte, start int) []byte {
	switch {
	case d.has('-'):
		return padField(dst, start, d.width, "<", " ")
	case d.has('0') && d.isNumeric():
		return padField(dst, start, d.width, "=", "0")
	}
	return padField(dst, start, d.width, ">", " ")
}

// padField widens the value at dst[start:]. align is "<" to keep it on the left, "^" to centre it, and "=" to fill after its sign.
func padField(dst []byte, start, width int, align, fill string) []byte {
	missing := max(width-int(charCount(column.AsString(dst[start:]))), 0)
	before := missing
	switch align {
	case "<":
		before = 0
	case "^":
		before = missing / 2
	case "=":
		start = afterSign(dst, start)
	}
	return append(slices.Insert(dst, start, column.AsBytes(strings.Repeat(fill, before))...), strings.Repeat(fill, missing-before)...)
}
