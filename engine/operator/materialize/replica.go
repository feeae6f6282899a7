package materialize

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Replica keeps a copy of a table from its engine.ChangeLog, and emits the copy after a batch less the copy before it.
// So a table that is emptied and loaded again in one batch emits only what differs. A row leaves the state when it leaves the table.
type Replica struct {
	// Row has the types of the input's columns but the last, which holds the notes and is not passed on.
	Row []column.Type
	// Key is empty if equal rows are counted instead.
	Key []int
}

type replica struct {
	*rowStore
	Replica

	mu        sync.Mutex // guards these two while a batch's input is read
	truncated bool
	notes     map[int64]string // of the rows that leave values out, by position
	completed map[int64][]byte // those rows, or nil for one that cannot be completed
}

// largestIdleExchange bounds the memory that is kept for the next batch, which is far smaller than a snapshot.
const largestIdleExchange = 64 << 20

// NewReplica returns the operator that spec describes.
func NewReplica(spec Replica) engine.Operator {
	op, all := &replica{Replica: spec}, xslices.Range(0, len(spec.Row))
	if len(spec.Key) > 0 {
		op.rowStore = newRowStore("replica", spec.Key, all, [][]column.Type{spec.Row}, op.replace)
	} else {
		op.rowStore = newRowStore("replica", all, nil, [][]column.Type{spec.Row}, op.count)
	}
	return op
}

func (op *replica) Compute(b *engine.Batch, parents []engine.Delta) (engine.Delta, error) {
	if exchange.SentTo(&op.Exchange).Bytes > largestIdleExchange {
		op.Exchange = exchange.Exchange{}
	}
	op.truncated, op.notes, op.completed = false, map[int64]string{}, map[int64][]byte{}
	op.workers.Prepare(b)
	err := op.Fill(b, parents[0], op.send)
	if err == nil && len(op.notes) > 0 {
		err = op.complete(b)
	}
	return op.applied(func(*rowsByKey) bool { return op.truncated }), err
}

// send gives each change its position as its Time.
func (op *replica) send(_ engine.Task, o *exchange.Outbox, c *column.Chunk) error {
	rows, notes := column.AllRows(c.Len), c.Columns[len(op.Row)].Strings
	keys := o.EncodeKeys(c, op.key, rows)
	for i, row := range o.EncodeRows(c, op.row, rows) {
		if notes[i] != "" && op.note(c.Positions[i], c.Weight(i), notes[i]) {
			continue
		}
		o.Send(exchange.Change{Key: keys[i], Row: row, Weight: c.Weight(i), Time: c.Positions[i]})
	}
	return nil
}

func (op *replica) note(position, weight int64, note string) (truncates bool) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if truncates = weight < 0; truncates {
		op.truncated = true
	} else {
		op.notes[position] = strings.Clone(note)
	}
	return truncates
}

var errNoEarlierRow = errors.New("the update leaves out a large value that it did not change, and the row before it has not been read; " +
	"read the table from its snapshot on, or have the database log whole rows (REPLICA IDENTITY FULL in PostgreSQL)")

// complete fills in the values that updates left out. It goes through the whole batch in order,
// since an update that changes a key takes them from another key group.
func (op *replica) complete(b *engine.Batch) error {
	var changes []exchange.Change
	var inbox exchange.Inbox
	for group := range state.KeyGroups {
		changes = append(changes, op.Receive(group, &inbox)...)
	}
	slices.SortFunc(changes, func(a, b exchange.Change) int { return cmp.Compare(a.Time, b.Time) })
	latest, pair := map[string][]byte{}, column.NewChunk(op.Row)
	var removed []byte // by the change before
	for _, c := range changes {
		if note, partial := op.notes[c.Time]; partial && removed != nil {
			c.Row = merge(pair, c.Row, removed, func(i int) bool { return note[i] != 0 })
			op.completed[c.Time] = c.Row
		} else if partial {
			pair.Reset(1)
			tuple.Decode(pair.Columns, [][]byte{c.Row})
			if err := b.Rejects.Bad(engine.RecordOf(pair, 0), errNoEarlierRow); err != nil {
				return err
			}
			op.completed[c.Time], c.Row = nil, nil
		}
		var known bool
		if removed = nil; c.Weight < 0 {
			if removed, known = latest[string(c.Key)]; !known {
				removed = op.stored(c.Key)
			}
			c.Row = nil
		}
		latest[string(c.Key)] = c.Row
	}
	return nil
}

// stored returns the row that a key had before the batch's changes, or nil.
func (op *replica) stored(key []byte) []byte {
	if shard := op.At(int32(state.KeyGroup(key))); shard != nil && !op.truncated {
		if id := shard.Rows.Find(key); id >= 0 {
			return shard.rows.Get(id)
		}
	}
	return nil
}

func (op *replica) replace(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	for i := 0; i < len(changes) && len(op.completed) > 0; i++ {
		if row, partial := op.completed[changes[i].Time]; row != nil {
			changes[i].Row = row
		} else if partial {
			changes[i].Weight = -1
		}
	}
	replaceRows(w, shard, changes, shard.intern(&w.inbox))
	op.removeUntouched(w, shard, shard.rows.Get)
	return nil
}

// count is replace for a table with no key. It ignores the removal of a row that it never had.
func (op *replica) count(w *storeWorker, shard *rowsByKey, changes []exchange.Change) error {
	w.weights = w.weights[:0]
	for i, id := range shard.intern(&w.inbox) {
		if w.touched.Add(id) {
			if w.weights = append(w.weights, shard.Weights[id]); op.truncated {
				shard.Weights[id] = 0
			}
		}
		shard.Weights[id] = max(0, shard.Weights[id]+changes[i].Weight)
	}
	for i, id := range w.touched.IDs {
		if change := shard.Weights[id] - w.weights[i]; change != 0 {
			w.out.Write(change, w.out.Keep(shard.Rows.Key(id)))
		}
	}
	op.removeUntouched(w, shard, shard.Rows.Key)
	return nil
}

// removeUntouched removes, after a truncation, the rows that the batch has not put back.
func (op *replica) removeUntouched(w *storeWorker, shard *rowsByKey, rowOf func(id int32) []byte) {
	for id := int32(0); op.truncated && int(id) < shard.Rows.IDs(); id++ {
		if weight := shard.Weights[id]; weight > 0 && w.touched.Add(id) {
			w.out.Write(-weight, w.out.Keep(rowOf(id)))
			shard.Weights[id] = 0
		}
	}
}

// NewNoteCheck returns an operator that makes a bad record of each change in an engine.ChangeLog that has a note.
// It is for a table's history, which goes through no Replica.
func NewNoteCheck(row []column.Type) engine.Operator {
	truncated := errors.New("the table has been truncated or read again, which its history cannot follow; " +
		"join it as it is now, without FOR SYSTEM_TIME AS OF")
	return operator.NewFilter(append(slices.Clip(row), column.Bytes.Type()), func(b *engine.Batch, in *column.Chunk, rows []int32) ([]int32, error) {
		for i, note := range in.Columns[len(row)].Strings[:in.Len] {
			cause := errHistoryLacksValue
			if in.Weight(i) < 0 {
				cause = truncated
			}
			if note == "" {
				rows = append(rows, int32(i))
			} else if err := b.Rejects.Bad(engine.RecordOf(in, i), cause); err != nil {
				return nil, err
			}
		}
		return rows, nil
	})
}
