package parquet

import (
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// position identifies a row of a file.
type position struct {
	group int
	row   int64
}

// reader reads the wanted columns of a file, for one worker at a time. It only moves forward in a row group.
type reader struct {
	scan    *scan
	columns []*columnReader
	// loaded has the columns that have been read of the present chunk. Each holds only the selected rows.
	loaded   column.Chunk
	selected []int32
	selector *engine.Selector
	output   *typed.Output
	at       position
	step     int // how many rows to read at once
}

func (s *scan) newReader() *reader {
	r := &reader{scan: s, selector: engine.NewSelector(s.scanFilters), output: s.binding.NewOutput(), at: position{group: -1}}
	for _, i := range s.binding.Read {
		r.columns = append(r.columns, newColumnReader(s.footer.roots[i]))
	}
	r.loaded.Columns = make([]*column.Vector, len(r.columns))
	return r
}

// acquireReader returns the idle reader that is closest to a position without being past it, or else a new one.
func (s *scan) acquireReader(at position) *reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	var best *reader
	for _, r := range s.idle {
		if !at.before(r.at) && (best == nil || best.at.before(r.at)) {
			best = r
		}
	}
	if best == nil {
		return s.newReader()
	}
	s.idle = slices.DeleteFunc(s.idle, func(r *reader) bool { return r == best })
	return best
}

func (s *scan) releaseReader(r *reader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, r)
}

func (p position) before(q position) bool {
	return p.group < q.group || p.group == q.group && p.row < q.row
}

// decode emits the given number of rows from a position on. After an error the reader must be discarded.
func (r *reader) decode(from position, rows int64, in format.Input, emit func(*column.Chunk) error) error {
	group := &r.scan.footer.RowGroups[from.group]
	if r.at.group != from.group {
		if err := r.open(group); err != nil {
			return err
		}
	}
	end := from.row + rows
	for r.at = from; r.at.row < end; {
		n := int(min(end-r.at.row, int64(r.step)))
		err := r.read(n)
		if err == nil && len(r.selected) > 0 {
			err = r.output.Emit(r.loaded.Columns, r.selected, in.Position+r.at.row-from.row, in, emit)
		}
		r.at.row += int64(n)
		if err != nil {
			return err
		}
	}
	if end == group.NumRows {
		for _, c := range r.columns {
			c.close()
		}
	}
	return nil
}

func (r *reader) open(group *meta.RowGroup) error {
	r.step = column.ChunkRows
	for _, c := range r.columns {
		if err := c.open(r.scan.file, group); err != nil {
			return format.InColumn(c.Name, err)
		}
		r.step = min(r.step, c.step)
	}
	return nil
}

// read selects among the next n rows. It decodes each filter's columns for the rows that have passed so far, and the other columns
// last. If no row passes, they are left behind, and catch up later by skipping, often without reading whole pages.
func (r *reader) read(n int) error {
	clear(r.loaded.Columns)
	r.selected, r.loaded.Len = append(r.selected[:0], column.AllRows(n)...), n
	passed := column.AllRows(n) // of the selected rows
	for _, test := range r.selector.Next() {
		for _, i := range test.Columns {
			if r.loaded.Columns[i] == nil {
				passed = r.narrow(passed)
				if err := r.load(i, n); err != nil {
					return err
				}
			}
		}
		if passed = test.Keep(&r.loaded, passed); len(passed) == 0 {
			r.selected = r.selected[:0]
			return nil
		}
	}
	r.narrow(passed)
	for i, v := range r.loaded.Columns {
		if v == nil {
			if err := r.load(i, n); err != nil {
				return err
			}
		}
	}
	return nil
}

// narrow keeps only some of the selected rows, and returns their new indexes.
func (r *reader) narrow(passed []int32) []int32 {
	if len(passed) == len(r.selected) {
		return passed
	}
	for i, v := range r.loaded.Columns {
		if v != nil {
			r.loaded.Columns[i] = r.columns[i].narrowed(v, passed)
		}
	}
	for i, row := range passed {
		r.selected[i] = r.selected[row]
	}
	r.selected, r.loaded.Len = r.selected[:len(passed)], len(passed)
	return column.AllRows(len(passed))
}

func (r *reader) load(i, n int) (err error) {
	c := r.columns[i]
	if r.loaded.Columns[i], err = c.read(r.at.row, selection{n, r.selected}); err != nil {
		return format.InColumn(c.Name, err)
	}
	return nil
}
