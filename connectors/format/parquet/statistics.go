package parquet

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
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
			return at == typed.Absent // a column that the file lacks is NULL, which passes no filter
		}
		return s.footer.excludes(group, s.footer.roots[at], f)
	})
}

// excludedNow returns a scan filter whose present bounds no row of a row group meets.
func (s *scan) excludedNow(group *meta.RowGroup) (engine.ScanFilter, bool) {
	for _, f := range s.scanFilters {
		for _, bound := range f.Bounds() {
			if s.footer.excludes(group, s.footer.roots[s.binding.Read[bound.Column]], bound) {
				return f, true
			}
		}
	}
	return engine.ScanFilter{}, false
}

func (ft *footer) excludes(group *meta.RowGroup, leaf *node, c engine.Comparison) bool {
	stats := &group.Columns[leaf.index].MetaData.Statistics
	if leaf.maxDefinition > 0 && stats.NullCount == group.NumRows {
		return !c.Null
	}
	bounds := ft.bounds(leaf, stats)
	return bounds != nil && !format.MayMatch(bounds, c) && (!c.Null || leaf.maxDefinition == 0 || stats.NullCount == 0 && ft.countedNulls()[leaf.index])
}

// nullCounts is the part of a footer that tells a count of no NULLs from no count, which the library's types cannot.
type nullCounts struct {
	RowGroups []struct {
		Columns []struct {
			MetaData struct {
				Statistics struct {
					NullCount thrift.Null[int64] `thrift:"3,optional"`
				} `thrift:"12,optional"`
			} `thrift:"3,optional"`
		} `thrift:"1,required"`
	} `thrift:"4,required"`
}

func (ft *footer) findCountedNulls(data []byte) []bool {
	var counts nullCounts
	_, err := unmarshal(data, &counts)
	counted := slices.Repeat([]bool{err == nil}, len(ft.leaves))
	for _, group := range counts.RowGroups {
		for i := range counted {
			counted[i] = counted[i] && i < len(group.Columns) && group.Columns[i].MetaData.Statistics.NullCount.Valid
		}
	}
	return counted
}

// minima returns a wanted column's minimum in each row group that has statistics for it, or nil if none has.
func (s *scan) minima(groups []meta.RowGroup, wanted int) (least *column.Vector) {
	at, _ := s.binding.Source(wanted)
	if at == typed.Absent || len(s.footer.roots[at].children) > 0 {
		return nil
	}
	leaf := s.footer.roots[at]
	for i := range groups {
		if bounds := s.footer.bounds(leaf, &groups[i].Columns[leaf.index].MetaData.Statistics); bounds != nil {
			least = cmp.Or(least, column.NewVector(bounds.Type, 0))
			least.Append(bounds, column.AllRows(1))
		}
	}
	if least == nil {
		return nil
	}
	return s.binding.Convert(wanted, least)
}

// bounds returns a vector of a leaf's minimum and maximum, or nil if the statistics cannot be used.
func (ft *footer) bounds(leaf *node, stats *meta.Statistics) *column.Vector {
	s, low, high := leaf.physical, stats.MinValue, stats.MaxValue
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
	bounds, _ := in.read(&plainDecoder{physicalType: s, data: data}, every(2)) // nil if they are not valid
	return bounds
}
