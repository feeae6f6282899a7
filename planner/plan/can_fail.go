package plan

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// CanFail reports whether e may have no value for some row, as 1 / x has none. Such an expression
// must not move to where it would see rows that something else kept from it.
func CanFail(e *expr.Expr) bool {
	for n := range e.Nodes() {
		if n.Op == expr.Call && !n.Lenient && !isTotal(n) {
			return true
		}
	}
	return false
}

// isTotal reports whether a call is known to have a value for all arguments.
func isTotal(call *expr.Expr) bool {
	switch call.Name {
	case "=", "<>", "<", "<=", ">", ">=", "in", "is distinct from", "is not distinct from",
		"not", "is null", "is true", "is false", "greatest", "least", "field", "cardinality",
		"lower", "upper", "trim", "ltrim", "rtrim", "char_length", "||", "concat", "extract",
		"[]", "array_contains", "split", "split_index", "startswith", "endswith":
		return true
	case "like", "ilike", "regexp", "similar to": // a constant pattern was checked when it was bound
		return call.Args[1].Op == expr.Literal
	case "+", "-":
		return call.Type.Kind == column.Double || call.Type.Kind.IsTimestamp() && call.Args[1].Op == expr.Literal
	case "*":
		return call.Type.Kind == column.Double
	case "%":
		divisor := call.Args[1]
		return divisor.Op == expr.Literal && divisor.Type.Kind.IsInteger() && divisor.Value.Ints[0] != 0
	case "cast":
		return widens(call.Args[0].Type, call.Type)
	}
	return false
}

func widens(from, to column.Type) bool {
	const bigIntDigits = 19
	switch {
	case to.Kind == column.String:
		return from.Kind != column.Bytes
	case to.Kind == column.Double:
		return from.Kind.IsNumeric()
	case to.Kind == column.Decimal && from.Kind == column.Decimal:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case to.Kind == column.Decimal:
		return from.Kind.IsInteger() && to.Precision-to.Scale >= bigIntDigits
	case to.Kind.IsInteger():
		return from.Kind.IsInteger() && from.Kind <= to.Kind
	case to.Kind == column.Date || to.Kind.IsTimestamp():
		return from.Kind == column.Date || from.Kind.IsTimestamp()
	}
	return false
}
