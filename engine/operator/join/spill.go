package join

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// Partitioning implements spill.Spillable. Each side is a family. A row needs the other side's rows, and its own side's only to find its equal.
func (op *joiner) Partitioning() (spill.Partitioning, bool) {
	partitioning, keyed := ByKeys([2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch)
	partitioning.Packed = true
	for s := range op.sides {
		needs := []int{1 - s}
		if op.sides[s].namesByValue() {
			needs = append(needs, s)
		}
		partitioning.Needs = append(partitioning.Needs, needs)
	}
	return partitioning, keyed
}

// Spawn implements spill.Spillable.
func (op *joiner) Spawn() spill.Spillable { return New(op.Spec).(*joiner) }

// Horizons implements spill.Spillable.
func (op *joiner) Horizons(b *engine.Batch, side int) state.Times {
	return state.Times{op.horizon(b, Side(side)), engine.BeginningOfTime}
}

// Partitioning implements spill.Spillable.
func (op *lookupJoiner) Partitioning() (spill.Partitioning, bool) {
	partitioning, keyed := ByKeys([2][]int{op.Left.Keys, op.Right.Keys}, op.NullsMatch)
	partitioning.Packed = true
	return partitioning, keyed
}

// Spawn implements spill.Spillable.
func (op *lookupJoiner) Spawn() spill.Spillable {
	spawned := NewLookup(op.LookupSpec).(*lookupJoiner)
	if op.countsEqual {
		spawned.makeTable(true)
	}
	return spawned
}

// Horizons implements spill.Spillable.
func (*lookupJoiner) Horizons(*engine.Batch, int) state.Times { return state.NoHorizons }

// exportedRows lists each table's rows by key group.
type exportedRows struct {
	once    sync.Once
	err     error
	byGroup [2][state.KeyGroups]keyedRows
}

// keyedRows has the ids of some rows, and the codes of their keys.
type keyedRows struct {
	ids   []int32
	codes []uint32
}

// Export implements spill.Spillable. Each table is a family.
func (d *tables[S]) Export(b *engine.Batch, task engine.Task, families []state.Export) error {
	x := &d.exported
	x.once.Do(func() {
		x.err = d.begin(b) // which moves loaded rows to the tables
		for i, t := range d.all {
			e := &rowEncoder{chunk: column.NewChunk(t.types)}
			for ids := range slices.Chunk(t.liveRows(0), pageRows) {
				for row, key := range e.keys(t, ids) {
					rows := &x.byGroup[i][state.KeyGroup(key)]
					rows.ids, rows.codes = append(rows.ids, ids[row]), append(rows.codes, state.Code(key))
				}
			}
		}
	})
	var record []byte
	for i, t := range d.all {
		e, codes := &rowEncoder{chunk: column.NewChunk(t.types)}, x.byGroup[i][task.Part].codes
		for ids := range slices.Chunk(x.byGroup[i][task.Part].ids, pageRows) {
			for row, encoded := range e.tuples(t, ids) {
				due := state.NoTimes
				if t.hasTime || t.hasTTL {
					due[0] = t.timeOf(ids[row])
				}
				record = t.appendExported(record[:0], ids[row], encoded)
				families[i].Append(record, codes[row], due)
			}
			codes = codes[len(ids):]
		}
	}
	return x.err
}

// An exported row is a word of flags below the length of its tuple, the tuple, and then a varint for each flag that is set.
const (
	hasCount = 1 << iota
	hasMatches
	hasLastUse
	exportFlags = iota
)

func (t *table) appendExported(dst []byte, id int32, encoded []byte) []byte {
	var flags uint64
	var memory [exportFlags * binary.MaxVarintLen64]byte
	fields := memory[:0]
	if count := t.count(id); count != 1 {
		flags, fields = flags|hasCount, binary.AppendVarint(fields, count)
	}
	if t.emitsUnpaired {
		matches := 2 * int64(t.matches[id])
		if t.shown.has(id) {
			matches++
		}
		flags, fields = flags|hasMatches, binary.AppendVarint(fields, matches)
	}
	if t.hasTTL {
		flags, fields = flags|hasLastUse, binary.AppendVarint(fields, t.times[id])
	}
	return append(append(binary.AppendUvarint(dst, uint64(len(encoded))<<exportFlags|flags), encoded...), fields...)
}

// importedRows has one key group's exported rows, by table.
type importedRows struct {
	records [2][]byte
	rows    int64
}

// Import implements spill.Spillable.
func (d *tables[S]) Import(table, group int, records []byte) error {
	in := &d.imported[group]
	in.records[table] = append(in.records[table], records...)
	eachExported(records, func(savedRow) { in.rows++ })
	return nil
}

func (in *importedRows) each(table int, visit func(savedRow)) (next uint64) {
	eachExported(in.records[table], visit)
	return 0
}

func eachExported(records []byte, visit func(savedRow)) {
	field := func() int64 {
		value, n := binary.Varint(records)
		records = records[n:]
		return value
	}
	for len(records) > 0 {
		head, n := binary.Uvarint(records)
		row := savedRow{tuple: records[n:][:head>>exportFlags], count: 1, hasTime: head&hasLastUse != 0}
		if records = records[n+len(row.tuple):]; head&hasCount != 0 {
			row.count = field()
		}
		if head&hasMatches != 0 {
			matches := field()
			row.savedMatches = savedMatches{matches >> 1, matches & 1}
		}
		if row.hasTime {
			row.time = field()
		}
		visit(row)
	}
}
