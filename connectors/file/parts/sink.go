package parts

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

const (
	partPrefix = "part-"
	// maxPartitions bounds the in-progress files that are open, and maxBuffered the memory that they hold.
	maxPartitions = 100_000
	maxBuffered   = 64 << 20
)

// Sink writes one file, or a folder of parts. An endless query's parts appear as they roll, and
// all else when the query ends. If it fails without a checkpoint, an endless query's
// committed batches appear, and nothing of a finite one does.
type Sink struct {
	tempFileSet
	visible destination
	owner   *ownerLock // nil under a checkpoint
	workers int
	final   bool      // the last batch has been committed
	checked time.Time // when ages were last looked at

	open     []*inProgressFile // oldest first
	byFolder map[string]*inProgressFile
	touched  []*inProgressFile
	pending  []pendingFile
	obsolete []*tempFile
	progress
	// What the next Publish does.
	ready     renameSet
	deletable []*tempFile
}

// Open checks that the place may be written to. Under a checkpoint it writes nothing there before Recover.
func Open(c Config) (*Sink, error) {
	s := &Sink{tempFileSet: tempFileSet{Config: &c, mode: 0o666}, workers: 1, byFolder: map[string]*inProgressFile{}}
	if s.visible = (localFolder{&c}); c.Bucket != nil {
		s.visible, s.mode, c.Bucket.config = c.Bucket, 0o600, &c
	}
	if c.File != "" {
		c.Rolling.Size = math.MaxInt64
		if old, err := os.Stat(c.path(c.File)); err == nil && c.Bucket == nil {
			s.mode = old.Mode().Perm() | 0o600 // a private file's replacement is private too
		}
	}
	if !c.Resumed {
		if err := s.checkOverwrite(); err != nil {
			return nil, err
		}
	}
	if err := s.makeFolder(); err != nil {
		return nil, c.failed(err)
	}
	if c.Checkpointed {
		return s, nil
	}
	var err error
	if s.owner, err = newOwnerLock(&c); err != nil {
		return nil, c.failed(err)
	}
	s.prefix = s.owner.prefix
	return s, nil
}

// makeFolder makes the folder of the hidden files. For a Bucket under a checkpoint, Recover is given one.
func (s *Sink) makeFolder() error {
	if s.Bucket != nil && s.Checkpointed {
		return nil
	} else if s.Bucket != nil {
		return s.makeStagingFolder()
	}
	defer s.removeOrphans()
	_, absent := os.Stat(s.Folder)
	if absent == nil && !s.Checkpointed {
		return nil
	}
	err := disk.MakeFolder(s.Disk, s.Folder, 0o777)
	if absent == nil && errors.Is(err, fs.ErrPermission) {
		return nil // the folder above is closed to us, so this one is not a killed run's work
	}
	return err
}

// IsDraft implements connectors.Drafted.
func (s *Sink) IsDraft() bool { return !s.Endless }

// NewWriter implements engine.Sink.
func (s *Sink) NewWriter() engine.Writer {
	if s.Partitioning == nil {
		write := func(b *engine.Batch, encoded []byte) error { return s.write(b, nil, encoded) }
		return engine.ByteWriter(s.refusingBadRows(s.Encoding.NewEncoder()), write)
	}
	return engine.ByteWriter(s.refusingBadRows(newPartitioner(s.Config).encode), s.writePartitions)
}

func (s *Sink) writePartitions(b *engine.Batch, encoded []byte) error {
	for folder, rows := range partitions(encoded) {
		if err := s.write(b, folder, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) write(b *engine.Batch, folder, encoded []byte) (err error) {
	s.workers = max(b.Workers, 1)
	d := s.byFolder[string(folder)]
	if d == nil {
		if d, err = s.begin(string(folder)); err != nil {
			return err
		}
		d.begun, d.firstBatch = b.Time, b.Number
	}
	if !d.touched {
		d.touched, d.written, s.touched = true, b.Time, append(s.touched, d)
	}
	err = d.write(encoded, s.workers)
	if err == nil && s.buffered.Load() > maxBuffered {
		for _, d := range s.open {
			err = cmp.Or(err, d.eachTempFile((*tempFile).spill))
		}
	}
	return s.failed(err)
}

// begin opens an in-progress file of the one file, or of a part in a partition's folder.
func (s *Sink) begin(folder string) (*inProgressFile, error) {
	if s.File != "" {
		return s.beginFile()
	}
	if len(s.open) == maxPartitions {
		return nil, s.errorf("rows go to more than the limit of %d partitions at once; partition by a column with fewer values, such as a date", maxPartitions)
	}
	if s.Overwrite && folder != "" {
		if err := s.checkOnlyParts(folder); err != nil {
			return nil, err
		}
	}
	id, err := uuid.NewV7() // these sort by time, so parts are read in the order written
	if err != nil {
		return nil, err
	}
	d := &inProgressFile{target: filepath.Join(folder, partPrefix+id.String()+s.Extension), body: s.newTempFile()}
	d.body.appendToBuffer(s.Encoding.Header)
	return d, s.addOpen(d, nil)
}

// addOpen adds a file to the open ones. footer describes the groups that it already has, if any.
func (s *Sink) addOpen(d *inProgressFile, footer []byte) (err error) {
	if g := s.Encoding.Grouping; g != nil {
		if d.grouper, err = g.Open(footer); err != nil {
			return s.errorf("%w", err)
		}
		d.ungrouped = cmp.Or(d.ungrouped, s.newTempFile())
	}
	s.open, s.byFolder[folderOf(d.target)] = append(s.open, d), d
	return nil
}

// folderOf returns the partition's folder in a name, which may be none.
func folderOf(target string) string {
	folder, _ := filepath.Split(target)
	return folder
}

// Commit implements engine.Sink.
func (s *Sink) Commit(b *engine.Batch) error {
	s.Bucket.during(b.Context, s.Endless)
	s.final = s.final || b.Final || b.Exhausted
	full := false
	for _, d := range s.touched {
		d.touched, full = false, full || d.body.size() >= s.Rolling.Size
	}
	if s.publishesOnFailure() {
		if err := s.markCommitted(); err != nil {
			return s.failed(err)
		}
	}
	s.touched = s.touched[:0]
	if err := s.roll(b.Time, full); err != nil || !s.publishesOnFailure() {
		return err
	}
	return s.publishFinished()
}

// markCommitted writes the batch out first, so that a full disk does not cost the earlier ones.
func (s *Sink) markCommitted() error {
	for _, d := range s.touched {
		if err := d.body.flush(); err != nil {
			return err
		}
	}
	for _, d := range s.touched {
		d.commit()
	}
	return nil
}

// Close implements engine.Sink.
func (s *Sink) Close(failure error) error {
	defer s.release()
	s.Bucket.during(context.Background(), false) // the query's has ended
	switch {
	case s.Checkpointed:
		return nil
	case failure == nil && s.Overwrite && !s.final && !s.Endless:
		return s.errorf("is left as it was, since the query was stopped before its end")
	case failure == nil && s.AtEnd && !s.final:
		return s.errorf("was not written, since the query was stopped before its end")
	case failure == nil:
		if err := s.finishAll(); err != nil {
			return err
		}
		return s.publishFinished()
	case s.Endless:
		return s.publishCommitted()
	}
	return nil
}

// publishCommitted rolls each open file back to its last committed batch, and publishes it.
func (s *Sink) publishCommitted() (err error) {
	drafts := s.open
	for _, d := range drafts {
		s.open = []*inProgressFile{d}
		if d.committed == nil {
			continue
		} else if failure := d.rollBack(); failure != nil {
			err = cmp.Or(err, s.failed(failure))
		} else {
			err = cmp.Or(err, s.finish(everyFile))
		}
	}
	s.open = drafts
	return cmp.Or(err, s.publishFinished())
}

func (s *Sink) release() {
	for _, d := range s.open {
		d.release()
	}
	if s.owner != nil {
		if s.owner.clear(s.Config); s.Bucket != nil {
			_ = s.Disk.Remove(s.Folder)
		}
	}
	if s.Release != nil {
		s.Release()
	}
}
