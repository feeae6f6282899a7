package timeline

import (
	"encoding/binary"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/prefetch"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// timedRow is a row as a timeline stores it: its order key, its tie-breakers, its other columns, and a trailer.
// Comparing the bytes compares those parts in turn.
type timedRow []byte

// A trailer says where the order and the ties end, and whether the order starts with a time. Its last two bytes
// have two flags and then, in seven bits each, the two ends. If those are too large, eight bytes before have them.
const (
	isTimed, isFalling, flagBits = 1, 2, 2

	endBits, farEnd           = 7, 1<<endBits - 1
	shortTrailer, longTrailer = 2, 10
)

func trailerBytes(tiesEnd int) int {
	if tiesEnd < farEnd {
		return shortTrailer
	}
	return longTrailer
}

func appendTrailer(r []byte, orderEnd, tiesEnd, flags int) []byte {
	if tiesEnd >= farEnd {
		r, orderEnd, tiesEnd = binary.LittleEndian.AppendUint64(r, uint64(tiesEnd)<<32|uint64(orderEnd)), farEnd, farEnd
	}
	return binary.LittleEndian.AppendUint16(r, uint16((tiesEnd<<endBits|orderEnd)<<flagBits|flags))
}

func (r timedRow) trailer() int { return int(binary.LittleEndian.Uint16(r[len(r)-shortTrailer:])) }

func (r timedRow) farEnds() uint64 { return binary.LittleEndian.Uint64(r[len(r)-longTrailer:]) }

// order returns the sort key that a row shares with its peers.
func (r timedRow) order() []byte {
	if end := r.trailer() >> flagBits & farEnd; end != farEnd {
		return r[:end]
	}
	return r[:uint32(r.farEnds())]
}

func (r timedRow) tiesEnd() int {
	if end := r.trailer() >> (flagBits + endBits); end != farEnd {
		return end
	}
	return int(r.farEnds() >> 32)
}

func (r timedRow) ties() []byte { return r[len(r.order()):r.tiesEnd()] }

func (r timedRow) row() []byte {
	start := r.tiesEnd()
	return r[start : len(r)-trailerBytes(start)]
}

func (r timedRow) timed() bool { return r.trailer()&isTimed != 0 }

// time returns the beginning of time if the row has none.
func (r timedRow) time() int64 {
	if !r.timed() {
		return engine.BeginningOfTime
	}
	at, _ := tuple.ReadInt(r)
	if r.trailer()&isFalling != 0 {
		return ^at // inverting an integer's encoding inverts the integer
	}
	return at
}

// timedLayout says which of the input's columns the parts of a timedRow hold.
type timedLayout struct {
	sorted []tuple.SortKey // its order and its ties, if they are to be decoded
	rest   []int           // its row
}

// only returns the shortest prefix of each part that covers the given columns, so that no more is decoded.
func (l timedLayout) only(columns ...int) timedLayout {
	var sorted, rest int
	for _, c := range columns {
		if at := slices.Index(l.rest, c); at >= 0 {
			rest = max(rest, at+1)
		} else {
			sorted = max(sorted, l.sortedAt(c)+1)
		}
	}
	return timedLayout{l.sorted[:sorted], l.rest[:rest]}
}

func (l timedLayout) sortedAt(c int) int {
	return slices.IndexFunc(l.sorted, func(key tuple.SortKey) bool { return key.Column == c })
}

// timedDecoder turns timedRows back into columns.
type timedDecoder struct {
	tuples  [][]byte
	picked  []*column.Vector
	strings column.Arena
}

// decode fills the columns that a layout names, which are valid until the next call. It overwrites rows.
func (d *timedDecoder) decode(columns []*column.Vector, l timedLayout, rows [][]byte) {
	if prefetch.Ends(rows); len(l.rest) > 0 {
		d.tuples, d.picked = state.Extended(d.tuples[:0], len(rows)), d.picked[:0]
		for i, row := range rows {
			d.tuples[i] = timedRow(row).row()
		}
		for _, c := range l.rest {
			d.picked = append(d.picked, columns[c])
		}
		tuple.Decode(d.picked, d.tuples)
	}
	for i, row := range rows {
		rows[i] = row[:timedRow(row).tiesEnd()] // a trailer could be misread as part of the last string
	}
	d.strings.Reset()
	tuple.DecodeOrder(columns, l.sorted, rows, &d.strings)
}
