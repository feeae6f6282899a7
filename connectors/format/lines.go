package format

import "bytes"

// Lines is the Framing of formats that have one record a line.
type Lines struct{}

func (Lines) Whole(buf []byte) int { return bytes.LastIndexByte(buf, '\n') + 1 }

func (Lines) First(buf []byte, n int) (length, records int) {
	for ; records < n; records++ {
		end := bytes.IndexByte(buf[length:], '\n')
		if end < 0 {
			break
		}
		length += end + 1
	}
	return length, records
}

func (Lines) FirstAtEnd(buf []byte) int { return len(buf) }

func (Lines) Multiline() bool { return false }

// HasLine reports whether text holds a line break.
func HasLine(text []byte) bool { return bytes.IndexByte(text, '\n') >= 0 }
