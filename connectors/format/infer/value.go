package infer

import (
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// traits is a set of facts, each true of at least one value.
type traits uint32

const (
	// The categories of value. A word is text that is nothing else.
	boolean traits = 1 << iota
	number
	date
	timeOfDay
	timestamp
	word
	object
	array

	// Traits of numbers: their characters, the type that they need, and whether each decimal mark makes them invalid or fractions.
	hasPoint
	hasComma
	scientific    // an exponent, NaN or infinity
	exceedsDouble // an integer that a DOUBLE would round
	exceedsBigInt
	notWithPoint
	notWithComma
	fractionWithPoint
	fractionWithComma

	// Traits of words. A numeral is a number in quotes. Any word is an otherWord, except that and what logs write for no number.
	numeral
	fractionalNumeral
	otherWord
	quotedBoolean

	// Traits of dates and times.
	zoned
	millis
	micros
	notDayFirst
	notMonthFirst
	eitherFirst

	categories = hasPoint - 1
)

// Text notes a value of a format in which all values are text. An empty one is NULL.
func (s *Shape) Text(value string) {
	const manyWords = 100
	if value = trim(value); value == "" || s.words > manyWords {
		return
	}
	switch {
	case s.plainNumber(value) || s.localNumber(value):
		s.numbers++
	case isBoolean(value):
		s.seen |= boolean
	case s.temporal(value):
	case text.IsNoNumber(value):
		s.seen |= word
	default:
		if s.seen |= word | otherWord; s.words == 0 {
			s.firstWord = strings.Clone(value)
		}
		s.words++
	}
}

// Quoted notes a JSON string, which may spell a date or time but is never a number.
func (s *Shape) Quoted(value string) {
	var spelled Shape
	switch {
	case s.seen.all(otherWord | numeral), s.seen&word == 0 && s.temporal(value):
	case isBoolean(value):
		s.seen |= word | otherWord | quotedBoolean
	case !spelled.plainNumber(value) && !text.IsNoNumber(value):
		s.seen |= word | otherWord
	case spelled.seen&(fractionWithPoint|scientific) != 0:
		s.seen |= word | numeral | fractionalNumeral
	case spelled.seen != 0:
		s.seen |= word | numeral
	default:
		s.seen |= word
	}
}

func isBoolean(value string) bool {
	return len(value) <= len("false") && (strings.EqualFold(value, "true") || strings.EqualFold(value, "false"))
}

// MayBeNumber reports whether text begins as a number does, and is no code such as 007.
func MayBeNumber(value string) bool {
	digits := unsigned(value)
	return (countDigits(strings.TrimPrefix(digits, ".")) > 0 || isScientific(value, digits, 0)) && !text.IsCode(value)
}

// Number notes a JSON number.
func (s *Shape) Number(value string) {
	if !s.plainNumber(value) {
		s.seen |= word
	}
}

// Bool notes true or false.
func (s *Shape) Bool() { s.seen |= boolean }

// Opaque notes a value that only a STRING can hold.
func (s *Shape) Opaque() { s.seen |= word | otherWord }

// Typed reports whether there were values, and all of them have a type other than STRING.
func (s *Shape) Typed() bool { return s.seen != 0 && s.seen&word == 0 }

// Empty reports whether all values were NULL.
func (s *Shape) Empty() bool { return s.seen == 0 }

func trim(s string) string {
	if s != "" && s[0] > ' ' && s[len(s)-1] > ' ' {
		return s
	}
	return strings.Trim(s, " \t\r\n")
}

func countDigits(s string) (n int) {
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

func unsigned(s string) string {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:]
	}
	return s
}

// ExceedsDouble reports whether a value is an integer that a DOUBLE may round.
func ExceedsDouble(value string) bool {
	const limit = "9007199254740992"
	digits := unsigned(value)
	return (len(digits) > len(limit) || len(digits) == len(limit) && digits > limit) && countDigits(digits) == len(digits)
}

// plainNumber records a number in the plain syntax, such as -1.5e3, and reports whether the value is one.
func (s *Shape) plainNumber(value string) bool {
	digits := unsigned(value)
	whole, scale, found := countDigits(digits), 0, number
	rest := digits[whole:]
	if rest != "" && rest[0] == '.' {
		scale = countDigits(rest[1:])
		rest, found = rest[1+scale:], found|hasPoint|fractionWithPoint
		if scale != 3 || whole > 3 || digits[0] <= '0' || rest != "" {
			found |= notWithComma
		} else if s.ambiguous == "" {
			s.ambiguous = strings.Clone(value)
		}
	}
	switch {
	case whole > 1 && text.IsCode(value), found&hasPoint != 0 && scale == 0:
		return false
	case rest != "" || whole+scale == 0:
		if !isScientific(value, rest, whole+scale) {
			return false
		}
		found |= scientific
	case ExceedsDouble(value):
		found |= widthOf(value)
	}
	s.seen, s.whole, s.scale = s.seen|found, max(s.whole, whole), max(s.scale, scale)
	return true
}

// isScientific reports whether a value is a number with an exponent, NaN or infinity. rest is what follows its digits.
func isScientific(value, rest string, digits int) bool {
	if digits == 0 {
		return rest == "NaN" || rest == "nan" || rest == "Infinity" || rest == "infinity" || rest == "Inf" || rest == "inf"
	}
	if rest[0]|0x20 != 'e' {
		return false
	}
	_, err := text.ParseFloat(value, column.Double)
	return err == nil
}

func widthOf(integer string) traits {
	if _, err := text.ParseInt(integer, column.BigInt); err != nil {
		return exceedsDouble | exceedsBigInt
	}
	return exceedsDouble
}

// localNumber records a number with a decimal comma or thousands separators, and reports whether the value is one.
func (s *Shape) localNumber(value string) bool {
	comma := strings.Contains(value, ",")
	points := strings.Count(value, ".")
	address, phone := points == 3 && !comma, points == 0 && !comma && strings.Contains(value, " ")
	if countDigits(unsigned(value)) == 0 || address || phone || text.IsCode(value) {
		return false
	}
	found := number | s.traitsWithMark(value, '.', notWithPoint, fractionWithPoint) | s.traitsWithMark(value, ',', notWithComma, fractionWithComma)
	if comma {
		found |= hasComma
	}
	if points > 0 {
		found |= hasPoint
	}
	switch found & (notWithPoint | notWithComma) {
	case notWithPoint | notWithComma:
		return false
	case 0:
		if comma && s.ambiguous == "" {
			s.ambiguous = strings.Clone(value)
		}
	}
	s.seen |= found
	return true
}

// traitsWithMark returns the traits of a number under one decimal mark.
func (s *Shape) traitsWithMark(value string, mark byte, invalid, fraction traits) traits {
	var (
		buffer [64]byte
		plain  Shape
	)
	respelled, ok := text.NormalizeNumber(buffer[:0], value, mark)
	if !ok || !plain.plainNumber(column.AsString(respelled)) {
		return invalid
	}
	s.whole, s.scale = max(s.whole, plain.whole), max(s.scale, plain.scale)
	found := plain.seen & (scientific | exceedsDouble | exceedsBigInt)
	if plain.seen&fractionWithPoint != 0 {
		found |= fraction
	}
	return found
}

// temporal records a date, a time of day or a timestamp, and reports whether the value is one.
func (s *Shape) temporal(value string) bool {
	const shortest, longest = len("08:00"), 64
	value = trim(value)
	switch {
	case len(value) < shortest || len(value) > longest:
		return false
	case text.IsISO(value):
		return s.isoTemporal(value)
	case value[2] == ':':
		t, err := text.ParseTime(value)
		if err != nil || countDigits(value[3:]) != 2 {
			return false
		}
		s.seen |= timeOfDay | precisionOf(t)
		return true
	}
	var buffers [2][longest + 8]byte
	dayFirst, asDayFirst := text.NormalizeTime(buffers[0][:0], value, text.DayFirst)
	monthFirst, asMonthFirst := text.NormalizeTime(buffers[1][:0], value, text.MonthFirst)
	switch {
	case asDayFirst && s.isoTemporal(column.AsString(dayFirst)):
		if !asMonthFirst {
			s.seen |= notMonthFirst
		} else if s.seen&eitherFirst == 0 && string(dayFirst) != string(monthFirst) {
			s.seen, s.ambiguous = s.seen|eitherFirst, strings.Clone(value)
		}
	case asMonthFirst && s.isoTemporal(column.AsString(monthFirst)):
		s.seen |= notDayFirst
	default:
		return false
	}
	return true
}

func (s *Shape) isoTemporal(value string) bool {
	const dateLength = len("2026-03-01")
	t, err := text.ParseTimestamp(value, column.TimestampLTZ, nil)
	switch {
	case err != nil:
		return false
	case len(value) <= dateLength:
		s.seen |= date
	case s.seen&zoned != 0 || strings.ContainsAny(value[dateLength:], "+-ZzU"):
		s.seen |= timestamp | zoned | precisionOf(t)
	default:
		s.seen |= timestamp | precisionOf(t)
	}
	return true
}

func precisionOf(t int64) traits {
	switch {
	case t%1000 != 0:
		return micros
	case t%text.Second != 0:
		return millis
	}
	return 0
}
