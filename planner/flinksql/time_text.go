package flinksql

import (
	"fmt"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// parse converts text with CAST or TRY_CAST. Flink's casts read a timestamp only if it has a space, and no T or offset.
func (w *writer) parse(s sql, to column.Type, keyword string) sql {
	if !to.Kind.IsTimestamp() {
		return atomic(keyword + "(" + s.text + " AS " + typeName(to) + ")")
	}
	const offset = `':\d\d(?:\.\d+)? ?(Z|[+-]\d\d(?::?\d\d)?)$'`
	zone := "REGEXP_EXTRACT(" + s.text + ", " + offset + ", 1)"
	local := localTime(atomic(`REGEXP_REPLACE(`+s.text+`, ' ?(Z|[+-]\d\d(:?\d\d)?)$', '')`), column.TimestampOf(3), keyword)
	zoned := atomic(fmt.Sprintf("TO_TIMESTAMP_LTZ(CAST(%s AS STRING), 'yyyy-MM-dd HH:mm:ss.SSS', %s)", local.text, zone))
	if to.Precision > 3 {
		w.note("Flink reads a time with an offset only to the millisecond.")
	}
	if to.Kind != column.TimestampLTZ || to.Precision != 3 {
		zoned = w.cast(zoned, to)
	}
	return atomic("CASE WHEN " + zone + " IS NULL THEN " + localTime(s, to, keyword).text + " ELSE " + zoned.text + " END")
}

// localTime reads a time that has no offset.
func localTime(s sql, to column.Type, keyword string) sql {
	return atomic(keyword + "(REPLACE(" + s.text + ", 'T', ' ') AS " + typeName(to) + ")")
}

// withSeconds adds :00 to a time that ends at its minutes, which Flink cannot read.
func withSeconds(s sql) sql {
	return atomic("REGEXP_REPLACE(" + s.text + `, '(?<=[ T]\d\d:\d\d)(?!:)', ':00')`)
}

func dateFormat(c call) sql {
	if c.stringConstant(1, "pattern"); strings.ContainsAny(c.patternLetters(), "XxZzVwYe") {
		return c.refuse("Flink's has no zones, and counts weeks as its machine's locale does")
	}
	return c.formatTime(c.arg(1))
}

func (c call) formatTime(pattern sql) sql {
	if c.kind(0) == column.Time {
		return c.refuse("Flink's takes no TIME")
	}
	return c.fill("DATE_FORMAT($a, $b)", c.wallClock(0), pattern)
}

func strftime(c call) sql { return c.formatTime(c.javaPattern(false)) }

func strptime(c call) sql {
	s := c.arg(0)
	if format := c.stringConstant(1, "format"); strings.Contains(format, " %d") && !strings.Contains(format, "  ") {
		s = c.fill("REPLACE($0, '  ', ' ')") // the day may be padded with a space
	}
	return c.cast(c.fill("TO_TIMESTAMP($a, $b)", s, c.javaPattern(true)), c.Type)
}

// javaPattern restates a format of C's % codes.
func (c call) javaPattern(reading bool) sql {
	codes := map[string]string{
		"Y": "yyyy", "m": "MM", "d": "dd", "H": "HH", "M": "mm", "S": "ss", "b": "MMM", "B": "MMMM", "a": "EEE", "A": "EEEE",
		"I": "hh", "p": "a", "j": "DDD", "F": "yyyy-MM-dd", "T": "HH:mm:ss", "R": "HH:mm", "%": "%",
	}
	if !reading {
		codes["y"], codes["f"] = "yy", "SSSSSS"
	}
	var pattern strings.Builder
	for rest := c.stringConstant(1, "format"); rest != ""; {
		plain, coded, found := strings.Cut(rest, "%")
		if plain = strings.ReplaceAll(plain, "'", "''"); strings.Trim(plain, " -/:.,'") != "" {
			plain = "'" + plain + "'"
		}
		pattern.WriteString(plain)
		if !found {
			break
		}
		code := coded[:min(1, len(coded))]
		letters, ok := codes[code]
		if rest = coded[len(code):]; !ok {
			return c.refuse("Flink has nothing for %%%s", code)
		} else if reading && len(letters) == 2 && !strings.HasPrefix(rest, "%") && (plain != "" || pattern.Len() == 0) {
			letters = letters[:1] // which reads one digit or two
		}
		pattern.WriteString(letters)
	}
	return atomic(stringLiteral(pattern.String()))
}
