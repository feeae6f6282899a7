package flinksql

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

func array(c call) sql {
	return atomic("ARRAY[" + xslices.Join(c.Args, ", ", func(e *expr.Expr) string { return c.element(e).text }) + "]")
}

// mapOf writes MAP and MAP_UNION, which binding restates as MAP_FROM_ARRAYS.
func mapOf(c call) sql {
	keys, values := c.Args[0], c.Args[1]
	if c.isConstant(0) && values.IsCall("array") && len(values.Args) == keys.Value.Spans[0].Len() {
		entries := make([]string, len(values.Args))
		for i, value := range values.Args {
			entries[i] = c.member(keys.Value.Children[0], int(keys.Value.Spans[0].Start)+i) + ", " + c.element(value).text
		}
		return atomic("MAP[" + strings.Join(entries, ", ") + "]")
	}
	if keys.IsCall("array_concat") && values.IsCall("array_concat") && slices.EqualFunc(keys.Args, values.Args, func(k, v *expr.Expr) bool {
		return k.IsCall("map_keys") && v.IsCall("map_values") && k.Args[0].Equal(v.Args[0])
	}) {
		return atomic("MAP_UNION(" + xslices.Join(keys.Args, ", ", func(k *expr.Expr) string { return c.list(k.Args) }) + ")")
	}
	refuse("MAP", "Flink keeps both entries if a key repeats; make the keys constants")
	return sql{}
}

// subscript reverses an array for a negative position, which Flink does not count from the end.
func subscript(c call) sql {
	switch n, constant := c.intConstant(1); {
	case c.kind(0) == column.Map:
		return c.fill("#0[$1]")
	case !constant:
		return c.fill("CASE WHEN @1 < 0 THEN ARRAY_REVERSE($0)[-@1] ELSE #0[@1] END")
	case n < 0:
		return c.fill("ARRAY_REVERSE($0)[$a]", number(itoa(-max(n, -maxRows))))
	}
	return c.fill("#0[@1]")
}

func arrayJoin(c call) sql {
	texts := c.arg(0)
	if c.Args[0].Type.Fields[0].Type.Kind != column.String {
		texts = c.cast(texts, column.ArrayOf(column.String.Type()))
	}
	return atomic("ARRAY_JOIN(" + texts.text + ", " + c.list(c.Args[1:]) + ")")
}

// jsonDefault writes an ON EMPTY or ON ERROR clause, or nothing for the default of NULL.
func (c call) jsonDefault(i int, event string) string {
	switch how := strings.ToUpper(c.stringConstant(i, "clause")); how {
	case "NULL":
		return ""
	case "DEFAULT":
		return " DEFAULT " + stringLiteral(c.stringConstant(i+1, "DEFAULT")) + " ON " + event
	default:
		return " " + how + " ON " + event
	}
}

// jsonPath writes a document and a path, which Flink needs as a literal.
func (c call) jsonPath() string {
	if path := c.stringConstant(1, "path"); strings.Contains(path, "?") {
		c.refuse("Flink's paths have filters of another syntax")
	}
	return c.list(c.Args[:2])
}

func jsonValue(c call) sql {
	return atomic("JSON_VALUE(" + c.jsonPath() + c.jsonDefault(2, "EMPTY") + c.jsonDefault(4, "ERROR") + ")")
}

func jsonQuery(c call) sql {
	wrapper := ""
	if kind := strings.ToUpper(c.stringConstant(2, "wrapper")); kind != "WITHOUT" {
		wrapper = " WITH " + kind + " ARRAY WRAPPER"
	}
	return atomic("JSON_QUERY(" + c.jsonPath() + wrapper + c.jsonDefault(3, "EMPTY") + c.jsonDefault(4, "ERROR") + ")")
}

func jsonExists(c call) sql {
	return atomic("JSON_EXISTS(" + c.jsonPath() + c.jsonDefault(2, "ERROR") + ")")
}

// jsonMember writes a value of an object or an array, which is the one place where Flink takes JSON().
func (c call) jsonMember(e *expr.Expr) string {
	if e.IsCall("json") {
		if e.Args[0].Op != expr.Literal && e.Args[0].Op != expr.Column {
			refuse("JSON", "Flink 2.1 takes only a column or a constant here")
		}
		return sameName(call{c.exprWriter, e}).text
	}
	return c.expr(e).text
}

func jsonObject(c call) sql {
	var members []string
	for i := 1; i < len(c.Args); i += 2 {
		members = append(members, "KEY "+stringLiteral(c.stringConstant(i, "key"))+" VALUE "+c.jsonMember(c.Args[i+1]))
	}
	return c.jsonOf(strings.Join(members, ", "))
}

func jsonArray(c call) sql { return c.jsonOf(xslices.Join(c.Args[1:], ", ", c.jsonMember)) }

func (c call) jsonOf(members string) sql {
	if members != "" {
		members += onNull(c.stringConstant(0, "ON NULL clause"))
	}
	return atomic(strings.ToUpper(c.Name) + "(" + members + ")")
}
