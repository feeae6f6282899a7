package function

import (
	"testing"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// FuzzPatterns checks that a pattern means the same as a constant and as a column, and that none panics.
func FuzzPatterns(f *testing.F) {
	f.Add("01/Mar/2026:08:15 +0100", "dd/MMM/yyyy:HH:mm Z")
	f.Add(`{"a": [1]}`, "lax $.a[*]")
	f.Add("50%", `%1$-5.2s\%_`)
	f.Add("http://u@h:1/p?q#r", "HOST")
	f.Add("a", `{0:*^7.2} {1:+,}`)
	f.Add("", `FMS9,990.09 "of" DDth Mon HH24`)
	f.Fuzz(func(t *testing.T, s, pattern string) {
		text := column.String.Type()
		chunk := &column.Chunk{Len: 1, Columns: []*column.Vector{column.VectorOf(text, pattern)}}
		for _, name := range []string{
			"like", "similar to", "to_timestamp", "date_format", "printf", "format", "to_char", "json_query", "parse_url", "from_utc_timestamp",
		} {
			evaluate := func(pattern *expr.Expr) string {
				args := []*expr.Expr{stringConst(s), pattern}
				switch name {
				case "printf":
					args = []*expr.Expr{pattern, args[0], intConst(-1234)}
				case "format": // a constant with no field may be refused
					args = []*expr.Expr{must(t)(Env{}.Call("||", pattern, stringConst("{0}"))), args[0], intConst(-1234), expr.Const(column.Double.Type(), 0.5)}
				case "to_char":
					args[0] = []*expr.Expr{intConst(-1234), expr.Const(column.TimestampOf(0), monday), expr.Const(column.Interval.Type(), -monday)}[len(s)%3]
				case "date_format", "from_utc_timestamp":
					args[0] = expr.Const(column.TimestampOf(0), monday)
				}
				if e, err := (Env{}).Call(name, args...); err == nil {
					return evaluateAlone(e, chunk, 0)
				}
				return "error"
			}
			if constant, varying := evaluate(stringConst(pattern)), evaluate(expr.NewColumn(0, "", text)); constant != varying {
				t.Errorf("%s(%q, %q) is %s, but %s from a column", name, s, pattern, constant, varying)
			}
		}
	})
}
