package memory

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/tuple"
)

const (
	// A segment ends at either bound.
	segmentRows, segmentBytes = 1 << 12, 256 << 10
	// pieceBytes is about how much is read for one row.
	pieceBytes = 4 << 10

	// A change is an unsigned varint of its row's length above these flags, the row, and then its key if that is not the row.
	isRemoval, hasKey, flagBits = 1, 2, 2
)

// segment is consecutive changes on disk.
type segment struct {
	counts
	pieces *spill.Pieces
	firsts []uint16 // by piece, the index of its first change
}

// readBuffers has a *[]byte for each read of pieces that is running.
var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

func readPieces(pieces *spill.Pieces, wanted []int32, visit func(i int32, piece []byte)) error {
	buffer := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(buffer)
	return pieces.Read(wanted, buffer, visit)
}

func (s *segment) block() block {
	return block{counts: s.counts, load: s.load, onDisk: true, segment: s}
}

func (s *segment) memory() int64 {
	const fixed = 400 // the structs that describe it
	return fixed + 10*int64(len(s.firsts))
}

func (s *segment) load(dst []change, keeps bool) ([]change, error) {
	err := readPieces(s.pieces, column.AllRows(len(s.firsts)), func(_ int32, piece []byte) {
		if !keeps {
			piece = slices.Clone(piece)
		}
		for len(piece) > 0 {
			var c change
			if c, piece = cutChange(piece); keeps {
				c = c.clone()
			}
			dst = append(dst, c)
		}
	})
	return dst, err
}

// pick lends the changes at some of a table's places, which must rise and be this segment's.
func (s *segment) pick(places []uint32, visit func(place uint32, c change)) error {
	var wanted []int32
	for _, place := range places {
		piece, starts := slices.BinarySearch(s.firsts, uint16(place%segmentRows))
		if !starts {
			piece--
		}
		wanted = append(wanted, int32(piece))
	}
	return readPieces(s.pieces, slices.Compact(wanted), func(number int32, piece []byte) {
		for i := uint32(s.firsts[number]); len(piece) > 0 && len(places) > 0; i++ {
			var c change
			for c, piece = cutChange(piece); len(places) > 0 && places[0]%segmentRows == i; places = places[1:] {
				visit(places[0], c)
			}
		}
	})
}

func appendChange(dst []byte, c change) []byte {
	header := uint64(len(c.row)) << flagBits
	if c.removes {
		header |= isRemoval
	}
	if c.key == c.row {
		return append(binary.AppendUvarint(dst, header), c.row...)
	}
	return tuple.AppendSized(append(binary.AppendUvarint(dst, header|hasKey), c.row...), column.AsBytes(c.key))
}

// cutChange returns the first change of a piece, which points into it, and the rest.
func cutChange(piece []byte) (change, []byte) {
	header, n := binary.Uvarint(piece)
	end := n + int(header>>flagBits)
	row := column.AsString(piece[n:end])
	if header&hasKey == 0 {
		return change{row, row, header&isRemoval != 0}, piece[end:]
	}
	key, rest := tuple.CutSized(piece[end:])
	return change{row, column.AsString(key), header&isRemoval != 0}, rest
}

func (c change) clone() change {
	row := strings.Clone(c.row)
	if c.key == c.row {
		return change{row, row, c.removes}
	}
	return change{row, strings.Clone(c.key), c.removes}
}

// segmentWriter adds changes to a list, as segments. After an error it writes nothing more.
type segmentWriter struct {
	store *store
	into  *list

	pieces *spill.PieceWriter // nil until the first piece
	open   segment
	piece  []byte
	err    error
}

func (w *segmentWriter) add(c change) {
	if len(w.piece) == 0 {
		w.open.firsts = append(w.open.firsts, uint16(w.open.len))
	}
	w.piece = appendChange(w.piece, c)
	if w.open.count(c); w.open.len == segmentRows || w.open.bytes >= segmentBytes {
		w.endSegment()
	} else if len(w.piece) >= pieceBytes {
		w.endPiece()
	}
}

func (w *segmentWriter) endPiece() {
	if w.err == nil && w.pieces == nil {
		w.pieces, w.err = w.store.newWriter()
	}
	if w.err == nil && len(w.piece) > 0 {
		w.pieces.Add(w.piece)
	}
	w.piece = w.piece[:0]
}

func (w *segmentWriter) endSegment() {
	if w.open.len == 0 {
		return
	}
	if w.endPiece(); w.err == nil {
		w.open.pieces, w.err = w.pieces.Finish()
		w.into.add(new(w.open).block())
	}
	w.open = segment{}
}
