package function

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

func jsonFunctions() []*Function {
	const located = "json STRING, path STRING, "
	return []*Function{{
		Name: "json_value", bind: bindFunc(bindJSONValue),
		Signature: located + "on_empty STRING = 'null', if_empty ANY = NULL, on_error STRING = 'null', if_error ANY = NULL -> STRING",
		Doc: "The string, number or boolean at a path. Write `JSON_VALUE(json, path [RETURNING type] [how ON EMPTY] [how ON ERROR])`, " +
			"where how is `NULL`, `ERROR` or `DEFAULT value`.",
		Example: `JSON_VALUE('{"n": [3, 4]}', '$.n[1]' RETURNING INT)`, Want: "4",
	}, {
		Name: "json_query", bind: bindFunc(bindJSONQuery),
		Signature: located + "wrapper STRING = 'without', on_empty STRING = 'null', on_error STRING = 'null' -> STRING",
		Doc: "The object or array at a path. Write `JSON_QUERY(json, path [WITH [CONDITIONAL] ARRAY WRAPPER] [how ON EMPTY] [how ON ERROR])`, " +
			"where how is `NULL`, `ERROR`, `EMPTY ARRAY` or `EMPTY OBJECT`.",
		Example: `JSON_QUERY('{"a": [{"n": 1}, {"n": 2}]}', '$.a[*].n')`, Want: "[1,2]",
	}, {
		Name: "json_elements", Signature: "json STRING -> ARRAY<STRING>", bind: buildArray(jsonElements),
		Doc: "The elements of a JSON array: strings as their text, and others as JSON. " +
			"`JSON_QUERY(json, path RETURNING ARRAY<STRING>)` does the same at a path.",
		Example: `JSON_ELEMENTS('["a", {"n": 1}, null]')`, Want: `[a, {"n":1}, NULL]`,
	}, {
		Name: "json_exists", Signature: located + "on_error STRING = 'false' -> BOOLEAN", bind: bindFunc(bindJSONExists),
		Doc:     "Whether a path leads to a value other than null. `TRUE`, `FALSE`, `UNKNOWN` or `ERROR ON ERROR` may follow the path.",
		Example: `JSON_EXISTS('{"a": 1}', '$.b')`, Want: "FALSE",
	}, {
		Name: "is json", Signature: "s STRING, kind STRING = 'value' -> BOOLEAN", bind: bindFunc(bindIsJSON),
		Doc:     "Whether text is JSON, or with `SCALAR`, `ARRAY` or `OBJECT` JSON of that kind.",
		Example: "'[1]' IS JSON ARRAY", Want: "TRUE",
	}, {
		Name: "json_object", Signature: "on_null STRING, keys_and_values ANY... -> STRING", bind: bindFunc(bindJSONObject), givesJSON: true,
		Doc:     "Makes an object, with its keys sorted. Write `JSON_OBJECT(key VALUE value, … [ABSENT ON NULL])`.",
		Example: "JSON_OBJECT('id' VALUE 7, 'tags' VALUE JSON_ARRAY('a'))", Want: `{"id":7,"tags":["a"]}`,
	}, {
		Name: "json_array", Signature: "on_null STRING, values ANY... -> STRING", bind: bindFunc(bindJSONArray), givesJSON: true,
		Doc:     "Makes an array. Write `JSON_ARRAY(value, … [NULL ON NULL])`; by default NULLs are left out.",
		Example: "JSON_ARRAY(1, NULL, 'a')", Want: `[1,"a"]`,
	}, {
		Name: "json_build_object", Aliases: []string{"jsonb_build_object"}, Signature: "keys_and_values ANY... -> STRING", bind: buildingJSON("json_object"),
		Doc:     "Makes a JSON object from alternating keys and values.",
		Example: "JSON_BUILD_OBJECT('id', 7, 'to', NULL)", Want: `{"id":7,"to":null}`,
	}, {
		Name: "json_build_array", Aliases: []string{"jsonb_build_array"}, Signature: "values ANY... -> STRING", bind: buildingJSON("json_array"),
		Doc:     "JSON_ARRAY that keeps NULLs.",
		Example: "JSON_BUILD_ARRAY(1, NULL)", Want: "[1,null]",
	}, {
		Name: "json", Signature: "s STRING -> STRING", bind: buildString1(checkedJSON), givesJSON: true,
		Doc:     "Marks text as JSON, so that JSON_OBJECT and JSON_ARRAY embed it rather than quote it.",
		Example: `JSON_ARRAY(JSON('{"a": 1}'))`, Want: `[{"a":1}]`,
	}, {
		Name: "json_string", Aliases: []string{"to_json"}, Signature: "x ANY -> STRING", bind: bindFunc(bindJSONString),
		Doc:     "Any value as JSON.",
		Example: "JSON_STRING(MAP['a', ARRAY[1, 2]])", Want: `{"a":[1,2]}`,
	}, {
		Name: "json_quote", Signature: "s STRING -> STRING",
		Doc:     "Text as a JSON string.",
		Example: `JSON_QUOTE('a"b')`, Want: `"a\"b"`,
		bind: buildString1(func(dst []byte, s string) ([]byte, error) { return text.AppendJSONString(dst, s), nil }),
	}, {
		Name: "json_unquote", Signature: "s STRING -> STRING", bind: unary(jsonUnquote),
		Doc:     "The text of a JSON string. Anything else is left as it is.",
		Example: `JSON_UNQUOTE('"a\"b"')`, Want: `a"b`,
	}}
}

func byJSONPath(build func(*jsonPath) kernel) bindFunc {
	return byPattern(1, func(source string) (kernel, error) {
		p, err := parseJSONPath(source)
		if err != nil {
			return nil, err
		}
		return build(p), nil
	})
}

func bindJSONValue(c *call) *expr.Expr {
	const emptyClause, errorClause = 2, 4
	onEmpty := c.keywordArg(emptyClause, "ON EMPTY clause", "null", "error", "default")
	onError := c.keywordArg(errorClause, "ON ERROR clause", "null", "error", "default")
	return withStringArgs(seeingNulls(byJSONPath(func(p *jsonPath) kernel {
		how, fallback := onError, errorClause+1
		if p.lax {
			how, fallback = onEmpty, emptyClause+1
		}
		return eachRow(func(args []*column.Vector, row int, out *column.Vector) error {
			if args[0].IsNull(row) {
				return errNull
			}
			switch value, _, err := p.find(args[0].Strings[row]); {
			case err != nil:
				return err
			case !value.isNull() && !value.isNested():
				out.Strings[row] = value.text()
			case how == "error":
				return p.missing("string, number or boolean", args[0].Strings[row])
			default:
				out.Set(row, args[fallback], row)
			}
			return nil
		})
	})))(c)
}

func jsonElements(args []*column.Vector, row int, elements *column.Vector) error {
	array := gjson.Parse(args[0].Strings[row])
	if !array.IsArray() || !isValidJSON(array.Raw) {
		return errNull
	}
	array.ForEach(func(_, element gjson.Result) bool {
		if element.Type != gjson.String {
			element.Str = column.AsString(appendCompact(nil, element.Raw))
		}
		pushOrNull(elements, element.Str, element.Type != gjson.Null)
		return true
	})
	return nil
}

func bindJSONQuery(c *call) *expr.Expr {
	wrapper := c.keywordArg(2, "wrapper", "without", "conditional", "unconditional")
	onEmpty := c.keywordArg(3, "ON EMPTY clause", "null", "error", "empty array", "empty object")
	onError := c.keywordArg(4, "ON ERROR clause", "null", "error", "empty array", "empty object")
	return byJSONPath(func(p *jsonPath) kernel {
		how := onError
		if p.lax {
			how = onEmpty
		}
		return buildString1(func(dst []byte, document string) ([]byte, error) {
			switch value, _, err := p.find(document); {
			case err != nil:
				return nil, err
			case !value.isNull() && (wrapper == "unconditional" || (wrapper == "conditional" && !value.isArray())):
				return append(appendCompact(append(dst, '['), string(value)), ']'), nil
			case value.isNested():
				return appendCompact(dst, string(value)), nil
			case how == "empty array":
				return append(dst, "[]"...), nil
			case how == "empty object":
				return append(dst, "{}"...), nil
			case how == "error":
				return nil, p.missing("object or array", document)
			}
			return nil, errNull
		})
	})(c)
}

func appendCompact(dst []byte, valid string) []byte {
	buffer := bytes.NewBuffer(dst)
	_ = json.Compact(buffer, column.AsBytes(valid))
	return buffer.Bytes()
}

func bindJSONExists(c *call) *expr.Expr {
	onError := c.keywordArg(2, "ON ERROR clause", "true", "false", "unknown", "error")
	return byJSONPath(func(p *jsonPath) kernel {
		return fallible1(func(document string) (bool, error) {
			value, _, err := p.find(document)
			switch found := !value.isNull(); {
			case err != nil:
				return false, err
			case found || p.lax:
				return found, nil
			case onError == "error":
				return false, fmt.Errorf("%s has no value at %s; leave out ERROR ON ERROR to get FALSE",
					text.Quote(document), text.Quote(p.source))
			}
			return orNull(onError == "true", onError != "unknown")
		})
	})(c)
}

func bindIsJSON(c *call) *expr.Expr {
	kind := c.keywordArg(1, "kind", "value", "scalar", "array", "object")
	return c.call("is true", fold(unary(func(s string) bool {
		if !isValidJSON(s) {
			return false
		}
		switch strings.TrimSpace(s)[0] {
		case '[':
			return kind == "value" || kind == "array"
		case '{':
			return kind == "value" || kind == "object"
		}
		return kind == "value" || kind == "scalar"
	}).bind(c)))
}

func jsonUnquote(s string) string {
	if strings.HasPrefix(s, `"`) && isValidJSON(s) {
		return gjson.Parse(s).Str
	}
	return s
}

func checkedJSON(dst []byte, s string) ([]byte, error) {
	if err := checkDocument(s); err != nil {
		return nil, err
	}
	return appendCompact(dst, s), nil
}
