package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Persist gives a new table the rows of a journal, and from then on writes each change there before anyone sees it.
func (t *Table) Persist(journal *checkpoint.Journal, config spill.Config) error {
	t.journal = journal
	t.AllowSpilling(config)
	t.mu.Lock()
	defer t.mu.Unlock()
	rows, err := t.netOf(len(t.key) > 0, func(add func([]checkpoint.Change) error) error {
		_, err := journal.Since(0, add, func(int64) {})
		return err
	})
	if err != nil || rows.len == 0 {
		return err
	} else if rows.removals > 0 {
		return fmt.Errorf("%w: the journal of %s removes rows that it never added", checkpoint.ErrDamaged, t.name)
	} else if err := t.fill(rows); err != nil {
		return err
	}
	t.endTransaction(list{})
	return nil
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
	return t.journal.Append(list{}.saved, nil)
}

// CloseJournal lets go of its file.
func (t *Table) CloseJournal() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.journal.Close()
}

// writeAhead records the effects of a transaction, if the table has a journal. The caller holds the lock.
func (t *Table) writeAhead(effects list, markers map[string]int64) error {
	if t.journal == nil || effects.len+len(markers) == 0 {
		return nil
	}
	net := func(changes checkpoint.Changes) checkpoint.Changes {
		return func(each func([]checkpoint.Change) error) error {
			netted, err := t.netOf(false, changes)
			if err != nil {
				return err
			}
			return netted.saved(each)
		}
	}
	if err := t.journal.Compact(t.readersVersions(), net); err != nil {
		return err
	}
	return t.journal.Append(effects.saved, markers)
}

// saved is the list as checkpoint.Changes.
func (l list) saved(each func([]checkpoint.Change) error) error {
	var saved []checkpoint.Change
	return l.each(false, func(changes []change) error {
		saved = saved[:0]
		for _, c := range changes {
			saved = append(saved, checkpoint.Change{Row: c.row, Removes: c.removes})
		}
		return each(saved)
	})
}

// netOf returns the net change of some transactions. Compaction stores that, and so changes nothing that a job may read again.
func (t *Table) netOf(withKeys bool, changes checkpoint.Changes) (list, error) {
	all := spool{store: t.store}
	err := changes(t.copierTo(&all, withKeys))
	read, writeErr := all.finish()
	if err = cmp.Or(err, writeErr); err != nil {
		return list{}, err
	}
	return t.store.net(read, inOrder)
}

// copierTo returns a function that adds a journal's changes to a spool.
func (t *Table) copierTo(s *spool, withKeys bool) func([]checkpoint.Change) error {
	whole := column.NewChunk(column.TypesOf(t.columns))
	var encoder tuple.Encoder
	return func(changes []checkpoint.Change) error {
		for some := range slices.Chunk(changes, column.ChunkRows) {
			var keys [][]byte
			if withKeys {
				tuple.Decode(whole.Columns, xslices.Map(some, func(c checkpoint.Change) []byte { return column.AsBytes(c.Row) }))
				keys = encoder.Encode(whole.Pick(nil, t.key), column.AllRows(len(some)))
			}
			for i, c := range some {
				row := strings.Clone(c.Row)
				if withKeys {
					s.add(change{row, string(keys[i]), c.Removes})
				} else {
					s.add(change{row, row, c.Removes})
				}
			}
		}
		return s.err
	}
}
