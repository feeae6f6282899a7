package join

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// keyFilter tells the scan upstream of one side which keys the other side has, once that has them all.
type keyFilter struct {
	engine.RuntimeFilter
	isSet bool
}

func (f *keyFilter) offer(s Side, keys []int) []*engine.RuntimeFilter {
	if len(keys) == 0 {
		return nil
	}
	f.Parent, f.Columns = int(s), keys
	return []*engine.RuntimeFilter{&f.RuntimeFilter}
}

// set makes the filter pass the keys of a table that will get no more rows.
func (f *keyFilter) set(b *engine.Batch, t *table) error {
	if f.isSet || !f.Attached() || b.Exhausted {
		return nil
	}
	x := t.index
	if err := x.update(b, t, t.end); err != nil {
		return err
	}
	types, all := xslices.Pick(t.types, x.keys[x.side]), xslices.Range(0, len(f.Columns))
	onKeys, runs := newCondition([2][]column.Type{types, types}, [2][]int{all, all}, x.nullsMatch, nil), slices.Clone(x.byPath[0].runs)
	f.isSet = true
	f.Set(&engine.Condition{Bounds: t.keyBounds(), NewTest: func() engine.RowTest {
		return (&keyTest{keyer: newKeyer(onKeys, Left, 0), runs: runs}).keep
	}})
	return nil
}

// keyBounds returns the range of each key that is an integer or a time.
func (t *table) keyBounds() (bounds []engine.Comparison) {
	for k, key := range t.index.keys[t.index.side] {
		if t.types[key].Kind.Layout() != column.Ints || t.index.nullsMatch[k] {
			continue
		}
		least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
		if t.end > 0 {
			least, greatest = t.valueRange(key, 0, t.end-1)
		}
		bounds = append(bounds,
			engine.Comparison{Column: k, Equal: true, Greater: true, Values: column.VectorOf(t.types[key], least)},
			engine.Comparison{Column: k, Equal: true, Less: true, Values: column.VectorOf(t.types[key], greatest)})
	}
	return bounds
}

// keyTest is one worker's engine.RowTest.
type keyTest struct {
	*keyer
	runs []*run
	kept []int32
}

func (t *keyTest) keep(c *column.Chunk, rows []int32) []int32 {
	t.loadRows(c, rows)
	t.kept = t.kept[:0]
	for _, r := range t.runs {
		t.kept = r.mayHave(t.kept, t.keyer)
	}
	if len(t.runs) > 1 {
		slices.Sort(t.kept)
		t.kept = slices.Compact(t.kept)
	}
	return t.kept
}

// mayHave appends those of the keyer's rows whose keys the run may have. It reads only the directory.
func (r *run) mayHave(dst []int32, k *keyer) []int32 {
	had := len(dst)
	dst = column.Resized(dst, had+len(k.rows))
	kept, directory, count := dst[had:], r.directory, uint64(0)
	if r.dense {
		keys, least, limit := k.onlyKey().Ints, r.least, r.limit
		for _, row := range k.rows {
			code := min(uint64(keys[row]-least), limit)
			kept[count] = row
			count += directory[code>>5] >> (code & 31) & 1
		}
	} else {
		hashes, shift := k.hash(), r.shift&63
		for _, row := range k.rows {
			code := codeOf(hashes[row])
			kept[count] = row
			count += (filterBits(code)&^directory[uint64(code)>>shift] - 1) >> 63
		}
	}
	return dst[:had+int(count)]
}
