package operator

import (
	"bytes"
	"sort"
)

// places are those from one up to, but not including, another.
type places struct{ from, to int64 }

func (p places) len() int64             { return p.to - p.from }
func (p places) holds(place int64) bool { return p.from <= place && place < p.to }

// stretch is some places of one key, and a way to read any row that the key keeps.
// It is valid until the key's rows change.
type stretch struct {
	places
	line    *timeline
	key     int32
	kept    places
	entries []int32 // of places, once loaded
}

// stretchOf returns an empty stretch at the end of a key's rows.
func (t *timeline) stretchOf(key int32) stretch {
	first := t.progress[key].freed
	end := first + t.rows.Total(key)
	return stretch{places: places{end, end}, line: t, key: key, kept: places{first, end}}
}

// load makes s the given places, and quick to read. It appends their entries to memory.
func (s *stretch) load(p places, memory []int32) []int32 {
	s.places, s.entries = p, nil
	if p.len() == 0 {
		return memory
	}
	start, first := len(memory), s.entry(p.from)
	copies := s.line.rows.Count(first)
	if copies > 1 { // the stretch may start among them
		copies = s.after(p.from, s.at(p.from)) - p.from
	}
	for entry := range s.line.rows.Ascend(s.key, s.line.rows.Value(first)) {
		if entry != first {
			copies = s.line.rows.Count(entry)
		}
		missing := p.len() - int64(len(memory)-start)
		for range min(copies, missing) {
			memory = append(memory, entry)
		}
		if copies >= missing {
			break
		}
	}
	s.entries = memory[start:]
	return memory
}

// entry returns the id of the row at a place, which its copies share.
func (s *stretch) entry(place int64) int32 {
	if i := uint64(place - s.from); i < uint64(len(s.entries)) {
		return s.entries[i]
	}
	return s.line.rows.At(s.key, place-s.kept.from)
}

func (s *stretch) at(place int64) timedRow { return s.line.rows.Value(s.entry(place)) }

// seek returns the first place kept whose row has reached some point in the order, or else the
// end. It searches outwards from a guess, so its cost grows with the logarithm of the error.
func (s *stretch) seek(guess int64, reached func(timedRow) bool) int64 {
	low := min(max(guess, s.kept.from), s.kept.to)
	high := low
	for step := int64(1); low > s.kept.from && reached(s.at(low-1)); step *= 2 {
		low, high = max(low-step, s.kept.from), low-1
	}
	for step := int64(1); high < s.kept.to && !reached(s.at(high)); step *= 2 {
		low, high = high+1, min(high+step, s.kept.to)
	}
	return low + int64(sort.Search(int(high-low), func(i int) bool { return reached(s.at(low + int64(i))) }))
}

// before returns the place where a row's copies start, or would.
func (s *stretch) before(guess int64, row timedRow) int64 {
	return s.seek(guess, func(r timedRow) bool { return bytes.Compare(r, row) >= 0 })
}

// after returns the place where a row's copies end, or would.
func (s *stretch) after(guess int64, row timedRow) int64 {
	return s.seek(guess, func(r timedRow) bool { return bytes.Compare(r, row) > 0 })
}

// peers returns the places of the rows whose order equals that of the row at a place.
func (s *stretch) peers(place int64) places {
	order := s.at(place).order()
	return places{
		s.seek(place, func(r timedRow) bool { return bytes.Compare(r.order(), order) >= 0 }),
		s.seek(place+1, func(r timedRow) bool { return bytes.Compare(r.order(), order) > 0 }),
	}
}
