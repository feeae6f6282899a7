package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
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

// isHeader reports whether a row is names rather than values, given those below it.
func (r reading) isHeader(at int) bool {
	header := r.rows[at]
	var names, values, missing int
	above := false // some name stands above values of a type
	for i, field := range header {
		var own infer.Shape
		own.Text(r.inside(field))
		switch {
		case own.Empty():
		case own.Typed() || infer.IsCode(r.inside(field)):
			values++
		case !r.isTyped(r.rows[at+1:], i, len(header)):
			names++
		case slices.Contains([]string{"na", "n/a", "null", "none", "-", "?", `\n`}, strings.ToLower(field)):
			missing++
		default:
			names, above = names+1, true
		}
	}
	return names > 0 && (values+missing == 0 || above && (values == 0 || len(r.rows) > at+2)) || r.namesYears(at, names > 0)
}

// isTyped reports whether a column of the rows that have some width holds something other than text.
func (r reading) isTyped(rows []row, place, width int) bool {
	var values infer.Shape
	for _, fields := range rows {
		if len(fields) == width {
			values.Text(r.inside(fields[place]))
		}
	}
	return values.Typed()
}

// namesYears reports whether a row ends as a header does that has a column for each year: with three
// that rise, after a name; or with two in a row, above values that are no years.
func (r reading) namesYears(at int, named bool) bool {
	header := r.rows[at]
	third, second, last := r.year(header, 3), r.year(header, 2), r.year(header, 1)
	if named && 0 < third && third < second && second < last {
		return true
	}
	below := r.rows[at+1:]
	return second > 0 && last == second+1 && len(below) > 0 &&
		!slices.ContainsFunc(below, func(fields row) bool { return r.year(fields, 1) > 0 })
}

// year returns the year in a field, which is counted from 1 at the row's end, or else 0.
func (r reading) year(fields row, fromEnd int) int {
	if fromEnd > len(fields) {
		return 0
	}
	year, _ := strconv.Atoi(r.inside(fields[len(fields)-fromEnd]))
	if year < 1900 || year > 2100 {
		return 0
	}
	return year
}

// title counts the rows above the header: those that are much emptier than it.
func (r reading) title() int {
	for at, fields := range r.rows[:min(len(r.rows), longestTitle)] {
		filled := fields.filled()
		sparse := filled == 0 || fields[0] != "" && (filled == 1 || 2*filled <= r.width)
		if len(fields) == r.width && (!sparse || r.width == 1) {
			if at > 0 && r.endsTitle(at) {
				return at
			}
			return 0
		} else if !sparse && filled > 2 && !strings.HasPrefix(fields[0], "#") {
			return 0
		}
	}
	return 0
}

// endsTitle reports whether a row is a header that is set off from those above it. Over
// text alone, it might otherwise be a first record whose values lack their quotes.
func (r reading) endsTitle(at int) bool {
	asFull := func(above row) bool {
		return above.filled() >= r.rows[at].filled() && !strings.HasPrefix(above[0], "#")
	}
	setOff := 0 <= r.gap && r.gap <= at || r.rows[at-1].filled() == 0 || strings.HasPrefix(r.rows[0][0], "#")
	return !slices.ContainsFunc(r.rows[:at], asFull) && r.isHeader(at) && (setOff || r.hasTypedColumn(r.rows[at+1:]))
}

var (
	plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(|[\pL_#%$@][^\[\]{}=:!]{0,40})$`) })
	logTime   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d\d:\d\d:\d\d,\d\d\d\b`) })
)

// recognize tells a table from prose and logs, which have commas too. It takes
// rows of one width, with plain names above them or a column that is not text.
func recognize(sample format.Sample) bool {
	s := settings{dialect: dialect{delimiter: ',', quote: '"', quoting: true}}
	r := s.sniff(sample[0].Text())
	if r.width < 2 || isBracketed(sample[0].Text()) {
		return false
	}
	rows := r.rows[r.title():]
	if len(rows[0]) != r.width || 10*r.regular < 9*len(rows) && r.regular < len(rows)-1 || r.regular < min(len(rows), 2) ||
		r.delimiter == ',' && logTime().MatchString(strings.Join(rows[0], ",")) {
		return false
	}
	if !r.isHeader(r.title()) {
		return r.hasTypedColumn(rows) && !r.isSpaced()
	}
	words := 0
	for _, name := range rows[0] {
		if name = r.inside(name); !plainName().MatchString(strings.TrimSpace(name)) {
			return len(rows) > 2 && r.hasTypedColumn(rows[1:])
		}
		words += strings.Count(name, " ")
	}
	return words == 0 || r.hasTypedColumn(rows[1:]) || len(rows) > 2 && r.width > 2 && words <= r.width && !r.isSpaced()
}

// isBracketed reports whether a text's first line looks like a JSON array.
func isBracketed(text string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.HasPrefix(line, "[") && strings.HasSuffix(strings.TrimSpace(line), "]")
}

func (r reading) hasTypedColumn(rows []row) bool {
	for i := range r.width {
		if r.isTyped(rows, i, r.width) {
			return true
		}
	}
	return false
}
