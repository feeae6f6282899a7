package exchange

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// Inbox holds the changes that one worker has received for a key group.
type Inbox struct {
	Changes []Change
	unread  [][]changeRun // by worker
	keys    state.Keys
	ids     []int32
}

// Receive makes the inbox hold a key group's changes, in the order of the input.
// They are valid until the next fill.
func (x *Exchange) Receive(group int, in *Inbox) []Change {
	in.Changes = state.Extended(in.Changes[:0], x.count(group))[:0]
	for run := range x.runs(group, in) {
		in.Changes = run.appendTo(in.Changes)
	}
	return in.Changes
}

func (x *Exchange) count(group int) (changes int) {
	for _, o := range x.filled {
		changes += o.groups[group].changes
	}
	return changes
}

// runs yields a key group's runs in the order of the input. Each worker has read its parts in order, so that is a merge.
func (x *Exchange) runs(group int, in *Inbox) iter.Seq[changeRun] {
	return func(yield func(changeRun) bool) {
		in.unread = in.unread[:0]
		for _, o := range x.filled {
			if runs := o.groups[group].runs; len(runs) > 0 {
				in.unread = append(in.unread, runs)
			}
		}
		for len(in.unread) > 0 {
			next := 0
			for i, runs := range in.unread {
				if runs[0].part < in.unread[next][0].part {
					next = i
				}
			}
			if !yield(in.unread[next][0]) {
				return
			}
			if in.unread[next] = in.unread[next][1:]; len(in.unread[next]) == 0 {
				in.unread = slices.Delete(in.unread, next, next+1)
			}
		}
	}
}

func (r changeRun) appendTo(changes []Change) []Change {
	for heads, rows := r.headers, r.rows; len(heads) > 0; {
		sizes := binary.LittleEndian.Uint64(heads)
		changes = state.Extended(changes, 1)
		c, header := &changes[len(changes)-1], uint64(shortHeader)
		if c.Weight, c.Time = 1, 0; sizes&isLongHeader != 0 {
			c.Weight, c.Time, header = int64(binary.LittleEndian.Uint64(heads[8:])), int64(binary.LittleEndian.Uint64(heads[16:])), longHeader
		}
		keyEnd, rowEnd := header+sizes&^isLongHeader>>32, uint32(sizes)
		c.Key, c.Row = heads[header:keyEnd], rows[:rowEnd]
		heads, rows = heads[keyEnd:], rows[rowEnd:]
	}
	return changes
}

// Intern returns the id in a table of each change's key.
func (in *Inbox) Intern(keys *state.Table) []int32 {
	keys.Warm(len(in.Changes))
	in.ids = keys.InternKeys(in.ids[:0], in.loadKeys())
	return in.ids
}

// AddTo adds each change's weight to its key in a ZSet, and returns the ids of the keys.
func (in *Inbox) AddTo(z *state.ZSet) []int32 {
	in.ids = z.Intern(in.ids[:0], in.loadKeys())
	for i, id := range in.ids {
		z.Weights[id] += in.Changes[i].Weight
	}
	return in.ids
}

func (in *Inbox) loadKeys() *state.Keys {
	in.keys.Reset()
	in.keys.Reserve(len(in.Changes))
	for i := range in.Changes {
		in.keys.Add(in.Changes[i].Key)
	}
	return &in.keys
}

// Find is like Intern, but gives state.None for a key that the table lacks.
func (in *Inbox) Find(keys *state.Table) []int32 {
	in.ids = keys.FindKeys(in.ids[:0], in.loadKeys())
	return in.ids
}
