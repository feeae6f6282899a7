package aggregate

import (
	"errors"
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/tuple"
)

// collectFunctions gather all of a group's values into one.
func collectFunctions() []*Function {
	return []*Function{{
		Name: "array_agg", Aliases: []string{"list"}, Signature: "ARRAY_AGG(value)",
		Doc:     "Returns the values as an array, NULLs too, in input order or by the call's ORDER BY.",
		Example: "array_agg(n ORDER BY n DESC)", Want: "[7, 2, 2, 1]", arity: 1, bind: bindArray,
	}, {
		Name: "collect", Signature: "COLLECT(value)",
		Doc:     "Returns a map from each value to the number of times that it occurs.",
		Example: "collect(n)", Want: "{1=1, 2=2, 7=1}", arity: 1, bind: bindCollect,
	}, {
		Name: "listagg", Aliases: []string{"string_agg", "group_concat"}, Signature: "LISTAGG(value[, 'separator'])",
		Doc:     "Joins the values as text, with a comma unless a separator is given, in input order or by the call's ORDER BY.",
		Example: "listagg(s, '-')", Want: "a-b-c", bind: bindListagg,
	}, {
		Name: "json_arrayagg", Signature: "JSON_ARRAYAGG(value [NULL | ABSENT ON NULL])",
		Doc:     "Returns the values as a JSON array, in input order. NULLs are absent unless asked for.",
		Example: "json_arrayagg(s)", Want: `["a","b","c"]`, bind: bindJSON(1, "[]"),
	}, {
		Name: "json_objectagg", Signature: "JSON_OBJECTAGG([KEY] key VALUE value [NULL | ABSENT ON NULL])",
		Doc:     "Returns a JSON object with a member for each row, sorted by key. Keys must be distinct and not NULL.",
		Example: "json_objectagg(KEY s VALUE n) FILTER (WHERE n < 7)", Want: `{"a":1,"b":2,"c":2}`, bind: bindJSON(2, "{}"),
	}}
}

// collector builds one value from a group's rows.
type collector interface {
	// add takes the arguments of the next rows, for a row of out.
	add(args *column.Chunk, out *column.Vector) error
	// finish sets that row, and makes the collector ready for another.
	finish(out *column.Vector, row int)
}

// collecting gives b an accumulator that hands a collector all of a group's arguments, in order.
func collecting(b *Bound, newCollector func() collector) *Bound {
	b.new = func(mode Mode) Accumulator {
		a := &valueBuffer{entryEncoder: entryEncoder{ordered: b.Ordered}, mode: mode}
		c, args := newCollector(), column.NewChunk(typesOf(b.Args))
		var tuples [][]byte
		pass := func(out *column.Vector) error {
			tuple.Decode(args.Columns, tuples)
			args.Len, tuples = len(tuples), tuples[:0]
			return c.add(args, out)
		}
		a.finish = func(group int32, out *column.Vector, row int) (err error) {
			a.rows(group, func(args []byte) bool {
				if tuples = append(tuples, args); len(tuples) == column.ChunkRows {
					err = pass(out)
				}
				return err == nil
			})
			if err == nil {
				err = pass(out)
			}
			c.finish(out, row)
			return err
		}
		return a
	}
	return b
}

func bindArray(_ function.Env, args []*expr.Expr) (*Bound, error) {
	b := &Bound{Args: args, Type: column.ArrayOf(args[0].Type), Ordered: true, nullable: 1}
	return collecting(b, func() collector { return new(arrayCollector) }), nil
}

type arrayCollector struct{ length int32 }

func (c *arrayCollector) add(args *column.Chunk, out *column.Vector) error {
	out.Children[0].Append(args.Columns[0], column.AllRows(args.Len))
	c.length += int32(args.Len)
	return nil
}

func (c *arrayCollector) finish(out *column.Vector, row int) {
	end := int32(out.Children[0].Len)
	out.Spans[row], c.length = column.Span{Start: end - c.length, End: end}, 0
}

func bindCollect(_ function.Env, args []*expr.Expr) (*Bound, error) {
	counts := func(a *sortedValues, group int32, out *column.Vector, row int) error {
		defer closeList(out, row, out.Children[0].Len)
		for entry := range a.Ascend(group, nil) {
			appendCount(out, a.Value(entry), a.Count(entry))
		}
		return nil
	}
	result := column.MapOf(args[0].Type, column.Int.Type())
	return &Bound{Args: args, Type: result, new: inOrder(counts)}, nil
}

func bindListagg(env function.Env, args []*expr.Expr) (*Bound, error) {
	separator, ok := ",", len(args) == 1
	if len(args) == 2 {
		separator, ok = constant[string](args[1], column.String)
	}
	if !ok {
		return nil, nil
	}
	value, err := env.Cast(args[0], column.String.Type())
	b := &Bound{Name: fmt.Sprintf(" %q", separator), Args: []*expr.Expr{value}, Type: column.String.Type(), Ordered: true}
	b.new = func(mode Mode) Accumulator { return newListagg(mode, separator) }
	return b, err
}

// newListagg needs no collector, since it copies each value straight from its entry.
func newListagg(mode Mode, separator string) Accumulator {
	a, value := &valueBuffer{entryEncoder: entryEncoder{ordered: true}, mode: mode}, column.NewVector(column.String.Type(), 1)
	a.finish = func(group int32, out *column.Vector, row int) error {
		s := bufferScratches.Get().(*bufferScratch)
		defer bufferScratches.Put(s)
		joined := s.run[:0]
		a.rows(group, func(args []byte) bool {
			tuple.ReadValue(args, value, 0)
			joined = state.Extended(joined, len(args)+len(separator))[:len(joined)]
			joined = append(append(joined, value.Strings[0]...), separator...)
			return true
		})
		out.Strings[row], s.run = string(joined[:len(joined)-len(separator)]), joined
		return nil
	}
	return a
}

// bindJSON binds a function of 'null' or 'absent', perhaps a key, and a value.
func bindJSON(arity int, brackets string) binder {
	return func(env function.Env, args []*expr.Expr) (*Bound, error) {
		if len(args) != 1+arity || (arity == 2 && args[1].Type.Kind != column.String) {
			return nil, nil
		}
		onNull, _ := constant[string](args[0], column.String)
		b := &Bound{Name: " " + onNull, Args: args[1:], Type: column.String.Type(), Ordered: arity == 1, nullable: arity}
		return collecting(b, func() collector {
			return &jsonCollector{JSON: text.JSON{Zone: env.Zone}, brackets: brackets, keyed: arity == 2, skipsNulls: onNull == "absent"}
		}), nil
	}
}

// jsonCollector builds an array or, from keys that come in order, an object.
type jsonCollector struct {
	text.JSON
	brackets          string
	keyed, skipsNulls bool

	text    []byte // up to the closing bracket
	lastKey optional[string]
}

func (c *jsonCollector) finish(out *column.Vector, row int) {
	out.Strings[row] = column.AsString(append(c.text, c.brackets[1]))
	c.text, c.lastKey = nil, optional[string]{}
}

func (c *jsonCollector) add(args *column.Chunk, _ *column.Vector) error {
	if c.text == nil {
		c.text = []byte{c.brackets[0]}
	}
	keys, values := args.Columns[0], args.Columns[len(args.Columns)-1]
	for i := range args.Len {
		previous := c.lastKey
		if c.keyed && !keys.IsNull(i) {
			c.lastKey = optional[string]{keys.Strings[i], true}
		}
		if c.skipsNulls && values.IsNull(i) {
			continue
		}
		if len(c.text) > 1 {
			c.text = append(c.text, ',')
		}
		switch {
		case !c.keyed:
		case keys.IsNull(i):
			return errors.New("JSON_OBJECTAGG was given a NULL key; add FILTER (WHERE key IS NOT NULL)")
		case c.lastKey == previous:
			return fmt.Errorf("JSON_OBJECTAGG was given the key %s twice; aggregate by key first", text.Quote(keys.Strings[i]))
		default:
			c.text = append(c.Append(c.text, keys, i), ':')
		}
		c.text = c.Append(c.text, values, i)
	}
	return nil
}
