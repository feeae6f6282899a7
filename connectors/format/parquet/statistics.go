package parquet

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// excludes reports whether a row group is known to have no row that meets all the filters.
func (s *scan) excludes(group *meta.RowGroup) bool {
	return slices.ContainsFunc(s.filters, func(f engine.Comparison) bool {
		at, unchanged := s.binding.Source(f.Column)
		if !unchanged {
			return at == typed.Absent // and so NULL
		}
		leaf := s.footer.roots[at]
		chunk := &group.Columns[leaf.index].MetaData
		if leaf.defined > 0 && chunk.Statistics.NullCount == group.NumRows {
			return true
		}
		bounds := s.footer.bounds(leaf, &chunk.Statistics)
		return bounds != nil && !admits(bounds, f)
	})
}

// bounds returns two rows between which a leaf's values lie, or nil if the statistics do not tell.
func (ft *footer) bounds(leaf *node, stats *meta.Statistics) *column.Vector {
	s, low, high := leaf.storage, stats.MinValue, stats.MaxValue
	if ordered := leaf.index < len(ft.ColumnOrders) && ft.ColumnOrders[leaf.index].Value != nil; !ordered || high == nil {
		// The older fields compare as signed, whatever the logical type.
		if low, high = stats.Min, stats.Max; !s.kind.IsInteger() || leaf.unsigned {
			return nil
		}
	}
	var data []byte
	switch {
	case low == nil || len(high) == 0 || s.Type == meta.Int96 || s.Type == meta.Boolean:
		return nil
	case s.Type == meta.ByteArray:
		for _, bound := range [...][]byte{low, high} {
			data = append(binary.LittleEndian.AppendUint32(data, uint32(len(bound))), bound...)
		}
	case len(low) == s.size && len(high) == s.size:
		data = slices.Concat(low, high)
	}
	in := newInterpreter(leaf)
	bounds, _ := in.read(&plain{storage: s, data: data}, 2) // nil if they are not valid
	return bounds
}

// admits reports whether a value within the bounds may meet a filter.
func admits(bounds *column.Vector, f engine.Comparison) bool {
	// Statistics leave out NaN, which SQL sorts above every number.
	mayBeNaN := bounds.Type.Kind.Layout() == column.Floats
	if mayBeNaN && (slices.ContainsFunc(bounds.Floats, math.IsNaN) || slices.ContainsFunc(f.Values.Floats, math.IsNaN)) {
		return true
	}
	for i := range f.Values.Len {
		low, high := compare(bounds, 0, f.Values, i), compare(bounds, 1, f.Values, i)
		if f.Less && low < 0 || f.Equal && low <= 0 && high >= 0 || f.Greater && (high > 0 || mayBeNaN) {
			return true
		}
	}
	return false
}

func compare(a *column.Vector, i int, b *column.Vector, j int) int {
	switch a.Type.Kind.Layout() {
	case column.Ints:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case column.Floats:
		return cmp.Compare(a.Floats[i], b.Floats[j])
	case column.Decimals:
		return a.Decimals[i].Compare(b.Decimals[j])
	}
	return cmp.Compare(a.Strings[i], b.Strings[j])
}
