package memory

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/state"
)

// diskIndex finds the places of diskRows by a hash. It is a few sorted runs, each for some consecutive segments, and serves
// every version of those rows. Runs never change, so a search takes no lock. Whoever finds that it lacks segments adds them.
type diskIndex struct {
	runs atomic.Pointer[[]*indexRun] // the oldest first; or nil

	building sync.Mutex
	hash     func(dst []uint64, rows []change) []uint64 // appends one for each row
}

// posting is the upper half of a row's hash, above the complement of its place plus one. So the latest row with a hash sorts first.
type posting = uint64

func postingOf(hash uint64, place uint32) posting { return hash>>32<<32 | uint64(^(place + 1)) }
func placeOf(p posting) uint32                    { return ^uint32(p) - 1 }

// piecePostings is how many postings a search reads of each run.
const piecePostings = 256

// indexRun is postings in order.
type indexRun struct {
	pieces *spill.Pieces
	lasts  []posting // of each piece
	// segments counts those that it and the older runs cover.
	segments int
}

func (x *diskIndex) current() (runs []*indexRun, segments int) {
	if runs := x.runs.Load(); runs != nil {
		return *runs, (*runs)[len(*runs)-1].segments
	}
	return nil, 0
}

func (x *diskIndex) memory() (bytes int64) {
	runs, _ := x.current()
	for _, r := range runs {
		bytes += 2 * state.SliceBytes(r.lasts)
	}
	return bytes
}

// catchUp adds the segments that it lacks. The caller holds the lock.
func (x *diskIndex) catchUp(s *store, d *diskRows) (err error) {
	var rows []change
	var postings, spare []posting
	for runs, covered := x.current(); covered < len(d.segments); {
		for postings = postings[:0]; covered < len(d.segments) && int64(len(postings)) <= s.share()/16; covered++ {
			if rows, err = d.segments[covered].load(rows[:0], false); err != nil {
				return err
			}
			first := len(postings)
			postings = x.hash(postings, rows)
			for i, hash := range postings[first:] {
				postings[first+i] = postingOf(hash, uint32(covered*segmentRows+i))
			}
		}
		slices.Reverse(postings) // the sort keeps the order of ties
		spare = column.Resized(spare, len(postings))
		merged, count := []*postingReader{{postings: state.RadixSort(postings, spare, 32)}}, len(postings)
		for len(runs) > 0 && len(runs[len(runs)-1].lasts) <= 2*count/piecePostings+1 {
			last := runs[len(runs)-1]
			runs, merged, count = runs[:len(runs)-1], append(merged, &postingReader{run: last}), count+len(last.lasts)*piecePostings
		}
		run, err := writeRun(s, merged)
		if err != nil {
			return err
		}
		run.segments, runs = covered, append(slices.Clip(runs), run)
		x.runs.Store(new(runs))
	}
	return nil
}

// postingReader reads a run in order, or postings that are in memory.
type postingReader struct {
	postings, buffer []posting
	run              *indexRun // or nil
	next             int       // the first piece that has not been read
	err              error
}

// noPosting sorts after all that there are.
const noPosting = math.MaxUint64

func (r *postingReader) head() posting {
	if len(r.postings) == 0 && !r.readMore() {
		return noPosting
	}
	return r.postings[0]
}

func (r *postingReader) readMore() bool {
	const atOnce = 32
	var wanted []int32
	for ; r.run != nil && r.next < len(r.run.lasts) && len(wanted) < atOnce; r.next++ {
		wanted = append(wanted, int32(r.next))
	}
	if len(wanted) == 0 || r.err != nil {
		return false
	}
	r.buffer = r.buffer[:0]
	r.err = readPieces(r.run.pieces, wanted, func(_ int32, piece []byte) {
		for ; len(piece) > 0; piece = piece[8:] {
			r.buffer = append(r.buffer, binary.LittleEndian.Uint64(piece))
		}
	})
	r.postings = r.buffer
	return len(r.postings) > 0
}

// writeRun merges what a few readers have.
func writeRun(s *store, readers []*postingReader) (*indexRun, error) {
	w, err := s.newWriter()
	if err != nil {
		return nil, err
	}
	run, heads := new(indexRun), make([]posting, len(readers))
	for i, r := range readers {
		heads[i] = r.head()
	}
	var piece []byte
	for last := posting(0); ; {
		least := 0
		for i, head := range heads {
			if head < heads[least] {
				least = i
			}
		}
		ended := heads[least] == noPosting
		if len(piece) == 8*piecePostings || ended && len(piece) > 0 {
			w.Add(piece)
			run.lasts, piece = append(run.lasts, last), piece[:0]
		}
		if ended {
			break
		}
		r := readers[least]
		last, r.postings = heads[least], r.postings[1:]
		piece, heads[least] = binary.LittleEndian.AppendUint64(piece, last), r.head()
	}
	run.pieces, err = w.Finish()
	for _, r := range readers {
		err = cmp.Or(err, r.err)
	}
	return run, err
}

// probe seeks the latest rows that have a hash. A second search goes on from where the first has stopped.
type probe struct {
	next   posting // the least that it has yet to see
	wanted int     // how many more rows. If a search leaves it above zero, there are no more
	// start is where another probe for the hash could begin, since all rows before it are removed. skipped counts those that this one has passed.
	start   posting
	skipped int
}

func newProbe(hash uint64, wanted int) probe {
	first := hash >> 32 << 32
	return probe{next: first, wanted: wanted, start: first}
}

// probeStarts keeps probes from passing the same removed rows again and again. It has a start, by the upper half of a hash,
// wherever that saves a piece or more, so it is small. It holds only until more rows go to disk.
type probeStarts map[uint32]posting

func (s probeStarts) newProbe(hash uint64, wanted int) probe {
	if start, ok := s[uint32(hash>>32)]; ok {
		return probe{next: start, wanted: wanted, start: start}
	}
	return newProbe(hash, wanted)
}

func (s probeStarts) remember(probes []probe) {
	for _, p := range probes {
		if p.skipped >= piecePostings {
			s[uint32(p.start>>32)] = p.start
		}
	}
}

// search passes on the places of the rows that each probe wants, the latest first. A row's hash may match by chance.
// Many probes cost little more than one reading of the index, and less if they are in order.
func (x *diskIndex) search(s *store, d *diskRows, probes []probe, found func(probe int, place uint32)) error {
	if _, covered := x.current(); covered < len(d.segments) {
		x.building.Lock()
		defer x.building.Unlock()
		if err := x.catchUp(s, d); err != nil {
			return err
		}
	}
	runs, _ := x.current()
	var open []uint64 // a piece's number above a probe's
	var wanted []int32
	for _, r := range slices.Backward(runs) {
		for i, p := range probes {
			if p.wanted > 0 {
				open = r.enqueue(open, i, p)
			}
		}
		for len(open) > 0 {
			slices.Sort(open)
			wanted = wanted[:0]
			for _, word := range open {
				wanted = append(wanted, int32(word>>32))
			}
			waiting := open
			open = open[:0] // safe to share: each probe is read from waiting before it is appended here, at most once
			if err := readPieces(r.pieces, slices.Compact(wanted), func(number int32, piece []byte) {
				for ; len(waiting) > 0 && int32(waiting[0]>>32) == number; waiting = waiting[1:] {
					i := int(uint32(waiting[0]))
					if probes[i].scan(piece, d, func(place uint32) { found(i, place) }) {
						open = r.enqueue(open, i, probes[i])
					}
				}
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// enqueue adds the piece that a probe must read next, if there is one.
func (r *indexRun) enqueue(open []uint64, i int, p probe) []uint64 {
	if piece, _ := slices.BinarySearch(r.lasts, p.next); piece < len(r.lasts) {
		return append(open, uint64(piece)<<32|uint64(i))
	}
	return open
}

// scan takes the rows that a piece has for the probe, and reports whether it must go on in the next.
func (p *probe) scan(piece []byte, d *diskRows, found func(place uint32)) bool {
	n, at := len(piece)/8, func(i int) posting { return binary.LittleEndian.Uint64(piece[8*i:]) }
	i := sort.Search(n, func(i int) bool { return at(i) >= p.next })
	for ; i < n && p.wanted > 0 && at(i)>>32 == p.next>>32; i++ {
		if place := placeOf(at(i)); d.holds(place) {
			p.wanted--
			found(place)
		} else if p.start == p.next {
			p.start, p.skipped = at(i)+1, p.skipped+1
		}
		p.next = at(i) + 1
	}
	return i == n && p.wanted > 0
}
