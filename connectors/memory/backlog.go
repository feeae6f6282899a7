package memory

// fewRemovals is how many a backlog may hold before it is worth netting.
const fewRemovals = 4096

// backlog is the changes that a query has yet to read. The table's writers never wait for
// it, since they may be what the query is waiting for. Instead a row that comes and goes
// unread is forgotten, which bounds it by the rows that the query has and the table holds.
type backlog struct {
	list
	unnetted int // removals that were added since the last netting
}

func (b *backlog) extend(s *store, changes list) {
	b.add(changes.blocks...)
	if b.unnetted += changes.removals; b.unnetted > max(fewRemovals, b.len/4) && b.len > changes.len {
		if netted, err := s.net(b.list, inOrder); err == nil { // or else it is only longer than it need be
			b.list = netted
		}
		b.unnetted = 0
	}
}
