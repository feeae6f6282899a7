package exchange

import (
	"iter"

	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// SortedInbox is an Inbox that groups the changes by key, and sorts each key's by row.
type SortedInbox struct {
	inbox Inbox
	ByKey []KeyChanges
	// weighted lists the changes whose weight is not 1.
	weighted []int32

	merger  state.BulkLoader
	byID    state.CountingSort
	entries []tuple.SortEntry
	rows    [][]byte
}

// KeyChanges is one key's changes.
type KeyChanges struct {
	Key             int32
	Weighted        bool // whether any change has a weight other than 1
	Bypass          bool // set by the caller to make Store skip the key
	Least, Greatest []byte
	Rows            [][]byte // the rows of weight 1, in order

	sorted []tuple.SortEntry
}

// Changes yields the row and weight of each of a key's changes, in the order of the rows.
func (a *SortedInbox) Changes(of *KeyChanges) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for _, e := range of.sorted {
			if c := &a.inbox.Changes[e.Ref]; !yield(c.Row, c.Weight) {
				return
			}
		}
	}
}

// Receive takes a key group's changes from all inputs, and adds their keys to a table.
func (a *SortedInbox) Receive(group int, keys *state.Table, inputs ...*Exchange) {
	a.inbox.Changes = a.inbox.Changes[:0]
	for i := range inputs {
		inputs[i].receiveMore(group, &a.inbox)
	}
	changes := a.inbox.Changes
	a.byID.Sort(a.inbox.Intern(keys))
	a.entries = state.Extended(a.entries[:0], len(changes))
	for i, target := range a.byID.Targets {
		a.entries[target] = tuple.SortEntry{Head: tuple.Head(changes[i].Row), Ref: uint64(i)}
	}
	sorter := tuple.Sorter{Bytes: func(i uint64) []byte { return changes[i].Row }}
	a.rows, a.weighted = state.Extended(a.rows[:0], len(changes))[:0], a.weighted[:0]
	a.ByKey = state.Extended(a.ByKey[:0], len(a.byID.IDs))
	for i, key := range a.byID.IDs {
		run, first, weighted := state.Group(&a.byID, a.entries, key), len(a.rows), len(a.weighted)
		sorter.SortFirst(run, len(run))
		for _, e := range run {
			if c := &changes[e.Ref]; c.Weight == 1 {
				a.rows = append(a.rows, c.Row)
			} else {
				a.weighted = append(a.weighted, int32(e.Ref))
			}
		}
		ofKey := &a.ByKey[i]
		ofKey.Key, ofKey.Weighted, ofKey.Bypass, ofKey.Rows = key, len(a.weighted) > weighted, false, a.rows[first:]
		ofKey.Least, ofKey.Greatest, ofKey.sorted = changes[run[0].Ref].Row, changes[run[len(run)-1].Ref].Row, run
	}
}

// Store applies the changes to each key's tree. Additions go first, so that each removal finds its row.
// One that does not fails with errAbsent, unless that is nil.
func (a *SortedInbox) Store(rows *state.Trees, errAbsent error) error {
	for i := range a.ByKey {
		if ofKey := &a.ByKey[i]; !ofKey.Bypass {
			a.merger.Add(rows, ofKey.Key, ofKey.Rows)
		}
	}
	for _, removing := range [...]bool{false, true} {
		for _, i := range a.weighted {
			if c := &a.inbox.Changes[i]; (c.Weight < 0) == removing && rows.AddClamped(a.inbox.ids[i], c.Row, c.Weight) && errAbsent != nil {
				return errAbsent
			}
		}
	}
	return nil
}
