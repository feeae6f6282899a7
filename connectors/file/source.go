package file

import (
	"context"
	"math"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// finiteTable is the table of some files.
type finiteTable struct {
	schema
	at store.Location
	// list fails if there is no file, and present does not.
	list, present lister
}

// lister returns the files that are at a location now.
type lister func() ([]*store.Input, error)

func (t *finiteTable) Describe() engine.TableInfo {
	info := t.layout.Describe(t.at.Shown, true)
	info.Columnar = t.columnar
	return info
}

// Bytes ignores a failure to list the files, which reading them will report.
func (t *finiteTable) Bytes() (total int64) {
	files, _ := t.list()
	for _, in := range files {
		total += in.Size
	}
	return total
}

func (t *finiteTable) Open(columns []int) (engine.Source, error) {
	projection, err := t.layout.Project(columns)
	if err != nil {
		return nil, err
	}
	return t.newSource(projection), nil
}

func (t *finiteTable) newSource(projection *records.Projection) *source {
	s := scan.New(projection)
	return &source{finiteTable: new(*t), Gaps: &s.Gaps, scan: s}
}

// maxRemoteBytes bounds a range of remote files, which is fetched into memory.
const maxRemoteBytes = 64 << 20

// source has a partition for each file.
type source struct {
	*finiteTable
	*connectors.Gaps
	scan       *scan.Scan
	files      []*store.Input
	cursors    []scan.Cursor // of the files that have been begun, and are not closed
	partitions []engine.Partition
	finished   []int // by the last range

	done, total int64
	sampling    bool // for the planner, whose listing will do

	tracked    bool             // by a checkpoint
	marks      []*scan.FileMark // of each file that is not empty, if so
	sourceMark *scan.SourceMark
	saved      []scan.FileMark // to start from
	rebuilding bool
	targets    scan.RebuildTargets[int] // by partition
}

func (s *source) Start(ctx context.Context) error {
	if s.at.Remote() && !s.sampling {
		s.at = s.at.During(ctx, false)
		s.list, s.present = s.at.List, s.at.Present
	}
	list := s.present
	if s.sourceMark == nil {
		list, s.sourceMark = s.list, &scan.SourceMark{}
	}
	listed, err := list()
	if err != nil {
		return err
	}
	return s.makePartitions(listed, s.saved, false)
}

func (s *source) Prune(comparisons []engine.Comparison) ([]engine.Comparison, error) {
	return s.scan.Projection.Prune(comparisons)
}

func (s *source) TakeFilter(f engine.ScanFilter) bool { return s.scan.Projection.TakeFilter(f) }

func (s *source) Partitions() ([]engine.Partition, error) { return s.partitions, nil }

func (s *source) Progress() (done, total int64) { return s.done, s.total }

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	s.begin()
	room, open := connectors.RoomOf(limit), 0
	if s.at.Remote() {
		room.Bytes = min(room.Bytes, maxRemoteBytes)
		s.expect(partitions)
	}
	for len(partitions) > 0 && !room.Spent() && open < s.scan.MaxOpen {
		i := partitions[0]
		c, err := s.cursor(i)
		if err != nil {
			s.scan.Fail(err, i)
			return s.scan.Finish(b)
		}
		if _, closed := c.(*scan.PlainCursor); !closed || s.at.Remote() {
			open++
			s.readAhead(b, partitions)
		}
		if _, inOrder := c.(*scan.SequentialCursor); inOrder { // workers would wait for more than has been read ahead
			room.Bytes = min(room.Bytes, scan.ReadAheadBytes)
		}
		reserved := room.Bytes - max(room.Bytes/int64(max(limit.Level, 1)), 1) // for the other files that are level with this one
		room.Bytes -= reserved
		s.advance(i, func() []int64 { return s.scan.Take(b, c, i, &room, math.MaxInt64) })
		if room.Bytes += reserved; !c.More() || limit.Level > 1 {
			partitions, limit.Level = partitions[1:], limit.Level-1
		}
	}
	s.readAhead(b, partitions)
	return s.scan.Finish(b)
}

// expect has the first of some remote files fetched: enough for this range and the next.
func (s *source) expect(partitions []int) {
	s.scan.Expect(xslices.Pick(s.files, partitions[:min(len(partitions), 2*s.scan.MaxOpen)]))
}

// begin ends the life of the last range.
func (s *source) begin() {
	s.scan.Begin()
	for _, i := range s.finished {
		s.cursors[i].Close()
		s.cursors[i] = nil
		s.scan.Forget(s.files[i])
	}
	s.finished = s.finished[:0]
}

// advance accounts for what take adds to the range from a file's cursor.
func (s *source) advance(i int, take func() (cuts []int64)) {
	c := s.cursors[i]
	before := c.BytesRead()
	cuts := take()
	s.done += c.BytesRead() - before
	if !c.More() {
		s.done += s.files[i].Size - c.BytesRead()
		s.partitions[i].State, s.finished = engine.Ended, append(s.finished, i)
	}
	if s.tracked {
		s.noteEnd(i, cuts)
	}
}

func (s *source) cursor(i int) (scan.Cursor, error) {
	if s.cursors[i] != nil {
		return s.cursors[i], nil
	}
	c, err := s.scan.NewCursor(s.files[i])
	if err != nil {
		return nil, err
	}
	if s.tracked && s.marks[i] != nil {
		if err := s.marks[i].Resume(c); err != nil {
			c.Close()
			return nil, err
		}
		s.done += c.BytesRead()
	}
	s.cursors[i] = c
	return c, nil
}

// readAhead starts reading, in the background, the files that are likely to be cut next. One that cannot be opened fails in its turn.
func (s *source) readAhead(b *engine.Batch, partitions []int) {
	if s.scan.Projection.Scanner != nil {
		return
	}
	shares := min(b.Workers, scan.ReadAheadFiles)
	for _, i := range partitions[:min(shares, len(partitions))] {
		c, _ := s.cursor(i)
		if q, ok := c.(*scan.SequentialCursor); ok {
			q.ReadAhead(shares)
		}
	}
}

func (s *source) Close() error {
	s.scan.StopFetching()
	s.scan.Begin()
	for _, c := range s.cursors {
		if c != nil {
			c.Close()
		}
	}
	return nil
}
