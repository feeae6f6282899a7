package state

import "encoding/binary"

// Records writes what a Schema's Save would, for an operator that holds its state in structures of its own and uses the Schema only to load it.
// A set is known by its place among the declarations, and a member by the names of its owners and then its own.
type Records struct {
	codec Codec
	start int // of the fields of the open record
}

// Put adds or replaces a member. The caller passes its fields to the Codec, and then calls End.
func (r *Records) Put(set int, names ...[]byte) *Codec {
	r.begin(2*set, names)
	r.codec.data = append(r.codec.data, 0)
	r.start = len(r.codec.data)
	return &r.codec
}

// End closes the record that Put began.
func (r *Records) End() { r.codec.data = withLength(r.codec.data, r.start) }

// Remove removes a member that has been saved.
func (r *Records) Remove(set int, names ...[]byte) { r.begin(2*set+removal, names) }

func (r *Records) begin(tag int, names [][]byte) {
	r.codec.data = binary.AppendUvarint(r.codec.data, uint64(tag))
	for _, name := range names {
		r.codec.data = appendString(r.codec.data, name)
	}
}

// IsFull reports whether it is time to pass the records on.
func (r *Records) IsFull() bool { return len(r.codec.data) >= runBytes }

// Flush passes the records so far to write, if there are any, and forgets them.
func (r *Records) Flush(write func(records []byte) error) error {
	records := r.codec.data
	if r.codec.data = records[:0]; len(records) == 0 {
		return nil
	}
	return write(records)
}

// Numbers returns, for a Set of a Slab that has been loaded, the number that names each id, and the one that the next member is to have.
func (s *Set) Numbers() (byID []uint64, next uint64) {
	m := s.members.(*slabMembers)
	return m.numbers, m.next
}
