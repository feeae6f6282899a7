package randomquery

import (
	"fmt"
	"slices"
	"strings"
)

// scalar is an expression.
type scalar struct {
	sql  string
	kind kind
	eval func() value
}

func sqlOf(e scalar) string { return e.sql }

func evalAll(scalars []scalar) row { return mapped(scalars, func(e scalar) value { return e.eval() }) }

// call applies f, which sees NULLs, and spells the call by a format.
func call(k kind, format string, f func(row) value, args ...scalar) scalar {
	spelled := mapped(args, func(e scalar) any { return e.sql })
	return scalar{fmt.Sprintf(format, spelled...), k, func() value { return f(evalAll(args)) }}
}

// strict is a call that is NULL if any argument is.
func strict(k kind, format string, f func(row) value, args ...scalar) scalar {
	return call(k, format, func(r row) value {
		if slices.Contains(r, nil) {
			return nil
		}
		return f(r)
	}, args...)
}

func (g *generator) kind() kind {
	return pick(g, integer, integer, integer, integer, fraction, text, text, boolean, timestamp)
}

// value returns one of a few values of a kind, or NULL.
func (g *generator) value(k kind) value {
	if g.chance(12) {
		return nil
	}
	switch k {
	case integer:
		return int64(g.between(-1, 3))
	case fraction:
		return pick(g, -1.5, 0, 0.25, 1, 2, 2.75)
	case text:
		return pick(g, "", "a", "b", "ab", "a string too long to be kept inline")
	case boolean:
		return g.chance(60)
	}
	return g.seconds(-8, 8)
}

func (g *generator) constant(k kind) scalar {
	v := g.value(k)
	sql := literal(v)
	switch {
	case v == nil:
		sql = fmt.Sprintf("CAST(NULL AS %s)", k)
	case k == fraction:
		sql = fmt.Sprintf(pick(g, "%.2f", "%.2fe0"), v)
	}
	return scalar{sql, k, func() value { return v }}
}

// leaf returns a column if there is one of the kind, or else a constant.
func (g *generator) leaf(s scope, k kind) scalar {
	from := s.columns
	if len(s.outer) > 0 && g.chance(25) {
		from = s.outer
	}
	if from = filtered(from, func(v *variable) bool { return v.kind == k }); len(from) == 0 {
		return g.constant(k)
	}
	return pick(g, from...).scalar()
}

// scalar returns an expression of at most the given height.
func (g *generator) scalar(s scope, k kind, height int) scalar {
	if height <= 0 || g.chance(45) {
		if g.chance(12) {
			return g.constant(k)
		}
		return g.leaf(s, k)
	}
	operand := func(k kind) scalar { return g.scalar(s, k, height-1) }
	switch n := g.IntN(12); {
	case n == 0:
		return choose(g.condition(s, height-1), operand(k), operand(k))
	case n == 1:
		return call(k, "COALESCE(%s, %s)", coalesce, operand(k), operand(k))
	case n == 2:
		return call(k, "NULLIF(%s, %s)", nullIf, operand(k), operand(k))
	case n <= 4 && s.depth > 0 && g.disrupts(100):
		return g.scalarSubquery(s.inner(), k)
	case k == boolean:
		return g.condition(s, height)
	}
	return g.operation(k, operand)
}

func (g *generator) operation(k kind, operand func(kind) scalar) scalar {
	switch k {
	case fraction:
		return strict(k, "(%s - %s)", func(r row) value { return number(r[0]) - number(r[1]) }, operand(k), operand(pick(g, k, integer)))
	case text:
		return strict(k, "(%s || %s)", func(r row) value { return r[0].(string) + r[1].(string) }, operand(k), operand(k))
	case timestamp:
		return shifted(operand(k), g.seconds(-3, 3))
	}
	switch g.IntN(4) {
	case 0:
		return strict(k, "CHAR_LENGTH(%s)", func(r row) value { return int64(len(r[0].(string))) }, operand(text))
	case 1: // fails if it is computed for rows that its guard keeps out
		return strict(k, "CASE WHEN %[2]s <> 0 THEN MOD(%[1]s, %[2]s) END", remainder, operand(k), operand(k))
	case 2:
		return strict(k, "(%s - %s)", func(r row) value { return r[0].(int64) - r[1].(int64) }, operand(k), operand(k))
	}
	return strict(k, "(%s + %s)", func(r row) value { return r[0].(int64) + r[1].(int64) }, operand(k), operand(k))
}

func shifted(e scalar, by instant) scalar {
	if by == 0 {
		return e
	}
	format := "(%s + " + by.interval() + ")"
	if by < 0 {
		format = "(%s - " + (-by).interval() + ")"
	}
	return strict(timestamp, format, func(r row) value { return r[0].(instant) + by }, e)
}

func choose(when, then, otherwise scalar) scalar {
	return call(then.kind, "CASE WHEN %s THEN %s ELSE %s END", func(r row) value {
		if r[0] == true {
			return r[1]
		}
		return r[2]
	}, when, then, otherwise)
}

func coalesce(r row) value {
	if r[0] == nil {
		return r[1]
	}
	return r[0]
}

func nullIf(r row) value {
	if compare(r[0], r[1]) == 0 {
		return nil
	}
	return r[0]
}

func remainder(r row) value {
	if r[1] == int64(0) {
		return nil
	}
	return r[0].(int64) % r[1].(int64)
}

// condition returns a BOOLEAN expression.
func (g *generator) condition(s scope, height int) scalar {
	k := g.kind()
	operand := func() scalar { return g.scalar(s, k, height-1) }
	switch n := g.IntN(14); {
	case n < 2 && height > 0:
		return and(g.condition(s, height-1), g.condition(s, height-1))
	case n < 4 && height > 0:
		return or(g.condition(s, height-1), g.condition(s, height-1))
	case n < 5 && height > 0:
		return not(g.condition(s, height-1))
	case n < 8 && s.depth > 0:
		return g.subqueryCondition(s)
	case n == 8:
		return call(boolean, "(%s IS NULL)", func(r row) value { return r[0] == nil }, operand())
	case n == 9:
		return call(boolean, "(%s IS NOT NULL)", func(r row) value { return r[0] != nil }, operand())
	case n == 11 && g.chance(20):
		return scalar{"(RAND() < 1)", boolean, always.eval}
	case n == 10:
		return call(boolean, "(%s IN (%s, %s))", func(r row) value { return among(r[0], r[1:]) }, operand(), g.constant(k), operand())
	}
	return comparison(operand(), g.comparator(), pick(g, operand(), g.constant(k)))
}

const notDistinct = "IS NOT DISTINCT FROM"

func (g *generator) comparator() string {
	return pick(g, "=", "<>", "<>", "<", "<=", ">", ">=", notDistinct, "IS DISTINCT FROM")
}

func comparison(a scalar, op string, b scalar) scalar {
	return call(boolean, "(%s "+op+" %s)", func(r row) value { return holds(r[0], op, r[1]) }, a, b)
}

func holds(a value, op string, b value) value {
	order := compare(a, b)
	switch {
	case strings.HasPrefix(op, "IS"):
		return (order == 0) == (op == notDistinct)
	case a == nil || b == nil:
		return nil
	}
	return strings.Contains(op, [...]string{"<", "=", ">"}[order+1])
}

func among(v value, candidates row) value {
	return anyTrue(mapped(candidates, func(c value) value { return holds(v, "=", c) }))
}

func anyTrue(r row) value {
	switch {
	case slices.Contains(r, true):
		return true
	case slices.Contains(r, nil):
		return nil
	}
	return false
}

func negate(v value) value {
	if v == nil {
		return nil
	}
	return v == false
}

func allTrue(r row) value { return negate(anyTrue(mapped(r, negate))) }

func and(a, b scalar) scalar { return call(boolean, "(%s AND %s)", allTrue, a, b) }
func or(a, b scalar) scalar  { return call(boolean, "(%s OR %s)", anyTrue, a, b) }
func not(a scalar) scalar {
	return call(boolean, "(NOT %s)", func(r row) value { return negate(r[0]) }, a)
}
