package json

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

const whiteSpace = " \t\r\n"

// Rewrite turns an array of objects, or objects that do not keep to one a line, into JSON Lines.
func Rewrite(text *bufio.Reader, _ format.Schema, _ option.Values) io.Reader {
	var needed bool
	format.Peek(text, func(start []byte) (known bool) {
		needed, known = isDocuments(column.AsString(start))
		return known
	})
	if !needed {
		return nil
	}
	return format.Rewritten(text, &flattener{})
}

// AppendElements appends a line for each element of a whole array of objects. It appends nothing if the text is anything else.
func AppendElements(dst, text []byte) (_ []byte, ok bool) {
	if len(text) == 0 || text[0] != '[' && text[0] > ' ' {
		return dst, false
	}
	inner, isArray := strings.CutPrefix(strings.TrimLeft(column.AsString(text), whiteSpace), "[")
	if inner = strings.Trim(inner, whiteSpace); !isArray || !opensObject(inner) && inner != "]" {
		return dst, false
	}
	lines, _, err := new(flattener).Rewrite(dst, text, true)
	if err != nil || !strings.HasSuffix(inner, "]") {
		return dst, false
	}
	return lines, true
}

// isDocuments reports whether a text is JSON but not JSON Lines. known is false if more than its start is needed to tell.
func isDocuments(start string) (is, known bool) {
	s := strings.TrimLeft(strings.TrimPrefix(start, format.ByteOrderMark), whiteSpace)
	inner, array := strings.CutPrefix(s, "[")
	switch inner = strings.TrimLeft(inner, whiteSpace); {
	case inner == "" || strings.TrimRight(inner, whiteSpace) == "{" || len(start) < len(format.ByteOrderMark) && start[0] == format.ByteOrderMark[0]:
		return false, false
	case array:
		return opensObject(inner) || strings.TrimRight(inner, whiteSpace) == "]", true
	case !opensObject(s):
		return false, true
	}
	line, below, whole := strings.Cut(s, "\n")
	var d flattener
	first, _, _ := d.Rewrite(nil, column.AsBytes(line), false)
	if end := bytes.IndexByte(first, '\n'); end >= 0 {
		rest := strings.TrimSpace(string(first[end:]))
		is = strings.HasPrefix(rest, "{") || strings.HasSuffix(strings.TrimSpace(line), ",")
		return is, is || whole
	}
	if !whole || d.quoted {
		return false, whole
	}
	return continuesRecord(below)
}

// continuesRecord tells the rest of an object from the lines below one that was cut short, which are each an object.
func continuesRecord(below string) (is, known bool) {
	second, third, whole := strings.Cut(below, "\n")
	switch {
	case below == "":
		return false, false
	case below[0] != '{':
		return true, true
	case !whole:
		return !strings.HasSuffix(strings.TrimSpace(second), "}"), false
	case !strings.HasSuffix(strings.TrimSpace(second), "}"):
		return true, true
	}
	third = strings.TrimLeft(third, whiteSpace)
	return third != "" && strings.IndexByte(",]}", third[0]) >= 0, third != ""
}

// flattener is the format.Rewriter that puts each object on one line. That keeps the number of the line on which
// the object began, unless several began there. Checking the syntax is left to the decoder.
type flattener struct {
	open    []byte // the brackets that are open within a record
	inArray bool   // the records are the elements of one
	inLine  bool   // a record has been begun
	quoted  bool
	escaped bool
	last    byte // the record's last byte outside strings and white space
	// pendingLines is the number of line breaks read, minus those written.
	pendingLines int
	begun        bool
}

var errUnclosed = errors.New("the JSON array is never closed; wait until it is all written, or copy it again")

func (d *flattener) Rewrite(dst, src []byte, atEnd bool) ([]byte, int, error) {
	p := 0
	if !d.begun && bytes.HasPrefix(src, []byte(format.ByteOrderMark)) {
		p = len(format.ByteOrderMark)
	}
	for d.begun = true; p < len(src); {
		if d.inLine {
			dst, p = d.copyRecord(dst, src, p)
		} else {
			dst, p = d.findRecord(dst, src, p)
		}
	}
	if atEnd && d.inArray {
		return dst, p, errUnclosed
	}
	return dst, p, nil
}

// findRecord passes what lies between records.
func (d *flattener) findRecord(dst, src []byte, p int) ([]byte, int) {
	for ; p < len(src); p++ {
		switch c := src[p]; {
		case c == '\n':
			d.pendingLines++
		case c == ' ' || c == '\t' || c == '\r' || c == ',':
		case c == '[' && !d.inArray, c == ']' && d.inArray:
			d.inArray = !d.inArray
		default:
			for ; d.pendingLines > 0; d.pendingLines-- {
				dst = append(dst, '\n')
			}
			d.inLine, d.open, d.quoted, d.escaped, d.last = true, d.open[:0], false, false, 0
			return dst, p
		}
	}
	return dst, p
}

// copyRecord copies up to the end of the record or of src, with a space for each line break and its indent.
func (d *flattener) copyRecord(dst, src []byte, p int) ([]byte, int) {
	from := p
	for ; p < len(src); p++ {
		if d.quoted {
			if p = d.skipString(src, p); p == len(src) {
				break
			} else if src[p] == '"' {
				continue
			}
			return d.end(dst, src[from:p]), p // a string holds no line break
		}
		switch c := src[p]; c {
		case '\n':
			if len(d.open) == 0 {
				return d.end(dst, src[from:p]), p
			}
			dst, d.pendingLines = append(append(dst, bytes.TrimSuffix(src[from:p], []byte("\r"))...), ' '), d.pendingLines+1
			for p+1 < len(src) && (src[p+1] == ' ' || src[p+1] == '\t') {
				p++
			}
			from = p + 1
		case ' ', '\t', '\r':
		case '"':
			d.quoted, d.last = true, c
		case '{', '[':
			if c == '{' && p == from && len(d.open) > 0 && (d.last == '}' || d.open[len(d.open)-1] == '{' && d.last != ':') {
				return d.end(dst, nil), p // no value can start here, so the previous record was truncated
			}
			d.open, d.last = append(d.open, c), c
		case '}', ']', ',':
			if len(d.open) == 0 && d.inArray && d.last != 0 {
				return d.end(dst, src[from:p]), p
			}
			d.last = c
			if c != ',' && len(d.open) > 0 {
				if d.open = d.open[:len(d.open)-1]; len(d.open) == 0 {
					return d.end(dst, src[from:p+1]), p + 1
				}
			}
		default:
			d.last = c
		}
	}
	return append(dst, src[from:]...), len(src)
}

// skipString returns the offset of the closing quote, a line break or the end of src.
func (d *flattener) skipString(src []byte, p int) int {
	escaped := d.escaped
	for ; p < len(src) && src[p] != '\n'; p++ {
		if src[p] == '"' && !escaped {
			d.quoted = false
			break
		}
		escaped = src[p] == '\\' && !escaped
	}
	d.escaped = escaped
	return p
}

func (d *flattener) end(dst, rest []byte) []byte {
	d.inLine, d.pendingLines = false, d.pendingLines-1
	return append(append(dst, rest...), '\n')
}
