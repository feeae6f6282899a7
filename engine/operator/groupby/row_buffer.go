package groupby

import (
	"slices"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// rowBuffer holds, by key group, the rows that a worker does not pre-aggregate because few would meet their key again.
// They are aggregated later, a key group at a time, so that the groups which they touch stay in the cache.
type rowBuffer struct {
	input []column.Type
	read  []int // the columns that the calls read

	byKeyGroup [state.KeyGroups][]*page
	rows       int // since it was last emptied
	spare      []*page

	groups, sorted []int32
}

// page is up to a chunk of one key group's rows, with only the columns that are read.
type page struct {
	keys state.KeyList
	column.Chunk
	text column.Arena
}

func newRowBuffer(spec *Spec) rowBuffer {
	var read []int
	for _, call := range spec.Calls {
		if read = append(read, call.Args...); call.Filter != aggregate.NoFilter {
			read = append(read, call.Filter)
		}
		for _, key := range call.Order {
			read = append(read, key.Column)
		}
	}
	slices.Sort(read)
	return rowBuffer{input: spec.Input, read: slices.Compact(read)}
}

// add takes some rows of a chunk. keys has those of all its rows.
func (r *rowBuffer) add(c *column.Chunk, keys *state.Keys, rows []int32) {
	r.groups, r.sorted = keys.Groups(r.groups[:0]), column.Resized(r.sorted, len(rows))
	var ends [state.KeyGroups + 1]int32
	for _, row := range rows {
		ends[r.groups[row]+1]++
	}
	for group := range state.KeyGroups {
		ends[group+1] += ends[group]
	}
	for _, row := range rows {
		group := r.groups[row]
		r.sorted[ends[group]] = row
		ends[group]++
	}
	start := int32(0)
	for group, end := range ends[:state.KeyGroups] {
		for rows := r.sorted[start:end]; len(rows) > 0; {
			p := r.openPage(group)
			n := min(len(rows), column.ChunkRows-p.Len)
			p.append(c, keys, r.read, rows[:n])
			rows = rows[n:]
		}
		start = end
	}
	r.rows += len(rows)
}

// openPage returns a key group's last page, or a new one if that is full.
func (r *rowBuffer) openPage(group int) *page {
	pages, like := r.byKeyGroup[group], new(state.KeyList)
	if len(pages) > 0 {
		last := pages[len(pages)-1]
		if like = &last.keys; last.Len < column.ChunkRows {
			return last
		}
	}
	var p *page
	if last := len(r.spare) - 1; last >= 0 {
		p, r.spare = r.spare[last], r.spare[:last]
	} else {
		p = &page{Chunk: column.Chunk{Columns: make([]*column.Vector, len(r.input))}}
		for _, i := range r.read {
			p.Columns[i] = column.NewVector(r.input[i], column.ChunkRows)
		}
	}
	for _, i := range r.read {
		p.Columns[i].Reset(0)
	}
	p.keys.Reset(column.ChunkRows, like)
	p.text.Reset()
	p.Len, p.Weights, r.byKeyGroup[group] = 0, p.Weights[:0], append(pages, p)
	return p
}

func (p *page) append(c *column.Chunk, keys *state.Keys, read []int, rows []int32) {
	p.keys.Append(keys, rows)
	for _, i := range read {
		p.Columns[i].AppendOwned(c.Columns[i], rows, &p.text)
	}
	p.AppendWeights(c, rows)
}

// bytes estimates the memory that the rows take.
func (r *rowBuffer) bytes() (total int64) {
	const valueBytes = 8
	for _, pages := range &r.byKeyGroup {
		for _, p := range pages {
			total += p.keys.Bytes() + int64(valueBytes*p.Len*len(r.read))
		}
	}
	return total
}
