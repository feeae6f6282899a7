package join

import (
	"math"
	"slices"
	"unsafe"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/xslices"
)

// keyFilter tells the scan upstream of one side which keys the other side has, once that has them all.
type keyFilter struct {
	// filters has one for each column of the key and then, if those are several, one for the whole key.
	// One column's is cheaper to test, saves decoding the others, and reaches a scan that lacks them.
	filters []*engine.RuntimeFilter
	isSet   bool
}

func (f *keyFilter) offer(s Side, keys []int) []*engine.RuntimeFilter {
	for k := range keys {
		f.filters = append(f.filters, &engine.RuntimeFilter{Parent: int(s), Columns: keys[k : k+1]})
	}
	if len(keys) > 1 {
		f.filters = append(f.filters, &engine.RuntimeFilter{Parent: int(s), Columns: keys})
	}
	return f.filters
}

// set makes the filters pass the keys of a table that will get no more rows.
func (f *keyFilter) set(b *engine.Batch, t *table) error {
	if f.isSet || !slices.ContainsFunc(f.filters, (*engine.RuntimeFilter).Attached) || b.Exhausted {
		return nil
	}
	x := t.index
	if err := x.update(b, t, t.end); err != nil {
		return err
	}
	f.isSet = true
	keys, runs := xslices.Range(0, len(x.keys[x.side])), slices.Clone(x.byPath[0].runs)
	for k, filter := range f.filters {
		isWhole := k == len(f.filters)-1
		if !filter.Attached() {
			continue
		}
		if len(filter.Columns) == 1 && (!isWhole || len(runs) != 1 || !runs[0].dense) {
			if values := t.bitmapOf(k); values != nil {
				filter.Set(t.keyCondition(keys[k:k+1], []*run{values}))
				continue
			}
		}
		if isWhole {
			filter.Set(t.keyCondition(keys, runs))
		}
	}
	return nil
}

// keyCondition returns the test of whether some runs may have a row's values of some of the keys.
func (t *table) keyCondition(keys []int, runs []*run) *engine.Condition {
	x, all := t.index, xslices.Range(0, len(keys))
	types := xslices.Pick(t.types, xslices.Pick(x.keys[x.side], keys))
	onKeys := newCondition([2][]column.Type{types, types}, [2][]int{all, all}, xslices.Pick(x.nullsMatch, keys), nil)
	return &engine.Condition{Bounds: t.keyBounds(keys), NewTest: func() engine.RowTest {
		return (&keyTest{keyer: newKeyer(onKeys, Left, 0), runs: runs}).keep
	}}
}

// isRanged reports whether a key is an integer or a time, whose NULL matches nothing.
func (t *table) isRanged(k int) bool {
	return t.types[t.index.keys[t.index.side][k]].Kind.Layout() == column.Ints && !t.index.nullsMatch[k]
}

// bitmapOf returns a dense run of a key's values that has only its bits, or nil if their range is too wide.
func (t *table) bitmapOf(k int) *run {
	const widest = 1 << 23
	key := t.index.keys[t.index.side][k]
	if !t.isRanged(k) || t.end == 0 {
		return nil
	}
	least, greatest := t.valueRange(key, 0, t.end-1)
	if uint64(greatest-least) >= widest {
		return nil
	}
	r, values := &run{dense: true, least: least, limit: uint64(greatest-least) + 1}, column.NewVector(t.types[key], 0)
	r.directory = state.Grown(r.directory, int(r.limit>>5)+1)
	var rows []int32
	for ids := range slices.Chunk(t.liveRows(0), pageRows) {
		t.gather(key, values, ids)
		rows = values.NotNull(rows[:0], column.AllRows(len(ids)))
		for _, row := range rows {
			code := uint64(values.Ints[row] - least)
			r.directory[code>>5] |= 1 << (code & 31)
		}
	}
	return r
}

// keyBounds returns the range of each of some keys that has one.
func (t *table) keyBounds(keys []int) (bounds []engine.Comparison) {
	for i, k := range keys {
		if !t.isRanged(k) {
			continue
		}
		key := t.index.keys[t.index.side][k]
		least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
		if t.end > 0 {
			least, greatest = t.valueRange(key, 0, t.end-1)
		}
		bounds = append(bounds,
			engine.Comparison{Column: i, Equal: true, Greater: true, Values: column.VectorOf(t.types[key], least)},
			engine.Comparison{Column: i, Equal: true, Less: true, Values: column.VectorOf(t.types[key], greatest)})
	}
	return bounds
}

// keyTest is one worker's engine.RowTest. It reads only the directories of the runs.
type keyTest struct {
	*keyer
	runs  []*run
	found []bool // by row
	kept  []int32
}

func (t *keyTest) keep(c *column.Chunk, rows []int32) []int32 {
	t.loadRows(c, rows)
	t.found = column.Resized(t.found, c.Len)
	clear(t.found)
	found := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(t.found))), c.Len)
	for _, r := range t.runs {
		if r.dense {
			r.markDense(found, t.onlyKey().Ints, t.rows)
		} else {
			r.markHashed(found, t.hash(), t.rows)
		}
	}
	t.kept = column.Where(t.kept, t.rows, t.found, true)
	return t.kept
}

// These set found to 1 for the rows whose keys the run may have. Each is out of line, where it has the registers to itself.

//go:noinline
func (r *run) markDense(found []byte, keys []int64, rows []int32) {
	directory, least, limit := r.directory, r.least, r.limit
	keys = keys[:len(found)]
	words := unsafe.Pointer(unsafe.SliceData(directory[:limit>>5+1]))
	has := func(key int64) byte {
		code := denseCode(key, least, limit)
		return byte(uint32(*(*uint64)(unsafe.Add(words, code>>5*8))) >> (code & 31) & 1)
	}
	if len(rows) == len(keys) {
		for row, key := range keys {
			found[row] |= has(key)
		}
		return
	}
	for _, row := range rows {
		found[row] |= has(keys[row])
	}
}

//go:noinline
func (r *run) markHashed(found []byte, hashes []uint64, rows []int32) {
	directory, shift := r.directory, r.shift&63
	hashes = hashes[:len(found)]
	for _, row := range rows {
		code := codeOf(hashes[row])
		found[row] |= byte((filterBits(code)&^directory[uint64(code)>>shift] - 1) >> 63)
	}
}
