package file

import (
	"context"
	"math"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// finite is the table of some files.
type finite struct {
	label  string
	layout *records.Layout
	keys   keys
	list   func() ([]*input, error)
}

func newFinite(label string, codec *records.Codec, k keys, list func() ([]*input, error)) (engine.Table, error) {
	codec, err := codec.Infer(sampleOf(label, list))
	if err != nil {
		return nil, err
	}
	layout, err := codec.Layout(k.columns, records.File, records.Line)
	if err != nil {
		return nil, err
	}
	return &finite{label, layout, k, list}, nil
}

func (t *finite) Describe() engine.TableInfo { return t.layout.Describe(t.label, true) }

// Bytes ignores a failure to list the files, which reading them will report.
func (t *finite) Bytes() (total int64) {
	files, _ := t.list()
	for _, in := range files {
		total += in.Size
	}
	return total
}

func (t *finite) Open(columns []int) (engine.Source, error) {
	projection, err := t.layout.Project(columns)
	if err != nil {
		return nil, err
	}
	return &source{finite: t, scan: newScan(projection)}, nil
}

// filesPerRange bounds the files that are open, and the buffers in use, for one range.
const filesPerRange = 256

// source has a partition for each file.
type source struct {
	*finite
	scan       *scan
	files      []*input
	cursors    []cursor // of the files that have been begun, and are not closed
	partitions []engine.Partition
	finished   []int // by the last range

	done, total int64
}

func (s *source) Start(context.Context) (err error) {
	if s.files, err = s.list(); err != nil {
		return err
	}
	s.cursors = make([]cursor, len(s.files))
	for i, in := range s.files {
		if in.Keys, err = s.keys.of(in); err != nil {
			return err
		}
		// Each file has an equal share of positions, since its size may not tell how many it needs.
		in.base = math.MaxInt64 / int64(len(s.files)) * int64(i)
		state := engine.Ended
		switch {
		case s.scan.projection.Excludes(&in.Provenance):
		case in.Size == 0 && s.scan.projection.Scanner == nil: // a container has at least a header
			if err := in.checkEmpty(); err != nil {
				return err
			}
		default:
			state, s.total = engine.Ready, s.total+in.Size
		}
		s.partitions = append(s.partitions, engine.Partition{Name: in.shown, State: state})
	}
	return nil
}

func (s *source) Prune(comparisons []engine.Comparison) ([]engine.Comparison, error) {
	return s.scan.projection.Prune(comparisons)
}

func (s *source) Partitions() ([]engine.Partition, error) { return s.partitions, nil }

func (s *source) Progress() (done, total int64) { return s.done, s.total }

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	s.scan.begin()
	for _, i := range s.finished {
		s.cursors[i].close()
		s.cursors[i] = nil
	}
	s.finished = s.finished[:0]
	room, open := connectors.RoomOf(limit), 0
	for len(partitions) > 0 && !room.Spent() && open < filesPerRange {
		i := partitions[0]
		c, err := s.cursor(i)
		if err != nil {
			s.scan.add(failing(err), i)
			return s.scan.finish(b), nil
		}
		if _, closed := c.(*plain); !closed {
			open++
			s.readAhead(b, partitions)
		}
		before := c.done()
		s.scan.take(b, c, i, &room)
		s.done += c.done() - before
		if !c.more() {
			s.done += s.files[i].Size - c.done()
			s.partitions[i].State, s.finished, partitions = engine.Ended, append(s.finished, i), partitions[1:]
		}
	}
	s.readAhead(b, partitions)
	return s.scan.finish(b), nil
}

func (s *source) cursor(i int) (c cursor, err error) {
	if s.cursors[i] == nil {
		s.cursors[i], err = s.scan.newCursor(s.files[i])
	}
	return s.cursors[i], err
}

// readAhead sets to work on the files that are likely to be cut next. One that cannot be opened fails in its turn.
func (s *source) readAhead(b *engine.Batch, partitions []int) {
	if s.scan.projection.Scanner != nil {
		return
	}
	shares := min(b.Workers, aheadFiles)
	for _, i := range partitions[:min(shares, len(partitions))] {
		c, _ := s.cursor(i)
		if q, ok := c.(*sequential); ok {
			q.readAhead(shares)
		}
	}
}

func (s *source) Close() error {
	s.scan.begin()
	for _, c := range s.cursors {
		if c != nil {
			c.close()
		}
	}
	return nil
}
