package function

import (
	"fmt"
	"math"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

func mathFunctions() []*Function {
	const digits = "x NUMBER, digits INT = 0 -> NUMBER"
	const toUnit = "x NUMBER -> NUMBER | time DATETIME, unit STRING -> DATETIME"
	ofDouble := func(name string, f func(float64) float64, doc, example, want string) *Function {
		return &Function{Name: name, Signature: "x DOUBLE -> DOUBLE", bind: unary(f), Doc: doc, Example: example, Want: want}
	}
	return []*Function{{
		Name: "abs", Signature: "x NUMBER -> NUMBER | x INTERVAL -> INTERVAL", bind: bindFunc(bindAbs),
		Doc:     "The absolute value of x.",
		Example: "ABS(-2.5)", Want: "2.5",
	}, {
		Name: "sign", Signature: "x NUMBER -> NUMBER", bind: bindFunc(bindSign),
		Doc:     "-1 if x is negative, 0 if it is zero, and 1 if it is positive.",
		Example: "SIGN(-7)", Want: "-1",
	}, {
		Name: "round", Signature: digits, bind: bindFunc(halfUp.bindDigits),
		Doc:     "Rounds to the given number of digits after the point, or before it if that number is negative. Halves are rounded away from zero.",
		Example: "ROUND(84.35, 1)", Want: "84.4",
	}, {
		Name: "truncate", Aliases: []string{"trunc"}, Signature: digits, bind: bindFunc(towardZero.bindDigits),
		Doc:     "Cuts x off after the given number of decimal places, without rounding.",
		Example: "TRUNCATE(42.329, 2)", Want: "42.32",
	}, {
		Name: "floor", Signature: toUnit, bind: byOverload{bindFloorOrCeil(math.Floor, -1), timeToUnit(roundDown)},
		Doc:     "Rounds a number down. `FLOOR(time TO unit)` rounds a time down. Weeks start on Sunday.",
		Example: "FLOOR(TIMESTAMP '2026-03-01 08:15:42' TO MINUTE)", Want: "2026-03-01 08:15:00",
	}, {
		Name: "ceil", Aliases: []string{"ceiling"}, Signature: toUnit, bind: byOverload{bindFloorOrCeil(math.Ceil, +1), timeToUnit(roundUp)},
		Doc:     "Rounds a number up. `CEIL(time TO unit)` rounds a time up.",
		Example: "CEIL(1.2)", Want: "2",
	}, {
		Name: "power", Aliases: []string{"pow"}, Signature: "x DOUBLE, y DOUBLE -> DOUBLE", bind: binary(math.Pow),
		Doc:     "x to the power of y.",
		Example: "POWER(2, 10)", Want: "1024.0",
	},
		ofDouble("sqrt", math.Sqrt, "The square root.", "SQRT(16)", "4.0"),
		ofDouble("cbrt", math.Cbrt, "The cube root.", "CBRT(27)", "3.0"),
		ofDouble("exp", math.Exp, "e to the power of x.", "EXP(0)", "1.0"),
		ofDouble("ln", math.Log, "The natural logarithm.", "LN(1)", "0.0"),
		ofDouble("log10", log10, "The logarithm to base 10.", "LOG10(1000)", "3.0"),
		ofDouble("log2", math.Log2, "The logarithm to base 2.", "LOG2(8)", "3.0"),
		{
			Name: "log", Signature: "x DOUBLE -> DOUBLE | base DOUBLE, x DOUBLE -> DOUBLE",
			Doc:     "The natural logarithm of x. With two arguments, the logarithm of x to the given base.",
			Example: "LOG(2, 8)", Want: "3.0",
			bind: byOverload{alias("ln"), binary(func(base, x float64) float64 { return math.Log(x) / math.Log(base) })},
		},
		ofDouble("sin", math.Sin, "The sine of an angle in radians.", "SIN(0)", "0.0"),
		ofDouble("cos", math.Cos, "The cosine.", "COS(0)", "1.0"),
		ofDouble("tan", math.Tan, "The tangent.", "TAN(0)", "0.0"),
		ofDouble("cot", func(x float64) float64 { return 1 / math.Tan(x) }, "The cotangent.", "ROUND(COT(1), 3)", "0.642"),
		ofDouble("asin", math.Asin, "The inverse sine.", "ASIN(1)", "1.5707963267948966"),
		ofDouble("acos", math.Acos, "The inverse cosine.", "ACOS(1)", "0.0"),
		ofDouble("atan", math.Atan, "The inverse tangent.", "ATAN(1)", "0.7853981633974483"),
		ofDouble("sinh", math.Sinh, "The hyperbolic sine.", "SINH(0)", "0.0"),
		ofDouble("cosh", math.Cosh, "The hyperbolic cosine.", "COSH(0)", "1.0"),
		ofDouble("tanh", math.Tanh, "The hyperbolic tangent.", "TANH(0)", "0.0"),
		ofDouble("degrees", func(x float64) float64 { return x * (180 / math.Pi) },
			"Converts radians to degrees.", "DEGREES(PI())", "180.0"),
		ofDouble("radians", func(x float64) float64 { return x * (math.Pi / 180) },
			"Converts degrees to radians.", "RADIANS(180)", "3.141592653589793"),
		{
			Name: "atan2", Signature: "y DOUBLE, x DOUBLE -> DOUBLE", bind: binary(math.Atan2),
			Doc:     "The angle of the point (x, y).",
			Example: "ATAN2(1, 0)", Want: "1.5707963267948966",
		}, {
			Name: "pi", Signature: "-> DOUBLE", bind: doubleConst(math.Pi),
			Doc:     "The number π.",
			Example: "PI()", Want: "3.141592653589793",
		}, {
			Name: "e", Signature: "-> DOUBLE", bind: doubleConst(math.E),
			Doc:     "The number e.",
			Example: "E()", Want: "2.718281828459045",
		}, {
			Name: "isnan", Signature: "x DOUBLE -> BOOLEAN", bind: unary(math.IsNaN),
			Doc:     "Whether x is NaN.",
			Example: "ISNAN(SQRT(-1))", Want: "TRUE",
		}, {
			Name: "isinf", Signature: "x DOUBLE -> BOOLEAN", bind: total(unary(func(x float64) bool { return math.IsInf(x, 0) })),
			Doc:     "Whether x is infinite.",
			Example: "ISINF(LN(0))", Want: "TRUE",
		}, {
			Name: "isfinite", Signature: "x DOUBLE -> BOOLEAN", bind: total(unary(isFinite)),
			Doc:     "Whether x is neither infinite nor NaN.",
			Example: "ISFINITE(SQRT(-1))", Want: "FALSE",
		}, {
			Name: "width_bucket", Signature: "x NUMBER, from NUMBER, to NUMBER, count INT -> INT | x DOUBLE, bounds ARRAY -> INT",
			Doc: "Divides a range into count equal buckets, and returns the number of the one that holds x, counted from 1. It is 0 before the range and count + 1 after it. " +
				"With an array of ascending bounds, it returns how many of them x has reached.",
			Example: "WIDTH_BUCKET(35, 0, 100, 10)", Want: "4",
			bind: byOverload{bindFunc(bindWidthBucket), bindFunc(bindBucketAmong)},
		}, {
			Name: "rand", Aliases: []string{"random"}, Signature: "-> DOUBLE | seed INT -> DOUBLE",
			Doc: "A random number from 0 up to 1. " +
				"With a constant seed, every run gives the same sequence. If the seed comes from the row, equal seeds give equal numbers.",
			Example: "RAND() < 1", Want: "TRUE",
			bind: byOverload{volatile(expr.PerRow, random), bindFunc(bindSeeded)},
		}, {
			Name: "rand_integer", Signature: "bound INT -> INT | seed INT, bound INT -> INT", bind: bindFunc(bindRandomInteger),
			Doc:     "A random integer from 0 up to, but not including, the bound.",
			Example: "RAND_INTEGER(1)", Want: "0",
		}}
}

func doubleConst(f float64) bindFunc {
	return func(c *call) *expr.Expr { return expr.Const(c.result, f) }
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); isFinite(whole) && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func bindAbs(c *call) *expr.Expr {
	switch t := c.result; t.Kind.Layout() {
	case column.Floats:
		return unary(math.Abs).bind(c)
	case column.Decimals:
		return unary(column.Int128.Abs).bind(c)
	default:
		return fallible1(func(x int64) (int64, error) {
			if x >= 0 {
				return x, nil
			}
			return negateInteger(x, t)
		}).bind(c)
	}
}

func bindSign(c *call) *expr.Expr {
	switch t := c.result; t.Kind.Layout() {
	case column.Floats:
		return unary(func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return x
			}
			return math.Copysign(1, x)
		}).bind(c)
	case column.Decimals:
		t.Scale = min(t.Scale, column.MaxDecimalDigits-1)
		t.Precision = max(t.Precision, t.Scale+1)
		return c.returning(t, unary(func(x column.Int128) column.Int128 {
			sign, _ := scaleUp(column.Int128Of(int64(x.Compare(column.Int128{}))), t.Scale)
			return sign
		}))
	}
	return unary(func(x int64) int64 { return int64(bit(x > 0) - bit(x < 0)) }).bind(c)
}

func random(c *expr.Context, _ []*column.Vector, rows []int32, out *column.Vector) {
	for _, row := range rows {
		out.Floats[row] = c.Rand.Float64()
	}
}

func bindRandomInteger(c *call) *expr.Expr {
	last := len(c.args) - 1
	bound := c.args[last]
	return c.withArgs(c.call("rand", c.args[:last]...), bound).returning(bound.Type, fallible2(func(fraction float64, bound int64) (int64, error) {
		if bound <= 0 {
			return 0, fmt.Errorf("the bound of RAND_INTEGER is %d; it must be positive", bound)
		}
		return min(int64(fraction*float64(bound)), bound-1), nil
	}))
}
