package parquet

import "github.com/streamsql/streamsql/engine/column"

// assemble gives a vector, whose leaves have been read, its shape from the levels of the first of
// them. It returns the leaves that follow the node's, and whether the node's agree with each other.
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
	if leaf.defined == 0 {
		v.Len = leaf.out.Len
		return v.Len
	}
	for i, level := range leaf.definition {
		if level >= n.present && (leaf.repeats == 0 || leaf.repetition[i] <= n.repeats) {
			v.Nulls = append(v.Nulls, level < n.defined)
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
		if level >= n.present && repetition <= n.repeats {
			spans, nulls = append(spans, column.Span{Start: elements, End: elements}), append(nulls, level < n.defined)
		}
		if level > n.defined && repetition <= n.repeats+1 {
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
