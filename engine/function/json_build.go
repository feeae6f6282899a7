package function

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

func isJSON(e *expr.Expr) bool {
	f, ok := Lookup(e.Name)
	return e.Op == expr.Call && ok && f.givesJSON && e.Type.Kind == column.String
}

// jsonWriter spells the arguments of a call as JSON.
type jsonWriter struct {
	spelling text.JSON
	embedded []bool
}

func (c *call) jsonWriter() jsonWriter {
	w := jsonWriter{spelling: text.JSON{Zone: c.zone(), ISO: true}}
	for _, arg := range c.args {
		w.embedded = append(w.embedded, isJSON(arg))
	}
	c.variant = fmt.Sprint("embedded ", w.embedded)
	return w
}

func (w jsonWriter) append(dst []byte, args []*column.Vector, arg, row int) []byte {
	if w.embedded[arg] && !args[arg].IsNull(row) {
		return append(dst, args[arg].Strings[row]...)
	}
	return w.spelling.Append(dst, args[arg], row)
}

// appendComma appends a comma unless dst holds only its opening bracket.
func appendComma(dst []byte) []byte {
	if len(dst) > 1 {
		return append(dst, ',')
	}
	return dst
}

func bindJSONString(c *call) *expr.Expr {
	w := c.jsonWriter()
	return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
		return w.append(dst, args, 0, row), nil
	}).bind(c)
}

// buildingJSON binds PostgreSQL's names for JSON_OBJECT and JSON_ARRAY, which keep NULLs.
func buildingJSON(name string) bindFunc {
	return func(c *call) *expr.Expr { return c.call(name, append([]*expr.Expr{stringConst("null")}, c.args...)...) }
}

func bindJSONArray(c *call) *expr.Expr {
	w, keepNulls := c.jsonWriter(), c.keywordArg(0, "ON NULL clause", "null", "absent") == "null"
	return seeingNulls(buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
		dst = append(dst, '[')
		for i := 1; i < len(args); i++ {
			if keepNulls || !args[i].IsNull(row) {
				dst = w.append(appendComma(dst), args, i, row)
			}
		}
		return append(dst, ']'), nil
	}))(c)
}

var errNullKey = errors.New("a key of JSON_OBJECT is NULL; COALESCE can give it a name")

func bindJSONObject(c *call) *expr.Expr {
	w, keepNulls := c.jsonWriter(), c.keywordArg(0, "ON NULL clause", "null", "absent") == "null"
	if len(c.args)%2 == 0 {
		return c.fail("JSON_OBJECT needs a value for each key, as in JSON_OBJECT('a' VALUE 1)")
	}
	for i := 1; i < len(c.args); i += 2 {
		c.args[i] = c.cast(c.args[i], column.String.Type())
	}
	return seeingNulls(perWorker(func() kernel {
		var keys []int // indexes of the key arguments, in reverse so that the last of equal keys wins
		return buildStringRow(func(dst []byte, args []*column.Vector, row int) ([]byte, error) {
			keys = keys[:0]
			for i := len(args) - 2; i > 0; i -= 2 {
				if args[i].IsNull(row) {
					return nil, errNullKey
				}
				if keepNulls || !args[i+1].IsNull(row) {
					keys = append(keys, i)
				}
			}
			slices.SortStableFunc(keys, func(a, b int) int { return strings.Compare(args[a].Strings[row], args[b].Strings[row]) })
			dst = append(dst, '{')
			for _, key := range slices.CompactFunc(keys, func(a, b int) bool { return args[a].Strings[row] == args[b].Strings[row] }) {
				dst = w.append(append(text.AppendJSONString(appendComma(dst), args[key].Strings[row]), ':'), args, key+1, row)
			}
			return append(dst, '}'), nil
		})
	}))(c)
}
