package flinksql

import (
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/plan"
)

func isRow(t column.Type) bool { return t.Kind == column.Row }

func compare(c call) sql {
	if containsType(c.Args[0].Type, isRow) || c.kind(0) >= column.Array && strings.ContainsAny(c.Name, "<>") && c.Name != "<>" {
		return c.refuse("Flink compares values of type %s otherwise, or not at all; compare their parts", c.kind(0))
	}
	return sql{c.compared(0).within(plan.PrecSum) + " " + strings.ToUpper(c.Name) + " " + c.compared(1).within(plan.PrecSum), plan.PrecComparison}
}

// compared writes an operand of a comparison. In UTC, binding compares TIMESTAMP and TIMESTAMP_LTZ without the cast that Flink needs.
func (c call) compared(i int) sql {
	t := c.Args[i].Type
	if t.Kind == column.Timestamp && !xslices.Every(c.Args, func(e *expr.Expr) bool { return e.Type.Kind == t.Kind }) {
		return c.cast(c.arg(i), column.Type{Kind: column.TimestampLTZ, Precision: t.Precision})
	}
	if c.isConstant(i) && t.Kind == column.Decimal && t.Precision <= 18 { // binding has already given it the other side's scale
		return number(formatValue(c.Args[i].Value, 0))
	}
	return c.untyped(c.Args[i])
}

func in(c call) sql {
	if containsType(c.Args[0].Type, isRow) {
		return c.refuse("Flink compares rows with NULL fields otherwise; compare their parts")
	} else if len(c.Args) == 1 {
		return c.fill("CASE WHEN #0 IS NOT NULL THEN FALSE END")
	}
	list := xslices.Join(xslices.Range(1, len(c.Args)), ", ", func(i int) string { return c.compared(i).text })
	return sql{c.compared(0).within(plan.PrecSum) + " IN (" + list + ")", plan.PrecComparison}
}

func not(c call) sql {
	switch inner := (call{c.exprWriter, c.Args[0]}); {
	case inner.IsCall("is null"):
		return operation(plan.PrecComparison, "#0 IS NOT NULL")(inner)
	case inner.IsCall("is distinct from"):
		inner.Expr = expr.NewCall("is not distinct from", inner.Type, inner.Impl, inner.Args...)
		return compare(inner)
	}
	return c.fill("NOT #0").withPrecedence(plan.PrecNot)
}

func arithmetic(c call) sql {
	switch {
	case len(c.Args) == 1:
		return c.fill("-#0").withPrecedence(plan.PrecSum)
	case column.Date <= c.kind(0) && c.kind(0) <= column.TimestampLTZ:
		return moveTime(c)
	case isInterval(c.Type) && c.kind(1) == column.Double:
		return c.cast(c.fill("ROUND(#0 "+c.Name+" #1, 0)"), c.Type)
	}
	binds := plan.PrecedenceOf(c.Expr)
	left, right := c.arg(0), c.arg(1)
	switch {
	case c.Type.Kind == column.Double && c.kind(0).IsInteger(): // Flink's integer division would truncate
		left = c.cast(c.untyped(c.Args[0]), c.Type)
	case c.Type.Kind == column.BigInt && c.kind(0) == column.BigInt:
		right = c.untyped(c.Args[1])
	}
	if c.Name == "/" {
		right = c.divisor(right)
	}
	return sql{left.within(binds) + " " + c.Name + " " + right.within(binds+1), binds}
}

// divisor turns a zero into NULL for rows that may be retracted, so that a count of 0 before any input does not fail the job.
func (c call) divisor(s sql) sql {
	if !c.mayRetract || c.Args[1].Op == expr.Literal {
		return s
	}
	return atomic("NULLIF(" + s.text + ", 0)")
}

func wholeDivision(c call) sql {
	by := c.divisor(c.arg(1))
	if c.Type.Kind == column.Decimal {
		return c.cast(c.fill("(#0 - MOD($0, $a)) / #a", by), c.Type)
	}
	return c.fill("#0 / #a", by).withPrecedence(plan.PrecProduct)
}

func remainder(c call) sql {
	rest := c.fill("MOD($0, $a)", c.divisor(c.arg(1)))
	if c.Type.Kind.Layout() == column.Floats {
		return c.refuse("Flink's takes no FLOAT or DOUBLE; CAST to DECIMAL first")
	} else if c.Type.Kind == column.Decimal {
		return c.cast(rest, c.Type)
	}
	return rest
}

func rounding(c call) sql {
	rounded := c.fill(strings.ToUpper(c.Name) + "($0, @1)")
	if c.Type.Kind == column.Double {
		return rounded
	}
	return c.cast(rounded, c.Type)
}

func floorOrCeil(c call) sql {
	if len(c.Args) > 1 {
		return alignTime(c)
	} else if c.Type.Kind == column.Decimal {
		return c.cast(sameName(c), c.Type)
	}
	return sameName(c)
}

func random(c call) sql {
	if len(c.Args) > 0 {
		return c.refuse("Flink draws other numbers from a seed; leave the seed out")
	}
	return atomic("RAND()")
}

func field(c call) sql {
	i, _ := c.intConstant(1)
	row := c.arg(0).within(plan.PrecAtom)
	if from := c.Args[0]; from.Op != expr.Column && !from.IsCall("field") && !strings.HasSuffix(row, "]") {
		row = "(" + c.arg(0).text + ")"
	}
	return atomic(row + "." + ident(c.Args[0].Type.Fields[i].Name))
}

func currentWatermark(c call) sql {
	if time := c.Args[0]; c.job.Finite || time.Op != expr.Column || c.values[time.Index].role != eventTime {
		return c.refuse("Flink has a watermark only for an endless table's own time column")
	}
	return sameName(c)
}
