package checkpoint

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/streamsql/streamsql/engine/column"
)

// A journal may be larger than memory, so it is read a frame at a time.

// OpenJournal returns a journal that exists, once it has checked all of it.
func (f *Folder) OpenJournal(name string) (*Journal, error) {
	j := f.NewJournal(name)
	file, err := os.Open(j.writer.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(j.writer.path, "it is missing")
	} else if err != nil {
		return nil, failed(err)
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, failed(err)
	}
	sealed, err := j.recover(file, size)
	if err != nil {
		return nil, err
	}
	if w := &j.writer; sealed < j.size && w.open() { // its sync may have failed, and a second would not report what the first had lost
		from := max(0, sealed-headerBytes)
		_, w.err = io.CopyBuffer(io.NewOffsetWriter(w.file, from), io.NewSectionReader(file, from, j.size-from), make([]byte, journalFrameBytes))
		if err := w.sync(); err != nil {
			j.Close()
			return nil, err
		}
	}
	return j, failed(j.writer.err)
}

// recover notes a file's whole transactions, and returns the offset after its last seal. Only what follows that may have been torn by a crash.
func (j *Journal) recover(file io.ReaderAt, size int64) (sealed int64, _ error) {
	var changes []Change
	var end, netBytes int64
	j.needsTruncating = true
	offset, err := scanFrames(buffered(file, 0, size), 0, size, func(tag int, payload []byte) (err error) {
		switch end += headerBytes + int64(len(payload)); tag {
		case sealTag:
			sealed = end
		case changesTag:
			changes, err = decodeChanges(changes[:0], payload)
			netBytes += netBytesOf(changes)
		default:
			var c commit
			err = json.Unmarshal(payload, &c)
			j.note(c)
			j.size, j.compactedSize = end, netBytes
		}
		return err
	})
	if torn := errors.Is(err, errBadFrame) && !hasFrameAfter(file, offset); err != nil && !torn {
		return 0, damaged(j.writer.path, "at byte %d, %v", offset, err)
	}
	return sealed, nil
}

func netBytesOf(changes []Change) (net int64) {
	for _, c := range changes {
		if size := int64(len(c.Row) + 1); c.Removes {
			net -= size
		} else {
			net += size
		}
	}
	return net
}

// Since reads the transactions after a version. It lends their changes to add, and calls committed at the end of each.
// It reports false unless that version is 0, or one that compaction has kept.
func (j *Journal) Since(version int64, add func([]Change) error, committed func(version int64)) (found bool, _ error) {
	if version == j.version {
		return true, nil
	}
	var changes []Change
	found = version == 0
	err := j.scan(0, j.size, func(tag int, payload []byte, _ int64) (err error) {
		var c commit
		switch {
		case tag == changesTag && found:
			if changes, err = decodeChanges(changes[:0], payload); err == nil {
				err = add(changes)
			}
		case tag == commitTag:
			if err = json.Unmarshal(payload, &c); found {
				committed(c.Version)
			}
			found = found || c.Version == version
		}
		return err
	})
	return found, err
}

// commits passes on those in the file's first bytes, and the offset after each.
func (j *Journal) commits(size int64, each func(c commit, end int64) error) error {
	return j.scan(0, size, func(tag int, payload []byte, end int64) error {
		var c commit
		if tag != commitTag {
			return nil
		} else if err := json.Unmarshal(payload, &c); err != nil {
			return err
		}
		return each(c, end)
	})
}

// changesBetween returns those between two offsets.
func (j *Journal) changesBetween(from, to int64) Changes {
	return func(each func([]Change) error) error {
		var changes []Change
		return j.scan(from, to, func(tag int, payload []byte, _ int64) (err error) {
			if tag != changesTag {
				return nil
			} else if changes, err = decodeChanges(changes[:0], payload); err != nil {
				return err
			}
			return each(changes)
		})
	}
}

// scan passes on the committed frames between two offsets, and the offset after each. It may run beside Append.
func (j *Journal) scan(from, to int64, each func(tag int, payload []byte, end int64) error) error {
	file, err := os.Open(j.writer.path)
	if err != nil {
		return failed(err)
	}
	defer file.Close()
	end := from
	offset, err := scanFrames(buffered(file, from, to), from, to, func(tag int, payload []byte) error {
		end += headerBytes + int64(len(payload))
		return each(tag, payload, end)
	})
	if errors.Is(err, errBadFrame) {
		return damaged(j.writer.path, "at byte %d, %v", offset, err)
	}
	return err
}

func buffered(file io.ReaderAt, from, to int64) io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(file, from, to-from), 64<<10)
}

// decodeChanges appends changes whose rows point into the payload.
func decodeChanges(changes []Change, payload []byte) ([]Change, error) {
	for len(payload) > 0 {
		length, n := binary.Uvarint(payload)
		if n <= 0 || length>>1 > uint64(len(payload)-n) {
			return nil, errors.New("a row is cut short")
		}
		end := n + int(length>>1)
		changes, payload = append(changes, Change{column.AsString(payload[n:end]), length&1 == 1}), payload[end:]
	}
	return changes, nil
}
