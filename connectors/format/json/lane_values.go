package json

import (
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/scan"
	"github.com/streamsql/streamsql/engine/column"
)

// startingWith moves the lanes whose value starts with a byte to there, and returns them.
func (l *laneReader) startingWith(c byte, lanes scan.Lanes, skip int) scan.Lanes {
	w := l.Segment
	for i := range lanes.All() {
		if p := int(l.at[i]) + skip; w.At(p) == c {
			l.at[i] = int32(p)
		} else {
			lanes &^= scan.Lane(i)
		}
	}
	return lanes
}

// readValues moves lanes past the values that start skip bytes after their cursors.
// The field is nil if they are not wanted.
func (l *laneReader) readValues(f *field, lanes scan.Lanes, skip, depth int) bool {
	if f == nil {
		return l.skipValues(lanes, skip, depth+1)
	} else if f.lanes&lanes != 0 {
		return false
	}
	f.lanes |= lanes
	before := l.at
	var done scan.Lanes
	switch {
	case f.kind == column.Row:
		if done = l.startingWith('{', lanes, skip); !l.readMembers(f.object, done, '}', 0) {
			return false
		}
	case f.kind == column.String:
		done = l.readStrings(f.vector.Strings[l.row:], lanes, skip)
	case format.HasFastNumbers(f.vector.Type):
		done = format.ReadNumbers(l.Segment, &l.at, lanes, skip, &l.numbers, f.vector, l.row, l.arena)
	case f.kind == column.Boolean:
		done = l.readBooleans(f.vector.Bools[l.row:], lanes, skip)
	case f.parse != nil:
		done = l.parseStrings(f, lanes, skip)
	}
	for i := range (lanes &^ done).All() {
		end, err := l.readValue(&f.target, l.space(int(before[i])+skip), l.row+i)
		if l.at[i] = int32(end); err != nil {
			return false
		}
	}
	return true
}

// skipValues skips a value in each lane. It is fastest for those with the same JSON type as the first lane's.
func (l *laneReader) skipValues(lanes scan.Lanes, skip, depth int) bool {
	var done scan.Lanes
	switch c := l.At(int(l.at[lanes.First()]) + skip); {
	case c == '"':
		done = l.SkipStrings(l.stops, &l.at, lanes, skip)
	case c == 't' || c == 'f':
		done = l.readBooleans(nil, lanes, skip)
	case (c == '{' || c == '[') && depth < maxLaneDepth:
		const toCloser = '}' - '{'
		if done = l.startingWith(c, lanes, skip); !l.readMembers(nil, done, c+toCloser, depth) {
			return false
		}
	default:
		done, _ = l.ReadNumbers(&l.at, lanes, skip, nil)
	}
	for i := range (lanes &^ done).All() {
		end, err := l.skip(l.space(int(l.at[i])+skip), depth)
		if l.at[i] = int32(end); err != nil {
			return false
		}
	}
	return true
}

// readStrings returns the lanes that it read, which are those with no escape.
func (l *laneReader) readStrings(values []string, lanes scan.Lanes, skip int) scan.Lanes {
	before := l.at
	lanes = l.SkipStrings(l.stops, &l.at, lanes, skip)
	for from, to := range lanes.Ranges() {
		l.Texts(values[from:to], before[from:], l.at[from:], skip+1, 1)
	}
	return lanes
}

// parseStrings is readStrings for a type that has to be parsed.
func (l *laneReader) parseStrings(f *field, lanes scan.Lanes, skip int) (done scan.Lanes) {
	for from, to := range l.readStrings(l.texts[:], lanes, skip).Ranges() {
		done |= scan.FirstLanes(f.series.ParseAll(f.parse, f.vector, l.row+from, l.texts[from:to])) << from
	}
	return done
}

// readBooleans is like readStrings. Values may be nil.
func (l *laneReader) readBooleans(values []bool, lanes scan.Lanes, skip int) scan.Lanes {
	const spellsTrue, spellsFalse = 0x65757274, 0x65736c6166
	w := l.Segment
	for i := range lanes.All() {
		p := int(l.at[i]) + skip
		word, want, length := w.Word(p), uint64(spellsFalse), len("false")
		truth := byte(word) == 't'
		if truth {
			want, length = spellsTrue, len("true")
		}
		if (word^want)<<(-8*length&63) != 0 {
			lanes &^= scan.Lane(i)
			continue
		}
		if l.at[i] = int32(p + length); i < len(values) {
			values[i] = truth
		}
	}
	return lanes
}
