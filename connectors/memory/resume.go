package memory

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// digest stands for a multiset of rows, in whatever order they came and went.
type digest struct {
	Rows int64  `json:"rows"`
	Sum  uint64 `json:"sum"`
}

func (d digest) plus(changes list) (digest, error) {
	err := changes.each(false, func(some []change) error {
		for _, c := range some {
			if hash := xxh3.HashString(c.row); c.removes {
				d = digest{d.Rows - 1, d.Sum - hash}
			} else {
				d = digest{d.Rows + 1, d.Sum + hash}
			}
		}
		return nil
	})
	return d, err
}

// cutPrefix returns the first of some rows and the rest, and reports whether the first are those of the digest.
func (d digest) cutPrefix(rows list) (prefix, rest list, found bool, err error) {
	if prefix, rest, err = rows.cut(connectors.Room{Rows: d.Rows, Bytes: math.MaxInt64}); err != nil {
		return prefix, rest, false, err
	}
	sum, err := digest{}.plus(prefix)
	return prefix, rest, err == nil && sum == d, err
}

// markDetail is the Detail of a mark. A checkpoint does not hold a table's
// rows: they are still there, or the script has inserted them again.
type markDetail struct {
	Table uint64 `json:"table"`
	// Read is what the query has had. Whole, in Marks, is that with what it has yet to read.
	Read  digest `json:"read"`
	Whole digest `json:"whole,omitzero"`
	// Unread is in Marks if it has a removal, since the table's rows then do not tell it. It is saved however large it is.
	Unread []savedChange `json:"unread,omitempty"`
}

type savedChange struct {
	Row     []byte `json:"row"`
	Removes bool   `json:"removes,omitempty"`
}

func (s *source) markDetailOf(m engine.Mark) (saved markDetail, _ error) {
	if json.Unmarshal(m.Detail, &saved) != nil {
		return saved, connectors.Gapf(s.table.name, "it is a table in memory now, and was another kind of input before")
	}
	return saved, nil
}

func (s *source) marks(at markDetail) ([]engine.Mark, error) {
	detail, err := json.Marshal(at)
	return []engine.Mark{{Partition: s.table.name, Name: s.table.name, Offset: s.taken, Detail: detail}}, err
}

// Seek implements engine.Resumable.
func (s *source) Seek(marks []engine.Mark) error {
	if s.tracked = true; len(marks) == 0 {
		return nil
	}
	saved, err := s.markDetailOf(marks[0])
	s.saved, s.read, s.taken = &saved, saved.Read, marks[0].Offset
	return err
}

// Marks implements engine.Resumable.
func (s *source) Marks() ([]engine.Mark, error) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	whole, err := s.read.plus(s.unread.list)
	at := markDetail{Table: s.table.id, Read: s.read, Whole: whole}
	if err == nil && s.unread.removals > 0 {
		err = s.unread.each(false, func(some []change) error {
			for _, c := range some {
				at.Unread = append(at.Unread, savedChange{[]byte(c.row), c.removes})
			}
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return s.marks(at)
}

// splitAtMark returns the rows that a query had read at a mark, and the changes that lead from those to the table's rows.
func (s *source) splitAtMark(rows list, at markDetail) (read, unread list, _ error) {
	whole, later, hasWhole, err := at.Whole.cutPrefix(rows)
	if s.mode == snapshot { // the same table may have gone on, but another must have just its rows
		if !hasWhole || at.Table != s.table.id && later.len > 0 {
			return read, unread, cmp.Or(err, s.gapDiffers(rows, at.Whole))
		}
		rows, later = whole, list{}
	}
	read, unread, found, readErr := at.Read.cutPrefix(rows)
	if found {
		return read, unread, nil
	} else if len(at.Unread) == 0 || !hasWhole {
		return read, unread, cmp.Or(err, readErr, s.gapDiffers(rows, at.Read))
	}
	changes := xslices.Map(at.Unread, func(c savedChange) change { return change{row: string(c.Row), removes: c.Removes} })
	backward := slices.Clone(changes)
	slices.Reverse(backward)
	read, err = s.table.store.net(concat(whole, listOf(backward).inverse()), inOrder)
	return read, concat(listOf(changes), later), err
}

func (s *source) gapDiffers(rows list, from digest) error {
	return connectors.Gapf(s.table.name, "its rows are not those that the query had (%d then, %d now)", from.Rows, rows.len)
}

// Reread implements engine.Resumable.
func (s *source) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (r engine.Range, reached bool, err error) {
	if len(ends) == 0 {
		return r, true, nil
	}
	goal, err := s.markDetailOf(ends[0])
	if err != nil {
		return r, false, err
	}
	room, left := connectors.RoomOf(limit), ends[0].Offset-s.taken
	if limit != (engine.Limit{}) {
		if err := s.rewind(goal); err != nil {
			return r, false, err
		}
		left = goal.Read.Rows - s.read.Rows // rows that came and went are not read again
	}
	room.Rows = min(room.Rows, left)
	changes, err := s.take(room)
	if err == nil {
		r, err = s.rangeOf(b, changes)
	}
	if err != nil {
		return r, false, err
	}
	if reached = int64(changes.len) == left; reached && s.read != goal.Read || !reached && (changes.len == 0 || limit == engine.Limit{}) {
		return r, false, connectors.Gapf(s.table.name, "its rows in memory lack changes that the query had read")
	} else if reached {
		s.taken = ends[0].Offset
	}
	return r, reached, nil
}

// rewind, at a rebuild's first step, makes the rows that were read come first.
func (s *source) rewind(to markDetail) error {
	if s.rebuilding {
		return nil
	}
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	read, unread, err := s.splitAtMark(s.table.Latest().list(), to)
	s.rebuilding, s.unread = true, backlog{list: concat(read, unread)}
	return err
}
