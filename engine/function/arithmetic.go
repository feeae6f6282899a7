package function

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

func arithmeticFunctions() []*Function {
	const numbers = "a NUMBER, b NUMBER -> NUMBER"
	return []*Function{{
		Name: "+",
		Signature: numbers + " | time DATETIME, by INTERVAL -> DATETIME | by INTERVAL, time DATETIME -> DATETIME | " +
			"a INTERVAL, b INTERVAL -> INTERVAL | day DATE, days INT -> DATE",
		Doc: "Adds numbers or intervals, or moves a time later. Overflow is an error. " +
			"A month after 31 January is the last day of February.",
		Example: "DATE '2026-01-31' + INTERVAL '1' MONTH", Want: "2026-02-28",
		bind: byOverload{arithmetic(add), bindTimeShift(+1), bindFunc(bindSwapped), intervalSum(add), bindFunc(bindDays)},
	}, {
		Name: "-",
		Signature: numbers + " | time DATETIME, by INTERVAL -> DATETIME | a INTERVAL, b INTERVAL -> INTERVAL | " +
			"end DATETIME, start DATETIME -> INTERVAL | x NUMBER -> NUMBER | x INTERVAL -> INTERVAL | day DATE, days INT -> DATE",
		Doc:     "Subtracts numbers, intervals or times, moves a time earlier, or negates.",
		Example: "10 - 0.25", Want: "9.75",
		bind: byOverload{
			arithmetic(subtract), bindTimeShift(-1), intervalSum(subtract), bindFunc(bindTimeDifference),
			bindFunc(negate), bindFunc(negate), bindFunc(bindDays),
		},
	}, {
		Name:      "*",
		Signature: numbers + " | length INTERVAL, n NUMBER -> INTERVAL | n NUMBER, length INTERVAL -> INTERVAL",
		Doc:       "Multiplies.",
		Example:   "200 * 0.908", Want: "181.600",
		bind: byOverload{arithmetic(multiply), scaleInterval(multiply), bindFunc(bindSwapped)},
	}, {
		Name: "/", Signature: numbers + " | length INTERVAL, n NUMBER -> INTERVAL",
		Doc:     "Divides. Integers give a DOUBLE, unless `integer-division` is set. Dividing an integer or a DECIMAL by zero is an error.",
		Example: "7 / 2", Want: "3.5",
		bind: byOverload{bindFunc(bindDivision), scaleInterval(divide)},
	}, {
		Name: "div", Signature: numbers, bind: bindFunc(bindWholeDivision),
		Doc:     "Divides and drops the fraction. Also `a // b`.",
		Example: "-7 DIV 2", Want: "-3",
	}, {
		Name: "%", Aliases: []string{"mod"}, Signature: numbers, bind: arithmetic(remainder),
		Doc:     "The remainder of a divided by b, with the sign of a.",
		Example: "MOD(-7, 3)", Want: "-1",
	}}
}

// operator is one of the operations of arithmetic.
type operator uint8

const (
	add operator = iota
	subtract
	multiply
	divide
	wholeDivide
	remainder
)

func (op operator) String() string { return [...]string{"+", "-", "*", "/", "DIV", "%"}[op] }
func (op operator) divides() bool  { return op >= divide }

// The causes of arithmetic's faults.
var (
	ErrDivisionByZero = errors.New("division by zero; to get NULL instead, divide by NULLIF(divisor, 0)")
	ErrOverflow       = errors.New("overflows")
)

// overflow reports that a value, or the calculation that gives it, does not fit a type.
func overflow(value string, t column.Type) error {
	advice := "CAST to DOUBLE first"
	switch {
	case t.Kind == column.BigInt:
		advice = "CAST to DECIMAL(38, 0) or DOUBLE first"
	case t.Kind.IsInteger():
		advice = "CAST to BIGINT first"
	case isInterval(t.Kind):
		advice = "use a shorter interval"
	}
	return fmt.Errorf("%s %w %s; %s", value, ErrOverflow, t, advice)
}

// bindSwapped binds an overload of a commutative operator by swapping its arguments.
func bindSwapped(c *call) *expr.Expr { return c.call(c.function.Name, c.args[1], c.args[0]) }

func arithmetic(op operator) bindFunc {
	return func(c *call) *expr.Expr {
		a, b := c.args[0].Type, c.args[1].Type
		switch t, _ := commonType(a, b); {
		case t.Kind.IsInteger() && op == remainder:
			nonZero := c.args[1].Op == expr.Literal && c.args[1].Value.Ints[0] != 0
			return c.returning(b, totalIf(nonZero, integerArithmetic(op)))
		case t.Kind.IsInteger():
			return c.returning(t, integerArithmetic(op))
		case t.Kind == column.Decimal:
			return decimalArithmetic(c, op)
		default:
			return c.withArgs(c.coerceAll(c.args, t)...).returning(t, totalIf(t.Kind == column.Double && !op.divides(), floatArithmetic(op)))
		}
	}
}

func bindDivision(c *call) *expr.Expr {
	if c.IntegerDivision || !c.kind(0).IsInteger() || !c.kind(1).IsInteger() {
		return arithmetic(divide)(c)
	}
	return c.returning(column.Double.Type(), fallible2(func(a, b int64) (float64, error) {
		if b == 0 {
			return 0, fmt.Errorf("%d / 0: %w", a, ErrDivisionByZero)
		}
		return float64(a) / float64(b), nil
	}))
}

func bindWholeDivision(c *call) *expr.Expr {
	switch t, _ := commonType(c.args[0].Type, c.args[1].Type); {
	case t.Kind.IsInteger():
		return arithmetic(wholeDivide)(c)
	case t.Kind == column.Decimal:
		return decimalArithmetic(c, wholeDivide)
	}
	return c.call("truncate", c.call("/", c.args...))
}

func negate(c *call) *expr.Expr {
	switch t := c.result; t.Kind.Layout() {
	case column.Floats:
		return totalIf(t.Kind == column.Double, unary(func(x float64) float64 { return -x }))(c)
	case column.Decimals:
		return unary(column.Int128.Neg).bind(c)
	default:
		return fallible1(func(x int64) (int64, error) { return negateInteger(x, t) }).bind(c)
	}
}

func negateInteger(x int64, t column.Type) (int64, error) {
	if x == math.MinInt64 || !t.Kind.Holds(-x) {
		return 0, overflow(fmt.Sprintf("-(%d)", x), t)
	}
	return -x, nil
}

// spareBits returns how many of an int64's bits an integer kind leaves unused: 32 for INT.
func spareBits(k column.Kind) uint {
	if !k.IsInteger() {
		return 0
	}
	return 64 - 8<<(k-column.TinyInt)
}

func integerArithmetic(op operator) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, b, result, spare := args[0].Ints, args[1].Ints, out.Ints, spareBits(out.Type.Kind)&63
		switch op {
		case add:
			for _, row := range rows {
				x, y := a[row], b[row]
				z := x + y
				result[row] = z
				if (x^z)&(y^z) < 0 || z<<spare>>spare != z {
					c.Fail(row, op.integerFault(x, y, out.Type))
				}
			}
		case subtract:
			for _, row := range rows {
				x, y := a[row], b[row]
				z := x - y
				result[row] = z
				if (x^y)&(x^z) < 0 || z<<spare>>spare != z {
					c.Fail(row, op.integerFault(x, y, out.Type))
				}
			}
		case multiply:
			for _, row := range rows {
				z, fits := product(a[row], b[row]).Int64()
				result[row] = z
				if !fits || z<<spare>>spare != z {
					c.Fail(row, op.integerFault(a[row], b[row], out.Type))
				}
			}
		default:
			op.divideIntegers(c, a, b, rows, out)
		}
	}
}

func (op operator) divideIntegers(c *expr.Context, a, b []int64, rows []int32, out *column.Vector) {
	least := int64(math.MinInt64) >> spareBits(out.Type.Kind)
	for _, row := range rows {
		var quotient, rest int64
		switch x, y := a[row], b[row]; {
		case y == 0, y == -1 && x == least && op != remainder:
			c.Fail(row, op.integerFault(x, y, out.Type))
		case (x|y)>>32 == 0: // much quicker on many processors
			quotient, rest = int64(uint32(x)/uint32(y)), int64(uint32(x)%uint32(y))
		default:
			quotient, rest = x/y, x%y
		}
		if op == remainder {
			quotient = rest
		}
		out.Ints[row] = quotient
	}
}

func (op operator) integerFault(x, y int64, t column.Type) error {
	return op.fault(fmt.Sprintf("%d %s %d", x, op, y), y == 0, t)
}

func (op operator) fault(calculation string, byZero bool, t column.Type) error {
	if byZero && op.divides() {
		return fmt.Errorf("%s: %w", calculation, ErrDivisionByZero)
	}
	return overflow(calculation, t)
}

// product returns x*y in 128 bits, which cannot overflow.
func product(x, y int64) column.Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return column.Int128{Lo: lo, Hi: int64(hi) - x>>63&y - y>>63&x}
}

func floatArithmetic(op operator) kernel {
	return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, b, result := args[0].Floats, args[1].Floats, out.Floats
		switch op {
		case add:
			for _, row := range rows {
				result[row] = a[row] + b[row]
			}
		case subtract:
			for _, row := range rows {
				result[row] = a[row] - b[row]
			}
		case multiply:
			for _, row := range rows {
				result[row] = a[row] * b[row]
			}
		case divide:
			for _, row := range rows {
				result[row] = a[row] / b[row]
			}
		case remainder:
			for _, row := range rows {
				result[row] = math.Mod(a[row], b[row])
			}
		}
		if out.Type.Kind == column.Float {
			for _, row := range rows {
				result[row] = float64(float32(result[row]))
			}
		}
	}
}
