package checkpoint

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"path/filepath"
)

// The tags of a journal's frames. A transaction is any number of frames of changes, and then one that commits them.
const (
	sealTag    = iota // an empty frame, which follows all that has been synced
	changesTag        // for each change, an unsigned varint of twice its row's length, plus one for a removal, and the row
	commitTag         // a commit as JSON
)

const (
	journalPrefix     = "rows-"
	journalFrameBytes = 1 << 20
)

// Change adds or removes one row, which is a tuple.
type Change struct {
	Row     string
	Removes bool
}

// Changes lends each a few changes at a time, until either fails. Together they may be more than memory holds.
type Changes func(each func([]Change) error) error

// commit ends a transaction, which takes a table from the transaction before to some version.
type commit struct {
	Version int64 `json:"version"`
	// Markers has, by writer, the last batch that the table now holds.
	Markers map[string]int64 `json:"markers,omitempty"`
}

// Journal keeps a table in memory on disk, as the transactions that made it. Jobs read it as they would a log: they
// go on from a version, and can read any logged batch again. It is not safe for concurrent use.
type Journal struct {
	folder  *Folder
	name    string
	writer  frameWriter
	version int64
	markers map[string]int64
	// size is where the last commit ends. It leaves out the seal after that, which is not synced, and so is lost if the next sync fails.
	size int64
	// compactedSize is about what compaction would leave.
	compactedSize   int64
	needsTruncating bool
	compaction      *compaction // or nil
}

// NewJournal returns an empty journal, which has no file until its first Append. Its name must be new, and safe in a path.
func (f *Folder) NewJournal(name string) *Journal {
	path := filepath.Join(f.path, journalPrefix+name)
	return &Journal{folder: f, name: name, writer: frameWriter{disk: f.disk, path: path}, markers: map[string]int64{}}
}

// Name returns the name that the journal was made with.
func (j *Journal) Name() string { return j.name }

// Dir returns the folder that it is in.
func (j *Journal) Dir() string { return j.folder.path }

// Version returns that of the last transaction, or 0.
func (j *Journal) Version() int64 { return j.version }

// Marker returns the last batch that a writer has committed, or 0.
func (j *Journal) Marker(writer string) int64 { return j.markers[writer] }

func (j *Journal) note(c commit) {
	j.version = c.Version
	maps.Copy(j.markers, c.Markers)
}

// Append makes a transaction durable. After an error it may or may not be there at the next start, unless a later Append succeeds.
func (j *Journal) Append(changes Changes, markers map[string]int64) error {
	w, c := &j.writer, commit{j.version + 1, markers}
	if j.needsTruncating {
		j.truncate()
		w.putSeal() // before any more is written, since a seal from the part that was cut off would make a tear look like damage
	}
	gained, err := w.putTransaction(changes, c)
	committed := w.size
	if err == nil {
		w.putSeal()
		err = failed(w.err)
	}
	if j.needsTruncating = err != nil; j.needsTruncating {
		j.truncate() // or a transaction that has filled the disk would keep it full
		return err
	}
	j.size, j.compactedSize = committed, j.compactedSize+gained
	j.note(c)
	return nil
}

// truncate cuts off all that follows the last commit.
func (j *Journal) truncate() {
	w := &j.writer
	w.close()
	if w.size, w.err = j.size, nil; w.open() {
		w.err = w.file.Truncate(j.size)
	}
}

// Close lets go of the file.
func (j *Journal) Close() {
	j.abandonCompaction()
	j.writer.close()
}

// putTransaction returns how many bytes of rows the table gains.
func (w *frameWriter) putTransaction(changes Changes, end commit) (gained int64, _ error) {
	frame := make([]byte, headerBytes)
	err := changes(func(some []Change) error {
		gained += netBytesOf(some)
		for _, c := range some {
			length := uint64(len(c.Row)) << 1
			if c.Removes {
				length++
			}
			if frame = append(binary.AppendUvarint(frame, length), c.Row...); len(frame) >= journalFrameBytes {
				w.put(frame, changesTag)
				frame = frame[:headerBytes]
			}
		}
		return failed(w.err)
	})
	encoded, jsonErr := json.Marshal(end)
	if err = cmp.Or(err, jsonErr); err != nil {
		return 0, err
	}
	if len(frame) > headerBytes {
		w.put(frame, changesTag)
	}
	w.put(append(frame[:headerBytes], encoded...), commitTag)
	return gained, failed(w.err)
}

// putSeal syncs the file and then says so in it, which tells later damage from a torn write.
func (w *frameWriter) putSeal() {
	if w.sync() == nil {
		w.put(make([]byte, headerBytes), sealTag)
	}
}
