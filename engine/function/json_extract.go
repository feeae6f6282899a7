package function

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// jsonExtractFunctions are DuckDB's and PostgreSQL's ways into JSON. Each takes a ROW, a MAP or an ARRAY as it takes their text.
func jsonExtractFunctions() []*Function {
	const extract = "json ANY, path STRING -> STRING | json ANY, index INT -> STRING | json ANY, paths ARRAY -> ARRAY<STRING>"
	const extractPath = "json ANY, keys ARRAY -> STRING | json ANY, keys STRING... -> STRING"
	return []*Function{{
		Name: "json_extract", Signature: extract, bind: bindExtraction(false), givesJSON: true,
		Doc: "The JSON under a key, at an index counted from 0, or at a path such as `'$.a[0]'` or `'/a/0'`. Write `json -> path`. " +
			"A path with `*` gives an array. Text that is not JSON is an error.",
		Example: `'{"a": {"b": "x"}}' -> 'a' -> 'b'`, Want: `"x"`,
	}, {
		Name: "json_extract_string", Signature: extract, bind: bindExtraction(true),
		Doc:     "As JSON_EXTRACT, but a string comes without its quotes, and null is NULL. Write `json ->> path`.",
		Example: `'{"a": {"b": "x"}}' -> 'a' ->> 'b'`, Want: "x",
	}, {
		Name: "json_extract_path", Aliases: []string{"jsonb_extract_path"}, Signature: extractPath, bind: bindKeyChain("json_extract"),
		Doc:     "As JSON_EXTRACT, with the path given as separate keys or indexes. Also `json #> '{a,0}'`.",
		Example: `JSON_EXTRACT_PATH('{"a": [1, 2]}', 'a', '1')`, Want: "2",
	}, {
		Name: "json_extract_path_text", Aliases: []string{"jsonb_extract_path_text"}, Signature: extractPath, bind: bindKeyChain("json_extract_string"),
		Doc:     "As JSON_EXTRACT_STRING, with the path given as separate keys or indexes. Also `json #>> '{a,0}'`.",
		Example: `'{"a": ["x", "y"]}' #>> '{a,1}'`, Want: "y",
	}, {
		Name: "to_jsonb", Aliases: []string{"row_to_json", "array_to_json"}, Signature: "x ANY -> STRING", bind: bindFunc(bindJSONString), givesJSON: true,
		Doc:     "As JSON_STRING, but JSON_OBJECT and JSON_ARRAY embed the result. `x::JSON` is this, or `JSON(x)` if x is a string.",
		Example: "JSON_ARRAY(TO_JSONB({'a': 1}))", Want: `[{"a":1}]`,
	}}
}

// NoFieldError says that a key names no field of a ROW.
type NoFieldError struct {
	Row  *expr.Expr
	Name string
}

func (e *NoFieldError) Error() string { return fmt.Sprintf("the ROW has no field %q", e.Name) }

// field selects the field that is spelled so or, if none is, the first that is in another case.
func (s *builder) field(row *expr.Expr, name string) *expr.Expr {
	i := fieldname.Find(row.Type.Fields, name)
	if i < 0 {
		return s.fail("%w", &NoFieldError{row, name})
	}
	return Field(row, i)
}

// asJSON returns a string as it is, and any other value as JSON.
func (s *builder) asJSON(e *expr.Expr) *expr.Expr {
	switch {
	case e.IsCall("json"): // what reads it checks it anyway
		return e.Args[0]
	case e.Type.Kind == column.String || e.Type.Kind == column.Null:
		return s.cast(e, column.String.Type())
	}
	return s.call("to_jsonb", e)
}

func bindExtraction(unquoted bool) bindFunc {
	return func(c *call) *expr.Expr {
		name, document, path := c.function.Name, c.args[0], c.args[1]
		if path.Type.Kind == column.Array {
			return c.call("array", xslices.Map(c.constantTexts(1, "paths"), func(p string) *expr.Expr { return c.call(name, document, stringConst(p)) })...)
		}
		if path.Type.Kind.IsInteger() {
			path = c.call("concat", stringConst("$["), path, stringConst("]"))
		}
		if isStringLiteral(path) {
			p, err := parseExtractionPath(path.Value.Strings[0])
			switch {
			case err != nil:
				return c.fail("%s: %w", c.function.upperName(), err)
			case p.query != nil:
				c.result = column.ArrayOf(c.result)
			case document.IsCall("to_jsonb"):
				return c.extractFromValue(document.Args[0], p.steps, unquoted)
			case isNested(document.Type.Kind):
				return c.extractFromValue(document, p.steps, unquoted)
			}
		}
		givesList := c.result.Kind == column.Array
		return byPattern(1, func(source string) (kernel, error) {
			p, err := parseExtractionPath(source)
			if givesList {
				return p.extractAll(unquoted), err
			}
			return p.extractOne(unquoted), err
		})(c.withArgs(c.asJSON(document), path))
	}
}

// extractFromValue follows steps through a ROW, a MAP or an ARRAY without writing it as JSON.
func (s *builder) extractFromValue(e *expr.Expr, steps []jsonStep, unquoted bool) *expr.Expr {
	for i, step := range steps {
		switch kind := e.Type.Kind; {
		case kind == column.Row && step.opener != '[':
			e = s.field(e, step.name)
		case kind == column.Map && step.opener != '[':
			e = s.call("[]", s.cast(e, column.MapOf(column.String.Type(), e.Type.Fields[1].Type)), stringConst(step.name))
		case kind == column.Array && step.opener != '{':
			e = s.call("[]", e, expr.Const(column.BigInt.Type(), int64(step.index+bit(step.index >= 0))))
		case kind == column.String: // inference leaves a field as text if it is sometimes an object and sometimes not
			rest := stringConst("/" + xslices.Join(steps[i:], "/", func(step jsonStep) string { return pointerEscaper.Replace(step.name) }))
			document := s.choose(s.call("is json", e), e, null())
			if unquoted {
				return s.call("json_extract_string", document, rest)
			}
			return s.call("json_extract", document, rest)
		default:
			e = null()
		}
	}
	switch kind := e.Type.Kind; {
	case !unquoted:
		return s.call("to_jsonb", e)
	case kind == column.String || kind == column.Null || kind.IsNumeric():
		return s.cast(e, column.String.Type())
	}
	return s.call("json_unquote", s.call("json_string", e))
}

// bindKeyChain binds PostgreSQL's paths, in which a number is an index of an array and a key of an object.
func bindKeyChain(last string) bindFunc {
	return func(c *call) *expr.Expr {
		e, keys := c.args[0], c.args[1:]
		if c.overload == 0 {
			keys = xslices.Map(c.constantTexts(1, "keys"), stringConst)
		}
		for _, key := range keys[:max(len(keys)-1, 0)] {
			e = c.call("json_extract", e, asPointerIfNumber(key))
		}
		if len(keys) == 0 {
			return c.call(last, e, stringConst("$"))
		}
		return c.call(last, e, asPointerIfNumber(keys[len(keys)-1]))
	}
}

func asPointerIfNumber(key *expr.Expr) *expr.Expr {
	if isStringLiteral(key) && key.Name == "" && pointerStep(key.Value.Strings[0]).opener == 0 {
		return stringConst("/" + key.Value.Strings[0])
	}
	return key
}

var pointerEscaper, pointerUnescaper = strings.NewReplacer("~", "~0", "/", "~1"), strings.NewReplacer("~1", "/", "~0", "~")

// parseExtractionPath reads a JSON path, a JSON pointer, or else one key.
func parseExtractionPath(source string) (*jsonPath, error) {
	if source == "$" || strings.HasPrefix(source, "$.") || strings.HasPrefix(source, "$[") {
		return parseJSONPath(strings.ReplaceAll(source, "[#-", "[-"))
	} else if pointer, ok := strings.CutPrefix(source, "/"); ok {
		return &jsonPath{steps: xslices.Map(strings.Split(pointer, "/"), pointerStep)}, nil
	}
	return &jsonPath{steps: []jsonStep{keyStep(source)}}, nil
}

func pointerStep(token string) jsonStep {
	step := keyStep(pointerUnescaper.Replace(token))
	if index, err := strconv.ParseInt(token, 10, 32); err == nil {
		step.index, step.opener = int(index), 0
	}
	return step
}

// notJSON is the error for a document that is not valid, which is errNull if it is blank.
func notJSON(document string) error {
	if strings.TrimSpace(document) == "" {
		return errNull
	}
	return fmt.Errorf("%s is not JSON; test it first with IS JSON", text.Quote(document))
}

func checkDocument(document string) error {
	if isValidJSON(document) {
		return nil
	}
	return notJSON(document)
}

// extracted returns a value's text, and false if that is NULL.
func extracted(arena *column.Arena, value rawJSON, unquoted bool) (string, bool) {
	switch {
	case value.isNested() && strings.ContainsAny(string(value), " \t\r\n"):
		return arena.Keep(appendCompact(arena.Tail(), string(value))), true
	case unquoted:
		return value.text(), !value.isNull()
	}
	return string(value), value != ""
}

func (p *jsonPath) extractOne(unquoted bool) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		fallible1(func(document string) (string, error) {
			value, valid, err := p.find(document)
			if !valid {
				return "", notJSON(document)
			} else if err != nil {
				return "", err
			}
			return orNull(extracted(&c.Arena, value, unquoted))
		})(c, args, rows, out)
	}
}

func (p *jsonPath) extractAll(unquoted bool) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		buildArray(func(args []*column.Vector, row int, matches *column.Vector) error {
			return p.eachMatch(args[0].Strings[row], func(value rawJSON) {
				s, present := extracted(&c.Arena, value, unquoted)
				pushOrNull(matches, s, present)
			})
		})(c, args, rows, out)
	}
}
