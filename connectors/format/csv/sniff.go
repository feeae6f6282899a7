package csv

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

const (
	// sniffed is how many of a file's records show its delimiter and header.
	sniffed = 100
	// longestTitle is how many records may lie above a header.
	longestTitle = 30
)

// separatorLine returns the delimiter that a first line such as sep=; names, and that line's length.
func separatorLine(s string) (delimiter byte, length int) {
	first, _, _ := strings.Cut(s, "\n")
	line := strings.TrimSuffix(first, "\r")
	if len(line) == len(`"sep=;"`) {
		line = strings.Trim(line, `"`)
	}
	if len(line) != len("sep=;") || !strings.EqualFold(line[:4], "sep=") {
		return 0, 0
	}
	return line[4], min(len(first)+1, len(s))
}

// below returns a file's text after its sep= line and the lines that are to be skipped.
func (s *settings) below(text string) string {
	_, n := separatorLine(text)
	skipped, _ := format.Lines{}.First(column.AsBytes(text), s.skip)
	return text[max(n, skipped):]
}

// reading is how the start of a file splits at one delimiter.
type reading struct {
	dialect
	rows []row // that are not blank
	// width is the commonest number of fields, and regular counts the rows that have it.
	width, regular int
	// gap counts the rows above the first blank line that follows one, or is -1.
	gap int
}

func (d dialect) read(text string) reading {
	r := reading{dialect: d, gap: -1}
	for _, fields := range d.rows(text, sniffed) {
		if !fields.blank() {
			r.rows = append(r.rows, fields)
		} else if r.gap < 0 && len(r.rows) > 0 {
			r.gap = len(r.rows)
		}
	}
	counts := map[int]int{}
	for _, fields := range r.rows {
		counts[len(fields)]++
	}
	for _, fields := range r.rows {
		if n := counts[len(fields)]; n > r.regular || n == r.regular && r.width == 1 {
			r.width, r.regular = len(fields), n
		}
	}
	return r
}

// score rates a reading: above all by its regular rows, then by a first row that
// is one of them, then by the values that make sense. With one column it is zero.
func (r reading) score() [3]int {
	if r.width < 2 {
		return [3]int{}
	}
	var score [3]int
	for i, fields := range r.rows {
		if len(fields) == r.width && !slices.ContainsFunc(fields, r.isUnclosed) {
			if score[0]++; i == 0 {
				score[1] = 1
			}
		}
		for _, field := range fields {
			if r.quoting && !r.isQuoted(field) && strings.IndexByte(field, r.quote) >= 0 || strings.ContainsAny(r.inside(field), "\t;|") {
				score[2]--
			} else if i < 10 {
				score[2]++
			}
		}
	}
	return score
}

// sniff returns the best reading of a file's start. Declared columns say how wide it is to be.
func (s *settings) sniff(text string) reading {
	d := s.dialect
	if named, n := separatorLine(text); n > 0 && !s.delimiterGiven {
		d.delimiter = named
		return d.read(s.below(text))
	}
	text = s.below(text)
	best, declared := d.read(text), len(s.schema.Columns)
	if s.delimiterGiven || declared == 1 || declared == best.width {
		return best
	}
	for _, d.delimiter = range []byte("\t;|") {
		r := d.read(text)
		ours, theirs := r.score(), best.score()
		if r.width == declared {
			return r
		} else if slices.Compare(ours[:], theirs[:]) > 0 {
			best = r
		}
	}
	if r := best.rows; len(r) > 1 && best.delimiter == ',' && len(r[0]) == 1 && best.width == 2 && r[1][0] != "" && areNumbers(r[1:]) {
		d.delimiter = ';' // one column with decimal commas
		return d.read(text)
	}
	return best
}

func areNumbers(rows []row) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return strings.Trim(strings.Join(r, ""), "-0123456789.") != "" })
}

// isSpaced reports whether a space follows each delimiter that no quote or empty field does.
func (r reading) isSpaced() (spaced bool) {
	d := r.dialect
	for _, fields := range r.rows {
		if len(fields) != r.width {
			continue
		}
		for _, field := range fields[1:] {
			if field != "" && field[0] != ' ' && !d.isQuoted(field) {
				return false
			}
			spaced = spaced || len(field) > 1 && field[0] == ' '
		}
	}
	return spaced
}
