package memory

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// fetchedRows has, by key, the rows on disk that some changes may remove or replace.
type fetchedRows map[string]*fetchedRow

type fetchedRow struct {
	key, row string
	places   []uint32 // of its latest copies, which rise
	missing  int      // how many more copies the changes could use
}

func (f *fetchedRow) takeLatest() uint32 {
	last := len(f.places) - 1
	place := f.places[last]
	f.places = f.places[:last]
	return place
}

func newKeyIndexOnDisk() *diskIndex {
	return &diskIndex{hash: func(dst []uint64, rows []change) []uint64 {
		for _, c := range rows {
			dst = append(dst, xxh3.HashString(c.key))
		}
		return dst
	}}
}

// fetch finds the rows for the removals among some changes, or for the additions. It seeks all keys at once, and reads the disk in order.
func (t *Table) fetch(changes list, removals bool, starts probeStarts) (fetchedRows, error) {
	sought, err := t.soughtOnDisk(changes, removals)
	if err != nil {
		return nil, err
	}
	order := make([]uint64, len(sought)) // a hash above an index of sought
	for i := range sought {
		order[i] = xxh3.HashString(sought[i].key)>>32<<32 | uint64(i)
	}
	order = state.RadixSort(order, make([]uint64, len(order)), 32)
	probes, fetched := make([]probe, len(order)), fetchedRows{}
	for i, word := range order {
		probes[i] = starts.newProbe(word, sought[uint32(word)].missing)
	}
	var found []uint64 // a place above an index of sought
	var places []uint32
	for again := true; again; { // for the keys whose hashes have led to other rows
		found = found[:0]
		if err := t.rows.diskKeys.search(t.store, t.rows.disk, probes, func(i int, place uint32) {
			found = append(found, uint64(place)<<32|uint64(uint32(order[i])))
		}); err != nil {
			return nil, err
		}
		slices.Sort(found)
		places = column.Resized(places, len(found))
		for i, word := range found {
			places[i] = uint32(word >> 32)
		}
		next := found
		if err := t.rows.disk.pick(places, func(place uint32, c change) {
			f := &sought[uint32(next[0])]
			if next = next[1:]; c.key == f.key {
				if f.places, f.missing = append(f.places, place), f.missing-1; f.row == "" {
					f.row, fetched[f.key] = c.clone().row, f
				}
			}
		}); err != nil {
			return nil, err
		}
		again = false
		for i, word := range order {
			if p := &probes[i]; p.wanted > 0 { // there are no more
				sought[uint32(word)].missing, p.wanted = 0, 0
			} else {
				p.wanted = sought[uint32(word)].missing
				again = again || p.wanted > 0
			}
		}
	}
	starts.remember(probes)
	for i := range sought {
		slices.Sort(sought[i].places)
	}
	return fetched, nil
}

// soughtOnDisk returns each key that the rows in memory may not answer for.
func (t *Table) soughtOnDisk(changes list, removals bool) ([]fetchedRow, error) {
	count := changes.removals
	if !removals {
		count = changes.len - count
	}
	sought, indexes := make([]fetchedRow, 0, count), make(map[string]int32, count)
	err := changes.each(false, func(some []change) error {
		for _, c := range some {
			if c.removes != removals {
				continue
			}
			if i, seen := indexes[c.key]; !seen {
				_, copies := t.rows.find(c.key)
				indexes[c.key], sought = int32(len(sought)), append(sought, fetchedRow{key: c.key, missing: 1 - copies})
			} else if len(t.key) == 0 {
				sought[i].missing++
			}
		}
		return nil
	})
	return slices.DeleteFunc(sought, func(f fetchedRow) bool { return f.missing <= 0 }), err
}
