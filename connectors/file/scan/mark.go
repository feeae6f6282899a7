package scan

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

// FileMark is the detail of an engine.Mark: what identifies one file, and how far it has been read.
type FileMark struct {
	Partition, Name string `json:"-"` // these, and the offset and lines, are the engine.Mark's own
	Position

	// Path is relative to the table's location, which may be a secret. Found is the path at which the file was first seen, if that differs.
	Path     string `json:"path"`
	Found    string `json:"found,omitempty"`
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in nanoseconds
	// Version is that of a remote file, and identifies it in place of the hashes.
	Version string `json:"version,omitempty"`
	// Chain is the path that a followed file was rotated from, if it was not found there.
	Chain string `json:"chain,omitempty"`

	// Content is the hash of what has been read. SelfDelimited is set for an archive or a container, whose data says where it ends.
	Content       *ContentHash `json:"content,omitempty"`
	SelfDelimited bool         `json:"whole,omitempty"`
	// Head and LastRead are the hashes of the first KiB and of the last KiB that was read or, if SelfDelimited, stored.
	// Only the first release's tails wrote them, with Zeros and Begun, and no Content.
	Head     EdgeHash `json:"head,omitzero"`
	LastRead EdgeHash `json:"seam,omitzero"`
	Zeros    int64    `json:"zeros,omitempty"`
	Begun    bool     `json:"begun,omitempty"`

	// Base is the position of its first byte, if HasBase is set.
	Base    int64 `json:"base,omitempty"`
	HasBase bool  `json:"numbered,omitempty"`
	// Done is set if nothing was left to read of its Size.
	Done bool `json:"done,omitempty"`
	// Cuts has, in a range's Ends, the offset at which each part ends.
	Cuts []int64 `json:"cuts,omitempty"`

	TailMark
	// Source is in the first of a source's Marks.
	Source *SourceMark `json:"ledger,omitempty"`
}

// Position is how far a cursor has read.
type Position struct {
	// Offset counts bytes of text, or a container's rows. lines counts the line breaks passed, if that is known.
	Offset, Lines int64 `json:"-"`
	// Overrun is how far past Offset the last record that was taken goes.
	Overrun int64 `json:"overrun,omitempty"`
}

// SourceMark is what a checkpoint holds of a source, apart from its files.
type SourceMark struct {
	// Next is the first position that no file has been given.
	Next int64 `json:"next"`
	// Gone counts the files that were read and are no longer marked.
	Gone int64 `json:"gone,omitempty"`
	// Since is when a tail's job began: files that were rotated before then are not its input.
	// Newest is when the last file with a new name was begun. Both are in nanoseconds.
	Since  int64 `json:"since,omitempty"`
	Newest int64 `json:"newest,omitempty"`
}

// NewMark returns the mark of a file of which nothing has been read.
func NewMark(root store.Location, in *store.Input) FileMark {
	m := FileMark{
		Name: in.Shown, Path: root.Rel(in.Abs), Inode: in.ID.Inode,
		Size: in.Size, Modified: in.Modified.UnixNano(),
	}
	if in.Object != nil {
		m.Version = in.Object.Version
	}
	if in.Path != in.Abs {
		m.Found = root.Rel(in.Path)
	}
	return m
}

// Origin returns the path at which the file was first found.
func (m *FileMark) Origin() string { return cmp.Or(m.Found, m.Path) }

// readEnd returns the offset in the stored file at which LastRead ends.
func (m *FileMark) readEnd() int64 {
	if m.SelfDelimited {
		return m.Size
	}
	return m.Offset + m.Zeros
}

// HashEdges takes the edge hashes of a file that is not being written.
func (m *FileMark) HashEdges(file io.ReaderAt) {
	m.Head = edgeBefore(file, min(m.readEnd(), EdgeBytes), EdgeBytes)
	m.LastRead = edgeBefore(file, m.readEnd(), EdgeBytes)
}

func (m *FileMark) MatchesEdges(file io.ReaderAt) bool {
	return m.Head.endsAt(file, m.Head.Length) && m.LastRead.endsAt(file, m.readEnd())
}

// Matches reports whether a file has the text that was read. A large one that has not been touched since is not hashed again.
func (m *FileMark) Matches(in *store.Input) (bool, error) {
	if in.Object != nil {
		return m.Offset == 0 || m.Version == in.Object.Version, nil
	} else if m.Head.Length == 0 && m.LastRead.Length == 0 {
		return true, nil
	}
	f, err := in.Open()
	if err != nil {
		return false, err
	}
	defer f.Close()
	untouched := m.Size > CheapBytes && in.ID.Inode == m.Inode && in.Size == m.Size && in.Modified.UnixNano() == m.Modified
	return m.MatchesEdges(f) && (m.Content == nil || untouched || m.Content.Matches(f)), nil
}

func marksOf(files []FileMark) (marks []engine.Mark, _ error) {
	for _, m := range files {
		detail, err := json.Marshal(m)
		if err != nil {
			return nil, err
		}
		marks = append(marks, engine.Mark{Partition: m.Partition, Name: m.Name, Offset: m.Offset, Line: m.Lines, Detail: detail})
	}
	return marks, nil
}

// EncodeMarks returns a source's Marks. If there are no files, the SourceMark gets a mark of its own.
func EncodeMarks(root store.Location, files []FileMark, source SourceMark) ([]engine.Mark, error) {
	if len(files) == 0 {
		files = []FileMark{{Partition: root.Shown, Name: root.Shown}}
	}
	files[0].Source = &source
	return marksOf(files)
}

// DecodeMarks undoes EncodeMarks. The SourceMark is nil if the marks have none.
func DecodeMarks(root store.Location, marks []engine.Mark) (files []FileMark, source *SourceMark, _ error) {
	for _, mark := range marks {
		m := FileMark{Partition: mark.Partition, Name: mark.Name, Position: Position{Offset: mark.Offset, Lines: mark.Line}}
		if json.Unmarshal(mark.Detail, &m) != nil || m.Path == "" && m.Source == nil {
			return nil, nil, connectors.Gapf(root.Shown, "it is a file now, and was another kind of input before")
		}
		if m.Source != nil {
			source, m.Source = m.Source, nil
		}
		if m.Path != "" {
			files = append(files, m)
		}
	}
	return files, source, nil
}

// CheckComplete refuses a rebuild that would lack some files.
func (l *SourceMark) CheckComplete(root store.Location) error {
	if l.Gone > 0 {
		return connectors.Gapf(root.Shown, "it cannot be read again from its start, since the query no longer has %d of the files that it read", l.Gone)
	}
	return nil
}

// GapUnread is the error of a file that went before it was all read.
func (m *FileMark) GapUnread() error {
	if m.SelfDelimited {
		return connectors.Gapf(m.Name, "it is gone, and only part of it was read")
	}
	return connectors.Gapf(m.Name, "it is gone, and its bytes from %d to %d are still to be read", m.readEnd(), m.Size)
}

// GapChanged is the error of a file that no longer holds what was read.
func (m *FileMark) GapChanged() error {
	return connectors.Gapf(m.Name, "its first %d bytes are no longer those that were read", cmp.Or(max(m.readEnd(), m.Head.Length), m.Size))
}

// GapTruncated is the error of a file that has shrunk.
func (m *FileMark) GapTruncated(now *store.Input) error {
	return connectors.Gapf(m.Name, "it had %d bytes and now has %d", m.Size, now.Size)
}

// Resume moves a new cursor to the mark, and makes the mark's Content cover what the cursor reads.
func (m *FileMark) Resume(c Cursor) error {
	switch c := c.(type) {
	case *PlainCursor:
		m.Content = cmp.Or(m.Content, new(HashAt(m.Offset+m.Overrun)))
		c.hash = m.Content
	case *SequentialCursor:
		if m.Content == nil && m.Version == "" {
			m.Content = new(HashRange(c.file, 0, c.file.Size()))
		}
	}
	if m.Offset == 0 {
		return nil
	}
	return c.SeekTo(m.Position)
}

// TailMark is the part of a FileMark that only a followed file has.
type TailMark struct {
	// From is the offset at which reading began. If Relative is set, lines are counted from there.
	From     int64 `json:"from,omitempty"`
	Relative bool  `json:"relative,omitempty"`
	// Ending is the hash of the last stored bytes. While the file keeps them, it has only been appended to.
	Ending ContentHash `json:"ending,omitzero"`
	// OpenLine is set if the last line was read without its line break.
	OpenLine bool `json:"open_line,omitempty"`
	// Detached is set if no path is known to lead to the file, which is then read through its handle.
	Detached bool `json:"departed,omitempty"`
	// Absent is set if the one file that the table names had been read to its end, and was gone at a start. It may be put back.
	Absent bool `json:"absent,omitempty"`
	// Ignored is set for a file that is not read: it is older than the job, or it is a Copy of another that is still there.
	Ignored bool `json:"old,omitempty"`
	Copy    bool `json:"copy,omitempty"`
	// Born is the birth time of the inode, if the system tells it. Began is when the content was started,
	// and First is set if no earlier file had its name. Times are in nanoseconds.
	Born  int64 `json:"born,omitempty"`
	Began int64 `json:"began,omitempty"`
	First bool  `json:"first,omitempty"`
}

// GapGone is the error of a file that has to be read again, and is gone.
func (m *FileMark) GapGone() error {
	return connectors.Gapf(m.Name, "it is gone, and has to be read again")
}
