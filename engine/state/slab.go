package state

// None is the absent id.
const None int32 = -1

// Slab stores byte strings under dense ids, and reuses the ids of those removed.
type Slab struct {
	blobs   Blobs
	free    []int32
	tracker *changeTracker
}

// Add stores a copy of b and returns its id.
func (s *Slab) Add(b []byte) int32 {
	id := s.newID()
	s.blobs.Set(id, b)
	if s.tracker != nil {
		s.tracker.add(id)
	}
	return id
}

// newID returns an id whose cell is empty.
func (s *Slab) newID() int32 {
	if last := len(s.free) - 1; last >= 0 {
		id := s.free[last]
		s.free = s.free[:last]
		return id
	}
	id := s.IDs()
	s.blobs.cells = Extended(s.blobs.cells, 1)
	s.blobs.cells[id] = cell{}
	return int32(id)
}

// Get returns an id's bytes, which are valid until it is removed and must not be changed.
func (s *Slab) Get(id int32) []byte { return s.blobs.Get(id) }

// Remove frees an id.
func (s *Slab) Remove(id int32) {
	if s.tracker != nil {
		s.tracker.remove(id)
	}
	s.blobs.Set(id, nil)
	s.free = append(s.free, id)
}

// all yields the ids in use, in order.
func (s *Slab) all(yield func(int32) bool) {
	isFree := make([]bool, s.IDs())
	for _, id := range s.free {
		isFree[id] = true
	}
	for id, free := range isFree {
		if !free && !yield(int32(id)) {
			return
		}
	}
}

// Len returns the number of ids in use.
func (s *Slab) Len() int { return s.IDs() - len(s.free) }

// IDs returns a number above every id. Until one is removed, ids count up from zero.
func (s *Slab) IDs() int { return len(s.blobs.cells) }

// Reset removes everything, and keeps memory for reuse.
func (s *Slab) Reset() {
	s.blobs.Reset()
	s.free = s.free[:0]
}

// Bytes returns the memory in use.
func (s *Slab) Bytes() int64 { return s.blobs.Bytes() + SliceBytes(s.free) }
