package memory

import (
	"cmp"
	"slices"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Persist gives a new table the rows of a journal's transactions, and from then on writes each change there before anyone sees it.
func (t *Table) Persist(journal *checkpoint.Journal, transactions []checkpoint.Transaction) error {
	rows := netOf(transactions)
	whole := column.NewChunk(column.TypesOf(t.columns))
	var keys tuple.Encoder
	for some := range slices.Chunk(rows, column.ChunkRows) {
		tuple.Decode(whole.Columns, xslices.Map(some, func(c change) []byte { return column.AsBytes(c.row) }))
		for i, key := range keys.Encode(whole.Pick(nil, t.key), column.AllRows(len(some))) {
			some[i].key = cmp.Or(string(key), some[i].row)
		}
	}
	err := t.apply(rows, false, nil)
	t.journal = journal
	return err
}

// JournalName returns the name of the table's journal, or "" if it has none.
func (t *Table) JournalName() string {
	if t == nil || t.journal == nil {
		return ""
	}
	return t.journal.Name()
}

// Marker returns the last batch that a writer has committed to a table that has a journal, or 0.
func (t *Table) Marker(writer string) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.journal.Marker(writer)
}

// CreateJournal makes sure that the table's journal has a file, even if nothing has been written.
func (t *Table) CreateJournal() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.journal.Version() > 0 {
		return nil
	}
	return t.journal.Append(nil, nil)
}

// CloseJournal lets go of its file.
func (t *Table) CloseJournal() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.journal.Close()
}

// writeAhead records what some changes are about to do, if the table has a journal. The caller holds the lock.
func (t *Table) writeAhead(removals, additions []change, markers map[string]int64) error {
	if t.journal == nil || len(removals)+len(additions)+len(markers) == 0 {
		return nil
	}
	net := func(changes []checkpoint.Change) []checkpoint.Change {
		return xslices.Map(netOf([]checkpoint.Transaction{{Changes: changes}}), change.saved)
	}
	if err := t.journal.Compact(t.readersVersions(), net); err != nil {
		return err
	}
	return t.journal.Append(t.effects(removals, additions), markers)
}

// effects returns what readers will see of some changes: an addition that replaces a row comes after that row's removal.
func (t *Table) effects(removals, additions []change) []checkpoint.Change {
	if len(t.key) == 0 {
		return xslices.Map(slices.Concat(removals, additions), change.saved)
	}
	effects, latest := xslices.Map(removals, change.saved), map[string]string{}
	for _, c := range removals {
		latest[c.key] = ""
	}
	for _, c := range additions {
		old, changed := latest[c.key]
		if !changed {
			old, _ = t.rows.find(c.key)
		}
		if latest[c.key] = c.row; old == c.row {
			continue
		} else if old != "" {
			effects = append(effects, checkpoint.Change{Row: old, Removes: true})
		}
		effects = append(effects, c.saved())
	}
	return effects
}

func (c change) saved() checkpoint.Change { return checkpoint.Change{Row: c.row, Removes: c.removes} }

// netOf returns the net change of some transactions, and then of later changes. It is the same, in the same
// order, however many of them have been netted before, so compaction changes nothing that a job may read again.
func netOf(transactions []checkpoint.Transaction, later ...change) []change {
	count := len(later)
	for _, t := range transactions {
		count += len(t.Changes)
	}
	all := backlog{changes: make([]change, 0, count)}
	for _, t := range transactions {
		for _, c := range t.Changes {
			all.changes = append(all.changes, change{row: c.Row, removes: c.Removes})
		}
	}
	if all.changes = append(all.changes, later...); slices.ContainsFunc(all.changes, change.isRemoval) {
		all.net()
	}
	return all.changes
}

func (c change) isRemoval() bool { return c.removes }
