package function

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// jsonInspectFunctions are DuckDB's and PostgreSQL's questions about JSON.
func jsonInspectFunctions() []*Function {
	const located = "json ANY, path STRING = '$' -> "
	return []*Function{{
		Name: "json_valid", Signature: "json ANY -> BOOLEAN",
		Doc:     "Whether text is JSON.",
		Example: `JSON_VALID('{"a": 1')`, Want: "FALSE",
		bind: bindFunc(func(c *call) *expr.Expr { return c.unlessNull(c.args[0], c.call("is json", c.asJSON(c.args[0]))) }),
	}, {
		Name: "json_type", Signature: located + "STRING", bind: inspecting(duckDBType),
		Doc:     "OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT (if negative), DOUBLE, BOOLEAN or NULL, as DuckDB names the kinds of value.",
		Example: `JSON_TYPE('{"a": [1]}', 'a')`, Want: "ARRAY",
	}, {
		Name: "json_typeof", Aliases: []string{"jsonb_typeof"}, Signature: located + "STRING", bind: inspecting(jsonKind),
		Doc:     "object, array, string, number, boolean or null.",
		Example: "JSON_TYPEOF('1.5')", Want: "number",
	}, {
		Name: "json_array_length", Aliases: []string{"jsonb_array_length"}, Signature: located + "BIGINT",
		Doc:     "The number of elements, or 0 if the value is not an array.",
		Example: "JSON_ARRAY_LENGTH('[1, [2, 3]]')", Want: "2",
		bind: inspecting(func(value gjson.Result) int64 {
			if !value.IsArray() {
				return 0
			}
			return value.Get("#").Int()
		}),
	}, {
		Name: "json_keys", Signature: located + "ARRAY<STRING>", bind: atPath(buildArray(jsonKeys)),
		Doc:     "The keys, or none if the value is not an object.",
		Example: `JSON_KEYS('{"b": 1, "a": 2}')`, Want: "[b, a]",
	}, {
		Name: "@>", Aliases: []string{"jsonb_contains"}, Signature: "a ARRAY, b ARRAY -> BOOLEAN | json ANY, part ANY -> BOOLEAN",
		Doc:     "Whether array a contains every element of b. For JSON, whether a contains every member of b at the same path. `b <@ a` is the same.",
		Example: `'{"level": "error", "n": 1}' @> '{"level": "error"}'`, Want: "TRUE",
		bind: byOverload{alias("list_has_all"), bindFunc(func(c *call) *expr.Expr {
			return fallible2(documentContains).bind(c.withArgs(xslices.Map(c.args, c.asJSON)...))
		})},
	}, {
		Name: "?", Aliases: []string{"jsonb_exists"}, Signature: "json ANY, key STRING -> BOOLEAN",
		Doc:     "Whether a JSON object has the key, or a JSON array contains it as a string.",
		Example: `'{"err": null}' ? 'err'`, Want: "TRUE",
		bind: bindFunc(func(c *call) *expr.Expr {
			if c.kind(0) == column.Row { // which has each field in every row
				return c.unlessNull(c.args[0], c.call("not", c.call("is null", c.call("json_extract", c.args...))))
			}
			return fallible2(hasKey).bind(c.withArgs(c.asJSON(c.args[0]), c.args[1]))
		}),
	}}
}

// atPath gives b the JSON at the path in the second argument.
func atPath(b binder) bindFunc {
	return func(c *call) *expr.Expr {
		found := c.call("json_extract", c.args...)
		if found.Type.Kind == column.Array {
			return c.fail("the path of %s must lead to one value", c.function.upperName())
		}
		return b.bind(c.withArgs(found))
	}
}

func inspecting[T column.Scalar](f func(gjson.Result) T) bindFunc {
	return atPath(unary(func(valid string) T { return f(gjson.Parse(valid)) }))
}

func jsonKind(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

func duckDBType(value gjson.Result) string {
	if value.Type == gjson.String {
		return "VARCHAR"
	} else if value.Type != gjson.Number {
		return strings.ToUpper(jsonKind(value))
	} else if _, err := strconv.ParseUint(value.Raw, 10, 64); err == nil {
		return "UBIGINT"
	} else if _, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
		return "BIGINT"
	}
	return "DOUBLE"
}

func jsonKeys(args []*column.Vector, row int, keys *column.Vector) error {
	if object := gjson.Parse(args[0].Strings[row]); object.IsObject() {
		for key := range object.ForEach {
			pushString(keys, key.Str)
		}
	}
	return nil
}

func hasKey(document, key string) (bool, error) {
	if err := checkDocument(document); err != nil {
		return false, err
	}
	value := gjson.Parse(document)
	if value.IsObject() {
		return keyStep(key).from(value.Raw) != "", nil
	}
	return slices.ContainsFunc(value.Array(), func(e gjson.Result) bool { return e.Type == gjson.String && e.Str == key }), nil
}

func documentContains(document, part string) (bool, error) {
	for _, s := range [...]string{document, part} {
		if err := checkDocument(s); err != nil {
			return false, err
		}
	}
	whole, wanted := gjson.Parse(document), gjson.Parse(part)
	if whole.IsArray() && wanted.Type != gjson.JSON { // only at the top, as in PostgreSQL
		wanted = gjson.Parse("[" + part + "]")
	}
	return jsonContains(whole, wanted), nil
}

func jsonContains(whole, part gjson.Result) bool {
	switch {
	case whole.Type != part.Type || whole.IsArray() != part.IsArray():
		return false
	case part.IsArray():
		elements := whole.Array()
		return xslices.Every(part.Array(), func(wanted gjson.Result) bool {
			return slices.ContainsFunc(elements, func(e gjson.Result) bool { return jsonContains(e, wanted) })
		})
	case part.IsObject():
		for key, wanted := range part.ForEach {
			if member := keyStep(key.Str).from(whole.Raw); member == "" || !jsonContains(gjson.Parse(string(member)), wanted) {
				return false
			}
		}
		return true
	}
	return whole.Str == part.Str && whole.Num == part.Num && whole.Int() == part.Int() // Int tells apart ids that round to one Num
}

// fromJSON casts text to an ARRAY, a MAP or a ROW, by casting the text of its members.
func (s *builder) fromJSON(e *expr.Expr, to column.Type) *expr.Expr {
	kind := "object"
	if to.Kind == column.Array {
		kind = "array"
	}
	checked := fold(expr.NewCall("json "+kind, e.Type, fallible1(func(document string) (string, error) {
		switch {
		case isValidJSON(document) && jsonKind(gjson.Parse(document)) == kind:
			return document, nil
		case strings.TrimSpace(document) == "null":
			return "", errNull
		}
		return "", castError{fmt.Errorf("%s is not a JSON %s", text.Quote(document), kind)}
	}).impl(), e))
	member := func(path string) *expr.Expr { return s.call("json_extract_string", checked, stringConst(path)) }
	switch to.Kind {
	case column.Array:
		return s.cast(member("$[*]"), to)
	case column.Map:
		return s.cast(s.call("map_from_arrays", s.call("json_keys", checked), member("$[*]")), to)
	}
	fields := xslices.Map(to.Fields, func(f column.Field) *expr.Expr { return member("/" + pointerEscaper.Replace(f.Name)) })
	return s.unlessNull(checked, s.cast(s.call("row", fields...), to))
}

// isExtraction reports whether e is a value that -> or ->> has taken from JSON, whose type is known only to the user.
func isExtraction(e *expr.Expr) bool {
	return e.Type.Kind == column.String && (e.IsCall("json_extract") || e.IsCall("json_extract_string") || e.IsCall("to_jsonb"))
}

// unquoted turns the result of -> into that of ->>, and returns anything else as it is.
func (s *builder) unquoted(e *expr.Expr) *expr.Expr {
	switch {
	case e.IsCall("json_extract"):
		return s.call("json_extract_string", e.Args...)
	case e.IsCall("to_jsonb"):
		return s.extractFromValue(e.Args[0], nil, true)
	}
	return e
}

// checkComparedJSON refuses doc -> 'level' = 'error', which would never hold since the left side has quotes.
func (s *builder) checkComparedJSON(exprs []*expr.Expr) {
	if !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return isExtraction(e) && isJSON(e) }) {
		return
	}
	if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return isStringLiteral(e) && !isValidJSON(e.Value.Strings[0]) }) {
		s.fail("-> gives JSON, in which a string has quotes; use ->> to compare it with text")
	}
}
