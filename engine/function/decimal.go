package function

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// maxInt64Digits is the exponent of the greatest power of ten that an int64 holds.
const maxInt64Digits = 18

func pow10(n int) int64 { return int64(column.Pow10(n).Lo) }

// DivideDecimal returns x * 10^shift / y with halves rounded away from zero, and whether
// it has at most 38 digits. y must not be zero; shift may be negative.
func DivideDecimal(x, y column.Int128, shift int) (column.Int128, bool) {
	dividend, ok1 := scaleUp(x.Abs(), max(shift, 0))
	divisor, ok2 := scaleUp(y.Abs(), max(-shift, 0))
	if !ok1 || !ok2 || divisor.Hi != 0 {
		return divideBig(bigScaled(x, max(shift, 0)), bigScaled(y, max(-shift, 0)))
	}
	var q column.Int128
	rest := uint64(dividend.Hi)
	if rest >= divisor.Lo {
		q.Hi, rest = int64(rest/divisor.Lo), rest%divisor.Lo
	}
	q.Lo, rest = bits.Div64(rest, dividend.Lo, divisor.Lo)
	if rest >= divisor.Lo-rest {
		q, _ = q.Add(column.Int128Of(1))
	}
	if x.Hi^y.Hi < 0 {
		q = q.Neg()
	}
	return q, q.Fits(column.MaxDecimalDigits)
}

// DecimalToFloat returns the float nearest to x / 10^scale.
func DecimalToFloat(x column.Int128, scale int) float64 {
	const exactInteger, exactPower = 1 << 53, 22
	n, small := x.Int64()
	if small && -exactInteger <= n && n <= exactInteger && 0 <= scale && scale <= exactPower {
		return float64(n) / math.Pow10(scale)
	}
	var buffer [48]byte
	printed := strconv.AppendInt(append(text.AppendDecimal(buffer[:0], x, 0), 'e'), int64(-scale), 10)
	f, _ := strconv.ParseFloat(string(printed), 64)
	return f
}

func scaleUp(x column.Int128, digits int) (column.Int128, bool) {
	if n, small := x.Int64(); small && digits <= maxInt64Digits {
		return product(n, pow10(digits)), true
	}
	if digits > column.MaxDecimalDigits {
		return x, x == column.Int128{}
	}
	return x.Mul(column.Pow10(digits))
}

// rescale returns x * 10^shift, rounded, and whether it fits in 128 bits.
func rescale(x column.Int128, shift int) (column.Int128, bool) {
	switch {
	case shift >= 0:
		return scaleUp(x, shift)
	case shift < -column.MaxDecimalDigits-1:
		return column.Int128{}, true
	}
	return DivideDecimal(x, column.Int128Of(1), shift)
}

func bigScaled(x column.Int128, digits int) *big.Int {
	n := big.NewInt(10)
	return n.Mul(n.Exp(n, big.NewInt(int64(digits)), nil), x.Big())
}

func divideBig(x, y *big.Int) (column.Int128, bool) {
	q, rest := new(big.Int).QuoRem(x, y, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(y) >= 0 {
		q.Add(q, big.NewInt(int64(x.Sign()*y.Sign())))
	}
	narrow, ok := column.Int128OfBig(q)
	return narrow, ok && narrow.Fits(column.MaxDecimalDigits)
}

// asDecimal returns the DECIMAL that holds every value of an exact type.
func asDecimal(t column.Type) column.Type {
	if t.Kind.IsInteger() {
		return column.DecimalOf([]int{3, 5, 10, 19}[t.Kind-column.TinyInt], 0)
	}
	return t
}

// decimalType returns the result's type as Flink does: wide enough for any result. Past 38 digits the scale is cut, but not below six.
func (op operator) decimalType(a, b column.Type) column.Type {
	const keptScale = 6
	wholeA, wholeB := a.Precision-a.Scale, b.Precision-b.Scale
	whole, scale := max(wholeA, wholeB)+1, max(a.Scale, b.Scale)
	switch op {
	case multiply:
		whole, scale = wholeA+wholeB+1, a.Scale+b.Scale
	case divide:
		whole, scale = wholeA+b.Scale, max(keptScale, a.Scale+b.Precision+1)
	case wholeDivide:
		whole, scale = wholeA+b.Scale, 0
	case remainder:
		whole = min(wholeA, wholeB)
	}
	if whole+scale > column.MaxDecimalDigits {
		return column.DecimalOf(column.MaxDecimalDigits, max(column.MaxDecimalDigits-whole, min(scale, keptScale)))
	}
	return column.DecimalOf(max(whole+scale, 1), scale)
}

// decimalOperation is an operator with the scales of its two sides and its result's type.
type decimalOperation struct {
	op          operator
	left, right int
	result      column.Type
}

func decimalArithmetic(c *call, op operator) *expr.Expr {
	a, b := asDecimal(c.args[0].Type), asDecimal(c.args[1].Type)
	d := decimalOperation{op, a.Scale, b.Scale, op.decimalType(a, b)}
	k := kernel(d.general)
	switch scale := d.result.Scale; {
	case op == multiply && scale == a.Scale+b.Scale:
		k = d.multiplySmall
	case (op == add || op == subtract) && scale == max(a.Scale, b.Scale) && scale-min(a.Scale, b.Scale) <= maxInt64Digits:
		k = d.addSmall
	}
	return c.withArgs(c.cast(c.args[0], a), c.cast(c.args[1], b)).returning(d.result, k)
}

// multiplySmall and addSmall skip the overflow check when both sides fit in 64 bits. The result's type is either wide enough for
// any result, or has 38 digits, which such operands cannot reach. Their loops make no call, so that all stays in registers.
func (d decimalOperation) multiplySmall(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	a, b, result := args[0].Decimals, args[1].Decimals, out.Decimals
	var large int64
	for _, row := range rows {
		x, y := a[row], b[row]
		result[row], large = product(int64(x.Lo), int64(y.Lo)), large|excess(x)|excess(y)
	}
	if large != 0 {
		d.general(c, args, rows, out)
	}
}

func (d decimalOperation) addSmall(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	unitA, unitB := pow10(d.result.Scale-d.left), pow10(d.result.Scale-d.right)
	if d.op == subtract {
		unitB = -unitB
	}
	if !addTiny(out.Decimals, args[0].Decimals, args[1].Decimals, unitA, unitB, rows) {
		d.addWide(c, args, rows, out, unitA, unitB)
	}
}

// addTiny works in 64 bits, and reports whether that was enough.
func addTiny(result, a, b []column.Int128, unitA, unitB int64, rows []int32) bool {
	var large, magnitudes int64
	for _, row := range rows {
		x, y := a[row], b[row]
		result[row] = column.Int128Of(int64(x.Lo)*unitA + int64(y.Lo)*unitB)
		large, magnitudes = large|excess(x)|excess(y), magnitudes|(int64(x.Lo)^x.Hi)|(int64(y.Lo)^y.Hi)
	}
	return large == 0 && bits.Len64(uint64(magnitudes))+bits.Len64(uint64(max(unitA, unitB, -unitB))) < 62
}

func (d decimalOperation) addWide(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector, unitA, unitB int64) {
	a, b, result := args[0].Decimals, args[1].Decimals, out.Decimals
	for i, row := range rows {
		result[row], _ = product(int64(a[row].Lo), unitA).Add(product(int64(b[row].Lo), unitB))
		if excess(a[row])|excess(b[row]) != 0 {
			d.general(c, args, rows[i:i+1], out)
		}
	}
}

// excess is zero if x fits in 64 bits.
func excess(x column.Int128) int64 { return x.Hi ^ int64(x.Lo)>>63 }

func (d decimalOperation) general(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	for _, row := range rows {
		x, y := args[0].Decimals[row], args[1].Decimals[row]
		z, ok := d.apply(x, y)
		out.Decimals[row] = z
		if !ok || !z.Fits(d.result.Precision) {
			calculation := fmt.Sprintf("%s %s %s", formatValue(args[0], row), d.op, formatValue(args[1], row))
			c.Fail(row, d.op.fault(calculation, y == column.Int128{}, d.result))
		}
	}
}

func (d decimalOperation) apply(x, y column.Int128) (column.Int128, bool) {
	switch {
	case d.op.divides() && y == column.Int128{}:
		return y, false
	case d.op == divide:
		return DivideDecimal(x, y, d.result.Scale-d.left+d.right)
	}
	// Multiplying the sides by 10^raiseX and 10^raiseY gives an exact result at this scale.
	scale := max(d.left, d.right)
	raiseX, raiseY := scale-d.left, scale-d.right
	switch d.op {
	case multiply:
		scale, raiseX, raiseY = d.left+d.right, 0, 0
	case wholeDivide:
		scale = 0
	}
	a, okA := scaleUp(x, raiseX)
	b, okB := scaleUp(y, raiseY)
	if okA && okB {
		if exact, ok := d.op.exact(a, b); ok {
			return rescale(exact, d.result.Scale-scale)
		}
	}
	exact := d.op.exactBig(bigScaled(x, raiseX), bigScaled(y, raiseY))
	return divideBig(exact, bigScaled(column.Int128Of(1), scale-d.result.Scale))
}

func (op operator) exact(x, y column.Int128) (z column.Int128, ok bool) {
	switch op {
	case add:
		z, ok = x.Add(y)
	case subtract:
		z, ok = x.Add(y.Neg())
	case multiply:
		z, ok = x.Mul(y)
	default:
		a, smallX := x.Int64()
		b, smallY := y.Int64()
		ok = smallX && smallY && a != math.MinInt64
		if ok && op == wholeDivide {
			z = column.Int128Of(a / b)
		} else if ok {
			z = column.Int128Of(a % b)
		}
	}
	return z, ok && z.Abs().Hi >= 0
}

func (op operator) exactBig(x, y *big.Int) *big.Int {
	switch op {
	case add:
		return x.Add(x, y)
	case subtract:
		return x.Sub(x, y)
	case multiply:
		return x.Mul(x, y)
	case wholeDivide:
		return x.Quo(x, y)
	}
	return x.Rem(x, y)
}

// truncateDecimal drops the last digits of x, and reports whether they were all zero.
func truncateDecimal(x column.Int128, digits int) (kept column.Int128, exact bool) {
	if n, small := x.Int64(); small && digits <= maxInt64Digits {
		return column.Int128Of(n / pow10(digits)), n%pow10(digits) == 0
	}
	q, rest := new(big.Int).QuoRem(x.Big(), bigScaled(column.Int128Of(1), digits), new(big.Int))
	kept, _ = column.Int128OfBig(q)
	return kept, rest.Sign() == 0
}

// shortestDecimal returns the digits with which a finite float prints, and their scale.
func shortestDecimal(f float64, kind column.Kind) (digits column.Int128, scale int) {
	var buffer [32]byte
	var n int64
	printed := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64-32*bit(kind == column.Float))
	for scale = -1; printed[0] != 'e'; printed = printed[1:] {
		if printed[0] != '.' {
			n, scale = n*10+int64(printed[0]-'0'), scale+1
		}
	}
	exponent, _ := strconv.Atoi(string(printed[1:]))
	if f < 0 {
		n = -n
	}
	return column.Int128Of(n), scale - exponent
}
