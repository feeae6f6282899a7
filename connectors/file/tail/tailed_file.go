package tail

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
)

// clockTick bounds the time within which two writes may leave a local file with the same modification time.
const clockTick = 20 * time.Millisecond

// tailedFile is one sequence of bytes that a tail follows, called its text, and the file that holds it at present.
// Rotation moves a text to another file. A file that is truncated and written again holds a new text.
type tailedFile struct {
	*store.Input // its Provenance has the name under which the text was first found
	scan.TailMark
	scan.Position
	partition int    // unless it is Ignored
	chain     string // the followed path: the file's own, or the one that it was rotated from
	hasBase   bool   // it has been given its row positions
	// hash covers all that was read or, until something is, the first headBytes.
	hash scan.ContentHash
	// v1Mark identifies the text in place of hash, if it was restored from the first release's checkpoint.
	v1Mark *scan.FileMark
	// discovered is set if this run found the file, so that neither the checkpoint nor its log may know it.
	discovered bool

	handle   *os.File // nil while it is closed
	text     textView
	recheck  bool      // it was seen within a clockTick of its last write, so its time may miss the next
	changed  time.Time // when it was last seen to change, or to move
	lost     bool      // its path no longer holds it, and it has yet to be searched for
	obsolete bool      // it is to be forgotten rather than searched for

	// A cursor reads up to the size that the file had when the cursor was opened.
	cursor       scan.Cursor
	cursorOpened time.Time
	cursorEnd    error // what the last cursor's text ended with: see endOfText
	replaying    bool  // the cursor reads what an earlier run did
	grown        bool  // the file has bytes that no cursor has covered
	needsCursor  bool

	atEnd           bool // nothing is left to read
	selfDelimited   bool // it is an archive or a container, whose data says where it ends
	lastRecordWhole bool // what follows the last line break cannot be continued
	finished        bool // it is not expected to grow
	incomplete      bool // it is quiet, and ends in something that cannot be read yet
	notified        bool // the user has been told that it is incomplete, or a copy
}

func (f *tailedFile) ReadAt(p []byte, offset int64) (int, error) { return f.handle.ReadAt(p, offset) }

func (f *tailedFile) busy() bool { return f.needsCursor || f.cursor != nil }

func (f *tailedFile) rotated() bool { return f.Detached || f.Abs != f.chain }

func (f *tailedFile) unchangedIn(info fs.FileInfo) bool {
	return info.Size() == f.Size && info.ModTime().Equal(f.Modified)
}

func (f *tailedFile) markGrown() {
	f.grown, f.atEnd, f.finished, f.lastRecordWhole = true, false, false, false
}

// dropCursor forgets what was read ahead.
func (f *tailedFile) dropCursor() {
	if f.cursor != nil {
		f.cursor.Close()
		f.cursor, f.replaying, f.grown = nil, false, true
	}
}

// heldBy reports whether a file holds this text. Another file must have exactly the head of an
// Ignored one, or else a longer file that begins the same way would be ignored too.
func (f *tailedFile) heldBy(text textView, sameFile bool) (bool, error) {
	switch {
	case f.v1Mark != nil:
		return matchesV1Mark(f.v1Mark, text), nil
	case f.Ignored && !sameFile:
		head, err := text.head()
		return head == f.hash, err
	}
	return text.holds(f.hash)
}

// open opens a file, unless it is open. It fails with ErrMoved if its path leads to another.
func (s *follower) open(f *tailedFile) (err error) {
	if f.handle != nil {
		return nil
	} else if f.handle, err = f.OpenSame(); err != nil {
		return err
	}
	s.opened[f] = true
	return nil
}

func (s *follower) close(f *tailedFile) {
	if q, ok := f.cursor.(*scan.SequentialCursor); ok {
		q.Pause()
	}
	if f.handle != nil {
		_ = f.handle.Close() // it was only read
	}
	f.handle = nil
	delete(s.opened, f)
}

// release closes a file, and drops what was read ahead.
func (s *follower) release(f *tailedFile) {
	f.dropCursor()
	s.close(f)
}

// closeIfUnneeded keeps a file open if it may still be written, so that it can be read to its end
// wherever it goes. Beyond MaxOpen files, only those that no path leads to stay open.
func (s *follower) closeIfUnneeded(f *tailedFile) {
	if f.handle != nil && !f.Detached && !f.lost && (f.Ignored || f.finished && f.atEnd || len(s.opened) > s.scan.MaxOpen) {
		s.close(f)
	}
}

// observe records the new size and time of an open file. It fails with ErrMoved if the file no longer holds the text.
// The new ending is hashed before the old one is checked, so that both are known to belong to one text.
func (s *follower) observe(f *tailedFile, info fs.FileInfo) (err error) {
	text := f.text
	if f.Offset == 0 || f.Ending.Empty() {
		text = s.view(f, info.Size())
	} else {
		text = text.resized(info.Size())
	}
	ending := scan.HashRange(f, text.size-scan.EdgeBytes, text.size)
	hash := f.hash
	switch {
	case f.Offset == 0 && (hash.To < headBytes || f.v1Mark != nil):
		hash, err = text.head()
	case f.v1Mark != nil && s.readsContainers():
		hash = ending
	case f.v1Mark != nil:
		hash, err = text.hash(f.From-scan.EdgeBytes, f.Offset, io.EOF)
	}
	if ending.To != text.size || !f.Ending.Matches(f) || err != nil {
		return cmp.Or(err, store.ErrMoved)
	}
	if f.v1Mark == nil && f.Offset > 0 && text.plain && f.hash.To-f.hash.From <= scan.CheapBytes {
		if held, err := text.holds(f.hash); !held || err != nil {
			return cmp.Or(err, store.ErrMoved)
		}
	}
	if !f.unchangedIn(info) || f.text.padded() && text.size != f.text.size {
		f.changed = s.now
		f.markGrown()
	}
	f.Info, f.Size, f.Modified, f.recheck = info, info.Size(), info.ModTime(), time.Since(info.ModTime()).Abs() < clockTick
	f.text, f.Ending, f.hash, f.v1Mark = text, ending, hash, nil
	if f.selfDelimited = text.compressed || s.readsContainers(); text.size == 0 || text.plain && !f.selfDelimited && f.left() <= 0 {
		f.grown, f.atEnd = false, true
	}
	return nil
}

// left returns how much of a plain file is unread.
func (f *tailedFile) left() int64 {
	return f.Size - (f.text.stored - f.text.size) - f.text.zeros - f.Offset
}
