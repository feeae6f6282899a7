package operator

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// joinState is one key group's rows, from both sides.
type joinState struct {
	keys  state.Table
	sides [2]joinRows
}

// joinRows holds one side's rows. An entry is a row with its count, listed under its key.
type joinRows struct {
	// Only one of these is in use: see joinInput.indexed.
	index state.Table
	plain state.Slab

	entries []joinEntry
	byKey   state.Lists
	timers  state.Timers
	alone   []aloneEntry // only for a side whose rows may stand alone
}

type joinEntry struct {
	key   int32
	count int64
}

type aloneEntry struct {
	matches int64 // how many entries of the other side match
	shown   int64 // how many copies now stand alone in the output
}

func (r *joinRows) row(entry int32) []byte {
	if r.index.IDs() > 0 {
		return r.index.Key(entry)
	}
	return r.plain.Get(entry)
}

// free forgets an entry that is in no list.
func (j *joinState) free(s side, entry int32) {
	r := &j.sides[s]
	if r.index.IDs() > 0 {
		r.index.Remove(entry)
	} else {
		r.plain.Remove(entry)
	}
	r.timers.Cancel(entry)
	r.entries[entry] = joinEntry{}
	if int(entry) < len(r.alone) {
		r.alone[entry] = aloneEntry{}
	}
}

func (j *joinState) unused(key int32) bool {
	return j.sides[left].byKey.Empty(key) && j.sides[right].byKey.Empty(key)
}

func (j *joinState) size() engine.StateSize {
	size := engine.StateSize{Bytes: j.keys.Bytes()}
	for s := range j.sides {
		r := &j.sides[s]
		size.Rows += int64(r.index.Len() + r.plain.Len())
		size.Bytes += r.index.Bytes() + r.plain.Bytes() + r.byKey.Bytes() + r.timers.Bytes() +
			state.SliceBytes(r.entries) + state.SliceBytes(r.alone)
	}
	return size
}
