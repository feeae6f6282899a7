package parts

import (
	"slices"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
)

// inProgressFile is a file that is being written.
type inProgressFile struct {
	// target is the name that it will have, from the sink's folder. It replaces a file there only if told to.
	target   string
	replaces bool
	body     *tempFile
	// A format with row groups keeps encoded rows in ungrouped until there are enough. Both are nil for other formats.
	grouper   format.GroupWriter
	ungrouped *tempFile
	// obsolete are earlier ungrouped files, which a checkpoint may still need.
	obsolete []*tempFile

	firstBatch     int64 // the earliest with rows in it, or zero if an earlier run began it
	begun, written time.Time
	touched        bool // by this batch
	committed      *savepoint
}

// savepoint is the state of an in-progress file after a batch, for rollBack.
type savepoint struct {
	body, ungrouped int64
	// These are set if a group has been written since.
	grouped      bool
	footer, rows []byte
}

func (d *inProgressFile) write(encoded []byte, workers int) error {
	if d.grouper == nil {
		_, err := d.body.Write(encoded)
		return err
	}
	d.ungrouped.appendToBuffer(encoded)
	if c := d.body.set; d.ungrouped.size() < min(c.Encoding.Grouping.Bytes, c.Rolling.Size) {
		return nil
	}
	return d.group(workers)
}

// group writes the ungrouped rows to the body, as one group.
func (d *inProgressFile) group(workers int) error {
	rows, err := d.ungrouped.content()
	if err != nil || len(rows) == 0 {
		return err
	}
	if m := d.committed; m != nil && !m.grouped {
		m.grouped, m.footer, m.rows = true, d.grouper.Footer(), slices.Clone(rows[:m.ungrouped])
	}
	if err := d.grouper.Write(d.body, d.body.size(), rows, workers); err != nil {
		return err
	}
	if !d.ungrouped.created {
		d.ungrouped.buffer = d.ungrouped.buffer[:0]
		return nil
	}
	if d.body.set.Checkpointed {
		err, d.obsolete = d.ungrouped.release(), append(d.obsolete, d.ungrouped)
	} else {
		d.ungrouped.discard()
	}
	d.ungrouped = d.body.set.newTempFile()
	return err
}

// commit sets what rollBack goes back to.
func (d *inProgressFile) commit() {
	d.committed = &savepoint{body: d.body.size()}
	if d.grouper != nil {
		d.committed.ungrouped = d.ungrouped.size()
	}
}

func (d *inProgressFile) rollBack() (err error) {
	m := d.committed
	switch err = d.body.truncate(m.body); {
	case err != nil || d.grouper == nil:
		return err
	case !m.grouped:
		return d.ungrouped.truncate(m.ungrouped)
	}
	d.ungrouped.discard()
	d.ungrouped = d.body.set.newTempFile()
	d.ungrouped.appendToBuffer(m.rows)
	d.grouper, err = d.body.set.Encoding.Grouping.Open(m.footer)
	return err
}

// end writes all that the file still lacks.
func (d *inProgressFile) end(workers int) error {
	if d.grouper == nil {
		return nil
	}
	if err := d.group(workers); err != nil {
		return err
	}
	d.ungrouped.setBuffer(nil)
	_, err := d.body.Write(d.grouper.Footer())
	return err
}

func (d *inProgressFile) footer() []byte {
	if d.grouper == nil {
		return nil
	}
	return d.grouper.Footer()
}

// eachTempFile calls do for the file's temporary files, until it fails.
func (d *inProgressFile) eachTempFile(do func(*tempFile) error) error {
	if err := do(d.body); err != nil || d.ungrouped == nil {
		return err
	}
	return do(d.ungrouped)
}

// sync makes all that was written durable, but for the names.
func (d *inProgressFile) sync() error {
	if err := d.body.sync(); err != nil || d.ungrouped == nil || d.ungrouped.size() == 0 {
		return err
	}
	return d.ungrouped.sync()
}

func (d *inProgressFile) release() {
	_ = d.eachTempFile(func(t *tempFile) error { _ = t.release(); return nil })
}
