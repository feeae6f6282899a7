package join

import (
	"math"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
)

// A checkpoint holds a join's rows as tuples, by key group. They are loaded into declared
// state, as any operator's are, and move to the tables before the first batch. A journal writes the same records.

// savedShard is one key group's rows as they were loaded.
type savedShard interface {
	operator.Shard
	rowSource
	rows() int
}

type rowSource interface {
	// each visits the rows of one of the tables, and returns the number that is to name the next.
	each(table int, visit func(savedRow)) (next uint64)
}

type savedRow struct {
	tuple []byte
	count int64
	savedMatches
	time    int64
	hasTime bool
	number  uint64
}

// tables is all that a join keeps. Embedding it makes an operator engine.Durable.
type tables[S savedShard] struct {
	all      []*table
	loaded   operator.KeyedState[S]
	imported [state.KeyGroups]importedRows
	exported exportedRows
	// isRestored is set once the tables have taken the loaded or imported rows.
	isRestored bool
	ttlStart   time.Time // counts as the last use of a row that was saved without one

	saving  sync.Mutex
	workers int
}

func (d *tables[S]) StateLayouts() []engine.StateLayout { return d.loaded.StateLayouts() }

func (d *tables[S]) Load(group int, records []byte) error { return d.loaded.Load(group, records) }

func (d *tables[S]) StartTTL(now time.Time) { d.ttlStart = now }

func (d *tables[S]) StateSize() (total engine.StateSize) {
	for _, shard := range d.loaded.All {
		total.Rows += int64(shard.rows())
	}
	for group := range d.imported {
		total.Rows += d.imported[group].rows
	}
	total.Bytes = d.loaded.StateSize().Bytes
	for _, t := range d.all {
		total = total.Plus(t.size())
	}
	return total
}

func (d *tables[S]) Save(group int, whole bool, write func(records []byte) error) error {
	if !d.isRestored {
		return d.loaded.Save(group, whole, write)
	}
	for _, t := range d.all {
		d.saving.Lock()
		err := t.journal.sortChanges(t, d.workers)
		d.saving.Unlock()
		if err == nil {
			err = t.journal.save(t, group, whole, write)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// begin must start each batch.
func (d *tables[S]) begin(b *engine.Batch) error {
	d.workers = b.Workers
	for i, t := range d.all {
		if !d.isRestored {
			if err := d.restore(b, i); err != nil {
				return err
			}
		}
		if err := t.endBatch(b); err != nil { // in case the last batch's output was not read to its end
			return err
		}
		t.journal.expectChanges()
	}
	if !d.isRestored {
		d.loaded.Clear()
		clear(d.imported[:])
	}
	d.isRestored = true
	return nil
}

// restore fills one of the tables.
func (d *tables[S]) restore(b *engine.Batch, i int) error {
	t := d.all[i]
	var shards []rowSource
	var groups []int
	for group, shard := range d.loaded.All {
		shards, groups = append(shards, shard), append(groups, group)
	}
	for group := range d.imported {
		if in := &d.imported[group]; len(in.records[i]) > 0 {
			shards, groups = append(shards, in), append(groups, group)
		}
	}
	if len(shards) == 0 {
		return nil
	}
	decoded := engine.Delta{Parts: len(shards), Read: func(task engine.Task, emit engine.Emit) error {
		return operator.NewRowWriter(t.types).WriteAll(func(yield func([]byte, int64) bool) {
			shards[task.Part].each(i, func(row savedRow) { yield(row.tuple, row.count) })
		}, emit)
	}}
	err := b.Drain(t.staging(b, decoded, func(task engine.Task, c *column.Chunk, _ engine.Emit) error {
		t.workers.Of(task).write(c, column.AllRows(c.Len), nil)
		return nil
	}), nil)
	if err != nil {
		return err
	}
	t.commit(b)
	if t.netted, t.touched = t.end, (sparseSet{}); t.journal != nil {
		t.journal.unsaved = sparseSet{}
	}
	t.growFields()
	ids := t.liveRows(0)
	for part, shard := range shards {
		next := shard.each(i, func(row savedRow) {
			d.restoreFields(t, ids[0], groups[part], row)
			ids = ids[1:]
		})
		if t.journal != nil {
			t.journal.groups[groups[part]].next = next
		}
	}
	t.noteEarliest(0)
	return nil
}

func (d *tables[S]) restoreFields(t *table, id int32, group int, row savedRow) {
	t.journal.noteSaved(id, group, row.number)
	if t.emitsUnpaired {
		if t.matches[id] = int32(min(row.matches, math.MaxInt32)); row.shown != 0 {
			t.shown.add(id)
		}
	}
	if t.hasTTL {
		if t.times[id] = row.time; !row.hasTime {
			t.times[id] = d.ttlStart.UnixMicro()
			t.journal.touch(id)
		}
	}
}

// copyTo is for engine.Forkable's Fork.
func (d *tables[S]) copyTo(empty *tables[S]) {
	for i, t := range d.all {
		t.copyTo(empty.all[i])
	}
}

// savedJoin is the savedShard of a join that stores both sides.
type savedJoin struct {
	keys  state.Table
	sides [2]savedSide
}

// savedSide holds one side's rows. An entry is a row with its count, listed under its key.
type savedSide struct {
	tableSpec
	set *state.Set
	// Only one of these is in use: the first if equal rows share an entry.
	distinct state.Table
	numbered state.Slab

	byKey    state.Lists
	timers   state.Timers
	counts   []int64
	unpaired []savedMatches
}

type savedMatches struct{ matches, shown int64 }

// namesByValue reports whether a checkpoint knows a row by its values, or else by a number.
func (s tableSpec) namesByValue() bool { return s.updating || s.isSet }

func (j *savedJoin) DeclareState(schema *state.Schema) {
	keys := schema.Keys(&j.keys)
	j.sides[Left].declare("left", keys)
	j.sides[Right].declare("right", keys)
}

// declare must agree with codeJoinRow.
func (r *savedSide) declare(name string, keys *state.Set) {
	if r.namesByValue() {
		r.set = keys.Table(name, &r.distinct, &r.byKey)
	} else {
		r.set = keys.Slab(name, &r.numbered, &r.byKey)
	}
	r.set.With("expiry", &r.timers).With("entry", state.Slice(&r.counts, func(c *state.Codec, count *int64) { c.Int("count", count) }))
	if r.emitsUnpaired {
		r.set.With("unpaired", state.Slice(&r.unpaired, codeMatches))
	}
}

func codeMatches(c *state.Codec, m *savedMatches) {
	c.Int("matches", &m.matches)
	c.Int("shown", &m.shown)
}

// codeJoinRow saves the fields of a row of a savedJoin.
func codeJoinRow(c *state.Codec, t *table, id int32, tuple []byte) {
	if !t.namesByValue() {
		c.Bytes("bytes", &tuple)
	}
	hasTime, count := t.hasTime || t.hasTTL, t.count(id)
	if c.Bool("set", &hasTime); hasTime {
		c.Int("time", new(t.timeOf(id)))
	}
	if c.Int("count", &count); t.emitsUnpaired {
		m := savedMatches{matches: int64(t.matches[id])}
		if t.shown.has(id) {
			m.shown = count
		}
		codeMatches(c, &m)
	}
}

func (j *savedJoin) rows() (total int) {
	for s := range j.sides {
		total += j.sides[s].distinct.Len() + j.sides[s].numbered.Len()
	}
	return total
}

func (j *savedJoin) each(table int, visit func(savedRow)) (next uint64) {
	r := &j.sides[table]
	var numbers []uint64
	if !r.namesByValue() {
		numbers, next = r.set.Numbers()
	}
	for i, count := range r.counts {
		if count <= 0 { // a free entry
			continue
		}
		entry, row := int32(i), savedRow{count: count}
		if row.time, row.hasTime = r.timers.Time(entry); r.namesByValue() {
			row.tuple = r.distinct.Key(entry)
		} else {
			row.tuple, row.number = r.numbered.Get(entry), numbers[entry]
		}
		if r.emitsUnpaired {
			row.savedMatches = r.unpaired[entry]
		}
		visit(row)
	}
	return next
}

// savedLookup is the savedShard of a lookup join, which stores its right side.
type savedLookup struct {
	keys  state.Table
	byKey state.Trees
}

// DeclareState must agree with codeLookupRow.
func (s *savedLookup) DeclareState(schema *state.Schema) {
	schema.Keys(&s.keys).Trees("rows", &s.byKey)
}

func codeLookupRow(c *state.Codec, t *table, id int32, _ []byte) { c.Int("n", new(t.count(id))) }

func (s *savedLookup) rows() int { return s.byKey.Len() }

func (s *savedLookup) each(_ int, visit func(savedRow)) (next uint64) {
	for key := range int32(s.keys.IDs()) {
		for entry := range s.byKey.Ascend(key, nil) {
			visit(savedRow{tuple: s.byKey.Value(entry), count: s.byKey.Count(entry)})
		}
	}
	return 0
}
