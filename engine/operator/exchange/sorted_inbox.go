package exchange

import (
	"iter"

	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// SortedInbox is like an Inbox, but groups the changes by key, and sorts each key's by row.
// A key group may have all the rows of a file, so it keeps only a few words for each.
type SortedInbox struct {
	ByKey []KeyChanges

	piece    Inbox    // the changes of one run
	runRows  [][]byte // by run
	weighted []weightedRow
	ids      []int32
	arrived  []tuple.SortEntry

	merger  state.BulkLoader
	byID    state.CountingSort
	entries []tuple.SortEntry
	scratch tuple.SortScratch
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

type weightedRow struct {
	key    int32
	row    []byte
	weight int64
}

// The Ref of a change is the index of its run, and then its row's offset and length in that. A row that is
// longer than a page is a run of its own. The Ref of a change whose weight is not 1 is isWeighted plus an index.
const (
	spanBits, longRow = 15, 1<<spanBits - 1
	isWeighted        = 1 << 63
)

func (a *SortedInbox) row(ref uint64) []byte {
	if ref&isWeighted != 0 {
		return a.weighted[ref-isWeighted].row
	}
	rows := a.runRows[ref>>(2*spanBits)][ref>>spanBits&longRow:]
	if length := ref & longRow; length < longRow {
		return rows[:length]
	}
	return rows
}

// Changes yields the row and weight of each of a key's changes, in the order of the rows.
func (a *SortedInbox) Changes(of *KeyChanges) iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		for _, e := range of.sorted {
			weight := int64(1)
			if e.Ref&isWeighted != 0 {
				weight = a.weighted[e.Ref-isWeighted].weight
			}
			if !yield(a.row(e.Ref), weight) {
				return
			}
		}
	}
}

// Receive takes a key group's changes from all inputs, and adds their keys to a table.
func (a *SortedInbox) Receive(group int, keys *state.Table, inputs ...*Exchange) {
	count := 0
	for _, x := range inputs {
		count += x.count(group)
	}
	a.ids, a.arrived = state.Extended(a.ids[:0], count)[:0], state.Extended(a.arrived[:0], count)[:0]
	keys.Warm(count)
	a.runRows, a.weighted = a.runRows[:0], a.weighted[:0]
	for _, x := range inputs {
		for run := range x.runs(group, &a.piece) {
			a.receiveRun(run, keys)
		}
	}
	a.byID.Sort(a.ids)
	a.entries = state.Extended(a.entries[:0], count)
	for i, target := range a.byID.Targets {
		a.entries[target] = a.arrived[i]
	}
	sorter := tuple.Sorter{Bytes: a.row, Scratch: &a.scratch}
	a.rows, a.ByKey = state.Extended(a.rows[:0], count)[:0], state.Extended(a.ByKey[:0], len(a.byID.IDs))
	for i, key := range a.byID.IDs {
		run, first := state.Group(&a.byID, a.entries, key), len(a.rows)
		sorter.SortFirst(run, len(run))
		for _, e := range run {
			if e.Ref&isWeighted == 0 {
				a.rows = append(a.rows, a.row(e.Ref))
			}
		}
		ofKey := &a.ByKey[i]
		ofKey.Key, ofKey.Weighted, ofKey.Bypass, ofKey.Rows = key, len(a.rows)-first < len(run), false, a.rows[first:]
		ofKey.Least, ofKey.Greatest, ofKey.sorted = a.row(run[0].Ref), a.row(run[len(run)-1].Ref), run
	}
}

func (a *SortedInbox) receiveRun(run changeRun, keys *state.Table) {
	a.piece.Changes = run.appendTo(a.piece.Changes[:0])
	had, place := len(a.ids), uint64(len(a.runRows))<<spanBits
	a.ids, a.runRows = keys.InternKeys(a.ids, a.piece.loadKeys()), append(a.runRows, run.rows)
	for i := range a.piece.Changes {
		c := &a.piece.Changes[i]
		ref := place<<spanBits | uint64(min(len(c.Row), longRow))
		if place += uint64(len(c.Row)); c.Weight != 1 {
			ref, a.weighted = isWeighted+uint64(len(a.weighted)), append(a.weighted, weightedRow{a.ids[had+i], c.Row, c.Weight})
		}
		a.arrived = append(a.arrived, tuple.SortEntry{Head: tuple.Head(c.Row), Ref: ref})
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
		for _, c := range a.weighted {
			if (c.weight < 0) == removing && rows.AddClamped(c.key, c.row, c.weight) && errAbsent != nil {
				return errAbsent
			}
		}
	}
	return nil
}
