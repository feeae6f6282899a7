package function

import (
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/memlimit"
)

// lambdaKernel is a kernel that evaluates a lambda.
type lambdaKernel func(a *applier, c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector)

// applier evaluates a lambda for many elements at once, as the rows of a chunk.
type applier struct {
	program *expr.Program
	in      *column.Chunk // the parameters, then the captured values
	params  int

	owners   []int32 // for each row of in, the row of the call
	elements []int32 // for each row of in, the index of its element
	picked   []int32
	spare    *column.Vector
}

// apply evaluates the body once the parameters are set. An element that fails fails its row.
func (a *applier) apply(c *expr.Context, args []*column.Vector) *column.Vector {
	captured := a.in.Columns[a.params:]
	for i, v := range args[len(args)-len(captured):] {
		captured[i].Borrow(v, a.owners)
	}
	a.in.Len = len(a.owners)
	result, faults := a.program.EvalWithin(c, a.in, column.AllRows(a.in.Len))
	for _, fault := range faults {
		c.Fail(a.owners[fault.Row], fault.Err)
	}
	return result
}

// setElements sets the parameter at an index to the elements, and the next, if the lambda has it, to their positions.
func (a *applier) setElements(index int, list *column.Vector) {
	a.in.Columns[index].Borrow(list.Children[0], a.elements)
	if index+1 < a.params {
		positions := a.in.Columns[index+1]
		positions.Reset(len(a.elements))
		for i, element := range a.elements {
			positions.Ints[i] = int64(element-list.Spans[a.owners[i]].Start) + 1
		}
	}
}

// mapElements applies the lambda to the elements of args[0], a chunk at a time. emit returns, given the results, the
// values to append to out's arrays, and leaves in picked the rows of the chunk that they stand for.
func (a *applier) mapElements(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector, emit func(results *column.Vector) *column.Vector) {
	list, child, current := args[0], out.Children[0], int32(-1)
	atOnce := elementsAtOnce(args[1:])
	flush := func() {
		a.setElements(0, list)
		values, at := emit(a.apply(c, args)), int32(child.Len)
		for _, i := range a.picked {
			if row := a.owners[i]; row != current {
				current, out.Spans[row].Start = row, at
			}
			at++
			out.Spans[current].End = at
		}
		if child.Append(values, a.picked); elementCount(child) >= largeElements {
			memlimit.MustHaveRoom()
		}
		a.owners, a.elements = a.owners[:0], a.elements[:0]
	}
	for _, row := range rows {
		if out.Spans[row] = (column.Span{}); list.IsNull(int(row)) {
			out.SetNull(int(row))
			continue
		}
		for i := list.Spans[row].Start; i < list.Spans[row].End; i++ {
			if a.owners, a.elements = append(a.owners, row), append(a.elements, i); len(a.owners) == atOnce {
				flush()
			}
		}
	}
	if len(a.owners) > 0 {
		flush()
	}
}

// elementsAtOnce returns how many elements to evaluate together. Each result may be a copy of a captured list, so large ones allow fewer.
func elementsAtOnce(captured []*column.Vector) int {
	size := 1
	for _, v := range captured {
		size += elementCount(v)
	}
	return max(1, min(column.ChunkRows, maxValueElements/size))
}

func (a *applier) transform(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	a.mapElements(c, args, rows, out, func(results *column.Vector) *column.Vector {
		a.picked = column.AllRows(len(a.owners))
		return results
	})
}

func (a *applier) filter(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
	a.mapElements(c, args, rows, out, func(results *column.Vector) *column.Vector {
		a.picked = results.True(a.picked, column.AllRows(len(a.owners)))
		return a.in.Columns[0]
	})
}

// reduce takes one step of every row at a time. initial may be nil.
func (a *applier) reduce(c *expr.Context, args []*column.Vector, initial *column.Vector, rows []int32, out *column.Vector) {
	list := args[0]
	if a.spare == nil {
		a.spare = column.NewVector(out.Type, 0)
	}
	a.owners, a.elements = a.owners[:0], a.elements[:0]
	for _, row := range rows {
		if span := list.Spans[row]; list.IsNull(int(row)) || initial == nil && span.Len() == 0 {
			out.SetNull(int(row))
		} else {
			a.owners, a.elements = append(a.owners, row), append(a.elements, span.Start)
		}
	}
	states, taken := a.in.Columns[0], int32(0)
	if initial != nil {
		states.Gather(initial, a.owners)
	} else {
		states.Gather(list.Children[0], a.elements)
		taken = 1
	}
	for a.advance(states, taken, list, out); len(a.owners) > 0; a.advance(states, 1, list, out) {
		a.setElements(1, list)
		if states = a.apply(c, args); elementCount(states) >= largeElements {
			memlimit.MustHaveRoom()
		}
	}
}

// advance moves past the elements that were taken. Rows that have no more get their state as the result, and the others go on with it.
func (a *applier) advance(states *column.Vector, taken int32, list, out *column.Vector) {
	a.picked = a.picked[:0]
	for i, row := range a.owners {
		if next := a.elements[i] + taken; next < list.Spans[row].End {
			a.owners[len(a.picked)], a.elements[len(a.picked)] = row, next
			a.picked = append(a.picked, int32(i))
		} else {
			out.Set(int(row), states, i)
		}
	}
	a.owners, a.elements = a.owners[:len(a.picked)], a.elements[:len(a.picked)]
	a.spare.Gather(states, a.picked) // states may be the parameter itself
	a.spare, a.in.Columns[0] = a.in.Columns[0], a.spare
}
