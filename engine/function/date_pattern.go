package function

import (
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/text"
)

// datePattern is a pattern of Java's DateTimeFormatter, with English names.
type datePattern []dateField

// dateField is a letter written count times, or literal text if letter is 0.
type dateField struct {
	letter byte
	count  int
	text   string
}

// The letters of a pattern, and how often one may be repeated.
const (
	dayLetters   = "GyuYQMLwdDEe"
	clockLetters = "aHkKhmsS"
	zoneLetters  = "XxZzV"
	maxLetters   = 9
)

func parseDatePattern(source string) (datePattern, error) {
	p, problem := scanDatePattern(source)
	if problem != "" {
		return nil, patternError(source, problem)
	}
	return p, nil
}

func scanDatePattern(source string) (p datePattern, problem string) {
	for quoted, rest := false, source; rest != ""; {
		switch letter := rest[0]; {
		case strings.HasPrefix(rest, "''"):
			p, rest = append(p, dateField{text: "'"}), rest[2:]
		case letter == '\'':
			quoted, rest = !quoted, rest[1:]
		case letter == '%' && !quoted:
			return nil, "% codes are for STRFTIME and STRPTIME"
		case quoted || !isReserved(letter):
			p, rest = append(p, dateField{text: rest[:1]}), rest[1:]
		default:
			count := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			if !strings.ContainsRune(dayLetters+clockLetters+zoneLetters, rune(letter)) || count > maxLetters {
				return nil, text.Quote(rest[:count]) + " is not a field"
			}
			p, rest = append(p, dateField{letter: letter, count: count}), rest[count:]
		}
	}
	return p, ""
}

// isReserved reports whether a character of a pattern must be quoted to stand for itself.
func isReserved(c byte) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '[' || c == ']'
}

// granularity returns the longest unit of time within which the pattern's text stays the same.
func (p datePattern) granularity() int64 {
	step := text.Day
	for _, f := range p {
		switch f.letter {
		case 'a', 'H', 'k', 'K', 'h':
			step = min(step, text.Hour)
		case 'm':
			step = min(step, text.Minute)
		case 's':
			step = min(step, text.Second)
		case 'S':
			step = min(step, pow10(max(column.MaxFractionDigits-f.count, 0)))
		}
	}
	return step
}

func (p datePattern) formatter(zone *time.Location) kernel {
	step := p.granularity()
	if zone != time.UTC { // a zone's offset is in whole seconds, and may change at any second
		step = min(step, text.Second)
	}
	return formattingTimes(step, func(dst []byte, t int64) []byte { return p.format(dst, t, zone) })
}

// formattingTimes reuses the last row's string while the time stays within a step, as it mostly does in a stream.
func formattingTimes(step int64, format func(dst []byte, t int64) []byte) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		var from, until int64
		var formatted string
		for _, row := range rows {
			if t := args[0].Ints[row]; t < from || t >= until {
				from = t - floorMod(t, step)
				until, formatted = from+step, c.Arena.Keep(format(c.Arena.Tail(), t))
			}
			out.Strings[row] = formatted
		}
	}
}

// parsingTimes is fallible1, but reuses the last row's time if the text is the same, as it often is in a log.
func parsingTimes(parse func(string) (int64, error)) kernel {
	return func(c *expr.Context, args []*column.Vector, rows []int32, out *column.Vector) {
		texts := args[0].Strings
		var t int64
		var err error
		for i, row := range rows {
			if i == 0 || texts[row] != texts[rows[i-1]] {
				t, err = parse(texts[row])
			}
			if out.Ints[row] = t; err != nil {
				failOrNull(c, out, row, err)
			}
		}
	}
}

// dateParts is a time taken apart.
type dateParts struct {
	days, clock      int64
	year, month, day int
}

func (p datePattern) format(dst []byte, instant int64, zone *time.Location) []byte {
	wall := text.WallClock(instant, zone)
	m := dateParts{days: dayOf(wall), clock: timeOfDay(wall)}
	m.year, m.month, m.day = text.Civil(m.days)
	for i := range p {
		switch f := &p[i]; {
		case f.letter == 0:
			dst = append(dst, f.text[0])
		case f.isNumber():
			dst = text.AppendPadded(dst, f.number(&m), f.count)
		case f.letter == 'z':
			abbreviation, _ := time.UnixMicro(instant).In(zone).Zone()
			dst = append(dst, abbreviation...)
		case f.letter == 'V':
			dst = append(dst, zone.String()...)
		case f.isOffset():
			dst = f.appendOffset(dst, wall-instant)
		default:
			dst = append(dst, f.name(&m)...)
		}
	}
	return dst
}

func (f *dateField) isOffset() bool { return f.letter == 'X' || f.letter == 'x' || f.letter == 'Z' }

func (f *dateField) isNumber() bool {
	switch f.letter {
	case 'M', 'L', 'e', 'Q':
		return f.count < 3
	case 0, 'G', 'E', 'a', 'X', 'x', 'Z', 'z', 'V':
		return false
	}
	return true
}

func (f *dateField) number(m *dateParts) int64 {
	switch f.letter {
	case 'y', 'u':
		return f.twoDigitYear(int64(m.year))
	case 'Y':
		return f.twoDigitYear(yearOf(saturday(m.days)))
	case 'Q':
		return int64(m.month+2) / 3
	case 'M', 'L':
		return int64(m.month)
	case 'w':
		return weekOfYear(saturday(m.days))
	case 'd':
		return int64(m.day)
	case 'D':
		return dayOfYear(m.days)
	case 'e':
		return weekday(m.days)
	case 'H':
		return m.clock / text.Hour
	case 'k':
		return (m.clock/text.Hour+23)%24 + 1
	case 'K':
		return m.clock / text.Hour % 12
	case 'h':
		return (m.clock/text.Hour+11)%12 + 1
	case 'm':
		return m.clock / text.Minute % 60
	case 's':
		return m.clock / text.Second % 60
	}
	return m.clock % text.Second * pow10(f.count) / text.Second
}

func (f *dateField) twoDigitYear(year int64) int64 {
	if f.count == 2 {
		return year % 100
	}
	return year
}

func (f *dateField) name(m *dateParts) string {
	var full string
	switch f.letter {
	case 'G':
		return "AD"
	case 'a':
		return [...]string{"AM", "PM"}[m.clock/(12*text.Hour)]
	case 'Q':
		return [...]string{"Q1", "Q2", "Q3", "Q4"}[(m.month-1)/3]
	case 'M', 'L':
		full = time.Month(m.month).String()
	default:
		full = time.Weekday(weekday(m.days) - 1).String()
	}
	switch {
	case f.count < 4:
		return full[:3]
	case f.count > 4:
		return full[:1]
	}
	return full
}

func (f *dateField) appendOffset(dst []byte, offset int64) []byte {
	if offset == 0 && (f.letter == 'X' || (f.letter == 'Z' && f.count == 5)) {
		return append(dst, 'Z')
	}
	minutes := max(offset, -offset) / text.Minute
	dst = text.AppendPadded(append(dst, "+-"[bit(offset < 0)]), minutes/60, 2)
	switch short := f.letter != 'Z'; {
	case short && f.count == 1 && minutes%60 == 0:
		return dst
	case short && f.count == 3, f.count == 5:
		dst = append(dst, ':')
	}
	return text.AppendPadded(dst, minutes%60, 2)
}
