package sourcetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Row is a row that a Reader has read.
type Row struct {
	Text             string // as print shows it, without +I or -D
	Weight, Position int64
	Origin           column.Origin
	// Part is its part of the range, and Partition the ID of that part's.
	Part      int
	Partition string
}

// Reader drives a source as the scheduler does, with a clock that moves one second a batch.
type Reader struct {
	Limit engine.Limit
	// Skip skips bad records, and adds their place and text to Skipped.
	Skip    bool
	Skipped []string
	// Seed is added to each batch's.
	Seed uint64
	// Ends are those of the last range.
	Ends []engine.Mark

	source     engine.Source
	skips      bool // gaps
	batch      engine.Batch
	partitions []engine.Partition
	mu         sync.Mutex // guards Skipped
	// Stop stops and closes the source, as the end of the test does.
	Stop func()
}

// Start opens the given columns of a table, or all that are not hidden, and starts the source.
func Start(t testing.TB, table engine.Table, columns ...int) (*Reader, error) {
	return start(t, table, columns, func(engine.Source) error { return nil })
}

func start(t testing.TB, table engine.Table, columns []int, prepare func(engine.Source) error) (*Reader, error) {
	if info := table.Describe(); columns == nil {
		for i := range len(info.Columns) - info.Hidden {
			columns = append(columns, i)
		}
	}
	source, err := table.Open(columns)
	if err != nil {
		return nil, err
	}
	if err := prepare(source); err != nil {
		return nil, err
	}
	if err := source.Start(t.Context()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(t.Context())
	var receiving sync.WaitGroup
	if pushed, ok := source.(engine.PushSource); ok {
		receiving.Go(func() { pushed.Receive(ctx, func() {}) })
	}
	r := &Reader{source: source, Stop: sync.OnceFunc(func() {
		cancel()
		receiving.Wait()
		if err := source.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})}
	r.batch = engine.Batch{Time: time.Date(2025, 12, 31, 23, 59, 59, 0, time.UTC), Workers: 4, Rejects: r, Context: ctx}
	t.Cleanup(r.Stop)
	return r, nil
}

// Next runs a batch, and reports whether the source has ended.
func (r *Reader) Next() (rows []Row, ended bool, err error) {
	b := r.tick(false)
	member, grouped := r.source.(engine.GroupMember)
	if grouped {
		if err := member.Advance(b, r.Limit); err != nil {
			return nil, false, err
		}
	}
	ready, ended, err := r.survey()
	if err != nil || len(ready) == 0 && !grouped {
		return nil, ended, err
	}
	cut, err := r.source.Cut(b, ready, r.Limit)
	if err != nil {
		return nil, false, err
	}
	return r.read(cut)
}

// tick begins a batch.
func (r *Reader) tick(replayed bool) *engine.Batch {
	b := &r.batch
	b.Number++
	b.Previous, b.Time, b.Seed = b.Time, b.Time.Add(time.Second), r.Seed+uint64(b.Number)
	b.Replayed, r.Ends = replayed, nil
	return b
}

func (r *Reader) read(cut engine.Range) (rows []Row, ended bool, err error) {
	if r.Ends = stored(cut.Ends); cut.Logged != nil {
		cut.Logged()
	}
	if len(cut.Partitions) != cut.Parts {
		return nil, false, fmt.Errorf("a range of %d parts gives the partition of %d", cut.Parts, len(cut.Partitions))
	}
	if _, ended, err = r.survey(); err != nil {
		return nil, false, err
	}
	parts := make([][]Row, cut.Parts)
	err = r.batch.Drain(cut.Delta, func(t engine.Task, c *column.Chunk) error {
		p := r.partitions[cut.Partitions[t.Part]]
		for i := range c.Len {
			text := connectors.AppendRow(nil, c.Columns, i, time.UTC)
			parts[t.Part] = append(parts[t.Part], Row{string(text), c.Weight(i), c.Positions[i], c.Origin, t.Part, cmp.Or(p.ID, p.Name)})
		}
		return nil
	})
	return slices.Concat(parts...), ended, err
}

func (r *Reader) survey() (ready []int, ended bool, err error) {
	r.partitions, err = r.source.Partitions()
	ended = true
	for i, p := range r.partitions {
		if p.State == engine.Ready {
			ready = append(ready, i)
		}
		ended = ended && p.State == engine.Ended
	}
	return ready, ended, err
}

// All runs batches until the source ends, and returns the text of its rows.
func (r *Reader) All() (texts []string, err error) {
	for {
		rows, ended, err := r.Next()
		texts = append(texts, Texts(rows)...)
		if ended || err != nil {
			return texts, err
		}
	}
}

// Texts returns the text of each row, with a minus before those that are removed.
func Texts(rows []Row) []string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row.Text
		if row.Weight < 0 {
			texts[i] = "-" + row.Text
		}
	}
	return texts
}

// Bad makes a Reader the engine.Rejects of its batches.
func (r *Reader) Bad(record engine.Record, cause error) error {
	place, text := record.Origin.Locate(record.Position)
	if !r.Skip {
		return fmt.Errorf("%s: %w", place, cause)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Skipped = append(r.Skipped, place+" "+text)
	return nil
}

// Late completes engine.Rejects. No source calls it.
func (r *Reader) Late(engine.Record, time.Duration) error { return nil }

// Read returns the text of all of a table's rows.
func Read(t testing.TB, table engine.Table, limit engine.Limit, columns ...int) ([]string, error) {
	r, err := Start(t, table, columns...)
	if err != nil {
		return nil, err
	}
	defer r.Stop()
	r.Limit = limit
	return r.All()
}

// Trouble returns what a TroubleReporter has for the status line.
func (r *Reader) Trouble() string { return r.source.(engine.TroubleReporter).Trouble() }

// Lag returns how many records a LagReporter has yet to pass on.
func (r *Reader) Lag() int64 { return r.source.(engine.LagReporter).Lag() }

// Notice is like Trouble, for a NoticeReporter.
func (r *Reader) Notice() string { return r.source.(engine.NoticeReporter).Notice() }

// Holding names the partitions that have neither ended nor finished, with a + after one that has history.
func (r *Reader) Holding() (names []string) {
	for _, p := range r.partitions {
		if p.State == engine.Ended || p.State == engine.CaughtUp && p.Finished {
			continue
		} else if p.HasHistory {
			p.Name += "+"
		}
		names = append(names, p.Name)
	}
	return names
}

// States names the state of each partition, as the last batch left it.
func (r *Reader) States() string {
	var states []string
	for _, p := range r.partitions {
		states = append(states, [...]string{"ready", "caught-up", "unreachable", "ended"}[p.State])
	}
	return strings.Join(states, " ")
}
