package infer

import (
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Locale is how a table writes numbers and dates. In its zero value, neither the decimal mark nor the date order is known.
type Locale struct {
	// Decimal is '.' or ','. If it is zero, only unambiguous numbers are read.
	Decimal byte
	Order   text.DateOrder
	// Delimiter is the CSV delimiter, as a hint: with semicolons 1.234 may be a whole number, and with commas 1,2 may be a list.
	Delimiter byte
}

// PlainPoints reports whether a point is the decimal mark, as in 1.5.
func (l Locale) PlainPoints() bool {
	return l.Decimal == '.' || l.Decimal == 0 && l.Delimiter != ';'
}

// Resolve fills in what the fields' values prove. For example, one 31/01/2026 makes all of a table's dates day-first.
func (l Locale) Resolve(fields []*Field) Locale {
	var points, commas int
	var numbers, dates traits
	for _, f := range fields {
		f.walk(f.Name, func(_ string, s *Shape) {
			switch {
			case s.seen&categories&^(date|timestamp) == 0 && !s.seen.all(notDayFirst|notMonthFirst):
				dates |= s.seen
			case s.seen&categories != number || s.seen.all(notWithPoint|notWithComma):
				return
			case s.seen&notWithComma != 0 || s.seen&(hasPoint|notWithPoint) == hasPoint && l.Delimiter != ';':
				points++
			case s.seen&notWithPoint != 0 && l.Delimiter != ',':
				commas++
			}
			numbers |= s.seen
		})
	}
	switch {
	case l.Decimal != 0:
	case commas > points || commas == points && commas > 0 && l.Delimiter == ';':
		l.Decimal = ','
	case points > 0 && (l.Delimiter == ';' || numbers&hasComma != 0):
		l.Decimal = '.'
	}
	switch proof := dates & (notDayFirst | notMonthFirst); {
	case l.Order != text.AnyOrder:
	case proof == notMonthFirst:
		l.Order = text.DayFirst
	case proof == notDayFirst:
		l.Order = text.MonthFirst
	}
	return l
}

func (t traits) all(of traits) bool { return t&of == of }

// decimalMark returns the mark with which all of a shape's numbers can be read, or zero if none or both fit.
func (l Locale) decimalMark(s *Shape) byte {
	point, comma := s.seen&notWithPoint == 0, s.seen&notWithComma == 0
	switch {
	case l.Decimal == '.' && point, l.Decimal == ',' && comma:
		return l.Decimal
	case l.Decimal == 0 && point && s.seen&hasComma == 0 && (l.PlainPoints() || s.seen&hasPoint == 0):
		return '.'
	}
	return 0
}

// readsDates reports whether all of a shape's dates are valid and unambiguous in the locale.
func (l Locale) readsDates(s *Shape) bool {
	return s.seen&[...]traits{text.AnyOrder: eitherFirst, text.DayFirst: notDayFirst, text.MonthFirst: notMonthFirst}[l.Order] == 0
}

// Warnings explains why fields that look like numbers or dates are STRING, and which option would change that.
func (l Locale) Warnings(fields []*Field) (warnings []Warning) {
	for _, f := range fields {
		before := len(warnings)
		f.walk(f.Name, func(name string, s *Shape) {
			if cause := l.warning(s); cause != "" && len(warnings) == before {
				warnings = append(warnings, Warning{name, fmt.Sprintf("column %s is read as text, since %s", column.QuoteName(name), cause)})
			}
		})
	}
	return warnings
}

// Warning is a message about a column.
type Warning struct{ Column, Message string }

// Advice for ambiguous values.
const (
	DecimalAdvice   = "give decimal_separator => '.' or decimal_separator => ','"
	DateOrderAdvice = "give date_order => 'DMY' or date_order => 'MDY'"
)

func (l Locale) warning(s *Shape) string {
	switch category := s.seen & categories; {
	case category == number && l.decimalMark(s) == 0 && s.seen&(notWithPoint|notWithComma) == 0:
		return text.Quote(s.ambiguous) + " may be a fraction or a whole number; " + DecimalAdvice
	case category == number && l.decimalMark(s) == 0:
		return "its numbers use points and commas unlike others; " + DecimalAdvice
	case category&^(date|timestamp) == 0 && !l.readsDates(s) && l.Order == text.AnyOrder:
		return text.Quote(s.ambiguous) + " may have its day or its month first; " + DateOrderAdvice
	case category&^(date|timestamp) == 0 && !l.readsDates(s):
		return "its dates do not all have the day and month in the table's order"
	case category == number|word && s.words > 0 && 2*s.words <= s.numbers && !text.IsCode(s.firstWord):
		return text.Quote(s.firstWord) + " is not a number; TRY_CAST makes such values NULL"
	}
	return ""
}
