package spill

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// Under a checkpoint, the stores are in a file in its folder. What it saves of a key group is then only which runs that has.

// checkpointing is an Operator's files in a checkpoint's folder.
type checkpointing struct {
	folder engine.SpillFolder // nil without a checkpoint
	number int64              // of the file in use
	moved  bool               // to disk or back, since the last checkpoint
	// retired files are closed at the next checkpoint, since the last may still be syncing them.
	retired []*File
}

// savedStore is how a store differs from what was last saved of it.
type savedStore struct {
	Kept int    `json:"kept"` // how many of the first runs
	Runs []*run `json:"runs"`
	Live int64  `json:"live"`
	Keys int64  `json:"keys"`
}

// savedGroup is the one record of a key group. Rows and Timed are the whole state's.
type savedGroup struct {
	Stores []savedStore `json:"stores"`
	Rows   int64        `json:"rows"`
	Timed  []bool       `json:"timed"`
}

func (o *Operator) createFile() (*File, error) {
	if o.folder == nil {
		return NewTempFile(o.account.Dir)
	}
	number, f, err := o.folder.Create()
	if err != nil {
		return nil, diskError(o.folder.Dir(), err)
	}
	o.number = number
	return newFile(f, o.folder.Dir()), nil
}

func (o *Operator) tempDir() string {
	if o.folder == nil {
		return o.account.Dir
	}
	return o.folder.Dir()
}

func (c *checkpointing) retire(f *File) error {
	if c.folder == nil {
		return f.Close()
	}
	c.number, c.retired = 0, append(c.retired, f)
	return nil
}

func (c *checkpointing) closeRetired() (err error) {
	for _, f := range c.retired {
		err = cmp.Or(err, f.Close())
	}
	c.retired = nil
	return err
}

// UseFolder implements engine.Spilling.
func (o *Operator) UseFolder(folder engine.SpillFolder, number int64) error {
	if o.folder, o.number = folder, number; number == 0 {
		return nil
	}
	f, err := folder.Open(number)
	if err == nil {
		o.disk = newDiskState(newFile(f, folder.Dir()), o.families())
	}
	return err
}

// BeginCheckpoint implements engine.Spilling.
func (o *Operator) BeginCheckpoint() (engine.Spilled, error) {
	spilled := engine.Spilled{Number: o.number, Moved: o.moved}
	if o.moved = false; o.disk != nil {
		o.disk.file.beginEpoch()
		spilled.File = o.disk.file
	}
	return spilled, o.closeRetired()
}

func (o *Operator) StateLayouts() []engine.StateLayout { return o.inner.StateLayouts() }

func (o *Operator) Track() (parts int) { return o.inner.Track() }

func (o *Operator) Save(group int, whole bool, write func(records []byte) error) error {
	d := o.disk
	if d == nil {
		return o.inner.Save(group, whole, write)
	}
	saved, changed := savedGroup{Rows: d.rows.Load(), Timed: d.timed}, whole || group == 0 && d.changed
	for family := range d.stores {
		s := &d.stores[family][group]
		if whole {
			s.saved = 0
		}
		saved.Stores, changed = append(saved.Stores, savedStore{s.saved, s.runs[s.saved:], s.live, s.keys}), changed || s.changed
		s.saved, s.changed = len(s.runs), false
	}
	if group == 0 {
		d.changed = false
	}
	if !changed {
		return nil
	}
	record, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return write(record)
}

func (o *Operator) Load(group int, records []byte) error {
	d := o.disk
	if d == nil {
		return o.inner.Load(group, records)
	}
	var saved savedGroup
	if json.Unmarshal(records, &saved) != nil || len(saved.Stores) != len(d.stores) || len(saved.Timed) != len(d.stores)*len(state.Times{}) {
		return state.ErrMalformed
	}
	if group == 0 {
		d.rows.Store(saved.Rows)
		d.timed, d.restored = saved.Timed, true
	}
	for family, from := range saved.Stores {
		s := &d.stores[family][group]
		if from.Kept < 0 || from.Kept > len(s.runs) || slices.Contains(from.Runs, nil) {
			return state.ErrMalformed
		}
		*s = store{runs: append(s.runs[:from.Kept], from.Runs...), live: from.Live, keys: from.Keys, saved: from.Kept + len(from.Runs)}
	}
	return nil
}
