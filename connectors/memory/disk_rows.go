package memory

import (
	"errors"
	"math"
	"slices"
)

// diskRows is a table's older rows, once they have left memory. A row's place is its segment's number times segmentRows, plus its index
// there. Segments never change, and a removal only sets a bit. A Version shares its diskRows, so the next transaction edits a copy.
type diskRows struct {
	segments         []tableSegment
	written, removed counts
	memory           int64
	edition          int64 // counts the copies that it comes from
}

type tableSegment struct {
	*segment
	removed *removedRows // or nil
}

// removedRows marks some of a segment's rows. Only the edition that made it may change it.
type removedRows struct {
	counts
	edition int64
	bits    [segmentRows / 64]uint64
}

func (r *removedRows) has(i uint32) bool { return r != nil && r.bits[i/64]&(1<<(i%64)) != 0 }

func (d *diskRows) len() int { return d.written.len - d.removed.len }

func (d *diskRows) holds(place uint32) bool {
	number := int(place / segmentRows)
	return number < len(d.segments) && !d.segments[number].removed.has(place%segmentRows)
}

func (d *diskRows) nextEdition() *diskRows {
	next := *d
	next.segments, next.edition = slices.Clone(d.segments), d.edition+1
	return &next
}

var errTooLarge = errors.New("a table without a connector holds at most about 4 billion rows or 250 GB; write the rows to files or a database")

func (d *diskRows) add(s *segment) error {
	if len(d.segments) == math.MaxUint32/segmentRows {
		return errTooLarge
	}
	d.segments, d.written, d.memory = append(d.segments, tableSegment{segment: s}), d.written.plus(s.counts), d.memory+s.memory()
	return nil
}

func (d *diskRows) remove(place uint32, row string) {
	s, i := &d.segments[place/segmentRows], place%segmentRows
	if s.removed == nil {
		s.removed, d.memory = &removedRows{edition: d.edition}, d.memory+segmentRows/8
	} else if s.removed.edition != d.edition {
		s.removed = new(*s.removed)
		s.removed.edition = d.edition
	}
	s.removed.bits[i/64] |= 1 << (i % 64)
	s.removed.count(change{row: row})
	d.removed.count(change{row: row})
}

// mostlyRemoved reports whether the removed rows are the greater part, by number or by size.
func (d *diskRows) mostlyRemoved() bool {
	return 2*d.removed.len > d.written.len || 2*d.removed.bytes > d.written.bytes
}

// list returns the rows, which must not be edited any more.
func (d *diskRows) list() (rows list) {
	for _, s := range d.segments {
		if s.removed == nil {
			rows.add(s.block())
			continue
		}
		held := counts{len: s.len - s.removed.len, bytes: s.bytes - s.removed.bytes}
		rows.add(block{counts: held, onDisk: true, load: func(dst []change, keeps bool) ([]change, error) {
			all, err := s.load(dst, keeps)
			dst = all[:0]
			for i, c := range all {
				if !s.removed.has(uint32(i)) {
					dst = append(dst, c)
				}
			}
			return dst, err
		}})
	}
	return rows
}

// pick lends the rows at some places, which must not fall.
func (d *diskRows) pick(places []uint32, visit func(place uint32, c change)) error {
	for len(places) > 0 {
		number, n := places[0]/segmentRows, 1
		for n < len(places) && places[n]/segmentRows == number {
			n++
		}
		if err := d.segments[number].pick(places[:n], visit); err != nil {
			return err
		}
		places = places[n:]
	}
	return nil
}
