package join

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// keyer computes what an index knows one side's rows by on one path, a chunk at a time, for one worker.
type keyer struct {
	*condition
	access
	side                   Side
	filterProgram, program *expr.Program // the latter is of the bounds

	in *column.Chunk
	// rows are those that can have a pair on this path.
	rows    []int32
	scratch []int32

	hashes []uint64 // by row
	hashed bool
	value  []byte

	values    []ordinals // of each bound, by row
	isUnknown []bool     // by row, whether a bound could not be computed. It is empty if all could
	valued    []int32    // the rows without a NULL bound
	evaluated bool
	text      column.Arena
}

func newKeyer(c *condition, s Side, path int) *keyer {
	k := &keyer{condition: c, access: c.paths[path][s], side: s}
	if k.filter != nil {
		k.filterProgram = expr.Compile(k.filter)
	}
	k.program = expr.Compile(xslices.Map(k.bounds, func(b bound) *expr.Expr { return b.value })...)
	k.values = make([]ordinals, len(k.bounds))
	return k
}

// load sets k.rows. Of the chunk it needs only the columns that condition.reads lists.
func (k *keyer) load(in *column.Chunk) { k.loadRows(in, column.AllRows(in.Len)) }

func (k *keyer) loadRows(in *column.Chunk, rows []int32) {
	k.in, k.hashed, k.evaluated = in, false, false
	k.rows = k.matchable(k.side, in, rows, &k.scratch)
	if k.filter != nil {
		k.filterProgram.Load(in)
		k.rows = k.filterProgram.Select(0, k.rows)
	}
}

// onlyKey returns the first key's column.
func (k *keyer) onlyKey() *column.Vector { return k.in.Columns[k.keys[k.side][0]] }

// hash returns, by row, a word whose upper half is the hash of the row's keys.
func (k *keyer) hash() []uint64 {
	if !k.hashed {
		k.hashes, k.hashed = column.Resized(k.hashes, k.in.Len), true
		clear(k.hashes)
		for _, key := range k.keys[k.side] {
			k.mixIn(k.in.Columns[key])
		}
	}
	return k.hashes
}

func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word^0xA0761D6478BD642F, 0x9E3779B97F4A7C15)
	return (hi ^ lo) * 0xE7037ED1A0B428DB
}

// mixIn adds a column to the hashes. It leaves those of NULL rows as they are.
func (k *keyer) mixIn(v *column.Vector) {
	hashes, rows := k.hashes, k.rows
	if len(v.Nulls) > 0 {
		k.valued = v.NotNull(k.valued[:0], rows)
		rows, k.evaluated = k.valued, false
	}
	switch v.Type.Kind.Layout() {
	case column.Ints:
		mixInts(hashes, v.Ints, rows)
	case column.Floats:
		for _, row := range rows {
			hashes[row] = mix(hashes[row], tuple.FloatBits(v.Floats[row]))
		}
	case column.Decimals:
		for _, row := range rows {
			hashes[row] = mix(mix(hashes[row], v.Decimals[row].Lo), uint64(v.Decimals[row].Hi))
		}
	case column.Strings:
		for _, row := range rows {
			hashes[row] = mix(hashes[row], xxh3.HashString(v.Strings[row]))
		}
	default:
		for _, row := range rows {
			k.value = tuple.AppendValue(k.value[:0], v, int(row))
			hashes[row] = mix(hashes[row], xxh3.Hash(k.value))
		}
	}
}

//go:noinline
func mixInts(hashes []uint64, values []int64, rows []int32) {
	for _, row := range rows {
		hashes[row] = mix(hashes[row], uint64(values[row]))
	}
}

// evaluate sets k.values and k.isUnknown, and returns those of k.rows that have no NULL bound. A row whose
// bound fails is among them, so that the residual meets that fault if it would have without an index.
func (k *keyer) evaluate() []int32 {
	if len(k.bounds) == 0 {
		return k.rows
	} else if k.evaluated {
		return k.valued
	}
	k.program.Load(k.in)
	k.text.Reset()
	var vectors [2]*column.Vector
	for i := range k.bounds {
		vectors[i] = k.program.Eval(i, k.rows)
		k.values[i].set(vectors[i], k.rows, k.in.Len, &k.text)
	}
	k.isUnknown = k.isUnknown[:0]
	if faults := k.program.Faults(); len(faults) > 0 {
		k.isUnknown = column.Resized(k.isUnknown, k.in.Len)
		clear(k.isUnknown)
		for _, fault := range faults {
			k.isUnknown[fault.Row] = true
		}
	}
	k.valued, k.evaluated = append(k.valued[:0], k.rows...), true
	for _, v := range vectors[:len(k.bounds)] {
		if len(v.Nulls) == 0 {
			continue
		}
		kept := k.valued[:0]
		for _, row := range k.valued {
			if !v.Nulls[row] || k.unknown(row) {
				kept = append(kept, row)
			}
		}
		k.valued = kept
	}
	return k.valued
}

func (k *keyer) unknown(row int32) bool { return len(k.isUnknown) > 0 && k.isUnknown[row] }

// isNull reports whether a row that has been evaluated has a NULL bound.
func (k *keyer) isNull(row int32) bool {
	for i := range k.values {
		if nulls := k.values[i].nulls; len(nulls) > 0 && nulls[row] {
			return true
		}
	}
	return false
}
