package render

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// search looks for plain text, in either case. A nil one marks nothing.
type search struct {
	text    string
	lower   []byte
	pattern *regexp.Regexp // finds it in escaped text
}

func newSearch(text string) *search {
	if text == "" {
		return nil
	}
	return &search{text, []byte(strings.ToLower(text)), regexp.MustCompile("(?i)" + regexp.QuoteMeta(Escape(text)))}
}

func (s *search) isIn(text []byte) bool { return bytes.Contains(bytes.ToLower(text), s.lower) }

// mark styles the matches in escaped text that has no style yet.
func (s *search) mark(text string, p Palette) string {
	if s == nil {
		return text
	}
	return s.pattern.ReplaceAllStringFunc(text, p.found)
}

// find returns the first row that matches, from a place on in steps of 1 or -1. It goes round at either end.
func (s *search) find(f frame, in snapshot, start, step int64) (place int64, ok bool) {
	start = max(min(start, in.to()), in.from-1)
	if step > 0 {
		if place, ok = s.scan(f, in, start, in.to(), step); !ok {
			place, ok = s.scan(f, in, in.from, start, step)
		}
	} else if place, ok = s.scan(f, in, in.from, start+1, step); !ok {
		place, ok = s.scan(f, in, start+1, in.to(), step)
	}
	return place, ok
}

// scan reads the rows between two places, from the first or the last.
func (s *search) scan(f frame, in snapshot, from, to, step int64) (place int64, ok bool) {
	var text []byte
	all := xslices.Range(0, len(f.fields))
	for from, to = max(from, in.from), min(to, in.to()); from < to; {
		n := min(to-from, column.ChunkRows)
		first, row := from, int64(0)
		if step > 0 {
			from += n
		} else {
			first, row, to = to-n, n-1, to-n
		}
		for rows := f.read(in, first, first+n); 0 <= row && row < n; row += step {
			if text = rows.appendValues(text[:0], int(row), all); s.isIn(text) {
				return first + row, true
			}
		}
	}
	return 0, false
}
