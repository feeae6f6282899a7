package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// nestedConversion casts each child of an ARRAY, a MAP or a ROW. It returns nil if one has no cast.
func (s *builder) nestedConversion(from, to column.Type) *expr.Impl {
	casts := make([]*expr.Expr, len(from.Fields))
	for i, f := range from.Fields {
		inner := &builder{Env: s.Env, exact: s.exact}
		if casts[i] = inner.cast(expr.NewColumn(i, f.Name, f.Type), to.Fields[i].Type); inner.err != nil {
			return nil
		}
	}
	return perWorker(func() kernel {
		n := &nestedCast{program: expr.Compile(casts...), children: column.NewChunk(column.TypesOf(from.Fields))}
		return n.cast
	}).impl()
}

// nestedCast gathers the children of the selected rows into a chunk, and casts that.
type nestedCast struct {
	program  *expr.Program
	children *column.Chunk
	picked   []int32 // for each row of children, its index in the argument's children
	owners   []int32 // for each row of children, the row of the argument that holds it
}

func (n *nestedCast) cast(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	n.pick(args[0], rows, out)
	n.children.Gather(&column.Chunk{Columns: args[0].Children}, n.picked)
	n.program.Load(n.children)
	all := column.AllRows(len(n.picked))
	for i, child := range out.Children {
		cast := n.program.Eval(i, all)
		cast.Own(&c.Arena) // the inner program's strings are overwritten when it is next loaded
		if out.Type.Kind == column.Row {
			child.Scatter(rows, cast, all)
		} else {
			child.Append(cast, all)
		}
	}
	for _, fault := range n.program.Faults() {
		c.Fail(n.owners[fault.Row], fault.Err)
	}
}

func (n *nestedCast) pick(v *column.Vector, rows []int32, out *column.Vector) {
	n.picked, n.owners = n.picked[:0], n.owners[:0]
	if v.Type.Kind == column.Row {
		n.picked, n.owners = append(n.picked, rows...), append(n.owners, rows...)
		return
	}
	for _, row := range rows {
		span, start := v.Spans[row], int32(out.Children[0].Len+len(n.picked))
		out.Spans[row] = column.Span{Start: start, End: start + span.End - span.Start}
		for i := span.Start; i < span.End; i++ {
			n.picked, n.owners = append(n.picked, i), append(n.owners, row)
		}
	}
}
