package tail

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"

	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/records"
)

// headBytes is how much of its text identifies a file that has not been read.
const headBytes = 64 << 10

// textView is the first size bytes of an open file, as a format reads them. So a log and
// its compressed copy have the same text. A container's text is its bytes.
type textView struct {
	file io.ReaderAt
	// size is less than the stored size if the file is padded.
	size, stored int64
	codec        *records.Codec
	// plain text can be read from any offset. Any other is decoded from its start.
	plain, compressed, mayBePadded bool
	// zeros counts the NULs before the text, which a writer leaves if it keeps its offset in an emptied file.
	zeros int64
	// guard, unless it is empty, is checked after each read. If the file has lost those bytes, it was truncated, and the read is dropped.
	guard scan.ContentHash
}

func (s *follower) view(file io.ReaderAt, size int64) textView {
	v := textView{file: file, size: size, stored: size, codec: s.scan.Projection.Codec, plain: true}
	if s.readsContainers() {
		return v
	}
	start := v.storedAt(0, records.PeekBytes)
	if bytes.HasPrefix(start, []byte{0}) && (bytes.HasPrefix(start, []byte{0, 0}) || v.codec.Plain(start)) { // UTF-16 may begin with one
		v.zeros = records.SkipZeros(bufio.NewReaderSize(io.NewSectionReader(file, 0, size), scan.MorselBytes))
		start = v.storedAt(v.zeros, records.PeekBytes)
	}
	v.plain, v.compressed = v.codec.Plain(start), records.IsCompressed(start)
	if v.mayBePadded = !v.compressed && !v.codec.Transcodes(start); v.mayBePadded {
		v.size = v.unpaddedSize()
		v.zeros = min(v.zeros, v.size)
	}
	return v
}

// storedAt returns up to so many stored bytes. An error is left for whoever reads the text.
func (v textView) storedAt(offset, length int64) []byte {
	data := make([]byte, max(0, min(length, v.stored-offset)))
	n, _ := v.file.ReadAt(data, offset)
	return data[:n]
}

// reader returns the text from an offset on. It ends with the given error, but an archive
// says for itself whether it is whole, and a file that has been cut short ends with ErrCaughtUp.
func (v textView) reader(from int64, end error) *textReader {
	if v.compressed {
		end = io.EOF
	}
	if v.plain {
		return &textReader{text: &storedReader{v, v.zeros + from, end}}
	}
	return &textReader{open: func() (io.Reader, error) {
		decoded, err := v.codec.Text(&storedReader{v, v.zeros, end})
		if err != nil {
			return nil, err
		}
		text := bufio.NewReader(decoded)
		records.SkipZeros(text)
		_, err = io.CopyN(io.Discard, text, from)
		return text, err
	}}
}

type textReader struct {
	open func() (io.Reader, error) // is called by the first Read, so that it may run in the background
	text io.Reader
	err  error
}

func (r *textReader) Read(p []byte) (n int, _ error) {
	if r.text == nil && r.err == nil {
		r.text, r.err = r.open()
	}
	if r.err == nil {
		n, r.err = r.text.Read(p)
	}
	if errors.Is(r.err, io.ErrUnexpectedEOF) || records.IsTruncated(r.err) {
		r.err = scan.ErrCaughtUp
	}
	return n, r.err
}

// storedReader reads the stored bytes of a view, and then returns end.
type storedReader struct {
	textView
	offset int64
	end    error
}

func (r *storedReader) Read(p []byte) (int, error) {
	if r.offset >= r.size {
		return 0, r.end
	}
	n, err := r.file.ReadAt(p[:min(int64(len(p)), r.size-r.offset)], r.offset)
	if errors.Is(err, io.EOF) || err == nil && !r.guard.Empty() && !r.guard.Matches(r.file) {
		return 0, io.ErrUnexpectedEOF
	}
	r.offset += int64(n)
	return n, err
}

// hash returns that of a range of the text, or of as much of it as there is. It fails only if the system does.
func (v textView) hash(from, to int64, end error) (scan.ContentHash, error) {
	h := scan.HashAt(max(from, 0))
	_, err := io.CopyN(&h, v.reader(h.From, end), to-h.From)
	if _, failed := errors.AsType[*fs.PathError](err); failed {
		return h, err
	}
	return h, nil
}

func (v textView) head() (scan.ContentHash, error) { return v.hash(0, headBytes, scan.ErrCaughtUp) }

// holds reports whether the text has the hashed bytes, in the same place.
func (v textView) holds(h scan.ContentHash) (bool, error) {
	v.size = v.stored // the first release read padding as text
	got, err := v.hash(h.From, h.To, io.EOF)
	return got == h, err
}

// ReadAt reads the text.
func (v textView) ReadAt(p []byte, offset int64) (int, error) {
	return io.ReadFull(v.reader(offset, io.EOF), p)
}

// startsWith reports whether the text begins with that of another, or with so many bytes of it.
func (v textView) startsWith(other textView, most int64) (bool, error) {
	h, err := other.hash(0, most, scan.ErrCaughtUp)
	if err != nil {
		return false, err
	}
	return v.holds(h)
}

// lastLineEnd returns the offset after the last line break.
func (v textView) lastLineEnd() int64 {
	for window := int64(16 << 10); ; window *= 4 {
		var lines lineCounter
		if v.plain {
			lines.offset = max(0, v.size-v.zeros-window)
		}
		from := lines.offset
		_, _ = io.Copy(&lines, v.reader(from, scan.ErrCaughtUp)) // whoever reads on meets any error again
		if lines.count > 0 || from == 0 {
			return lines.lastEnd
		}
	}
}

func (v textView) linesBefore(offset int64) int64 {
	var lines lineCounter
	_, _ = io.CopyN(&lines, v.reader(0, io.EOF), offset) // the count only numbers lines
	return lines.count
}

type lineCounter struct{ offset, count, lastEnd int64 }

func (c *lineCounter) Write(data []byte) (int, error) {
	if last := bytes.LastIndexByte(data, '\n'); last >= 0 {
		c.count, c.lastEnd = c.count+records.Lines(data), c.offset+int64(last)+1
	}
	c.offset += int64(len(data))
	return len(data), nil
}
