package state

import "iter"

// Lists holds a doubly linked list of members for each owner, both known by id, in the order of
// their addition. A member belongs to at most one owner.
type Lists struct {
	// Links hold an id plus one, so that zero means none.
	ends  []link // by owner: the first member and the last
	links []link // by member

	tracker *changeTracker // of the members
}

type link struct{ next, previous int32 }

// Add puts a member at the end of an owner's list.
func (l *Lists) Add(owner, member int32) {
	l.ends, l.links = Grown(l.ends, int(owner)+1), Grown(l.links, int(member)+1)
	last := l.ends[owner].previous
	l.links[member] = link{previous: last}
	l.at(owner, last).next, l.ends[owner].previous = member+1, member+1
	if l.tracker != nil {
		l.tracker.setOwner(member, owner)
	}
}

// Touch notes that a member's fields change: see Field.
func (l *Lists) Touch(member int32) { l.tracker.touch(member) }

// Remove takes a member out of its owner's list.
func (l *Lists) Remove(owner, member int32) {
	own := l.links[member]
	l.at(owner, own.previous).next, l.at(owner, own.next).previous = own.next, own.previous
}

// Forget empties an owner's list.
func (l *Lists) Forget(owner int32) { l.ends[owner] = link{} }

func (l *Lists) at(owner, linked int32) *link {
	if linked == 0 {
		return &l.ends[owner]
	}
	return &l.links[linked-1]
}

// Empty reports whether an owner has no members.
func (l *Lists) Empty(owner int32) bool { return int(owner) >= len(l.ends) || l.ends[owner].next == 0 }

func (l *Lists) first(owner int32) int32 {
	if l.Empty(owner) {
		return None
	}
	return l.ends[owner].next - 1
}

// Last returns an owner's newest member, or None.
func (l *Lists) Last(owner int32) int32 {
	if l.Empty(owner) {
		return None
	}
	return l.ends[owner].previous - 1
}

// Members yields an owner's members. The one just yielded may be removed.
func (l *Lists) Members(owner int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if l.Empty(owner) {
			return
		}
		for linked := l.ends[owner].next; linked != 0; {
			member := linked - 1
			linked = l.links[member].next
			if !yield(member) {
				return
			}
		}
	}
}

func (l *Lists) each(owners []int32, visit func(owner, member int32)) {
	for _, owner := range owners {
		for member := range l.Members(owner) {
			visit(owner, member)
		}
	}
}

// Gather appends the members of several owners, and for each the index of its owner among
// them. It takes one of each list in turn, so that the cache misses of the lists overlap.
func (l *Lists) Gather(members, indexes, owners []int32) ([]int32, []int32) {
	done := len(members)
	for i, owner := range owners {
		if !l.Empty(owner) {
			members, indexes = append(members, l.ends[owner].next-1), append(indexes, int32(i))
		}
	}
	for ; done < len(members); done++ {
		if next := l.links[members[done]].next; next != 0 {
			members, indexes = append(members, next-1), append(indexes, indexes[done])
		}
	}
	return members, indexes
}

// Reset empties every list, and keeps memory for reuse.
func (l *Lists) Reset() { l.ends, l.links = l.ends[:0], l.links[:0] }

// Bytes returns the memory in use.
func (l *Lists) Bytes() int64 { return SliceBytes(l.ends) + SliceBytes(l.links) }
