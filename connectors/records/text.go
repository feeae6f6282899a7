package records

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/streamsql/streamsql/connectors/format"
)

const (
	// StartBytes is how many of an input's first bytes show its compression and character encoding.
	StartBytes = 16
	// PeekBytes is how many of an input's first bytes show whether it must be rewritten for its format.
	PeekBytes = 16 << 10
)

// Plain reports whether input that starts so is stored as the UTF-8 text that formats read,
// and so can be read from any offset. Other input must go through Text, from its start.
func (c *Codec) Plain(start []byte) bool {
	return !hasHole(start) && compressionOf(start) == nil && c.charset(start) == nil && checkStart(start) == nil && !endsLinesWithCR(start) &&
		c.rewritten(bufio.NewReaderSize(bytes.NewReader(start), PeekBytes)) == nil
}

// IncompleteContainer reports whether a file is the beginning of a container, such as a Parquet file without its footer.
func IncompleteContainer(file format.File) bool {
	return slices.ContainsFunc(formats(), func(f format.Definition) bool { return f.Container != nil && f.Container.Incomplete(file) })
}

// Text returns stored bytes as the format reads them: decompressed, transcoded and rewritten.
// Neither it nor its result waits for more input than it needs, and they start no goroutine.
func (c *Codec) Text(stored io.Reader) (io.Reader, error) {
	text := buffered(stored)
	if algorithm := compressionOf(peek(text)); algorithm != nil {
		text = buffered(&decompressor{algorithm: algorithm, stored: text})
	}
	if hasHole(peek(text)) {
		SkipZeros(text)
	}
	start := peek(text)
	if charset := c.charset(start); charset != nil {
		text = buffered(charset.NewDecoder().Reader(text))
	} else if err := checkStart(start); err != nil {
		return nil, err
	}
	hasLine := func(start []byte) bool { return format.HasLine(start) || endsLinesWithCR(start) }
	if endsLinesWithCR(format.Peek(text, hasLine)) {
		text = buffered(format.Rewritten(text, &lineEnds{quoting: c.sniffing || c.Format.Name == csvName}))
	}
	if rewritten := c.rewritten(text); rewritten != nil {
		return rewritten, nil
	}
	return text, nil
}

// hasHole reports whether input starts with NULs, of which there may be more than a record could hold. UTF-16 may begin with one.
func hasHole(start []byte) bool { return bytes.HasPrefix(start, []byte{0, 0}) }

// SkipZeros discards the NULs that come next, and counts them.
func SkipZeros(r *bufio.Reader) (count int64) {
	for {
		_, _ = r.Peek(1) // whoever reads on meets any error again
		data, _ := r.Peek(r.Buffered())
		n, _ := r.Discard(len(data) - len(bytes.TrimLeft(data, "\x00")))
		if count += int64(n); n == 0 {
			return count
		}
	}
}

func (c *Codec) rewritten(text *bufio.Reader) io.Reader {
	if c.Format.Rewrite == nil {
		return nil
	}
	return c.Format.Rewrite(text, c.schema(nil), c.Values)
}

func buffered(r io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(&stickyErrorReader{Reader: r}, 64<<10)
}

// stickyErrorReader repeats its first error, which a peek may have dropped.
type stickyErrorReader struct {
	io.Reader
	err error
}

func (s *stickyErrorReader) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}

// peek returns at least StartBytes, unless the input or its first line is shorter.
func peek(r *bufio.Reader) []byte {
	return format.Peek(r, func(start []byte) bool { return len(start) >= StartBytes || format.HasLine(start) })
}

// Transcodes reports whether text that starts so is in another encoding than UTF-8.
func (c *Codec) Transcodes(start []byte) bool { return c.charset(start) != nil }

// charset returns the encoding of text that starts so, or nil for UTF-8. A byte-order mark overrules the option.
func (c *Codec) charset(start []byte) encoding.Encoding {
	switch given := format.Charset.Of(c.Values); {
	case bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case given == unicode.UTF8 || bytes.HasPrefix(start, []byte(format.ByteOrderMark)):
		return nil
	default:
		return given
	}
}

// endsLinesWithCR reports whether a text's start has carriage returns alone for line ends, as old Macs wrote them.
func endsLinesWithCR(start []byte) bool {
	cr := bytes.IndexByte(start, '\r')
	return 0 <= cr && cr < len(start)-1 && !format.HasLine(start)
}

// lineEnds is the format.Rewriter that makes each line end a line feed.
type lineEnds struct {
	// quoting is set to keep carriage returns inside quoted CSV fields.
	quoting bool

	quoted  bool
	closed  bool // the last byte closed a quote, unless this one doubles it
	inField bool
	afterCR bool
}

func (l *lineEnds) Rewrite(dst, src []byte, _ bool) ([]byte, int, error) {
	for _, c := range src {
		toggles := l.quoting && c == '"' && (l.quoted || l.closed || !l.inField)
		l.quoted, l.closed = l.quoted != toggles, l.quoted && toggles
		l.inField = strings.IndexByte(",;\t|\r\n", c) < 0
		switch {
		case c == '\r' && !l.quoted:
			dst = append(dst, '\n')
		case c != '\n' || !l.afterCR || l.quoted:
			dst = append(dst, c)
		}
		l.afterCR = c == '\r'
	}
	return dst, len(src), nil
}
