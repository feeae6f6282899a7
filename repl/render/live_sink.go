package render

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/tuple"
)

// liveSink shows a whole result in a live view, which decodes only the rows on the screen.
type liveSink struct {
	wholeResult
	pane *Pane
}

func newLiveSink(console *Console, l layout, r Result, o Options) *liveSink {
	if r.Order != AsTheyCome { // rows that tie are sorted by their key, so that an update does not move them
		r.SortKeys = slices.Clone(r.SortKeys)
		if roles := l.frame.roles; roles.overTime && len(r.SortKeys) == 0 {
			r.SortKeys = []tuple.SortKey{{Column: roles.axis, NullsFirst: true}}
		}
		for _, i := range r.Key {
			r.SortKeys = append(r.SortKeys, tuple.SortKey{Column: i, NullsFirst: true})
		}
	}
	v := newViewport(console, l, o)
	switch v.highlights = new(highlights); {
	case r.Order == AsTheyCome || len(r.SortKeys) == 0:
	case r.SortKeys[0].Descending: // the newest or largest rows are the first, so a line draws those
		v.newestLast, v.follows = false, false
	default:
		v.sortedBy = r.SortKeys[0].Column
	}
	return &liveSink{wholeResult{bufferedRows: newBufferedRows(r, l)}, openPane(console, v, l, r, o)}
}

func (s *liveSink) Commit(b *engine.Batch) error {
	if _, err := s.apply(b.Workers); err != nil {
		return err
	}
	return s.pane.commit(b, func(open openRows) snapshot { return snapshot{closed: s.rows, keys: s.keys, open: open} })
}

func (s *liveSink) Close(failure error) error { return s.pane.close(failure != nil) }
