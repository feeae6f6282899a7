package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// targetEntries is about how many list elements a chunk should hold, so that long lists are read a few rows at a time.
const targetEntries = 1 << 16

// columnReader reads one of a table's columns.
type columnReader struct {
	*node
	out    *column.Vector
	leaves []*leafReader     // in depth-first order
	next   int64             // the row that the leaves are at
	step   int               // how many rows to read at once
	copies [2]*column.Vector // of some rows, used in turn
}

func newColumnReader(root *node) *columnReader {
	c := &columnReader{node: root, out: column.NewVector(root.Type, 0)}
	c.addLeaves(root, c.out)
	return c
}

func (c *columnReader) addLeaves(n *node, out *column.Vector) {
	if len(n.children) == 0 {
		c.leaves = append(c.leaves, newLeafReader(n, out, n != c.node))
	}
	for i, child := range n.children {
		c.addLeaves(child, out.Children[i])
	}
}

// open starts on a row group that has rows.
func (c *columnReader) open(f format.File, group *meta.RowGroup) error {
	c.next, c.step = 0, column.ChunkRows
	for _, leaf := range c.leaves {
		if err := leaf.open(f, group); err != nil {
			return err
		}
		perRow := max(leaf.inChunk/group.NumRows, 1)
		c.step = min(c.step, int(max(targetEntries/perRow, 1)))
	}
	return nil
}

// close releases the row group's pages.
func (c *columnReader) close() {
	for _, leaf := range c.leaves {
		leaf.close()
	}
}

// read returns some of the rows that start at from, which must not be before c.next.
func (c *columnReader) read(from int64, rows selection) (*column.Vector, error) {
	decoded := rows
	if len(c.children) > 0 { // whose levels are only understood whole
		decoded = every(rows.of)
	}
	for _, leaf := range c.leaves {
		if err := leaf.skip(from-c.next, c.step); err != nil {
			return nil, err
		}
		if err := leaf.read(decoded); err != nil {
			return nil, err
		}
	}
	c.next = from + int64(rows.of)
	if _, agreed := assemble(c.node, c.out, c.leaves); !agreed || c.out.Len != len(decoded.picked) {
		return nil, damaged("its parts disagree on its shape")
	}
	if c.out.Len > len(rows.picked) {
		return c.narrowed(c.out, rows.picked), nil
	}
	return c.out, nil
}

// narrowed returns some rows of what read or narrowed last returned.
func (c *columnReader) narrowed(v *column.Vector, rows []int32) *column.Vector {
	c.copies[0], c.copies[1] = c.copies[1], c.copies[0]
	if c.copies[0] == nil {
		c.copies[0] = column.NewVector(c.Type, 0)
	}
	c.copies[0].Gather(v, rows)
	return c.copies[0]
}

// assemble rebuilds a nested vector's NULLs and spans from the levels of its first leaf, once all its leaves have been
// read. It returns the leaves after the node's own, and whether the node's leaves agree on the lengths.
func assemble(n *node, v *column.Vector, leaves []*leafReader) (rest []*leafReader, agreed bool) {
	if len(n.children) == 0 {
		return leaves[1:], true
	}
	var elements int
	if n.Type.Kind == column.Row {
		elements = shapeRows(n, v, leaves[0])
	} else {
		elements = shapeLists(n, v, leaves[0])
	}
	for i, child := range n.children {
		if leaves, agreed = assemble(child, v.Children[i], leaves); !agreed || v.Children[i].Len != elements {
			return nil, false
		}
	}
	return leaves, true
}

// shapeRows returns the number of rows.
func shapeRows(n *node, v *column.Vector, leaf *leafReader) int {
	v.Nulls = v.Nulls[:0]
	if leaf.maxDefinition == 0 {
		v.Len = leaf.out.Len
		return v.Len
	}
	for i, level := range leaf.definition {
		if level >= n.minDefinition && (leaf.maxRepetition == 0 || leaf.repetition[i] <= n.maxRepetition) {
			v.Nulls = append(v.Nulls, level < n.maxDefinition)
		}
	}
	v.Len = len(v.Nulls)
	return v.Len
}

// shapeLists returns the number of elements, or -1 if one comes before any list.
func shapeLists(n *node, v *column.Vector, leaf *leafReader) int {
	spans, nulls, elements := v.Spans[:0], v.Nulls[:0], int32(0)
	for i, level := range leaf.definition {
		repetition := leaf.repetition[i]
		if level >= n.minDefinition && repetition <= n.maxRepetition {
			spans, nulls = append(spans, column.Span{Start: elements, End: elements}), append(nulls, level < n.maxDefinition)
		}
		if level > n.maxDefinition && repetition <= n.maxRepetition+1 {
			if len(spans) == 0 {
				return -1
			}
			elements++
			spans[len(spans)-1].End = elements
		}
	}
	v.Spans, v.Nulls, v.Len = spans, nulls, len(spans)
	return int(elements)
}
