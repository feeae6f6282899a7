package plan

import (
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Shared subexpressions can make an expression's text exponentially long, so it is cut off at these lengths.
const (
	maxFormatBytes = 2000
	maxLabelBytes  = 60
)

// Format writes an expression much as SQL does, for a person to read. A column is shown by its label, and so is a secret literal.
func Format(e *expr.Expr) string { return format(e, PrecOr, maxFormatBytes) }

// Label returns a short name for a column that holds e, in parentheses if it would need them within another expression.
func Label(e *expr.Expr) string { return format(e, PrecAtom, maxLabelBytes) }

func format(e *expr.Expr, least Precedence, limit int) string {
	f := formatter{limit: limit}
	f.expr(e, least)
	if f.Len() > limit {
		return strings.ToValidUTF8(f.String()[:limit], "") + "..."
	}
	return f.String()
}

// Precedence says how tightly an operator binds.
type Precedence uint8

// The precedences, from the loosest to the tightest.
const (
	PrecOr Precedence = iota
	PrecAnd
	PrecNot
	PrecComparison
	PrecSum
	PrecProduct
	PrecAtom
)

// PrecedenceOf returns the precedence of e's outermost operator.
func PrecedenceOf(e *expr.Expr) Precedence {
	switch e.Op {
	case expr.Or:
		return PrecOr
	case expr.And:
		return PrecAnd
	case expr.Call:
		switch e.Name {
		case "not":
			return PrecNot
		case "=", "<>", "<", "<=", ">", ">=", "is distinct from", "is not distinct from", "is null", "is true", "is false", "in":
			return PrecComparison
		case "+", "-", "||", "&", "|", "<<", ">>":
			return PrecSum
		case "*", "/", "%", "div":
			return PrecProduct
		}
	}
	return PrecAtom
}

type formatter struct {
	strings.Builder
	limit int
}

// expr writes e, in parentheses if it binds less tightly than least.
func (f *formatter) expr(e *expr.Expr, least Precedence) {
	if f.Len() > f.limit {
		return
	}
	own := PrecedenceOf(e)
	if own < least {
		f.WriteByte('(')
		defer f.WriteByte(')')
	}
	switch e.Op {
	case expr.Column:
		f.WriteString(e.Name)
	case expr.Literal:
		f.WriteString(formatLiteral(e))
	case expr.Or:
		f.list("", e.Args, " OR ", own+1, "")
	case expr.And:
		f.list("", e.Args, " AND ", own+1, "")
	case expr.Coalesce:
		f.list("COALESCE(", e.Args, ", ", PrecOr, ")")
	case expr.Case:
		f.WriteString("CASE")
		args := e.Args
		for ; len(args) > 1; args = args[2:] {
			f.list(" WHEN ", args[:2], " THEN ", PrecOr, "")
		}
		f.list(" ELSE ", args, "", PrecOr, " END")
	case expr.Call:
		f.call(e, own)
	}
}

func (f *formatter) call(e *expr.Expr, own Precedence) {
	name := strings.ToUpper(e.Name)
	switch {
	case e.Name == "cast" && e.Lenient:
		f.list("TRY_CAST(", e.Args, "", PrecOr, " AS "+e.Type.String()+")")
	case e.Name == "cast":
		f.list("CAST(", e.Args, "", PrecOr, " AS "+e.Type.String()+")")
	case e.Lambda != nil:
		f.lambdaCall(e, name)
	case e.Name == "field":
		f.list("", e.Args[:1], "", PrecAtom, "."+e.Args[0].Type.Fields[e.Args[1].Value.Ints[0]].Name)
	case e.Name == "[]":
		f.expr(e.Args[0], PrecAtom)
		f.list("[", e.Args[1:], ", ", PrecOr, "]")
	case e.Name == "in":
		f.expr(e.Args[0], own+1)
		f.list(" IN (", e.Args[1:], ", ", PrecOr, ")")
	case own == PrecAtom:
		f.list(name+"(", e.Args, ", ", PrecOr, ")")
	case own == PrecNot:
		f.list("NOT ", e.Args, "", own, "")
	case len(e.Args) == 1 && own == PrecComparison:
		f.list("", e.Args, "", own+1, " "+name)
	case len(e.Args) == 1:
		f.list(name, e.Args, "", PrecAtom, "")
	default:
		f.expr(e.Args[0], max(own, PrecSum))
		f.list(" "+name+" ", e.Args[1:], " "+name+" ", own+1, "")
	}
}

func (f *formatter) lambdaCall(e *expr.Expr, name string) {
	args, body := e.OpenLambda()
	f.WriteString(name + "(")
	if len(args) > 0 {
		params := xslices.Join(e.Lambda.Params, ", ", func(p column.Field) string { return p.Name })
		f.list("", args[:1], "", PrecOr, ", lambda "+params+": ")
		args = args[1:]
	}
	f.list("", append([]*expr.Expr{body}, args...), ", ", PrecOr, ")")
}

func (f *formatter) list(before string, args []*expr.Expr, between string, least Precedence, after string) {
	f.WriteString(before)
	for i, arg := range args {
		if i > 0 {
			f.WriteString(between)
		}
		f.expr(arg, least)
	}
	f.WriteString(after)
}

func formatLiteral(e *expr.Expr) string {
	if e.Name != "" {
		return e.Name
	}
	if e.IsNull() {
		return "NULL"
	}
	value := string(text.Append(nil, e.Value, 0, time.UTC))
	switch kind := e.Type.Kind; kind {
	case column.String, column.Bytes:
		return column.QuoteText(value)
	case column.Date, column.Time, column.Timestamp, column.TimestampLTZ:
		return kind.String() + " '" + value + "'"
	case column.Interval:
		return "INTERVAL '" + FormatMicros(e.Value.Ints[0]) + "'"
	case column.MonthInterval:
		return "INTERVAL '" + value + "' YEAR TO MONTH"
	}
	return value
}

// FormatMicros writes a length of time as 1m30s.
func FormatMicros(micros int64) string { return (time.Duration(micros) * time.Microsecond).String() }
