package render

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine/xslices"
)

// move answers a key that scrolls. The first Up or Down only shows where the selection is.
func (v *viewport) move(key Key, s snapshot) {
	by := key.distance(v.rows)
	switch {
	case key == Left:
		v.column = max(v.column-1, 0)
	case key == Right:
		if v.column+max(v.columns, 1) < len(v.frame.names) {
			v.column++
		}
	case by == 0:
	case by > 0 && v.newestLast && (key == End || v.cursor == s.to()-1 && v.selects):
		v.deselect()
	case v.format == Line:
		v.top, v.follows = max(v.top+by, s.from), v.follows && by > 0
	case key == Up || key == Down:
		if !v.selects {
			by = 0
		}
		v.selectRow(v.cursor+by, s)
	default:
		v.top += by
		v.selectRow(v.cursor+by, s)
	}
}

func (v *viewport) selectRow(place int64, s snapshot) {
	v.cursor, v.selects, v.follows = max(min(place, s.to()-1), s.from), true, false
}

func (v *viewport) deselect() { v.selects, v.follows = false, v.newestLast }

// nextFormat steps through the ways to draw the result, or says why there is no other.
func (v *viewport) nextFormat() (refusal string) {
	order := []Format{Table, Bars, Line, Table}
	for _, next := range order[slices.Index(order, v.format)+1:] {
		if err := v.frame.check(next); err != nil && next == Bars {
			return err.Error()
		} else if err == nil {
			v.format, v.top = next, 0
			v.deselect()
			break
		}
	}
	return ""
}

// trackedRows is how far an update may move the selected row, and the selection still follow it.
const trackedRows = 1000

// turnTo keeps the selection on its row as one snapshot takes another's place.
func (v *viewport) turnTo(old, next snapshot) {
	if v.highlights != nil {
		v.highlights.fresh = true
	}
	if old.total() == 0 && v.isInTimeOrder(next) {
		v.newestLast, v.follows = true, true
	}
	if !v.selects || next.keys == nil || v.cursor >= old.to() {
		return
	}
	key := v.frame.key
	if len(key) == 0 {
		key = xslices.Range(0, v.frame.named)
	}
	selected := v.frame.read(old, v.cursor, v.cursor+1).appendValues(nil, 0, key)
	for _, reach := range []int64{0, trackedRows} {
		from, to := max(v.cursor-reach, 0), min(v.cursor+reach+1, next.to())
		rows := v.frame.read(next, min(from, to), to)
		var name []byte
		for row := range rows.len {
			if name = rows.appendValues(name[:0], row, key); bytes.Equal(name, selected) {
				v.cursor = from + int64(row)
				return
			}
		}
	}
}

// isInTimeOrder reports whether rows are sorted by a rising time, or by text that spells one.
func (v *viewport) isInTimeOrder(s snapshot) bool {
	if v.sortedBy < 0 || v.sortedBy >= v.frame.named || s.to() == 0 {
		return false
	}
	return scaleOf(v.frame.read(s, s.to()-1, s.to()), v.sortedBy).isTime()
}
