package payload

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// lineDecoder joins payloads into lines, so that a format's decoder takes many in one call.
type lineDecoder struct {
	projection *records.Projection
	decoder    *records.Decoder
	charset    transform.Transformer
	isJSON     bool
	isSyslog   bool
	// takesArrays is set if a payload that is an array of objects gives a row for each.
	takesArrays bool

	lines  []byte
	starts []int64 // of each payload in lines, and then the end
	out    column.Chunk
	bad    func(index int64, cause error) error
}

func newLineDecoder(p *records.Projection) Decoder {
	d := &lineDecoder{projection: p, decoder: p.NewDecoder(), charset: charsetOf(p.Codec.Values)}
	d.isJSON, d.isSyslog = strings.HasSuffix(p.Codec.Format.Name, jsonName), p.Codec.Format.Name == "syslog"
	d.takesArrays = p.Codec.Format.Name == jsonName && d.charset == nil
	return d.decode
}

func (d *lineDecoder) decode(_ context.Context, payloads [][]byte, bad func(int64, error) error, emit engine.Emit) error {
	d.join(payloads)
	d.bad = bad
	b, index := &engine.Batch{Rejects: d}, 0
	placing := func(c *column.Chunk) error {
		positions := d.out.Positions[:0]
		for _, position := range c.Positions {
			for d.starts[index+1] <= position {
				index++
			}
			positions = append(positions, int64(index))
		}
		d.out = *c
		d.out.Positions = positions
		return emit(&d.out)
	}
	for from, to := 0, 0; from < len(payloads); from = to {
		to = d.together(from)
		run := records.Morsel{Data: d.lines[d.starts[from]:d.starts[to]], Position: d.starts[from]}
		if err := d.decoder.Decode(b, run, placing); err != nil {
			return err
		}
	}
	return nil
}

func (d *lineDecoder) join(payloads [][]byte) {
	d.lines, d.starts = d.lines[:0], append(d.starts[:0], 0)
	for _, p := range payloads {
		start, isArray := len(d.lines), false
		if d.takesArrays {
			d.lines, isArray = json.AppendElements(d.lines, p)
		}
		if p != nil && !isArray {
			if d.lines = appendLine(d.lines, p, d.charset); d.isSyslog {
				d.lines = escapeSyslog(d.lines, start)
			} else if d.isJSON {
				flatten(d.lines[start:])
			}
		}
		d.starts = append(d.starts, int64(len(d.lines)))
	}
}

// together returns the end of the payloads that can be decoded at once: after the first that leaves a quote open.
func (d *lineDecoder) together(from int) (to int) {
	if !d.projection.Multiline() {
		return len(d.starts) - 1
	}
	for to = from + 1; to < len(d.starts)-1; to++ {
		if line := d.lines[d.starts[to-1]:d.starts[to]]; d.projection.Whole(line) < len(line) {
			break
		}
	}
	return to
}

// Bad makes the decoder the engine.Rejects of its format.
func (d *lineDecoder) Bad(r engine.Record, cause error) error {
	next, _ := slices.BinarySearch(d.starts, r.Position+1)
	return d.bad(int64(next-1), cause)
}

// Late completes engine.Rejects. No format calls it.
func (d *lineDecoder) Late(engine.Record, time.Duration) error { return nil }

// charsetOf returns what turns text into UTF-8, if the options name an encoding.
func charsetOf(v option.Values) transform.Transformer {
	if !format.Charset.In(v) {
		return nil
	}
	return format.Charset.Of(v).NewDecoder()
}

func appendText(dst, payload []byte, charset transform.Transformer) []byte {
	if charset == nil {
		return append(dst, payload...)
	}
	dst, _, _ = transform.Append(charset, dst, payload) // what it cannot decode becomes U+FFFD
	return dst
}

// appendLine ends a payload with a line break, unless it has its own.
func appendLine(dst, payload []byte, charset transform.Transformer) []byte {
	start := len(dst)
	if dst = appendText(dst, payload, charset); len(dst) == start || dst[len(dst)-1] != '\n' {
		dst = append(dst, '\n')
	}
	return dst
}

// escapeSyslog makes one line of the last message in lines, if it begins with a priority. As in rsyslog's files, a line break becomes #012.
func escapeSyslog(lines []byte, start int) []byte {
	message := lines[start : len(lines)-1]
	if len(message) < len("<0>") || message[0] != '<' || message[1]-'0' > 9 || !format.HasLine(message) {
		return lines
	}
	return append(append(lines[:start], bytes.ReplaceAll(message, []byte("\n"), []byte("#012"))...), '\n')
}

// flatten makes one line of a JSON document, by turning its line breaks into other white space.
func flatten(document []byte) {
	for {
		i := bytes.IndexByte(document, '\n')
		if i == len(document)-1 {
			return
		}
		document[i], document = '\r', document[i+1:]
	}
}
