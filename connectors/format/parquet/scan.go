package parquet

import (
	"slices"
	"sync"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

const (
	// A row group that is larger than largeLoad is cut into units of about sliceLoad, if it is cheap to start in its middle.
	largeLoad = 16 << 20
	sliceLoad = 4 << 20
	// minRowLoad keeps a batch from growing without bound where rows compress to nothing.
	minRowLoad = 32
	// maxUnitRows bounds a unit of a row group that only one worker can read.
	maxUnitRows = 1 << 21
)

// scan cuts a file into units: row groups, or slices of large ones.
type scan struct {
	file    format.File
	footer  *footer
	binding *typed.Binding
	filters []engine.Comparison
	leaves  []*node // those that are read
	// scanFilters know columns by their indexes in the binding's Read.
	scanFilters []engine.ScanFilter

	next        position
	rows, taken int64 // in the file, and in units so far

	mu   sync.Mutex
	idle []*reader // a few for each worker at most
}

func newScan(f format.File, schema format.Schema) (_ format.Units, err error) {
	s := &scan{file: f, filters: schema.Filters}
	if s.footer, err = readFooter(f); err != nil {
		return nil, err
	}
	if s.binding, err = typed.Bind(schema, s.footer.columns()); err != nil {
		return nil, err
	}
	for _, i := range s.binding.Read {
		s.footer.roots[i].eachLeaf(func(leaf *node) { s.leaves = append(s.leaves, leaf) })
	}
	s.scanFilters = s.usable(schema.ScanFilters)
	for i := range s.footer.RowGroups {
		s.rows += s.footer.RowGroups[i].NumRows
	}
	return s, nil
}

// usable returns the filters whose columns the file has. It returns none if a row might be rejected,
// because which rows a filter leaves out depends on timing, and an error must not.
func (s *scan) usable(filters []engine.ScanFilter) (usable []engine.ScanFilter) {
	if s.binding.Converts() {
		return nil
	}
	for _, f := range filters {
		f.Columns = xslices.Map(f.Columns, func(wanted int) int {
			at, _ := s.binding.Source(wanted)
			return slices.Index(s.binding.Read, at)
		})
		if !slices.Contains(f.Columns, -1) {
			usable = append(usable, f)
		}
	}
	return usable
}

// Next ignores the filters when it chooses a unit's bounds, so that they do not change the batches.
func (s *scan) Next(_ *engine.Batch, limit engine.Limit) (format.Unit, error) {
	if s.taken == s.rows {
		return format.Unit{Last: true}, nil
	}
	for s.next.row == s.footer.RowGroups[s.next.group].NumRows {
		s.next = position{group: s.next.group + 1}
	}
	from, group := s.next, &s.footer.RowGroups[s.next.group]
	rows, load := s.slice(group, from.row, limit)
	before := s.bytesTaken()
	s.next.row, s.taken = from.row+rows, s.taken+rows
	unit := format.Unit{Rows: rows, Bytes: s.bytesTaken() - before, Load: load, Last: s.taken == s.rows}
	rest := s.footer.RowGroups[from.group:]
	if s.next.row == group.NumRows {
		rest = rest[1:]
	}
	unit.Unread = func(wanted int) *column.Vector { return s.minima(rest, wanted) }
	if s.excludes(group) {
		return unit, nil
	}
	unit.Decode = func(_ engine.Task, in format.Input, emit func(*column.Chunk) error) error {
		if f, excluded := s.excludedNow(group); excluded {
			f.Skipped(rows)
			return nil
		}
		r := s.acquireReader(from)
		err := r.decode(from, rows, in, emit)
		if err == nil && !unit.Last { // a batch may have hundreds of small files, whose buffers would wait for its end
			s.releaseReader(r)
		}
		return err
	}
	return unit, nil
}

// bytesTaken returns the share of the file's size that corresponds to the rows taken so far.
func (s *scan) bytesTaken() int64 {
	return int64(float64(s.file.Size()) * float64(s.taken) / float64(s.rows))
}

// slice returns the size of the unit that starts at a row.
func (s *scan) slice(group *meta.RowGroup, row int64, limit engine.Limit) (rows, load int64) {
	var stored float64
	for _, leaf := range s.leaves {
		stored += float64(min(group.Columns[leaf.index].MetaData.TotalCompressedSize, s.file.Size()))
	}
	perRow := max(stored/float64(group.NumRows), minRowLoad)
	rows = min(group.NumRows-row, limit.Rows)
	switch {
	case perRow*float64(group.NumRows) <= largeLoad:
	case !slices.ContainsFunc(s.leaves, func(leaf *node) bool { return s.costlyToSeek(group, leaf) }):
		rows = min(rows, max(int64(sliceLoad/perRow), 1))
	case rows > maxUnitRows: // a full load ends the batch, so that the same reader continues in the next
		return maxUnitRows, limit.Bytes
	default: // a small load leaves room in the batch for other workers' row groups
		return rows, min(int64(perRow*float64(rows)), sliceLoad)
	}
	return rows, int64(perRow * float64(rows))
}

// costlyToSeek reports whether starting in the middle of a leaf would repeat much of another worker's work.
// Lists must be decoded to be skipped, and some writers put a whole column in one page.
func (s *scan) costlyToSeek(group *meta.RowGroup, leaf *node) bool {
	if leaf.maxRepetition > 0 {
		return true
	}
	pages, err := openPages(s.file, &group.Columns[leaf.index])
	for err == nil { // an error is dropped here, since the reader will report it in row order
		var p page
		if p, err = pages.next(); p.Type != meta.DictionaryPage || p.UncompressedPageSize > sliceLoad {
			return p.UncompressedPageSize > sliceLoad
		}
	}
	return false
}
