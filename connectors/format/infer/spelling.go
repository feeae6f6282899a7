package infer

import (
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// Spelling is how a table writes numbers and dates. Its zero value leaves open what it can.
type Spelling struct {
	// Decimal is '.' or ','. With zero, a number is read if it has only one reading.
	Decimal byte
	Order   text.DateOrder
	// Delimiter is that of CSV. Beside semicolons 1.234 may be a whole number, and beside commas 1,2 may be a list.
	Delimiter byte
}

// PlainPoints reports whether numbers as programs write them mean what they do there.
func (sp Spelling) PlainPoints() bool {
	return sp.Decimal == '.' || sp.Decimal == 0 && sp.Delimiter != ';'
}

// Settle fills in what the fields' values show, as one 31/01/2026 does for all other dates.
func (sp Spelling) Settle(fields []*Field) Spelling {
	var points, commas int
	var numbers, dates traits
	for _, f := range fields {
		f.walk(f.Name, func(_ string, s *Shape) {
			switch {
			case s.seen&sorts&^(date|timestamp) == 0 && !s.seen.all(notDayFirst|notMonthFirst):
				dates |= s.seen
			case s.seen&sorts != number || s.seen.all(notWithPoint|notWithComma):
				return
			case s.seen&notWithComma != 0 || s.seen&(hasPoint|notWithPoint) == hasPoint && sp.Delimiter != ';':
				points++
			case s.seen&notWithPoint != 0 && sp.Delimiter != ',':
				commas++
			}
			numbers |= s.seen
		})
	}
	switch {
	case sp.Decimal != 0:
	case commas > points || commas == points && commas > 0 && sp.Delimiter == ';':
		sp.Decimal = ','
	case points > 0 && (sp.Delimiter == ';' || numbers&hasComma != 0):
		sp.Decimal = '.'
	}
	switch proof := dates & (notDayFirst | notMonthFirst); {
	case sp.Order != text.AnyOrder:
	case proof == notMonthFirst:
		sp.Order = text.DayFirst
	case proof == notDayFirst:
		sp.Order = text.MonthFirst
	}
	return sp
}

func (t traits) all(of traits) bool { return t&of == of }

// mark returns the decimal mark with which all of a shape's numbers read, or zero if there is none or two.
func (sp Spelling) mark(s *Shape) byte {
	point, comma := s.seen&notWithPoint == 0, s.seen&notWithComma == 0
	switch {
	case sp.Decimal == '.' && point, sp.Decimal == ',' && comma:
		return sp.Decimal
	case sp.Decimal == 0 && point && s.seen&hasComma == 0 && (sp.PlainPoints() || s.seen&hasPoint == 0):
		return '.'
	}
	return 0
}

// readsDates reports whether each of a shape's dates has one reading.
func (sp Spelling) readsDates(s *Shape) bool {
	return s.seen&[...]traits{text.AnyOrder: eitherFirst, text.DayFirst: notDayFirst, text.MonthFirst: notMonthFirst}[sp.Order] == 0
}

// Doubts says why fields that look like numbers or dates are STRING, and what would change that.
func (sp Spelling) Doubts(fields []*Field) (doubts []Doubt) {
	for _, f := range fields {
		before := len(doubts)
		f.walk(f.Name, func(name string, s *Shape) {
			if cause := sp.doubt(s); cause != "" && len(doubts) == before {
				doubts = append(doubts, Doubt{name, fmt.Sprintf("column %s is read as text, since %s", column.QuoteName(name), cause)})
			}
		})
	}
	return doubts
}

// Doubt is a message about a column.
type Doubt struct{ Column, Message string }

// The ways out of an ambiguous value.
const (
	NameDecimal = "give decimal_separator => '.' or decimal_separator => ','"
	NameOrder   = "give date_order => 'DMY' or date_order => 'MDY'"
)

func (sp Spelling) doubt(s *Shape) string {
	switch sort := s.seen & sorts; {
	case sort == number && sp.mark(s) == 0 && s.seen&(notWithPoint|notWithComma) == 0:
		return text.Quote(s.doubtful) + " may be a fraction or a whole number; " + NameDecimal
	case sort == number && sp.mark(s) == 0:
		return "its numbers use points and commas unlike others; " + NameDecimal
	case sort&^(date|timestamp) == 0 && !sp.readsDates(s) && sp.Order == text.AnyOrder:
		return text.Quote(s.doubtful) + " may have its day or its month first; " + NameOrder
	case sort&^(date|timestamp) == 0 && !sp.readsDates(s):
		return "its dates do not all have the day and month in the table's order"
	case sort == number|word && s.words > 0 && 2*s.words <= s.numbers && !IsCode(s.firstWord):
		return text.Quote(s.firstWord) + " is not a number; TRY_CAST makes such values NULL"
	}
	return ""
}
