package function

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine/text"
)

// templateTime is what the fields of one of PostgreSQL's templates read.
type templateTime struct {
	dateParts
	offset int64 // of the zone, in microseconds
	zone   string
}

// templateField is a field of such a template: a number or a name.
type templateField struct {
	keyword string
	// width is what the field is padded to, unless FM comes before it.
	width  int
	number func(t *templateTime) int64
	name   func(t *templateTime) string
	// ofInterval is set if an interval has the field too.
	ofInterval bool
}

// templateFields lists the longer of two keywords first.
var templateFields = sync.OnceValue(func() (fields []templateField) {
	add := func(f templateField, keywords ...string) {
		for _, f.keyword = range keywords {
			fields = append(fields, f)
		}
	}
	clock := func(keyword string, width int, of func(micros int64) int64) {
		add(templateField{width: width, ofInterval: true, number: func(t *templateTime) int64 { return of(t.clock) }}, keyword, strings.ToLower(keyword))
	}
	date := func(keyword string, width int, of func(days int64) int64) {
		add(templateField{width: width, ofInterval: keyword == "DD", number: func(t *templateTime) int64 {
			if t.month == 0 { // an interval
				return t.days
			}
			return of(t.days)
		}}, keyword, strings.ToLower(keyword))
	}
	// A name is in the case of its keyword.
	name := func(keyword string, width int, of func(t *templateTime) string) {
		for _, recase := range []func(string) string{strings.ToUpper, strings.ToLower, strings.Clone} {
			add(templateField{width: width, name: func(t *templateTime) string { return recase(of(t)) }}, recase(keyword))
		}
	}
	for _, keyword := range []string{"HH", "HH12"} {
		clock(keyword, 2, func(t int64) int64 { return (t/text.Hour+11)%12 + 1 })
	}
	clock("HH24", 2, func(t int64) int64 { return t / text.Hour })
	clock("MI", 2, func(t int64) int64 { return t / text.Minute % 60 })
	clock("SS", 2, func(t int64) int64 { return t / text.Second % 60 })
	for _, keyword := range []string{"SSSS", "SSSSS"} {
		clock(keyword, 1, func(t int64) int64 { return t / text.Second })
	}
	for keyword, digits := range map[string]int{"FF1": 1, "FF2": 2, "FF3": 3, "FF4": 4, "FF5": 5, "FF6": 6, "MS": 3, "US": 6} {
		add(templateField{ofInterval: true, name: func(t *templateTime) string { // not a number, since FM keeps its zeros
			return string(text.AppendPadded(nil, t.clock%text.Second/pow10(6-digits), digits))
		}}, keyword, strings.ToLower(keyword))
	}
	for digits := 1; digits <= 4; digits++ {
		date("YYYY"[:digits], digits, func(days int64) int64 { return yearOf(days) % pow10(digits) })
		date("IYYY"[:digits], digits, func(days int64) int64 { return yearOf(isoThursday(days)) % pow10(digits) })
	}
	date("CC", 2, calendarFields["century"])
	date("Q", 1, calendarFields["quarter"])
	date("MM", 2, monthOfYear)
	date("IW", 2, calendarFields["week"])
	date("WW", 2, weekOfYear)
	date("W", 1, func(days int64) int64 { return (dayOfMonth(days) + 6) / 7 })
	date("DDD", 3, dayOfYear)
	date("IDDD", 3, func(days int64) int64 { return (weekOfYear(isoThursday(days))-1)*7 + isoWeekday(days) })
	date("DD", 2, dayOfMonth)
	date("D", 1, weekday)
	date("ID", 1, isoWeekday)
	const julian1970 = 2440588
	date("J", 1, func(days int64) int64 { return days + julian1970 })
	month := func(t *templateTime) string { return time.Month(t.month).String() }
	day := func(t *templateTime) string { return time.Weekday(weekday(t.days) - 1).String() }
	name("Month", len("September"), month)
	name("Mon", 0, func(t *templateTime) string { return month(t)[:3] })
	name("Day", len("Wednesday"), day)
	name("Dy", 0, func(t *templateTime) string { return day(t)[:3] })
	for _, halves := range [][2]string{{"AM", "PM"}, {"A.M.", "P.M."}} {
		for _, keyword := range halves {
			name(keyword, 0, func(t *templateTime) string { return halves[t.clock/(12*text.Hour)] })
		}
	}
	name("TZ", 0, func(t *templateTime) string { return t.zone })
	offset := func(count int, t *templateTime) string {
		return string((&dateField{letter: 'x', count: count}).appendOffset(nil, t.offset))
	}
	name("TZH", 0, func(t *templateTime) string { return offset(3, t)[:3] })
	name("TZM", 0, func(t *templateTime) string { return offset(3, t)[4:] })
	name("OF", 0, func(t *templateTime) string { return strings.TrimSuffix(offset(3, t), ":00") })
	slices.SortStableFunc(fields, func(a, b templateField) int { return len(b.keyword) - len(a.keyword) })
	return fields
})

// templatePart is literal text, and then perhaps a field.
type templatePart struct {
	text string
	*templateField
	unpadded bool
	// ordinal is TH or th, if that follows a number.
	ordinal string
}

type timeTemplate []templatePart

func parseTimeTemplate(source string) (template timeTemplate) {
	var part templatePart
	for rest := source; rest != ""; {
		at := slices.IndexFunc(templateFields(), func(f templateField) bool { return strings.HasPrefix(rest, f.keyword) })
		switch {
		case hasKeyword(rest, "FM"):
			part.unpadded, rest = true, rest[2:]
		case hasKeyword(rest, "FX"), hasKeyword(rest, "TM"): // fixed input, and names in the locale's language, which is English
			part.unpadded, rest = part.unpadded || hasKeyword(rest, "TM"), rest[2:]
		case at < 0:
			var literal string
			literal, rest = cutTemplateText(rest)
			part.text, part.unpadded = part.text+literal, false
		default:
			part.templateField = &templateFields()[at]
			if rest = rest[len(part.keyword):]; part.number != nil && hasKeyword(rest, "TH") {
				part.ordinal, rest = rest[:2], rest[2:]
			}
			template, part = append(template, part), templatePart{}
		}
	}
	return append(template, part)
}

// hasKeyword reports whether s starts with a keyword, all in upper or all in lower case.
func hasKeyword(s, keyword string) bool {
	return strings.HasPrefix(s, keyword) || strings.HasPrefix(s, strings.ToLower(keyword))
}

// cutTemplateText cuts a byte, an escaped quote or some text in double quotes from the start of a template.
func cutTemplateText(s string) (literal, rest string) {
	if strings.HasPrefix(s, `\"`) {
		return `"`, s[2:]
	} else if s[0] != '"' {
		return s[:1], s[1:]
	}
	var quoted []byte
	for s = s[1:]; s != "" && s[0] != '"'; s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
		}
		quoted = append(quoted, s[0])
	}
	return string(quoted), strings.TrimPrefix(s, `"`)
}

func (template timeTemplate) format(dst []byte, t *templateTime) []byte {
	for _, p := range template {
		if dst = append(dst, p.text...); p.templateField == nil {
			continue
		}
		width := p.width * bit(!p.unpadded)
		if p.name != nil {
			name := p.name(t)
			dst = append(append(dst, name...), strings.Repeat(" ", max(width-len(name), 0))...)
			continue
		}
		n := p.number(t)
		if dst = text.AppendPadded(dst, n, max(width, 1)); p.ordinal == "th" {
			dst = append(dst, ordinalSuffix(n)...)
		} else if p.ordinal != "" {
			dst = append(dst, strings.ToUpper(ordinalSuffix(n))...)
		}
	}
	return dst
}

func ordinalSuffix(n int64) string {
	if last := n % 10; 1 <= last && last <= 3 && n%100/10 != 1 {
		return [...]string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

// timeToChar formats times in a zone. It is nil for those on the wall clock, which have no zone's name.
func timeToChar(source string, zone *time.Location) kernel {
	template := parseTimeTemplate(source)
	var t templateTime
	return buildString1(func(dst []byte, wall int64) ([]byte, error) {
		if zone != nil {
			name, seconds := time.UnixMicro(wall).In(zone).Zone()
			t.zone, t.offset = name, int64(seconds)*text.Second
			wall += t.offset
		}
		t.days, t.clock = dayOf(wall), timeOfDay(wall)
		t.year, t.month, t.day = text.Civil(t.days)
		return template.format(dst, &t), nil
	})
}

// intervalToChar formats intervals. The hours include whole days unless the template shows those.
func intervalToChar(source string) (kernel, error) {
	template, showsDays := parseTimeTemplate(source), false
	for _, p := range template {
		if p.templateField != nil && !p.ofInterval {
			return nil, fmt.Errorf("an interval has no %s; use DD, HH24, MI, SS, MS or US, and put other text in double quotes", p.keyword)
		}
		showsDays = showsDays || (p.templateField != nil && strings.EqualFold(p.keyword, "DD"))
	}
	var t templateTime
	return buildString1(func(dst []byte, length int64) ([]byte, error) {
		if t.clock = max(length, -max(length, -math.MaxInt64)); length < 0 {
			dst = append(dst, '-')
		}
		if showsDays {
			t.days, t.clock = dayOf(t.clock), timeOfDay(t.clock)
		}
		return template.format(dst, &t), nil
	}), nil
}
