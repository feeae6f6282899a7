package checkpoint

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/streamsql/streamsql/engine"
)

// backgroundBytes is the size from which compacting a journal would delay a batch noticeably.
const backgroundBytes = 1 << 20

// compaction writes a journal's first transactions to a new file, merged, while the journal takes further ones.
type compaction struct {
	size int64 // of the journal when it began

	done  chan struct{}
	draft frameWriter // belongs to its goroutine until done is closed
	err   error
}

// Compact merges transactions with net, if that should halve the file. It keeps the versions that are being read,
// and those that any job's checkpoint or logged batches end at. For a large file it only begins, and a later call finishes.
func (j *Journal) Compact(beingRead []int64, net func(Changes) Changes) error {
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
	if c.err == nil {
		c.err = j.scan(c.size, j.size, func(tag int, payload []byte, _ int64) error {
			if tag != sealTag {
				c.draft.put(append(make([]byte, headerBytes, headerBytes+len(payload)), payload...), tag)
			}
			return failed(c.draft.err)
		})
	}
	committed := c.draft.size
	c.draft.putSeal()
	if err := cmp.Or(c.err, failed(c.draft.err)); err != nil {
		j.abandonCompaction()
		return err
	}
	c.draft.close()
	j.compaction = nil
	j.writer.close() // the next Append opens the new file, and syncs its name
	if err := j.writer.disk.Rename(c.draft.path, j.writer.path); err != nil {
		return failed(err)
	}
	j.size, j.compactedSize, j.writer.size = committed, committed, c.draft.size
	return nil
}

func (j *Journal) beginCompaction(kept []int64, net func(Changes) Changes) *compaction {
	c := &compaction{size: j.size, done: make(chan struct{}), draft: frameWriter{disk: j.writer.disk, path: j.writer.path + draftSuffix, flag: os.O_TRUNC}}
	version, markers := j.version, maps.Clone(j.markers)
	go func() {
		defer close(c.done)
		c.err = engine.Guard(func() error {
			var from int64
			err := j.commits(c.size, func(t commit, end int64) (err error) {
				if t.Markers = nil; t.Version == version {
					t.Markers = markers
				}
				if slices.Contains(kept, t.Version) {
					_, err = c.draft.putTransaction(net(j.changesBetween(from, end)), t)
					from = end
				}
				return err
			})
			if err != nil || c.size < backgroundBytes {
				return err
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
