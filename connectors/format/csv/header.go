package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine/text"
)

// isHeader reports whether the row at an index holds column names rather than values, judging by the rows below it.
func (r candidate) isHeader(at int) bool {
	header := r.rows[at]
	var names, values, missing int
	above := false // some name stands above values of a type
	for i, field := range header {
		var own infer.Shape
		own.Text(r.stripQuotes(field))
		switch {
		case own.Empty():
		case own.Typed() || text.IsCode(r.stripQuotes(field)):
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

var (
	address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+://\S+$|^\S+@\S+\.\w+$`) })
	// varying matches what differs between values of one shape: a path, a hexadecimal id, or digits.
	varying = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/.*|\b[0-9a-fA-F]{7}[-0-9a-fA-F]*\b|\d+`) })
)

// valueInHeader returns a field that casts doubt on a header above nothing but text, or "". It is
// a URL or an e-mail address, or has the shape of a value in its column, as u-17 has that of u-204.
func (r candidate) valueInHeader(at int) string {
	header, below := r.rows[at], r.rows[at+1:]
	if r.hasTypedColumn(below) {
		return ""
	}
	shape := func(field string) string { return varying().ReplaceAllString(r.stripQuotes(field), "0") }
	for i, field := range header {
		name, own := r.stripQuotes(field), shape(field)
		isAlike := func(fields row) bool { return len(fields) == len(header) && shape(fields[i]) == own }
		if address().MatchString(name) || name != "" && slices.ContainsFunc(below, isAlike) {
			return name
		}
	}
	return ""
}

// isTyped reports whether a column has a type other than STRING, in the rows of the given width.
func (r candidate) isTyped(rows []row, place, width int) bool {
	var values infer.Shape
	for _, fields := range rows {
		if len(fields) == width {
			values.Text(r.stripQuotes(fields[place]))
		}
	}
	return values.Typed()
}

// namesYears reports whether a row looks like a header with a column for each year. It must have a name and end
// in three rising years, or end in two consecutive years above values that are not years.
func (r candidate) namesYears(at int, named bool) bool {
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
func (r candidate) year(fields row, fromEnd int) int {
	if fromEnd > len(fields) {
		return 0
	}
	year, _ := strconv.Atoi(r.stripQuotes(fields[len(fields)-fromEnd]))
	if year < 1900 || year > 2100 {
		return 0
	}
	return year
}

// titleRows counts the rows above the header, which must have far fewer values than it.
func (r candidate) titleRows() int {
	for at, fields := range r.rows[:min(len(r.rows), maxTitleRows)] {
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

// endsTitle reports whether a row is a header that is clearly apart from the rows above it. If all columns are text,
// that needs a blank line or a comment, since the row might be a record with unquoted delimiters.
func (r candidate) endsTitle(at int) bool {
	asFull := func(above row) bool {
		return above.filled() >= r.rows[at].filled() && !strings.HasPrefix(above[0], "#")
	}
	setOff := 0 <= r.gap && r.gap <= at || r.rows[at-1].filled() == 0 || strings.HasPrefix(r.rows[0][0], "#")
	return !slices.ContainsFunc(r.rows[:at], asFull) && r.isHeader(at) && (setOff || r.hasTypedColumn(r.rows[at+1:]))
}

func (r candidate) hasTypedColumn(rows []row) bool {
	for i := range r.width {
		if r.isTyped(rows, i, r.width) {
			return true
		}
	}
	return false
}
