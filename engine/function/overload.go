package function

import (
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// overload is one way to call a function, parsed from its signature.
type overload struct {
	text   string // the parameters in parentheses, as the signature spells them
	params []param
	result string
}

// param is "name CLASS", "name CLASS = default", or "name CLASS..." for any number of arguments.
type param struct {
	class, defaultText string
	repeats            bool
}

func parseOverload(text string) overload {
	params, result, _ := strings.Cut(text, "-> ")
	f := overload{text: "(" + strings.TrimSpace(params) + ")", result: result}
	for p := range strings.SplitSeq(strings.TrimSpace(params), ", ") {
		if _, p, ok := strings.Cut(p, " "); ok {
			p, repeats := strings.CutSuffix(p, "...")
			class, fallback, _ := strings.Cut(p, " = ")
			f.params = append(f.params, param{class, fallback, repeats})
		}
	}
	return f
}

func (f overload) param(arg int) param { return f.params[min(arg, len(f.params)-1)] }

func (f overload) accepts(args []*expr.Expr) bool {
	switch n := len(f.params); {
	case len(args) > n && (n == 0 || !f.params[n-1].repeats):
		return false
	case len(args) < n && f.params[len(args)].defaultText == "" && !f.params[len(args)].repeats:
		return false
	}
	for i, arg := range args {
		if _, ok := paramType(f.param(i).class, arg); !ok {
			return false
		}
	}
	return true
}

// convert gives the arguments their parameters' types, and adds the defaults.
func (f overload) convert(s *builder, args []*expr.Expr) []*expr.Expr {
	var converted, alike []*expr.Expr
	for i, arg := range args {
		t, _ := paramType(f.param(i).class, arg)
		converted = append(converted, s.coerce(arg, t))
		if f.param(i).class == "T" {
			alike = append(alike, arg)
		}
	}
	alike = s.unify(alike...)
	for i := range args {
		if f.param(i).class == "T" {
			converted[i], alike = alike[0], alike[1:]
		}
	}
	for _, p := range f.params[min(len(args), len(f.params)):] {
		if p.defaultText != "" {
			converted = append(converted, p.defaultValue())
		}
	}
	return converted
}

func (p param) defaultValue() *expr.Expr {
	switch p.class {
	case "INT":
		n, _ := strconv.ParseInt(p.defaultText, 10, 64)
		return intConst(n)
	case "BOOLEAN":
		return expr.Bool(p.defaultText == "TRUE")
	case "ANY":
		return expr.Null(column.Null.Type())
	}
	return stringConst(strings.Trim(p.defaultText, "'"))
}

// paramType returns the type that an argument gets as a parameter of some class, and whether the class accepts it.
func paramType(class string, arg *expr.Expr) (column.Type, bool) {
	t, k := arg.Type, arg.Type.Kind
	var fits bool
	var null column.Type // what a bare NULL becomes
	if isLambda := arg.IsCall("lambda"); isLambda || class == "LAMBDA" {
		return t, isLambda && class == "LAMBDA"
	}
	switch class {
	case "ANY", "T": // arguments of class T are then given one type
		return t, true
	case "INT":
		fits, null = k.IsInteger(), column.Int.Type()
	case "NUMBER":
		fits, null = k.IsNumeric(), column.Int.Type()
	case "DOUBLE":
		return column.Double.Type(), k.IsNumeric() || k == column.Null
	case "INTERVAL":
		if spelled, ok := IntervalSpelled(arg); ok {
			return spelled, true
		}
		fits, null = isInterval(k), column.Interval.Type()
	case "DATETIME":
		if isStringLiteral(arg) {
			return column.TimestampOf(fractionDigits(arg)), true
		}
		fits, null = isDatetime(k), column.TimestampOf(3)
	case "TIMESTAMP": // on the wall clock
		if k == column.String {
			return column.TimestampOf(column.MaxFractionDigits), true
		}
		return t.WithKind(column.Timestamp), k.IsTimestamp() || k == column.Date || k == column.Null
	case "ARRAY":
		fits, null = k == column.Array, column.ArrayOf(t)
	case "ROW":
		return t, k == column.Row
	case "MAP":
		fits, null = k == column.Map, column.MapOf(t, t)
	default:
		null = namedTypes()[class]
		fits = t.Equal(null)
	}
	if k == column.Null {
		return null, true
	}
	return t, fits
}

func (f overload) resultType(args []*expr.Expr) column.Type {
	t, ok := namedTypes()[f.result]
	if !ok && len(args) > 0 {
		return args[0].Type
	}
	return t
}

// namedTypes has the types that signatures spell in full, by name.
var namedTypes = sync.OnceValue(func() map[string]column.Type {
	text := column.String.Type()
	types := map[string]column.Type{
		"TIMESTAMP(3)": column.TimestampOf(3), "TIMESTAMP(6)": column.TimestampOf(6), "TIMESTAMP_LTZ(3)": {Kind: column.TimestampLTZ, Precision: 3},
		"ARRAY<STRING>": column.ArrayOf(text), "ARRAY<BIGINT>": column.ArrayOf(column.BigInt.Type()), "MAP<STRING, STRING>": column.MapOf(text, text),
	}
	for k := column.Boolean; k <= column.Time; k++ {
		types[k.String()] = k.Type()
	}
	return types
})

func isInterval(k column.Kind) bool { return k == column.Interval || k == column.MonthInterval }
func isDatetime(k column.Kind) bool { return column.Date <= k && k <= column.TimestampLTZ }
func isNested(k column.Kind) bool   { return k.IsNested() }
