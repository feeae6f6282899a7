package join

import (
	"cmp"
	"math"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/memlimit"
)

// store holds rows under rising ids, in pages that never change, so any number of workers may read it.
// Some ids are skipped, since a page need not be full.
type store struct {
	types   []column.Type
	columns []storedColumn
	pages   int
	end     int32 // is above every id
	bytes   int64
	coded   []codedColumn // by column; add discards them
}

// mostCopiedBytes bounds what is copied to fill a page up.
const mostCopiedBytes = 64 << 10

func newStore(types []column.Type) store {
	return store{types: types, columns: make([]storedColumn, len(types))}
}

// gather makes v hold one column of some rows. Its strings stay valid for ever.
func (s *store) gather(i int, v *column.Vector, ids []int32) {
	c := &s.columns[i]
	if len(ids) == 0 || c.hasNulls || v.Type.Kind.Layout() != column.Strings || !s.coded[i].gather(v, ids, c, s.end) {
		c.gather(v, ids)
	}
}

// read makes c hold some rows.
func (s *store) read(c *column.Chunk, ids []int32) *column.Chunk {
	c.Len = len(ids)
	for i, v := range c.Columns {
		s.gather(i, v, ids)
	}
	return c
}

// readColumns is read for only some columns. It leaves the others as they are.
func (s *store) readColumns(c *column.Chunk, columns []int, ids []int32) *column.Chunk {
	c.Len = len(ids)
	for _, i := range columns {
		s.gather(i, c.Columns[i], ids)
	}
	return c
}

// add appends pages, and tells placed the id of each one's first row. Small pages are merged through the writer.
func (s *store) add(pages []page, w *pageWriter, placed func(p *page, first int32)) {
	if len(pages) == 0 {
		return
	}
	if s.pages+len(pages) > math.MaxInt32/pageRows {
		panic(memlimit.ErrFull)
	}
	var group []page // are to become one page
	rows, bytes := int(s.end%pageRows), int64(0)
	if rows > 0 {
		group = append(group, s.removeLastPage(rows))
		bytes = group[0].bytes()
	}
	for i := range pages {
		p := &pages[i]
		if len(group) > 0 && (rows+p.rows > pageRows || bytes+p.bytes() > mostCopiedBytes) {
			s.addPage(s.merge(group, w))
			group, rows, bytes = group[:0], 0, 0
		}
		placed(p, int32(s.pages<<pageBits+rows))
		group, rows, bytes = append(group, *p), rows+p.rows, bytes+p.bytes()
	}
	s.addPage(s.merge(group, w))
	s.coded = make([]codedColumn, len(s.columns))
}

func (s *store) addPage(p page) {
	for i := range s.columns {
		s.columns[i].add(p.columns[i])
	}
	s.end, s.pages, s.bytes = int32(s.pages<<pageBits+p.rows), s.pages+1, s.bytes+p.bytes()
}

func (s *store) removeLastPage(rows int) page {
	s.pages--
	p := page{rows: rows}
	for i := range s.columns {
		c := &s.columns[i]
		p.columns, c.pages = append(p.columns, c.pages[s.pages]), c.pages[:s.pages]
	}
	s.bytes -= p.bytes()
	return p
}

// merge returns one page with the values of several.
func (s *store) merge(pages []page, w *pageWriter) page {
	if len(pages) == 1 {
		return pages[0]
	}
	c := column.NewChunk(s.types)
	for _, p := range pages {
		for i, v := range c.Columns {
			var alone storedColumn
			alone.add(p.columns[i])
			alone.gather(v, column.AllRows(p.rows))
		}
		w.write(c, column.AllRows(p.rows), nil)
	}
	return w.take()[0]
}

func (p *page) bytes() (total int64) {
	for i := range p.columns {
		total += p.columns[i].bytes(p.rows)
	}
	return total
}

// valueRange returns bounds on a column of integers, among the rows from one id to another, both included.
func (s *store) valueRange(i int, first, last int32) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, page := range s.columns[i].pages[first>>pageBits : last>>pageBits+1] {
		least, greatest = min(least, page.words.least), max(greatest, page.greatest)
	}
	return least, greatest
}

// compare orders two rows by their values, in some way that does not depend on where they are stored.
func (s *store) compare(a, b int32) (order int) {
	for i := 0; order == 0 && i < len(s.columns); i++ {
		x, y := s.columns[i].pageOf(a), s.columns[i].pageOf(b)
		switch layout := s.types[i].Kind.Layout(); {
		case x.isNull(a) && y.isNull(b):
		case x.isNull(a):
			order = -1
		case y.isNull(b):
			order = 1
		case layout == column.Decimals:
			order = cmp.Or(cmp.Compare(x.highs.at(a), y.highs.at(b)), cmp.Compare(x.words.at(a), y.words.at(b)))
		case layout == column.Floats:
			order = cmp.Compare(math.Float64frombits(uint64(x.words.at(a))), math.Float64frombits(uint64(y.words.at(b))))
		case layout == column.Ints || layout == column.Bools:
			order = cmp.Compare(x.words.at(a), y.words.at(b))
		default:
			order = strings.Compare(x.stringAt(a), y.stringAt(b))
		}
	}
	return order
}
