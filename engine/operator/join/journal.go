package join

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
)

// journal records what a checkpoint holds of a table, and writes the records of what has changed. It never
// removes a key, since those only lead to the rows: one that has none is dropped at a load, and by the next whole save.
// A nil journal records nothing.
type journal struct {
	set     int // of the table's rows, in the savedShard
	codeRow func(c *state.Codec, t *table, id int32, tuple []byte)

	unsaved  sparseSet // the rows that have come, changed or gone
	isSorted bool      // whether those have been handed to the groups
	groupOf  []uint8   // by id: one more than the key group of a row that is saved or about to be, and otherwise 0
	numbers  []uint64  // by id: one more than the number that names such a row, unless its values do
	groups   [state.KeyGroups]journalGroup
	encoders sync.Pool
}

// journalGroup is what the next save of a key group is to write.
type journalGroup struct {
	removals []state.Records
	changed  []int32
	next     uint64 // the number of the next row
}

// keySet is the set of the keys, in any savedShard.
const keySet = 0

func (j *journal) grow(t *table) {
	if j == nil {
		return
	}
	j.unsaved.grow(t.pages)
	if j.groupOf = state.Grown(j.groupOf, int(t.end)); !t.namesByValue() {
		j.numbers = state.Grown(j.numbers, int(t.end))
	}
}

// touch may be called by several workers at once.
func (j *journal) touch(id int32) {
	if j != nil {
		j.unsaved.add(id)
	}
}

func (j *journal) expectChanges() {
	if j != nil {
		j.isSorted = false
	}
}

func (j *journal) noteSaved(id int32, group int, number uint64) {
	if j == nil {
		return
	}
	if j.groupOf[id] = uint8(group + 1); j.numbers != nil {
		j.numbers[id] = number + 1
	}
}

// rowEncoder turns stored rows into tuples, for one worker.
type rowEncoder struct {
	exchange.Outbox
	chunk  *column.Chunk
	number []byte
}

func (j *journal) encoder(t *table) *rowEncoder {
	if e, ok := j.encoders.Get().(*rowEncoder); ok {
		return e
	}
	return &rowEncoder{chunk: column.NewChunk(t.types)}
}

func (e *rowEncoder) keys(t *table, ids []int32) [][]byte {
	x := t.index
	return EncodeKeys(&e.Outbox, t.readColumns(e.chunk, x.keys[x.side], ids), column.AllRows(len(ids)), x.keys[x.side], x.nullsMatch, x.side)
}

func (e *rowEncoder) tuples(t *table, ids []int32) [][]byte {
	return e.Encoder.Encode(t.read(e.chunk, ids).Columns, column.AllRows(len(ids)))
}

func (e *rowEncoder) name(number uint64) []byte {
	e.number = binary.AppendUvarint(e.number[:0], number-1)
	return e.number
}

// sortChanges hands each change to its key group, once for all the calls of save that make up a checkpoint.
func (j *journal) sortChanges(t *table, workers int) error {
	if j.isSorted {
		return nil
	}
	changed := j.takeChanges(t)
	shares := slices.Collect(slices.Chunk(changed, pageRows))
	err := engine.RunTasks(workers, len(shares), func(task engine.Task) error {
		e, ids := j.encoder(t), shares[task.Part]
		defer j.encoders.Put(e)
		for i, key := range e.keys(t, ids) {
			j.groupOf[ids[i]] = uint8(state.KeyGroup(key) + 1)
		}
		return nil
	})
	for i := 0; err == nil && i < len(changed); i++ {
		group := &j.groups[j.groupOf[changed[i]]-1]
		group.changed = append(group.changed, changed[i])
	}
	j.isSorted = true
	return err
}

// takeChanges empties j.unsaved. It writes the records of the saved rows that are gone, and returns the live rows.
func (j *journal) takeChanges(t *table) (live []int32) {
	e := j.encoder(t)
	defer j.encoders.Put(e)
	var ids, gone []int32
	for page := range t.pages {
		ids, gone = j.unsaved.take(ids[:0], page), gone[:0]
		for _, id := range ids {
			if t.live.has(id) {
				live = append(live, id)
			} else if j.groupOf[id] != 0 {
				gone = append(gone, id)
			}
		}
		if len(gone) > 0 {
			j.noteRemovals(t, e, gone)
		}
	}
	return live
}

func (j *journal) noteRemovals(t *table, e *rowEncoder, ids []int32) {
	var tuples [][]byte
	if t.namesByValue() {
		tuples = e.tuples(t, ids)
	}
	for i, key := range e.keys(t, ids) {
		id := ids[i]
		group := &j.groups[j.groupOf[id]-1]
		if last := len(group.removals) - 1; last < 0 || group.removals[last].IsFull() {
			group.removals = append(group.removals, state.Records{})
		}
		if records := &group.removals[len(group.removals)-1]; t.namesByValue() {
			records.Remove(j.set, key, tuples[i])
		} else {
			records.Remove(j.set, key, e.name(j.numbers[id]))
		}
		j.groupOf[id] = 0
	}
}

// renumber comes before a compaction, which keeps the rows that have these ids.
func (j *journal) renumber(t *table, ids []int32) {
	if j == nil {
		return
	}
	changed := j.takeChanges(t)
	j.groupOf, j.numbers, j.unsaved = pickIfAny(j.groupOf, ids), pickIfAny(j.numbers, ids), sparseSet{}
	j.unsaved.grow((len(ids) + pageRows - 1) / pageRows)
	for place, id := range ids {
		if len(changed) > 0 && changed[0] == id {
			j.unsaved.add(int32(place))
			changed = changed[1:]
		}
	}
}

// save is engine.Durable's Save, once the changes have been sorted.
func (j *journal) save(t *table, group int, whole bool, write func(records []byte) error) error {
	g := &j.groups[group]
	removals, ids := g.removals, g.changed
	if g.removals, g.changed = nil, nil; whole {
		removals, ids, g.next = nil, j.rowsOf(group), 0
	}
	for i := range removals {
		if err := removals[i].Flush(write); err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	var records state.Records
	e := j.encoder(t)
	defer j.encoders.Put(e)
	for ids := range slices.Chunk(ids, pageRows/4) {
		keys := e.keys(t, ids)
		for i, key := range keys {
			if i == 0 || !bytes.Equal(key, keys[i-1]) {
				records.Put(keySet, key)
				records.End()
			}
		}
		for i, tuple := range e.tuples(t, ids) {
			id, name := ids[i], tuple
			if !t.namesByValue() {
				if whole || j.numbers[id] == 0 {
					g.next++
					j.numbers[id] = g.next
				}
				name = e.name(j.numbers[id])
			}
			j.codeRow(records.Put(j.set, keys[i], name), t, id, tuple)
			if records.End(); records.IsFull() {
				if err := records.Flush(write); err != nil {
					return err
				}
			}
		}
	}
	return records.Flush(write)
}

func (j *journal) rowsOf(group int) (ids []int32) {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(j.groupOf[at:], uint8(group+1))
		if skipped < 0 {
			return ids
		}
		at += skipped
		ids = append(ids, int32(at))
	}
}

func (j *journal) bytes() int64 {
	if j == nil {
		return 0
	}
	return state.SliceBytes(j.groupOf) + state.SliceBytes(j.numbers) + state.SliceBytes(j.unsaved.rows)
}
