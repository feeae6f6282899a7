package memory

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/extsort"
)

// pairing says which changes of a row cancel each other.
type pairing bool

const (
	// inOrder cancels each removal against the last addition of its row before it. The result is the same,
	// in the same order, however many of the first changes have been netted before.
	inOrder pairing = true
	// anyOrder also cancels a removal against the next addition of its row, so that only one kind of change is left of each row.
	anyOrder pairing = false
)

type bitset []uint64

func newBitset(size int) bitset { return make(bitset, size/64+1) }
func (s bitset) add(i int)      { s[i/64] |= 1 << (i % 64) }
func (s bitset) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

// net returns a list without the changes that cancel.
func (s *store) net(l list, how pairing) (list, error) {
	if l.removals == 0 || l.removals == l.len {
		return l, nil
	}
	cancelled, err := s.pairUp(l, how)
	if err != nil {
		return l, err
	}
	var buffer []change
	left, first := spool{store: s}, 0
	for _, b := range l.blocks {
		gone := 0
		for i := range b.len {
			if cancelled.has(first + i) {
				gone++
			}
		}
		if gone == 0 {
			left.addBlocks(b)
		} else if gone < b.len && err == nil {
			var changes []change
			changes, err = b.read(&buffer, true)
			for i, c := range changes {
				if !cancelled.has(first + i) {
					left.add(c)
				}
			}
		}
		first += b.len
	}
	netted, writeErr := left.finish()
	return netted, cmp.Or(err, writeErr)
}

// pairUp returns the indexes of the changes that cancel. It brings those of a row together by sorting, on disk if need be.
func (s *store) pairUp(l list, how pairing) (bitset, error) {
	var sorter extsort.Sorter
	sorter.UseAccount(s.newAccount())
	defer sorter.Close()
	var direction uint64
	if how == inOrder { // backward, so that a removal comes before the additions that it may cancel
		direction = ^direction
	}
	b := &engine.Batch{Workers: 1}
	if err := s.addCandidates(l, direction, sorter.NewInput()); err != nil {
		return nil, err
	}
	sorted, err := sorter.Sort(b)
	if err != nil {
		return nil, err
	}
	cancelled := newBitset(l.len)
	var row [rowHashBytes]byte
	var waiting []uint64 // changes of that row, which are all of one kind
	for record := range sorted.All(b) {
		if hash := [rowHashBytes]byte(record); hash != row {
			row, waiting = hash, waiting[:0]
		}
		c, last := binary.BigEndian.Uint64(record[rowHashBytes:])^direction, len(waiting)-1
		if last >= 0 && (waiting[last]^c)&isRemoval != 0 {
			cancelled.add(int(c >> 1))
			cancelled.add(int(waiting[last] >> 1))
			waiting = waiting[:last]
		} else if how == anyOrder || c&isRemoval != 0 {
			waiting = append(waiting, c)
		}
	}
	return cancelled, sorted.Err()
}

// rowHashBytes of a hash with a secret seed stand for a row.
const rowHashBytes = 16

// addCandidates gives a sorter each change that may cancel: its row's hash, and then its index above its kind.
// A filter keeps out most additions whose rows are never removed.
func (s *store) addCandidates(l list, direction uint64, to *extsort.Input) error {
	seed, mask := rand.Uint64(), uint64(1)<<bits.Len64(uint64(min(16*int64(l.removals), 4*s.share())))-1
	removed := newBitset(int(mask))
	if err := l.each(false, func(changes []change) error {
		for _, c := range changes {
			if c.removes {
				removed.add(int(xxh3.HashString128Seed(c.row, seed).Lo & mask))
			}
		}
		return nil
	}); err != nil {
		return err
	}
	var index uint64
	var record []byte
	return l.each(false, func(changes []change) (err error) {
		for i := 0; i < len(changes) && err == nil; i, index = i+1, index+1 {
			hash, c := xxh3.HashString128Seed(changes[i].row, seed), index<<1
			if changes[i].removes {
				c |= isRemoval
			}
			if removed.has(int(hash.Lo & mask)) {
				record = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(record[:0], hash.Hi), hash.Lo)
				record = binary.BigEndian.AppendUint64(record, c^direction)
				err = to.Add(record, 1)
			}
		}
		return err
	})
}
