package operator

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// exchange carries a batch's rows, as tuples, from the workers that read them to the key
// groups that own them. It keeps their order, and holds no more than one batch.
type exchange struct {
	outboxes engine.PerWorker[outbox]
	filled   []*outbox
}

// change is a row on its way to its key's state.
type change struct {
	key, row     []byte
	weight, time int64 // time is the operator's to use
}

// outbox is one worker's side of an exchange, with scratch space for encoding.
type outbox struct {
	groups [state.KeyGroups]mailbag
	part   int

	keys, rows tuple.Encoder
	picked     []*column.Vector
}

// mailbag keeps rows apart from their headers and keys, which are then read without a miss for each row.
type mailbag struct {
	heads, rows []byte
	runs        []run
}

// run is what one part put in one mailbag.
type run struct {
	part, headsAt, rowsAt int
	heads, rows           []byte // are set by receive
}

// fill reads all of a parent's change. route must send each chunk's rows to the outbox.
func (x *exchange) fill(b *engine.Batch, in engine.Delta, route func(engine.Task, *outbox, *column.Chunk) error) error {
	x.outboxes.New = func() *outbox { return new(outbox) }
	x.outboxes.Prepare(b)
	for _, o := range x.filled {
		for i := range o.groups {
			bag := &o.groups[i]
			bag.heads, bag.rows, bag.runs = bag.heads[:0], bag.rows[:0], bag.runs[:0]
		}
	}
	err := b.Drain(in, func(t engine.Task, c *column.Chunk) error {
		o := x.outboxes.Of(t)
		o.part = t.Part
		return route(t, o, c)
	})
	x.filled = x.outboxes.All()
	return err
}

// encodeKeys returns a tuple of the given columns for each of rows.
func (o *outbox) encodeKeys(c *column.Chunk, columns []int, rows []int32) [][]byte {
	o.picked = c.Pick(o.picked[:0], columns)
	return o.keys.Encode(o.picked, rows)
}

const headerBytes = 24 // the lengths of key and row, the weight and the time

func (o *outbox) send(c change) {
	bag := &o.groups[state.KeyGroup(c.key)]
	headAt, rowAt := len(bag.heads), len(bag.rows)
	if last := len(bag.runs) - 1; last < 0 || bag.runs[last].part != o.part {
		bag.runs = append(bag.runs, run{part: o.part, headsAt: headAt, rowsAt: rowAt})
	}
	bag.heads, bag.rows = state.Extended(bag.heads, headerBytes+len(c.key)), state.Extended(bag.rows, len(c.row))
	head := bag.heads[headAt:]
	binary.LittleEndian.PutUint64(head, uint64(len(c.key))<<32|uint64(len(c.row)))
	binary.LittleEndian.PutUint64(head[8:], uint64(c.weight))
	binary.LittleEndian.PutUint64(head[16:], uint64(c.time))
	copy(head[headerBytes:], c.key)
	copy(bag.rows[rowAt:], c.row)
}

// has reports whether a key group has any changes.
func (x *exchange) has(group int) bool {
	return slices.ContainsFunc(x.filled, func(o *outbox) bool { return len(o.groups[group].runs) > 0 })
}

// inbox is one worker's view of a key group's changes.
type inbox struct {
	changes []change
	runs    []run
	keys    state.Keys
	ids     []int32
}

// receive makes the inbox hold a key group's changes, in the order of the input.
// They are valid until the next fill.
func (x *exchange) receive(group int, in *inbox) []change {
	in.runs, in.changes = in.runs[:0], in.changes[:0]
	for _, o := range x.filled {
		bag := &o.groups[group]
		heads, rows := bag.heads, bag.rows
		for _, r := range slices.Backward(bag.runs) {
			r.heads, r.rows, heads, rows = heads[r.headsAt:], rows[r.rowsAt:], heads[:r.headsAt], rows[:r.rowsAt]
			in.runs = append(in.runs, r)
		}
	}
	slices.SortFunc(in.runs, func(a, b run) int { return cmp.Compare(a.part, b.part) })
	for _, r := range in.runs {
		for heads, rows := r.heads, r.rows; len(heads) > 0; {
			sizes := binary.LittleEndian.Uint64(heads)
			keyEnd, rowEnd := headerBytes+sizes>>32, uint32(sizes)
			in.changes = state.Extended(in.changes, 1)
			c := &in.changes[len(in.changes)-1]
			c.weight, c.time = int64(binary.LittleEndian.Uint64(heads[8:])), int64(binary.LittleEndian.Uint64(heads[16:]))
			c.key, c.row = heads[headerBytes:keyEnd], rows[:rowEnd]
			heads, rows = heads[keyEnd:], rows[rowEnd:]
		}
	}
	return in.changes
}

// intern returns the id in a table of each change's key.
func (in *inbox) intern(keys *state.Table) []int32 {
	in.ids = keys.InternKeys(in.ids[:0], in.loadKeys())
	return in.ids
}

// find is like intern, but gives state.None for a key that the table lacks.
func (in *inbox) find(keys *state.Table) []int32 {
	in.ids = keys.FindKeys(in.ids[:0], in.loadKeys())
	return in.ids
}

func (in *inbox) loadKeys() *state.Keys {
	in.keys.Reset()
	for i := range in.changes {
		in.keys.Add(in.changes[i].key)
	}
	return &in.keys
}
