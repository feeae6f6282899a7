package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// captureSource is one table of a captureGroup. The slot moves on once a checkpoint's log has a range, so the log holds its records.
type captureSource struct {
	*capturedTable
	connectors.Gaps
	wanted   []int // without the notes
	layout   pgoutput.Layout
	decoders engine.PerWorker[pgoutput.Decoder]
	group    *captureGroup

	at      logPosition
	records int64 // before at
	// lastCut is where this run's last range ended. The first has Ends even if it is empty, so that the slot catches up.
	lastCut logPosition
	// share is what the group has taken for this table since at.
	share pgoutput.Changes
	// rebuilt is set once a snapshot has taken the place of all that earlier runs read.
	rebuilt bool

	// budget is the memory for state, if that is bounded, and rangeCost about what a copy of the last range's rows takes.
	budget, rangeCost int64
}

// logPosition is a place between two transactions. Its zero value comes before the first snapshot.
type logPosition struct {
	// System identifies the server's log, and Definition the tables as the snapshot found them.
	System     string `json:"system,omitempty"`
	Definition string `json:"definition,omitempty"`
	// Snapshot is where the last snapshot was taken.
	Snapshot pglogrepl.LSN `json:"snapshot,omitempty"`
	LSN      pglogrepl.LSN `json:"lsn,omitempty"`
}

// reaches reports whether a position is at or past one that follows the same snapshot.
func (p logPosition) reaches(target logPosition) bool {
	return target.LSN != 0 && p.Snapshot == target.Snapshot && p.LSN >= target.LSN
}

// captureMark is the Detail of a mark. In a range's Ends, marks whose details are its blocks come before this one.
type captureMark struct {
	Slot    string `json:"slot"`
	Columns string `json:"columns"`
	logPosition
}

func (s *captureSource) signature() string { return column.RowOf(s.layout.Fields...).String() }

func (s *captureSource) Join(first engine.Source) bool {
	other, ok := first.(*captureSource)
	if ok = ok && other.server.url == s.server.url && other.server.user == s.server.user; ok {
		other.group.add(s)
	}
	return ok
}

func (s *captureSource) Start(ctx context.Context) error {
	if s != s.group.members[0] {
		return nil
	}
	return s.group.start(ctx)
}

func (s *captureSource) Close() error {
	s.group.stop()
	return nil
}

// UseAccount implements spill.Holder.
func (s *captureSource) UseAccount(a *spill.Account) { s.budget = a.Budget }

// Floods implements spill.Flooder, since a snapshot or a transaction is one range however large it is.
func (s *captureSource) Floods() bool { return s.budget > 0 && s.rangeCost > s.budget }

func (s *captureSource) Advance(b *engine.Batch, limit engine.Limit) error {
	s.rangeCost = 0
	return s.group.advance(b.Context, limit)
}

func (s *captureSource) Partitions() ([]engine.Partition, error) {
	state, err := s.group.stateOf(s)
	return []engine.Partition{{Name: s.label, ID: partitionID, State: state}}, err
}

func (s *captureSource) Trouble() string { return s.group.queue.status(0).trouble }

func (s *captureSource) Cut(b *engine.Batch, _ []int, _ engine.Limit) (engine.Range, error) {
	g, blocks := s.group, s.share.Blocks
	if g.at == s.lastCut && s.share.Empty() {
		return engine.Range{}, nil
	} else if s.share.Truncated && s.records > 0 {
		blocks = slices.Insert(blocks, 0, pgoutput.Truncation())
	}
	var ends []engine.Mark
	first := s.records
	for _, block := range blocks {
		s.records += block.Records
		ends = append(ends, engine.Mark{Partition: partitionID, Offset: s.records, Detail: block.Data})
	}
	at := g.at
	s.at, s.lastCut, s.share = at, at, pgoutput.Changes{}
	r := s.rangeOf(b, blocks, first)
	if !g.checkpointed {
		g.queue.confirm(at)
		return r, nil
	}
	marks, err := s.Marks()
	r.Ends, r.Logged = slices.Concat(ends, marks), func() { g.queue.confirm(at) }
	return r, err
}

func (s *captureSource) rangeOf(b *engine.Batch, blocks []pgoutput.Block, first int64) engine.Range {
	const memoryPerRecord, memoryPerByte = 64, 2
	firsts := make([]int64, len(blocks))
	for i, block := range blocks {
		firsts[i], first = first, first+block.Records
		s.rangeCost += block.Records*memoryPerRecord + int64(len(block.Data))*memoryPerByte
	}
	s.decoders.Prepare(b)
	return engine.Range{Partitions: make([]int, len(blocks)), Delta: engine.Delta{Parts: len(blocks), Read: func(t engine.Task, emit engine.Emit) error {
		return s.decoders.Of(t).Decode(b, blocks[t.Part], firsts[t.Part], emit)
	}}}
}

func (s *captureSource) Marks() ([]engine.Mark, error) {
	detail, err := json.Marshal(captureMark{s.group.slot, digest(s.signature()), s.at})
	name := s.label + ", before its snapshot"
	if s.at.LSN != 0 {
		name = s.label + ", at LSN " + s.at.LSN.String()
	}
	return []engine.Mark{{Partition: partitionID, Name: name, Offset: s.records, Detail: detail, Holds: "the replication slot " + s.group.slot}}, err
}

func (s *captureSource) lastMark(marks []engine.Mark) (m captureMark, records int64, err error) {
	last := marks[len(marks)-1]
	if !bytes.HasPrefix(last.Detail, []byte(`{"slot"`)) || json.Unmarshal(last.Detail, &m) != nil {
		err = s.withLabel(errors.New("the checkpoint's position is not one in PostgreSQL's log; use a new checkpoint folder"))
	}
	return m, last.Offset, err
}

func (s *captureSource) Seek(marks []engine.Mark) error {
	if s.group.checkpointed = true; len(marks) == 0 {
		return nil
	}
	m, records, err := s.lastMark(marks)
	s.group.slot, s.at, s.records = m.Slot, m.logPosition, records
	return err
}

func (s *captureSource) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (engine.Range, bool, error) {
	if s.rangeCost = 0; s.rebuilt || len(ends) == 0 {
		return engine.Range{}, true, nil
	}
	m, _, err := s.lastMark(ends)
	switch otherColumns := m.Columns != digest(s.signature()); {
	case err != nil:
		return engine.Range{}, false, err
	case limit != engine.Limit{}, otherColumns && s.records == 0: // a rebuild may have only logged batches to go by
		return s.rebuild(b)
	case otherColumns:
		return engine.Range{}, false, s.withLabel(errOtherColumns)
	}
	var blocks []pgoutput.Block
	first := s.records
	for _, end := range ends[:len(ends)-1] {
		blocks, s.records = append(blocks, pgoutput.Block{Data: end.Detail, Records: end.Offset - s.records}), end.Offset
	}
	r := s.rangeOf(b, blocks, first)
	s.at, r.Ends = m.logPosition, ends
	return r, true, nil
}

// rebuild returns a new snapshot, which also has all that the logged batches did. No log holds it, so it confirms nothing.
func (s *captureSource) rebuild(b *engine.Batch) (engine.Range, bool, error) {
	if err := s.group.rebuild(b.Context); err != nil {
		return engine.Range{}, false, err
	}
	r, err := s.Cut(b, nil, engine.Limit{})
	r.Logged, s.lastCut, s.rebuilt = nil, logPosition{}, true
	return r, true, err
}

// releaseAttempts give the server time to notice that a run has ended.
const releaseAttempts = 4

func (s *captureSource) Release(ctx context.Context, marks []engine.Mark) error {
	m, _, err := s.lastMark(marks)
	if err != nil {
		return err
	}
	err = outage.Policy{Notify: func(string) {}, Attempts: releaseAttempts}.Do(ctx, func() error {
		c, err := s.server.connect(ctx)
		if err != nil {
			return err
		}
		defer c.close()
		return c.dropSlot(ctx, m.Slot)
	})
	if err != nil {
		return fmt.Errorf("%s: cannot drop the replication slot %s, which keeps the server's log from being freed: %w", s.label, m.Slot, err)
	}
	return nil
}
