package parser

import (
	"math/big"
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/parser/ast"
)

// field is one number in the text of an interval with a range of units, such as the hours of '1 02:03' DAY TO MINUTE.
type field struct {
	name      string
	separator string // what comes before the number
	limit     int64  // an exclusive bound, which does not apply to the first field
}

var fieldSequences = [][]field{
	{{name: "year"}, {"month", "-", 12}},
	{{name: "day"}, {"hour", " ", 24}, {"minute", ":", 60}, {"second", ":", 60}},
}

// fieldsBetween returns the fields of a range, or nil if there is no such range.
func fieldsBetween(from, to unit) []field {
	for _, run := range fieldSequences {
		for i, first := range run {
			for j := i + 1; j < len(run); j++ {
				if first.name == from.name && run[j].name == to.name {
					return run[i : j+1]
				}
			}
		}
	}
	return nil
}

// intervalSum adds up the parts of an interval exactly.
type intervalSum struct {
	at                 ast.Span
	total              big.Rat
	yearMonth, dayTime bool
}

// addQualified adds the text of INTERVAL 'text' from TO to.
func (s *intervalSum) addQualified(text string, from, to unit) {
	fields := fieldsBetween(from, to)
	if from == to {
		fields = []field{{name: from.name}}
	}
	if !s.addFields(text, fields) {
		layout := fields[0].name + "s"
		for _, f := range fields[1:] {
			layout += f.separator + f.name + "s"
		}
		fail(s.at, "expected the interval's length as '%s', in digits", layout)
	}
}

// addFields adds text such as '-1 02:03:04.5', and reports whether it had just those fields.
func (s *intervalSum) addFields(text string, fields []field) bool {
	const longest = 40 // in digits; a longer number cannot fit, and would be slow to parse
	negative, text := cutSign(text)
	for i, f := range fields {
		digits := text
		if i+1 < len(fields) {
			digits, text, _ = strings.Cut(text, fields[i+1].separator)
		}
		isLast := i == len(fields)-1
		isNumber := isDigits(digits) || (isLast && isDigits(strings.Replace(digits, ".", "", 1)))
		if !isNumber || len(digits) > longest {
			return false
		}
		amount, _ := new(big.Rat).SetString(digits)
		if i > 0 && amount.Cmp(big.NewRat(f.limit, 1)) >= 0 {
			fail(s.at, "the interval's %ss must be less than %d", f.name, f.limit)
		}
		if negative {
			amount.Neg(amount)
		}
		u, _ := findUnit(f.name)
		s.total.Add(&s.total, amount.Mul(amount, big.NewRat(u.length(), 1)))
		s.yearMonth, s.dayTime = s.yearMonth || u.months > 0, s.dayTime || u.micros > 0
	}
	return true
}

// addPhrase adds text such as '1 hour 30 minutes', '90s' or '1 day 02:30:00'. As in a cast, a
// sign reaches to the next space: that of -1h30m covers both parts, and that of -1 hour 30 minutes one.
func (s *intervalSum) addPhrase(text string) {
	cut := func(in func(rune) bool) string {
		text = strings.TrimSpace(text)
		prefix := text[:prefixLength(text, in)]
		text = text[len(prefix):]
		return prefix
	}
	for more, negative := true, false; more; more = text != "" {
		joined := prefixLength(text, unicode.IsSpace) == 0
		amount := cut(func(r rune) bool { return isDigit(r) || strings.ContainsRune("+-.:", r) })
		if minus, digits := cutSign(amount); !joined || digits != amount {
			negative = minus
		} else if negative {
			amount = "-" + amount
		}
		var fields []field
		if colons := strings.Count(amount, ":"); colons == 1 || colons == 2 {
			fields = fieldSequences[1][1 : colons+2]
		} else if u, _ := findUnit(cut(unicode.IsLetter)); u.length() > 0 {
			fields = []field{{name: u.name}}
		}
		if fields == nil || !s.addFields(amount, fields) {
			fail(s.at, "expected an interval such as '5 seconds' or '1 hour 30 minutes'")
		}
	}
}

func (s *intervalSum) interval(span ast.Span) *ast.Interval {
	switch {
	case s.yearMonth && s.dayTime:
		fail(s.at, "one interval cannot mix months with days or less, since months differ in length; add two intervals in turn")
	case !s.total.IsInt() && s.yearMonth:
		fail(s.at, "the interval must be a whole number of months; write it in days")
	case !s.total.IsInt():
		fail(s.at, "the interval must be a whole number of microseconds")
	case !s.total.Num().IsInt64():
		fail(s.at, "the interval is too long to count in 64 bits")
	}
	if s.yearMonth {
		return &ast.Interval{Span: span, YearMonth: true, Months: s.total.Num().Int64()}
	}
	return &ast.Interval{Span: span, Micros: s.total.Num().Int64()}
}
