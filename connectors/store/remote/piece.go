package remote

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/memlimit"
)

const (
	// PieceBytes is the most that one request of a Prefetcher asks for. Pieces end at its multiples, as the parts
	// of uploads and the blocks of servers usually do, since a server may read a whole one for any range of it.
	PieceBytes = 8 << 20
	// maxGap is the most that is fetched in vain, to save a request.
	maxGap = 32 << 10
)

// piece is the range of one request.
type piece struct {
	from, to int64
	// first and last index the sections that it has bytes of.
	first, last int
	// unread counts down the bytes that the sections need of it.
	unread           int64
	started, touched bool
	load             *load // nil until it is started, and once it is dropped
}

func (p *piece) size() int64 { return p.to - p.from }

// piecesOf merges ranges that are near each other, and splits long ones. The pieces are in order, and do not overlap.
func piecesOf(sections []format.Section) (pieces []*piece) {
	var wanted []piece
	for i, s := range sections {
		for _, r := range s.Ranges {
			wanted = append(wanted, piece{from: r.From, to: r.To, first: i, last: i})
		}
	}
	slices.SortStableFunc(wanted, func(a, b piece) int { return cmp.Compare(a.from, b.from) })
	var p *piece
	var covered int64
	for _, w := range wanted {
		for from := max(w.from, covered); from < w.to; from = covered {
			if p == nil || from-p.to > maxGap || from/PieceBytes > p.from/PieceBytes {
				p = &piece{from: from, first: w.first}
				pieces = append(pieces, p)
			}
			covered = min(w.to, (from/PieceBytes+1)*PieceBytes)
			p.to, p.first, p.last, p.unread = covered, min(p.first, w.first), max(p.last, w.last), p.unread+covered-from
		}
	}
	return pieces
}

// load is the bytes of a piece, which may be read once done is closed.
type load struct {
	data   []byte
	pooled *[PieceBytes]byte // that holds data, or nil
	err    error
	done   chan struct{}
	// users counts the piece, the request and the reads in progress. The last gives up the buffer.
	users atomic.Int32
}

var largeBuffers = sync.Pool{New: func() any { return (*[PieceBytes]byte)(memlimit.Make[byte](PieceBytes, PieceBytes)) }}

func (l *load) allocate(size int) {
	if size > PieceBytes*3/4 {
		l.pooled = largeBuffers.Get().(*[PieceBytes]byte)
		l.data = l.pooled[:size]
	} else {
		l.data = memlimit.Make[byte](size, size)
	}
}

func (l *load) release() {
	if l.users.Add(-1) == 0 && l.pooled != nil {
		largeBuffers.Put(l.pooled)
	}
}
