package records

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// detectionOrder lists the formats that are detected from text, the most specific first.
var detectionOrder = [...]string{
	"debezium-json", "docker", "journald", "json", "cri", "w3c", "syslog", "alb", "access-log", "logfmt", csvName,
}

// readSample returns the excerpts of a sample that are not blank.
func (c *Codec) readSample(sample Sample) (format.Sample, error) {
	reading := *c
	reading.req.Columns = nil
	if c.sniffing { // a JSON array may be one huge line, which only rewriting cuts up
		reading.Format.Rewrite = json.Rewrite
	}
	excerpts, err := sample.Excerpts(&reading)
	return xslices.Filter(xslices.Map(excerpts, format.Excerpt.Unpadded), func(e format.Excerpt) bool { return strings.TrimSpace(e.Text()) != "" }), err
}

// recognize detects the format of a text. If none matches, it returns the fallback, which comes from the file's name.
func (c *Codec) recognize(text format.Sample) (format.Definition, error) {
	if len(text) == 0 {
		return c.Format, nil
	} else if err := checkText(text[0]); err != nil {
		return c.Format, err
	}
	if c.Format.Name == regexName { // a pattern is for whole lines, unless the format is named
		return c.Format, nil
	}
	for _, part := range telling(text) {
		if f, ok := c.firstToFit(part); ok {
			return f, nil
		}
	}
	return c.Format, nil
}

func (c *Codec) firstToFit(text format.Sample) (format.Definition, bool) {
	for _, name := range detectionOrder {
		if name == csvName && !text[0].AtStart { // a table is known by its first rows
			continue
		} else if f := formatNamed(name); len(foreignOptions(f, c.specs, c.req.Options)) == 0 && f.Recognize(text) {
			return f, true
		}
	}
	return format.Definition{}, false
}

// telling returns the parts of a text that may show its format, the best first. Since a log may begin with a banner of any
// length, lines from all over come before its start, and after that come its last lines, as long as there are enough to judge by.
func telling(text format.Sample) []format.Sample {
	const enough, fewest = 200, 12
	lines := slices.Collect(text.Lines())
	parts := []format.Sample{text}
	if len(lines) > enough {
		spread := make([]string, enough)
		for i := range spread {
			spread[i] = lines[i*len(lines)/enough]
		}
		parts = slices.Insert(parts, 0, sampleOfLines(spread, text[0].Name))
	}
	for _, n := range []int{enough, fewest} {
		if len(lines) > n {
			parts = append(parts, sampleOfLines(lines[len(lines)-n:], text[0].Name))
		}
	}
	return parts
}

func sampleOfLines(lines []string, name string) format.Sample {
	return format.Sample{{Data: column.AsBytes(strings.Join(lines, "\n")), Name: name}}
}

// checkText refuses what is too full of zeros and stray bytes to be text.
func checkText(w format.Excerpt) error {
	start := w.Data[:min(len(w.Data), 512)]
	switch zeros := bytes.Count(start, []byte{0}); {
	case zeros > 1 && 3*zeros > len(start) && !bytes.Contains(start, []byte{0, 0, 0}):
		order := "le"
		if start[0] == 0 {
			order = "be"
		}
		return fmt.Errorf("%s: it looks like UTF-16 with no byte-order mark; if so, give encoding => 'utf-16%s'", w.Name, order)
	case zeros > 1 && !utf8.Valid(w.Data):
		return fmt.Errorf("%s: it is not text, nor in a known format; to read it as lines all the same, give format => 'raw'", w.Name)
	}
	return nil
}

var errSeen = errors.New("one file is enough")

// containerOf returns the format that the first file's magic names, if any.
func containerOf(sample Sample) (found format.Definition, ok bool) {
	if sample.Files == nil {
		return found, false
	}
	_ = sample.Files(func(f format.File) error { // a file that cannot be read fails in the sample of text
		start := make([]byte, StartBytes)
		n, _ := f.ReadAt(start, 0)
		// A magic may be letters alone, so a control character must show as well that this is not text.
		if bytes.ContainsFunc(start[:n], func(r rune) bool { return r < '\t' || '\r' < r && r < ' ' }) {
			found, ok = containerWithMagic(start[:n])
		}
		return errSeen
	})
	return found, ok
}

func containerWithMagic(start []byte) (format.Definition, bool) {
	for _, f := range formats() {
		if f.Container != nil && bytes.HasPrefix(start, []byte(f.Container.Magic)) {
			return f, true
		}
	}
	return format.Definition{}, false
}
