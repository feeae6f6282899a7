package text

import (
	"encoding/binary"
	"time"

	"github.com/streamsql/streamsql/engine/column"
)

// NewSeriesParser is like NewParser for a timestamp type, but much quicker at a time that differs
// from the one before only in its seconds. Its parser is therefore for one goroutine at a time.
func NewSeriesParser(t column.Type, zone *time.Location) Parser {
	var last series
	kind, precision := t.Kind, t.Precision
	return func(v *column.Vector, row int, s string) error {
		seconds, alike := last.seconds(s)
		if alike && word(s) == last.date && word(s[8:]) == last.clock {
			v.Ints[row] = last.minute + Truncate(seconds, precision)
			return nil
		}
		micros, err := ParseTimestamp(s, kind, zone)
		if err == nil {
			last.learn(s, micros, alike)
		}
		v.Ints[row] = Truncate(micros, precision)
		return err
	}
}

// series is a timestamp that later ones are compared with.
type series struct {
	// date and clock are its text up to the minutes, and minute their value.
	date, clock uint64
	minute      int64
	// shape and digits describe the rest, as for match.
	shape, digits [2]uint64
	length        int
}

// seconds returns the microseconds into its minute of a timestamp whose end has the known shape.
func (l *series) seconds(s string) (micros int64, alike bool) {
	if len(s) != l.length || len(s) < minuteLength {
		return 0, false
	}
	first, second := word(s[len(s)-8:])>>(-len(s)*8&63), uint64(0)
	if len(s) > minuteLength+8 {
		first, second = word(s[minuteLength:]), first
	}
	// The two words are :00.0000 and 00, in which what is not a digit counts as zero.
	high, wrongHigh := match(first, l.shape[0], l.digits[0])
	low, wrongLow := match(second, l.shape[1], l.digits[1])
	whole := int64(byte(high >> 8))
	micros = whole*Second + int64(byte(high>>32))*10000 + int64(byte(high>>48))*100 + int64(byte(low))
	return micros, wrongHigh|wrongLow == 0 && whole < 60
}

// learn takes a valid timestamp and its value.
func (l *series) learn(s string, micros int64, alike bool) {
	const wholeMinutes = 1e14 // since 1973, every zone's offset is a number of minutes
	if len(s) < minuteLength+3 || len(s) > minuteLength+16 || micros < wholeMinutes ||
		s[minuteLength-3] != ':' || s[minuteLength] != ':' || !isDigit(s[minuteLength+2]) {
		return
	}
	l.date, l.clock, l.minute = word(s), word(s[8:]), micros-micros%Minute
	if alike {
		return
	}
	var shape, digits [16]byte
	copy(shape[:], s[minuteLength:])
	const point = len(":00")
	for i := 1; i < len(shape) && (isDigit(shape[i]) || (i == point && (shape[i] == '.' || shape[i] == ','))); i++ {
		if i != point {
			shape[i], digits[i] = '0', 0xff
		}
	}
	for i := range l.shape {
		l.shape[i], l.digits[i] = binary.LittleEndian.Uint64(shape[8*i:]), binary.LittleEndian.Uint64(digits[8*i:])
	}
	l.length = len(s)
}
