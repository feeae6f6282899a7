package function

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/simd"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

func comparisonFunctions() []*Function {
	const pair, bounded = "a ANY, b ANY -> BOOLEAN", "x ANY, low ANY, high ANY -> BOOLEAN"
	return []*Function{{
		Name: "=", Signature: pair, bind: total(comparison(equal)),
		Doc:     "Whether two values are equal. NaN equals itself, and a string literal may stand for a number or a time.",
		Example: "1 = 1.0", Want: "TRUE",
	}, {
		Name: "<>", Signature: pair, bind: total(comparison(less | greater)),
		Doc:     "Whether two values differ.",
		Example: "'a' <> 'A'", Want: "TRUE",
	}, {
		Name: "<", Signature: pair, bind: total(comparison(less)),
		Doc:     "Whether a sorts before b. Strings sort by code point, and NaN sorts last.",
		Example: "DATE '2026-03-01' < '2026-03-02'", Want: "TRUE",
	}, {
		Name: "<=", Signature: pair, bind: total(comparison(less | equal)),
		Doc:     "Whether a sorts before b or equals it.",
		Example: "2 <= 2", Want: "TRUE",
	}, {
		Name: ">", Signature: pair, bind: total(comparison(greater)),
		Doc:     "Whether a sorts after b.",
		Example: "'b' > 'ab'", Want: "TRUE",
	}, {
		Name: ">=", Signature: pair, bind: total(comparison(greater | equal)),
		Doc:     "Whether a sorts after b or equals it.",
		Example: "1.5 >= 2", Want: "FALSE",
	}, {
		Name: "is distinct from", Signature: pair, bind: total(nullSafeComparison(less | greater)),
		Doc:     "Whether two values differ, taking NULL as a value.",
		Example: "1 IS DISTINCT FROM NULL", Want: "TRUE",
	}, {
		Name: "is not distinct from", Signature: pair, bind: total(nullSafeComparison(equal)),
		Doc:     "Whether two values are equal, taking NULL as a value.",
		Example: "NULL IS NOT DISTINCT FROM NULL", Want: "TRUE",
	}, {
		Name: "between", Signature: bounded,
		Doc:     "Whether x is at least low and at most high.",
		Example: "5 BETWEEN 1 AND 5", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("and", c.call(">=", c.args[0], c.args[1]), c.call("<=", c.args[0], c.args[2]))
		}),
	}, {
		Name: "between symmetric", Signature: bounded,
		Doc:     "Whether x is between two bounds, given in either order.",
		Example: "3 BETWEEN SYMMETRIC 5 AND 1", Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			return c.call("or", c.call("between", c.args...), c.call("between", c.args[0], c.args[2], c.args[1]))
		}),
	}, {
		Name: "in", Signature: "x ANY, first ANY, more ANY... -> BOOLEAN", bind: bindFunc(bindIn),
		Doc:     "Whether x equals one of a list. If it does not and the list has a NULL, the result is NULL.",
		Example: "'ID' IN ('OR', 'ID', 'CA')", Want: "TRUE",
	}, {
		Name: "greatest", Signature: "first T, more T... -> T", bind: total(bindExtreme(greater)),
		Doc:     "The greatest argument, or NULL if any is NULL.",
		Example: "GREATEST(1, 7, 3)", Want: "7",
	}, {
		Name: "least", Signature: "first T, more T... -> T", bind: total(bindExtreme(less)),
		Doc:     "The least argument, or NULL if any is NULL.",
		Example: "LEAST('b', 'a')", Want: "a",
	}}
}

// orderings is a set of the results of a comparison: <= is less|equal.
type orderings uint8

const (
	less orderings = 1 << iota
	equal
	greater
)

// has reports whether the set holds a result of cmp.Compare.
func (o orderings) has(order int) bool { return o>>uint(order+1)&1 != 0 }

// reduced returns the test as = or else <, perhaps negated, with the index of the argument that goes first.
func (o orderings) reduced() (first int, equates, negated bool) {
	return bit(o == greater || o == less|equal), o == equal || o == less|greater, o != less && o != equal && o != greater
}

func comparison(want orderings) bindFunc {
	return func(c *call) *expr.Expr {
		if want == equal {
			c.withArgs(dateKeys(integerKeys(c.args[0], c.args[1])))
		} else if want != less|greater {
			c.withArgs(c.orderKeys(c.args[0], c.args[1]))
		}
		c.withArgs(c.comparable(c.args...)...)
		switch c.kind(0).Layout() {
		case column.Ints:
			return compareInts(want).bind(c)
		case column.Strings:
			return compareOrdered[string](want).bind(c)
		case column.Floats:
			return compareFloats(want).bind(c)
		case column.Decimals:
			return compareDecimals(want).bind(c)
		}
		return compareEncoded(want).bind(c)
	}
}

func compareOrdered[T int64 | string](want orderings) kernel {
	first, equates, negated := want.reduced()
	return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, b, result := column.Values[T](args[first]), column.Values[T](args[1-first]), out.Bools
		if equates {
			for _, row := range rows {
				result[row] = (a[row] == b[row]) != negated
			}
			return
		}
		for _, row := range rows {
			result[row] = (a[row] < b[row]) != negated
		}
	}
}

func compareInts(want orderings) kernel {
	first, equates, negated := want.reduced()
	some, all := compareOrdered[int64](want), simd.Less
	if equates {
		all = simd.Equal
	}
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		if column.IsAllRows(rows) {
			all(out.Bools[:len(rows)], args[first].Ints, args[1-first].Ints, negated)
		} else {
			some(c, args, rows, out)
		}
	}
}

func compareFloats(want orderings) kernel {
	return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, b, result := args[0].Floats, args[1].Floats, out.Bools
		for _, row := range rows {
			x, y := a[row], b[row]
			order := bit(x > y) - bit(x < y)
			if x != x || y != y {
				order = bit(x != x) - bit(y != y)
			}
			result[row] = want.has(order)
		}
	}
}

func compareDecimals(want orderings) kernel {
	first, equates, negated := want.reduced()
	return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		a, b, result := args[first].Decimals, args[1-first].Decimals, out.Bools
		if equates {
			for _, row := range rows {
				result[row] = (a[row].Lo^b[row].Lo|uint64(a[row].Hi^b[row].Hi) == 0) != negated
			}
			return
		}
		for _, row := range rows {
			_, borrow := bits.Sub64(a[row].Lo, b[row].Lo, 0)
			result[row] = (a[row].Hi < b[row].Hi+int64(borrow)) != negated // 38 digits leave room for the borrow
		}
	}
}

// bit returns 1 for true and 0 for false. It compiles to code without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// comparer orders values of any type as engine/tuple does: NULL first.
type comparer struct{ left, right []byte }

func (c *comparer) compare(a *column.Vector, i int, b *column.Vector, j int) int {
	if !a.IsNull(i) && !b.IsNull(j) {
		switch a.Type.Kind.Layout() {
		case column.Ints:
			return cmp.Compare(a.Ints[i], b.Ints[j])
		case column.Strings:
			return strings.Compare(a.Strings[i], b.Strings[j])
		}
	}
	c.left, c.right = tuple.AppendValue(c.left[:0], a, i), tuple.AppendValue(c.right[:0], b, j)
	return bytes.Compare(c.left, c.right)
}

func compareEncoded(want orderings) perWorker {
	return func() kernel {
		var order comparer
		return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			for _, row := range rows {
				out.Bools[row] = want.has(order.compare(args[0], int(row), args[1], int(row)))
			}
		}
	}
}

func nullSafeComparison(want orderings) bindFunc {
	return func(c *call) *expr.Expr {
		return seeingNulls(compareEncoded(want))(c.withArgs(c.comparable(c.args...)...))
	}
}

func bindExtreme(want orderings) perWorker {
	return func() kernel {
		var order comparer
		return eachRow(func(args []*column.Vector, row int, out *column.Vector) error {
			best := args[0]
			for _, v := range args[1:] {
				if want.has(order.compare(v, row, best, row)) {
					best = v
				}
			}
			out.Set(row, best, row)
			return nil
		})
	}
}

func bindIn(c *call) *expr.Expr {
	x, list := c.args[0], c.args[1:]
	if len(list) > 1 && x.Op != expr.Literal && expr.AllLiterals(list) {
		if args := c.comparable(c.args...); expr.AllLiterals(args[1:]) && !args[0].IsCall("saturated") {
			return memberOf(args[0].Type.Kind, args[1:]).bind(c.withArgs(args...))
		}
	}
	return expr.NewOr(xslices.Map(list, func(item *expr.Expr) *expr.Expr { return c.call("=", x, item) })...)
}

func memberOf(kind column.Kind, list []*expr.Expr) bindFunc {
	values := slices.DeleteFunc(slices.Clone(list), (*expr.Expr).IsNull)
	var search perWorker
	switch kind.Layout() {
	case column.Ints:
		search = searchFlat[int64](values)
	case column.Strings:
		search = searchFlat[string](values)
	default:
		search = searchEncoded(values)
	}
	return func(c *call) *expr.Expr {
		found := total(search)(c.withArgs(append([]*expr.Expr{c.args[0]}, values...)...))
		found.Impl.BoundArgs = len(values)
		found = fold(found)
		if len(values) < len(list) {
			return expr.NewOr(found, expr.Null(c.result))
		}
		return found
	}
}

func searchFlat[T int64 | string](list []*expr.Expr) perWorker {
	values, set := make([]T, len(list)), make(map[T]bool, len(list))
	for i, e := range list {
		values[i] = column.Values[T](e.Value)[0]
		set[values[i]] = true
	}
	return func() kernel {
		if len(values) <= fasterThanHashing {
			return unary(func(x T) bool { return slices.Contains(values, x) })
		}
		return unary(func(x T) bool { return set[x] })
	}
}

func searchEncoded(list []*expr.Expr) perWorker {
	set := make(map[string]bool, len(list))
	for _, e := range list {
		set[string(tuple.AppendValue(nil, e.Value, 0))] = true
	}
	return func() kernel {
		var key []byte
		return func(_ *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
			for _, row := range rows {
				key = tuple.AppendValue(key[:0], args[0], int(row))
				out.Bools[row] = set[string(key)]
			}
		}
	}
}
