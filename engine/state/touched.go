package state

// Touched lists the ids that a batch has changed, in the order of their first change.
type Touched struct {
	IDs    []int32
	marked []bool
}

// Add lists an id, and reports whether this is its first change.
func (t *Touched) Add(id int32) bool {
	t.marked = Grown(t.marked, int(id)+1)
	if t.marked[id] {
		return false
	}
	t.marked[id] = true
	t.IDs = append(t.IDs, id)
	return true
}

// Reset empties the list.
func (t *Touched) Reset() {
	for _, id := range t.IDs {
		t.marked[id] = false
	}
	t.IDs = t.IDs[:0]
}
