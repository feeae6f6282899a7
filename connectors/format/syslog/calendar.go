package syslog

import (
	"cmp"
	"strings"
	"time"
)

// yearlessLength returns the length of the time, such as "Mar  1 08:00:00", that s begins with. It is 0 unless a space follows.
func yearlessLength(s string) int {
	const months = "JanFebMarAprMayJunJulAugSepOctNovDec"
	if len(s) < len("Mar 1 08:00:00 ") || s[3] != ' ' || strings.Index(months, s[:3])%3 != 0 {
		return 0
	}
	clock := len("Mar 11 ")
	if s[clock-2] == ' ' { // the day is not padded
		clock--
	}
	if s[clock-2]-'0' > 9 || s[clock-1] != ' ' || s[clock+2] != ':' || s[clock+5] != ':' {
		return 0
	}
	if n := strings.IndexByte(s[clock:], ' '); n >= len("08:00:00") {
		return clock + n
	}
	return 0
}

// mostAhead is how far a time may lie ahead of the clock and still be of this year: a sender may be in any zone.
const mostAhead = 14 * time.Hour

// calendar gives a time without a year the latest one that does not put it in the future.
type calendar struct {
	now  func() time.Time
	zone *time.Location
	// minute is the last time that was dated, up to its minutes, and dated is that in ISO's spelling.
	minute, dated []byte
}

// appendDated appends a time with its year. One that no year has is appended as it is, for the column's parser to refuse.
func (c *calendar) appendDated(dst []byte, s string) []byte {
	seconds := strings.LastIndexByte(s, ':')
	if minute := s[:seconds]; minute != string(c.minute) {
		c.minute, c.dated = append(c.minute[:0], minute...), c.date(c.dated[:0], minute)
	}
	return append(append(dst, c.dated...), s[seconds:]...)
}

func (c *calendar) date(dst []byte, minute string) []byte {
	t, err := time.Parse("Jan _2 15:04", minute)
	if err != nil {
		return append(dst, minute...)
	}
	zone := cmp.Or(c.zone, time.UTC)
	limit := c.now().Add(mostAhead).In(zone)
	for year := limit.Year(); ; year-- {
		wall := t.AddDate(year, 0, 0)
		if wall.Month() == t.Month() && !time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, zone).After(limit) {
			return wall.AppendFormat(dst, "2006-01-02 15:04")
		}
	}
}
