package csv

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

const (
	// sniffedRecords is how many of a file's records are used to detect its delimiter and header.
	sniffedRecords = 100
	// maxTitleRows is how many records may lie above a header.
	maxTitleRows = 30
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

// afterSkipped returns a file's text after its sep= line and the lines that skip_lines passes over.
func (s *settings) afterSkipped(text string) string {
	_, n := separatorLine(text)
	skipped, _ := format.Lines{}.First(column.AsBytes(text), s.skip)
	return text[max(n, skipped):]
}

// candidate is the start of a file, split at one possible delimiter.
type candidate struct {
	dialect
	rows []row // without the blank ones
	// width is the commonest number of fields, and regular counts the rows that have it.
	width, regular int
	// gap is the number of rows above the first blank line that follows a row, or -1.
	gap int
}

func (d dialect) candidate(text string) candidate {
	r := candidate{dialect: d, gap: -1}
	counts := map[int]int{} // of rows, by their width
	for p, records := 0, 0; p < len(text) && records < sniffedRecords; records++ {
		var fields row
		if fields, p = d.cutRow(nil, text, p, true); len(r.rows) > 1 && d.repeats(r.rows[0], fields) {
			break // another file begins
		} else if !fields.blank() {
			r.rows = append(r.rows, fields)
			counts[len(fields)]++
		} else if r.gap < 0 && len(r.rows) > 0 {
			r.gap = len(r.rows)
		}
	}
	for _, fields := range r.rows {
		if n := counts[len(fields)]; n > r.regular || n == r.regular && r.width == 1 {
			r.width, r.regular = len(fields), n
		}
	}
	return r
}

// score ranks a candidate: first by its number of regular rows, then by whether the first row is one, and then by how
// few fields hold stray quotes or other delimiters. A candidate with one column scores zero.
func (r candidate) score() [3]int {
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
			if r.quoting && !r.isQuoted(field) && strings.IndexByte(field, r.quote) >= 0 || strings.ContainsAny(r.stripQuotes(field), "\t;|") {
				score[2]--
			} else if i < 10 {
				score[2]++
			}
		}
	}
	return score
}

// sniff returns the candidate whose delimiter suits a file's start best. One as wide as the declared columns wins.
func (s *settings) sniff(text string) candidate {
	d := s.dialect
	if named, n := separatorLine(text); n > 0 && !s.delimiterGiven {
		d.delimiter = named
		return d.candidate(s.afterSkipped(text))
	}
	text = s.afterSkipped(text)
	best, declared := d.candidate(text), len(s.schema.Columns)
	if s.delimiterGiven || declared == 1 || declared == best.width {
		return best
	}
	for _, d.delimiter = range []byte("\t;|") {
		r := d.candidate(text)
		ours, theirs := r.score(), best.score()
		if r.width == declared {
			return r
		} else if slices.Compare(ours[:], theirs[:]) > 0 {
			best = r
		}
	}
	if r := best.rows; len(r) > 1 && best.delimiter == ',' && len(r[0]) == 1 && best.width == 2 && r[1][0] != "" && areNumbers(r[1:]) {
		d.delimiter = ';' // one column with decimal commas
		return d.candidate(text)
	}
	return best
}

func areNumbers(rows []row) bool {
	return !slices.ContainsFunc(rows, func(r row) bool { return strings.Trim(strings.Join(r, ""), "-0123456789.") != "" })
}

// isSpaced reports whether every field after the first starts with a space, unless it is quoted or empty.
func (r candidate) isSpaced() (spaced bool) {
	for _, fields := range r.rows {
		if len(fields) != r.width {
			continue
		}
		for _, field := range fields[1:] {
			if field != "" && field[0] != ' ' && !r.isQuoted(field) {
				return false
			}
			spaced = spaced || len(field) > 1 && field[0] == ' '
		}
	}
	return spaced
}
