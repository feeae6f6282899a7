package parser

import (
	"math/big"
	"strings"
	"unicode"

	"github.com/streamsql/streamsql/parser/ast"
)

// interval reads INTERVAL and a length. Without a length, the word is a name.
func (p *parser) interval() ast.Expr {
	if !p.at("interval") {
		return nil
	}
	_, unitSecond := intervalUnit(p.peek(2))
	_, unitThird := intervalUnit(p.peek(3))
	isAmount := func(t token) bool { return t.kind == stringToken || t.kind == numberToken }
	switch amount := p.peek(1); {
	case isAmount(amount), amount.isAny("-", "+") && isAmount(p.peek(2)) && unitThird:
		return p.constantInterval()
	case unitSecond && (amount.is("(") || amount.isName() && !amount.is("div")):
		return p.computedInterval()
	}
	return nil
}

// computedInterval reads INTERVAL (x) DAY as x * INTERVAL '1' DAY.
func (p *parser) computedInterval() ast.Expr {
	keyword := p.next()
	amount := p.parentheses()
	if amount == nil {
		amount = p.name()
	}
	u := p.qualifierUnit()
	one := &ast.Interval{Span: p.peek(-1).Span, YearMonth: u.months > 0, Months: u.months, Micros: u.micros}
	return newCall("*", keyword.Span, amount, one)
}

// duration reads a constant interval that is not negative.
func (p *parser) duration() *ast.Interval {
	interval := p.constantInterval()
	if interval.Months < 0 || interval.Micros < 0 {
		fail(interval, "this interval cannot be negative")
	}
	return interval
}

// constantInterval reads INTERVAL [sign] amount [unit [TO unit]].
func (p *parser) constantInterval() *ast.Interval {
	start := p.here()
	p.expect("interval")
	negative := p.acceptAny("-", "+") == "-"
	amount := p.peek(0)
	if amount.kind != stringToken && amount.kind != numberToken {
		p.failExpecting("a constant length, such as '5' SECOND")
	}
	p.next()
	sum := timeSum{at: amount.Span}
	text := strings.TrimSpace(amount.value)
	if _, qualified := intervalUnit(p.peek(0)); qualified {
		from, to := p.qualifier()
		sum.addQualified(text, from, to)
	} else if _, digits := cutSign(text); digits != "" && numberLength(digits) == len(digits) {
		p.failExpectingUnit()
	} else {
		sum.addPhrase(text)
	}
	if negative {
		sum.total.Neg(&sum.total)
	}
	return sum.interval(p.since(start))
}

// qualifier reads unit [TO unit]. A precision after either changes nothing.
func (p *parser) qualifier() (from, to unit) {
	start := p.here()
	if from = p.qualifierUnit(); !p.accept("to") {
		return from, from
	}
	to = p.qualifierUnit()
	if fieldsBetween(from, to) == nil {
		fail(p.since(start), "an interval's range is YEAR TO MONTH, or from DAY, HOUR or MINUTE to a shorter unit down to SECOND")
	}
	return from, to
}

func (p *parser) qualifierUnit() unit {
	u, ok := intervalUnit(p.peek(0))
	if !ok {
		p.failExpectingUnit()
	}
	if p.next(); p.at("(") {
		parenthesised(p, commaList(func(p *parser) int64 { return p.count("the precision", 0, 10) }))
	}
	return u
}

// field is one number in the text of a range, such as the hours of '1 02:03'.
type field struct {
	name      string
	separator string // before it
	limit     int64  // that it stays below, unless it comes first
}

var fieldRuns = [][]field{
	{{name: "year"}, {"month", "-", 12}},
	{{name: "day"}, {"hour", " ", 24}, {"minute", ":", 60}, {"second", ":", 60}},
}

// fieldsBetween returns the fields of a range, or nil if there is no such range.
func fieldsBetween(from, to unit) []field {
	for _, run := range fieldRuns {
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

// timeSum adds up the parts of an interval exactly.
type timeSum struct {
	at                 ast.Span
	total              big.Rat
	yearMonth, dayTime bool
}

// addQualified adds the text of INTERVAL 'text' from TO to.
func (s *timeSum) addQualified(text string, from, to unit) {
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
func (s *timeSum) addFields(text string, fields []field) bool {
	const longest = 40 // digits: no longer number fits, and big ones are slow to read
	negative, text := cutSign(text)
	for i, f := range fields {
		digits := text
		if i+1 < len(fields) {
			digits, text, _ = strings.Cut(text, fields[i+1].separator)
		}
		if !isDigits(digits) && (i+1 < len(fields) || !isDigits(strings.Replace(digits, ".", "", 1))) || len(digits) > longest {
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

// addPhrase adds text such as '1 hour 30 minutes', '90s' or '1 day 02:30:00'.
func (s *timeSum) addPhrase(text string) {
	cut := func(in func(rune) bool) string {
		prefix := text[:prefixLength(text, in)]
		text = strings.TrimSpace(text[len(prefix):])
		return prefix
	}
	for more := true; more; more = text != "" {
		amount := cut(func(r rune) bool { return isDigit(r) || strings.ContainsRune("+-.:", r) })
		var fields []field
		if colons := strings.Count(amount, ":"); colons == 1 || colons == 2 {
			fields = fieldRuns[1][1 : colons+2]
		} else if u, _ := findUnit(cut(unicode.IsLetter)); u.length() > 0 {
			fields = []field{{name: u.name}}
		}
		if fields == nil || !s.addFields(amount, fields) {
			fail(s.at, "expected an interval such as '5 seconds' or '1 hour 30 minutes'")
		}
	}
}

func (s *timeSum) interval(span ast.Span) *ast.Interval {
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
