package session

import (
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
)

// notNullSink fails a query that would write NULL to a column that takes none.
type notNullSink struct {
	engine.Sink
	table    string
	fields   []column.Field
	required []int
}

// enforcingNotNull guards a sink of some of a table's fields. As in Flink, a primary key is NOT NULL.
func (o *object) enforcingNotNull(sink engine.Sink, fields []column.Field) engine.Sink {
	st := o.table()
	required, _ := keyOf(st, fields) // CREATE has checked it
	for i, f := range fields {
		if slices.ContainsFunc(st.Columns, func(c ast.Column) bool { return c.Name.Name == f.Name && c.Type != nil && c.Type.NotNull }) {
			required = append(required, i)
		}
	}
	return notNullSink{sink, o.name, fields, required}
}

func (s notNullSink) NewEncoder() engine.Encoder {
	encode := s.Sink.NewEncoder()
	return func(dst []byte, c *column.Chunk) ([]byte, error) {
		for _, i := range s.required {
			if nulls := c.Columns[i].Nulls; slices.Contains(nulls[:min(c.Len, len(nulls))], true) {
				return dst, fmt.Errorf("column %s of %s cannot be NULL; leave such rows out with WHERE, or give a value with COALESCE",
					s.fields[i].Name, s.table)
			}
		}
		return encode(dst, c)
	}
}
