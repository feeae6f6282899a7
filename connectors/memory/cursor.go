package memory

import (
	"context"
	"fmt"

	"github.com/streamsql/streamsql/engine"
)

// Cursor is the endless engine.Table of a watched table's rows at some version, and then of the changes up to each version that it is
// moved to. A batch takes all of them, whatever its limit. It reads the table's log, so writers do no work for it, and never wait for it.
type Cursor struct {
	mode Mode
	at   *Version
}

// NewCursor returns a cursor at a version.
func NewCursor(at *Version, mode Mode) *Cursor { return &Cursor{mode, at} }

// MoveTo sets how far the next batch reads, and reports whether that is any further. It must be called between batches.
func (c *Cursor) MoveTo(v *Version) bool {
	moves := v.version > c.at.version
	if v.version >= c.at.version { // the same version may have moved its rows to disk
		c.at = v
	}
	return moves
}

// Version returns the one that it was last moved to.
func (c *Cursor) Version() *Version { return c.at }

// Describe implements engine.Table.
func (c *Cursor) Describe() engine.TableInfo { return c.at.table.Live(c.mode).Describe() }

// Open implements engine.Table.
func (c *Cursor) Open(columns []int) (engine.Source, error) {
	return &cursorSource{source: view{table: c.at.table}.newSource(columns), cursor: c}, nil
}

// cursorSource uses only the decoders of its source.
type cursorSource struct {
	*source
	cursor *Cursor
	next   *commit // the first that it has not read, or nil before it has read the rows
}

func (*cursorSource) Start(context.Context) error { return nil }
func (*cursorSource) Close() error                { return nil }

func (s *cursorSource) Partitions() ([]engine.Partition, error) {
	p := engine.Partition{Name: s.table.name, State: engine.CaughtUp}
	if s.next != s.cursor.at.next {
		p.State = engine.Ready
	}
	return []engine.Partition{p}, nil
}

func (s *cursorSource) Cut(b *engine.Batch, partitions []int, _ engine.Limit) (engine.Range, error) {
	at := s.cursor.at
	if len(partitions) == 0 {
		return engine.Range{}, nil
	} else if s.next == nil {
		s.next = at.next
		return s.rangeOf(b, at.list())
	}
	var changes list
	for ; s.next != at.next; s.next = s.next.next {
		changes.add(s.next.changes.blocks...)
	}
	if s.cursor.mode == AppendOnly && changes.removals > 0 {
		return engine.Range{}, fmt.Errorf("rows were removed from %s, which the query expects only to grow; run it again", s.table.name)
	}
	return s.rangeOf(b, changes)
}
