package parquet

import (
	"encoding/binary"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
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
		return bounds != nil && !format.Admits(bounds, f)
	})
}

// bounds returns two rows between which a leaf's values lie, or nil if the statistics do not tell.
func (ft *footer) bounds(leaf *node, stats *meta.Statistics) *column.Vector {
	s, low, high := leaf.storage, stats.MinValue, stats.MaxValue
	if ordered := leaf.index < len(ft.ColumnOrders) && ft.ColumnOrders[leaf.index].Value != nil; !ordered || high == nil {
		// The older fields compare as signed, whatever the logical type.
		low, high = stats.Min, stats.Max
		if !s.kind.IsInteger() || leaf.unsigned {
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
