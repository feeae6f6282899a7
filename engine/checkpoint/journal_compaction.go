package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// backgroundBytes is the size from which compacting a journal would delay a batch noticeably.
const backgroundBytes = 1 << 20

// compaction writes a journal's first transactions to a new file, merged, while the journal takes further ones.
type compaction struct {
	size  int64         // of the journal when it began
	later []Transaction // those appended since

	done  chan struct{}
	draft frameWriter // belongs to its goroutine until done is closed
	err   error
}

// Compact merges transactions with net, if the file has doubled since it last did. It keeps the versions that are being read,
// and those that any job's checkpoint or logged batches end at. For a large file it only begins, and a later call finishes.
func (j *Journal) Compact(beingRead []int64, net func([]Change) []Change) error {
	if j.compaction == nil {
		if j.size < 2*j.compactedSize+slackBytes {
			return nil
		}
		j.compaction = j.beginCompaction(slices.Concat(beingRead, j.folder.offsetsIn(j.name), []int64{j.version}), net)
	}
	c := j.compaction
	if c.size >= backgroundBytes && j.size < 2*c.size { // past that, the writer waits for it
		select {
		case <-c.done:
		default:
			return nil
		}
	}
	<-c.done
	j.compaction = nil
	for _, t := range c.later {
		c.draft.putTransaction(t)
	}
	committed := c.draft.size
	c.draft.putSeal()
	if c.draft.close(); c.err != nil || c.draft.err != nil {
		return cmp.Or(c.err, failed(c.draft.err))
	}
	j.writer.close() // the next Append opens the new file, and syncs its name
	if err := j.writer.disk.Rename(c.draft.path, j.writer.path); err != nil {
		return failed(err)
	}
	j.size, j.compactedSize, j.writer.size = committed, committed, c.draft.size
	return nil
}

func (j *Journal) beginCompaction(kept []int64, net func([]Change) []Change) *compaction {
	c := &compaction{size: j.size, done: make(chan struct{}), draft: frameWriter{disk: j.writer.disk, path: j.writer.path + draftSuffix, flag: os.O_TRUNC}}
	version, markers := j.version, maps.Clone(j.markers)
	go func() {
		defer close(c.done)
		c.err = engine.Guard(func() error {
			transactions, err := j.readThrough(version, c.size)
			if err != nil {
				return err
			}
			first := 0
			for i, t := range transactions {
				if t.Markers = nil; t.Version == version {
					t.Markers = markers
				}
				if slices.Contains(kept, t.Version) {
					t.Changes = net(slices.Concat(xslices.Map(transactions[first:i+1], func(t Transaction) []Change { return t.Changes })...))
					c.draft.putTransaction(t)
					first = i + 1
				}
			}
			if c.size < backgroundBytes {
				return nil
			}
			return c.draft.sync() // so that little is left for the writer to wait for
		})
	}()
	return c
}

// abandonCompaction waits for one that has begun, and removes its file.
func (j *Journal) abandonCompaction() {
	if c := j.compaction; c != nil {
		<-c.done
		c.draft.close()
		_ = j.writer.disk.Remove(c.draft.path) // the next one would overwrite it
		j.compaction = nil
	}
}
