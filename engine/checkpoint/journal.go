package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The tags of a journal's frames. A transaction is any number of frames of changes, and then one that commits them.
const (
	sealTag    = iota // an empty frame, which follows all that has been synced
	changesTag        // for each change, an unsigned varint of twice its row's length, plus one for a removal, and the row
	commitTag         // a Transaction as JSON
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

// Transaction is the changes that take a table from the transaction before to some version.
type Transaction struct {
	Version int64 `json:"version"`
	// Markers has, by writer, the last batch that the table now holds.
	Markers map[string]int64 `json:"markers,omitempty"`
	Changes []Change         `json:"-"`
}

func (t Transaction) netBytes() (net int64) {
	for _, c := range t.Changes {
		if size := int64(len(c.Row) + 1); c.Removes {
			net -= size
		} else {
			net += size
		}
	}
	return net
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
	size, compactedSize int64
	needsTruncating     bool
	compaction          *compaction // or nil
}

// NewJournal returns an empty journal, which has no file until its first Append. Its name must be new, and safe in a path.
func (f *Folder) NewJournal(name string) *Journal {
	path := filepath.Join(f.path, journalPrefix+name)
	return &Journal{folder: f, name: name, writer: frameWriter{disk: f.disk, path: path}, markers: map[string]int64{}}
}

// OpenJournal returns a journal that exists, and its transactions.
func (f *Folder) OpenJournal(name string) (*Journal, []Transaction, error) {
	j := f.NewJournal(name)
	data, err := os.ReadFile(j.writer.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, damaged(j.writer.path, "it is missing")
	} else if err != nil {
		return nil, nil, failed(err)
	}
	read, err := j.decode(data)
	if err != nil {
		return nil, nil, err
	}
	for _, t := range read.transactions {
		j.note(t)
		j.compactedSize += t.netBytes()
	}
	j.size, j.needsTruncating = read.committed, true
	if read.sealed < read.committed && j.writer.open() { // its sync may have failed, and a second would not report what the first had lost
		from := max(0, read.sealed-headerBytes)
		_, j.writer.err = j.writer.file.WriteAt(data[from:read.committed], from)
		if err := j.writer.sync(); err != nil {
			j.Close()
			return nil, nil, err
		}
	}
	return j, read.transactions, failed(j.writer.err)
}

// Name returns the name that the journal was made with.
func (j *Journal) Name() string { return j.name }

// Version returns that of the last transaction, or 0.
func (j *Journal) Version() int64 { return j.version }

// Marker returns the last batch that a writer has committed, or 0.
func (j *Journal) Marker(writer string) int64 { return j.markers[writer] }

func (j *Journal) note(t Transaction) {
	j.version = t.Version
	maps.Copy(j.markers, t.Markers)
}

// Append makes a transaction durable, and may keep its arguments. After an error it may or may not be there at the next start, unless a later Append succeeds.
func (j *Journal) Append(changes []Change, markers map[string]int64) error {
	w, t := &j.writer, Transaction{j.version + 1, markers, changes}
	if j.needsTruncating {
		w.close()
		if w.size, w.err = j.size, nil; w.open() {
			w.err = w.file.Truncate(j.size)
		}
		w.putSeal() // before any more is written, since a seal from the part that was cut off would make a tear look like damage
	}
	w.putTransaction(t)
	committed := w.size
	w.putSeal()
	if j.needsTruncating = w.err != nil; j.needsTruncating {
		return failed(w.err)
	}
	j.size = committed
	if j.note(t); j.compaction != nil {
		j.compaction.later = append(j.compaction.later, t)
	}
	return nil
}

// Since returns the transactions after a version.
func (j *Journal) Since(version int64) ([]Transaction, error) {
	if version == j.version {
		return nil, nil
	}
	all, err := j.readThrough(j.version, j.size)
	return slices.DeleteFunc(all, func(t Transaction) bool { return t.Version <= version }), err
}

// readThrough returns the transactions up to a version, which ends at some size. It may run beside Append.
func (j *Journal) readThrough(version, size int64) ([]Transaction, error) {
	data, err := os.ReadFile(j.writer.path)
	if err != nil {
		return nil, failed(err)
	}
	read, err := j.decode(data[:min(size, int64(len(data)))])
	if err != nil {
		return nil, err
	} else if read.committed == 0 || read.transactions[len(read.transactions)-1].Version != version {
		return nil, damaged(j.writer.path, "it ends before version %d", version)
	}
	return read.transactions, nil
}

// Close lets go of the file.
func (j *Journal) Close() {
	j.abandonCompaction()
	j.writer.close()
}

func (w *frameWriter) putTransaction(t Transaction) {
	frame := make([]byte, headerBytes)
	for i, c := range t.Changes {
		length := uint64(len(c.Row)) << 1
		if c.Removes {
			length++
		}
		if frame = append(binary.AppendUvarint(frame, length), c.Row...); len(frame) >= journalFrameBytes || i == len(t.Changes)-1 {
			w.put(frame, changesTag)
			frame = frame[:headerBytes]
		}
	}
	commit, err := json.Marshal(t)
	w.err = cmp.Or(w.err, err)
	w.put(append(frame, commit...), commitTag)
}

// putSeal syncs the file and then says so in it, which tells later damage from a torn write.
func (w *frameWriter) putSeal() {
	if w.sync() == nil {
		w.put(make([]byte, headerBytes), sealTag)
	}
}

// journalContent is a journal's whole transactions, and the offsets after its last commit and its last seal.
type journalContent struct {
	transactions      []Transaction
	committed, sealed int64
}

// decode reads a journal's file. Only what follows the last seal may have been torn by a crash.
func (j *Journal) decode(data []byte) (read journalContent, _ error) {
	var t Transaction
	var end int64
	offset, err := scanFrames(bytes.NewReader(data), int64(len(data)), func(tag int, payload []byte) (err error) {
		switch end += headerBytes + int64(len(payload)); tag {
		case sealTag:
			read.sealed = end
		case changesTag:
			t.Changes, err = decodeChanges(t.Changes, payload)
		default:
			err = json.Unmarshal(payload, &t)
			read.transactions, read.committed, t = append(read.transactions, t), end, Transaction{}
		}
		return err
	})
	if torn := errors.Is(err, errBadFrame) && !hasFrameAfter(data, offset); err != nil && !torn {
		return read, damaged(j.writer.path, "at byte %d, %v", offset, err)
	}
	return read, nil
}

func decodeChanges(changes []Change, payload []byte) ([]Change, error) {
	for len(payload) > 0 {
		length, n := binary.Uvarint(payload)
		if n <= 0 || length>>1 > uint64(len(payload)-n) {
			return nil, errors.New("a row is cut short")
		}
		end := n + int(length>>1)
		changes, payload = append(changes, Change{string(payload[n:end]), length&1 == 1}), payload[end:]
	}
	return changes, nil
}
