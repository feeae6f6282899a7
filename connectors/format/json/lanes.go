package json

import "github.com/streamsql/streamsql/connectors/format/scan"

// laneReader reads records side by side. It parses what comes next in one of them, such
// as `, "price": `, finds all others that have the same bytes there, and reads their values
// in one loop. Records that differ wait for their turn, so no order of keys is assumed.
//
// It gives up at any error or repeated key, and leaves those records to readObject.
type laneReader struct {
	*decoder
	at  scan.Cursors
	row int // the row of lane 0
	// gain estimates the time saved over reading the records one by one, in units of one key comparison.
	gain int

	numbers scan.Numbers
	texts   [scan.LaneCount]string
}

const (
	stepCost, laneGain = 100, 25
	// maxLaneDepth bounds the nesting that is read side by side.
	maxLaneDepth = 16
)

// read reads the lines that start at p and end at the given offsets into the next rows, and reports
// whether it could. If not, it leaves those rows ready to be written again.
func (l *laneReader) read(p int, ends []int32) bool {
	l.at, l.row, l.gain = scan.Cursors{}, l.rows.Len, 0
	for i, end := range ends {
		l.at[i], p = int32(p), int(end)+1
	}
	ok := l.readMembers(l.record, scan.FirstLanes(len(ends)), '}', 0)
	for i, end := range ends {
		ok = ok && (l.at[i] == end || l.space(int(l.at[i])) == int(end))
	}
	for i := 0; i < len(ends) && !ok; i++ {
		for _, v := range l.rows.Columns {
			unsetNull(v, l.row+i)
		}
	}
	return ok
}

// readMembers moves lanes from an opening bracket to just after the closing one. o is nil if
// nothing inside is wanted, and depth then limits the nesting, as in skip.
func (l *laneReader) readMembers(o *object, lanes scan.Lanes, closer byte, depth int) bool {
	live := lanes
	if closer == ']' { // a brace is matched with the key that follows it, but any value may follow a bracket
		live = l.openArrays(lanes)
	}
	o.forgetLanes()
	opening, leading := live, live
	for live != 0 {
		among := live
		if opening != 0 { // these are at their first member
			among = opening
		}
		if leading &= among; leading == 0 {
			leading = among
		}
		p := int(l.at[leading.First()])
		f, n, closes := l.next(o, p, opening == 0, closer)
		if n < 0 || n > scan.LongestMatch {
			return false
		}
		alike := l.Match(&l.at, among, p, n)
		l.gain += laneGain*alike.Len() - stepCost
		if closes {
			l.at.Advance(alike, n)
			live &^= alike
		} else if !l.readValues(f, alike, n, depth) {
			return false
		}
		// Lanes that differed from the leader go next. Most differ by only one optional key, so they soon catch up.
		if opening &^= alike; leading&^alike != 0 {
			leading &^= alike
		} else {
			leading = alike
		}
	}
	return l.finishLanes(o, lanes)
}

// openArrays passes the opening brackets, and returns the lanes that have anything inside.
func (l *laneReader) openArrays(lanes scan.Lanes) scan.Lanes {
	r := l.reader
	for i := range lanes.All() {
		p, more := r.open(int(l.at[i]), ']')
		if l.at[i] = int32(p); !more {
			lanes &^= scan.Lane(i)
		}
	}
	return lanes
}

// next parses from p up to the next value, or through the closing bracket. It returns the value's
// field if that is wanted, and the length, which is -1 at a syntax error.
func (l *laneReader) next(o *object, p int, afterValue bool, closer byte) (_ *field, n int, closes bool) {
	end, more := p, true
	var err error
	if afterValue {
		end, more, err = l.separator(p, closer)
	} else if closer == '}' {
		if end = l.space(p); l.At(end) != '{' {
			return nil, -1, false
		}
		end, more = l.open(end, closer)
	}
	switch {
	case err != nil || !more || closer == ']':
	case o == nil:
		_, end, err = l.key(end)
	default:
		var k *key
		if k, err = o.find(&l.reader, end); err == nil && k.field != nil && k.field == o.rest {
			return nil, -1, false
		} else if err == nil {
			return k.field, end + k.length - p, false
		}
	}
	if err != nil {
		return nil, -1, false
	}
	return nil, end - p, !more
}

func (o *object) forgetLanes() {
	if o != nil {
		for _, f := range o.fields {
			f.lanes = 0
		}
	}
}

// finishLanes makes the missing fields NULL.
func (l *laneReader) finishLanes(o *object, lanes scan.Lanes) bool {
	if o == nil {
		return true
	}
	for _, f := range o.fields {
		for i := range (lanes &^ f.lanes).All() {
			if l.FailOnMissing && f != o.rest {
				return false
			}
			f.vector.SetNull(l.row + i)
		}
	}
	return true
}
