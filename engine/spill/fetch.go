package spill

import (
	"bytes"
	"slices"

	"github.com/streamsql/streamsql/engine/state"
)

// codeRange is the codes from one to another, both included.
type codeRange struct{ first, last uint32 }

func (r codeRange) has(code uint32) bool { return code-r.first <= r.last-r.first }

// workingSet is the entries of one store that a worker has taken into memory.
type workingSet struct {
	// wanted has a code in the upper half of each word, and isDue in the lower. It is sorted and distinct once fetch has begun.
	wanted []uint64
	found  []foundEntry // in step with wanted
	data   []byte

	recent         [1 << 14]uint32 // by the low bits of a code, where wanted may have it
	order, spare   []uint64
	probes, passed []probe
	blocks, ends   []int32
	buffer, loaded []byte
}

const isDue = 1

type foundEntry struct {
	start, end int
	complete   bool // no older run matters
}

func (w *workingSet) records(i int) []byte { return w.data[w.found[i].start:w.found[i].end] }

// want adds a code. It leaves out most repeats, which would only have to be sorted.
func (w *workingSet) want(code uint32) {
	word, seen := uint64(code)<<32, &w.recent[code%uint32(len(w.recent))]
	if int(*seen) >= len(w.wanted) || w.wanted[*seen] != word {
		*seen, w.wanted = uint32(len(w.wanted)), state.Extended(w.wanted, 1)
		w.wanted[*seen] = word
	}
}

func (w *workingSet) reset() { w.wanted, w.found, w.data = w.wanted[:0], w.found[:0], w.data[:0] }

// dueBlocks returns the blocks of a run that may have a code in a range whose timer is before a horizon, or all that may have such a code.
func (w *workingSet) dueBlocks(r *run, codes codeRange, horizons state.Times, all bool) []int32 {
	w.blocks = w.blocks[:0]
	for i, last := max(r.blockOf(codes.first), 0), r.blockOf(codes.last); i <= last && (all || r.due != nil); i++ {
		if all || r.due[i].AnyBefore(horizons) {
			w.blocks = append(w.blocks, int32(i))
		}
	}
	return w.blocks
}

// wantDue adds the codes in a range that have a timer before a horizon, or all of them. Ranges must come in rising order.
// Such entries are written again, so a block's times then leave them out.
func (w *workingSet) wantDue(f *File, s *store, codes codeRange, horizons state.Times, all bool) error {
	for _, r := range s.runs {
		if !all && !r.Due.AnyBefore(horizons) {
			continue
		}
		err := r.readPieces(f, r.blocks, w.dueBlocks(r, codes, horizons, all), &w.buffer, func(i int32, piece []byte) {
			var e entry
			b, rest := parseBlock(piece), state.NoTimes
			for at := range b.len() {
				b.read(at, &e)
				switch due := e.due.AnyBefore(horizons); {
				case due && e.code <= codes.last:
					if e.code >= codes.first {
						w.wanted = append(w.wanted, uint64(e.code)<<32|isDue)
					}
					continue
				case all && codes.has(e.code):
					w.want(e.code)
				}
				rest = rest.Earliest(e.due)
			}
			if r.due != nil {
				r.due[i] = rest
			}
		})
		if err != nil {
			return err
		}
		r.Due = state.NoTimes
		for _, due := range r.due {
			r.Due = r.Due.Earliest(due)
		}
	}
	return nil
}

// estimateDue returns about how many bytes of records have a timer before a horizon. Codes are random, so one block is a fair sample.
func (w *workingSet) estimateDue(f *File, s *store, horizons state.Times) (total int64, err error) {
	for _, r := range s.runs {
		if !r.Due.AnyBefore(horizons) {
			continue
		}
		blocks := w.dueBlocks(r, allCodes, horizons, false)
		if err = r.readPieces(f, r.blocks, blocks[:min(len(blocks), 1)], &w.buffer, func(_ int32, piece []byte) {
			var e entry
			b := parseBlock(piece)
			for at := range b.len() {
				if b.read(at, &e); e.due.AnyBefore(horizons) {
					total += int64(len(blocks) * len(e.records))
				}
			}
		}); err != nil {
			break
		}
	}
	return min(total, s.live), err
}

// fetch reads the wanted entries, from the newest run to the oldest.
func (w *workingSet) fetch(f *File, s *store) error {
	w.sortWanted()
	w.found, w.probes = state.Grown(w.found[:0], len(w.wanted)), state.Extended(w.probes[:0], len(w.wanted))
	for i, word := range w.wanted {
		w.probes[i] = newProbe(uint32(word>>32), int32(i))
	}
	for _, r := range slices.Backward(s.runs) {
		w.passed = w.passed[:0]
		if err := w.visit(f, r, r.filters, w.probes, func(piece []byte, probes []probe) { w.passed = filter(piece).pass(w.passed, probes) }); err != nil {
			return err
		}
		isComplete := func(p probe) bool { return w.found[p.index].complete }
		w.passed = slices.DeleteFunc(w.passed, isComplete)
		if err := w.visit(f, r, r.blocks, w.passed, w.take); err != nil {
			return err
		}
		if len(w.passed) > len(w.probes)/8 { // enough to be worth a pass over all
			w.probes = slices.DeleteFunc(w.probes, isComplete)
		}
	}
	return nil
}

func (w *workingSet) sortWanted() {
	w.wanted, w.spare = sortByCode(w.wanted, w.spare)
	distinct := w.wanted[:0]
	for _, word := range w.wanted {
		if last := len(distinct) - 1; last >= 0 && distinct[last]>>32 == word>>32 {
			distinct[last] |= word
		} else {
			distinct = append(distinct, word)
		}
	}
	w.wanted = distinct
}

// visit passes each block or filter of a run that some probes lead to, with those.
func (w *workingSet) visit(f *File, r *run, starts []int64, probes []probe, each func(piece []byte, probes []probe)) error {
	w.blocks, w.ends = w.blocks[:0], w.ends[:0]
	start := codesBelow(probes, r.firsts[0])
	for at, block := start, 0; at < len(probes); block++ {
		if block+1 < len(r.firsts) && probes[at].code >= r.firsts[block+1] {
			block = r.blockOf(probes[at].code)
		}
		if block+1 == len(r.firsts) {
			at = len(probes)
		} else {
			at += codesBelow(probes[at:], r.firsts[block+1])
		}
		w.blocks, w.ends = append(w.blocks, int32(block)), append(w.ends, int32(at))
	}
	ends := w.ends
	return r.readPieces(f, starts, w.blocks, &w.buffer, func(_ int32, piece []byte) {
		each(piece, probes[start:ends[0]])
		start, ends = int(ends[0]), ends[1:]
	})
}

// codesBelow counts the leading probes whose codes are less than one.
func codesBelow(probes []probe, code uint32) (n int) {
	const stride = 8
	for n+stride <= len(probes) && probes[n+stride-1].code < code {
		n += stride
	}
	for n < len(probes) && probes[n].code < code {
		n++
	}
	return n
}

// take puts the records that a block has for some probes before those that newer runs had.
func (w *workingSet) take(piece []byte, probes []probe) {
	var e entry
	b := parseBlock(piece)
	for _, p := range probes {
		if at, ok := b.search(p.code); ok {
			b.read(at, &e)
			start, newer := len(w.data), w.records(int(p.index))
			w.data = state.Extended(w.data, len(e.records)+len(newer))
			copy(w.data[start+copy(w.data[start:], e.records):], newer)
			w.found[p.index] = foundEntry{start, len(w.data), !e.partial}
		}
	}
}

// load passes on the records that were found, in pieces of whole ones.
func (w *workingSet) load(each func(records []byte) error) error {
	const pieceBytes = 64 << 10
	w.loaded = w.loaded[:0]
	for i := range w.found {
		if w.loaded = append(w.loaded, w.records(i)...); len(w.loaded) >= pieceBytes || i == len(w.found)-1 && len(w.loaded) > 0 {
			if err := each(w.loaded); err != nil {
				return err
			}
			w.loaded = w.loaded[:0]
		}
	}
	return nil
}

// writeBack adds to a run how exported records differ from those that were fetched. A code that was not wanted gets a partial entry.
func (w *workingSet) writeBack(s *store, exported *state.Export, to *runWriter) error {
	order := state.Extended(w.order[:0], exported.Len())
	for i := range order {
		order[i] = uint64(exported.Code(i))<<32 | uint64(i)
	}
	w.order, w.spare = sortByCode(order, w.spare)
	order = w.order
	for next := 0; len(order) > 0 || next < len(w.wanted); {
		e := entry{partial: next == len(w.wanted) || len(order) > 0 && order[0]>>32 < w.wanted[next]>>32, due: state.NoTimes, records: w.loaded[:0]}
		var old []byte
		var due bool
		if e.partial {
			e.code = uint32(order[0] >> 32)
		} else {
			e.code, old, due = uint32(w.wanted[next]>>32), w.records(next), w.wanted[next]&isDue != 0
			next++
		}
		for ; len(order) > 0 && uint32(order[0]>>32) == e.code; order = order[1:] {
			record, times := exported.Record(int(uint32(order[0])))
			e.records, e.due = append(e.records, record...), e.due.Earliest(times)
		}
		if w.loaded = e.records; bytes.Equal(e.records, old) && (!due || len(old) == 0) {
			continue
		}
		s.live, s.keys = s.live+int64(len(e.records)-len(old)), s.keys+int64(min(len(e.records), 1)-min(len(old), 1))
		if err := to.add(&e); err != nil {
			return err
		}
	}
	return nil
}
