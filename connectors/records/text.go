package records

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// StartBytes is how much of its start tells what kind of input something is.
const StartBytes = 16

// Plain reports whether input that starts so is stored as the UTF-8 text that formats read,
// and so can be read from any offset. Other input must go through Text, from its start.
func (c *Codec) Plain(start []byte) bool {
	return compressionOf(start) == nil && c.charset(start) == nil && checkStart(start) == nil
}

// Text returns stored bytes as UTF-8 text: decompressed, and then transcoded. Neither
// it nor its result waits for more input than it needs, and they start no goroutine.
func (c *Codec) Text(stored io.Reader) (io.Reader, error) {
	text := bufio.NewReaderSize(stored, 64<<10)
	start, err := peek(text)
	if packed := compressionOf(start); packed != nil && err == nil {
		text = bufio.NewReader(&unpacker{compression: packed, stored: text})
		start, err = peek(text)
	}
	if err != nil {
		return nil, err
	}
	if charset := c.charset(start); charset != nil {
		return charset.NewDecoder().Reader(text), nil
	}
	return text, checkStart(start)
}

// peek returns the first StartBytes, or fewer if the input or its first line is shorter.
func peek(r *bufio.Reader) ([]byte, error) {
	for n := 1; ; n++ {
		start, err := r.Peek(n)
		if err == io.EOF {
			return start, nil
		} else if err != nil || n == StartBytes || start[n-1] == '\n' {
			return start, err
		}
	}
}

// charset returns the encoding of text that starts so, or nil for UTF-8.
func (c *Codec) charset(start []byte) encoding.Encoding {
	if bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")) {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	}
	return nil
}
