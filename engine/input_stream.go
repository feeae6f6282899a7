package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// InputStream is the Operator of a DStream with no parents, which reads a Source.
// Its exported fields are set before the graph starts.
type InputStream struct {
	Name   string
	Source Source
	// Finite is TableInfo.Finite. An endless source ends too, if it has partitions and all have ended.
	Finite bool
	// Watermark, if set, gives a row's time less the delay, from the source's columns.
	// A row for which it is NULL or fails moves nothing.
	Watermark *expr.Expr
	// After lists the inputs that must have been read before this one is. None may wait for it in turn.
	After []*InputStream
	// Reopens is set if, under a checkpoint, the end of a PushSource's input ends only the run, as it always does under ReadPolicy.Once.
	Reopens bool

	stream    *DStream // whose Operator it is
	policy    ReadPolicy
	peers     []*InputStream // the other inputs with a watermark that share an output with it
	alignment alignment
	grouped   bool     // its source is a GroupMember
	reviser   *DStream // the Reviser that only this input feeds, if any
	programs  PerWorker[expr.Program]
	records   atomic.Int64
	filters   []ScanFilter // those that the source has not taken
	selectors PerWorker[Selector]

	partitions partitionSet
	loaded     bool
	waiting    bool // for an input in After, as the batch began
	backlog    bool

	current            Range
	timeRuns           [][]timeRun  // of each part of current
	origins            sync.Map     // of the chunks of current, if they may be late rows of finite input
	unread             atomic.Int64 // parts of current
	watermarksRestored bool         // the partitions' watermarks already account for the rows of current
	peersAt            int64        // the watermark of its peers, which it takes if it is idle
	start              int64
	end                atomic.Int64
	bound              WatermarkBound
	pace               int64 // how far the watermark of finite input went when it last moved

	resumed        bool      // under a checkpoint, if only from the start
	saved          *Position // that it was resumed from, if any
	rebuildTargets []Mark    // the saved marks that a rebuild has yet to reach, or nil
	repair         *watermarkRepair
	skippedGap     bool // set once the input has skipped missing data, so logged batches no longer describe it
}

// Fingerprint returns that of the input's DStream, once it is in a graph.
func (in *InputStream) Fingerprint() string { return in.stream.Fingerprint }

// Records returns the number of records read so far.
func (in *InputStream) Records() int64 { return in.records.Load() }

// Frontier is the input's watermark, as a Frontier. It is safe for concurrent use.
func (in *InputStream) Frontier(b *Batch, edge Edge) int64 {
	switch {
	case b.hypothetical:
		return b.Time.UnixMicro()
	case b.preview && edge == BatchEnd:
		return EndOfTime
	case !b.preview && edge == BatchStart:
		return in.start
	}
	return in.end.Load()
}

// Ended reports, between batches, whether the source has been read to its end.
func (in *InputStream) Ended() bool { return in.partitions.ended }

// GaveFinite reports, while a batch runs, whether a record is this input's, and the input is finite.
// A record that has lost its origin is taken to be if the batch reads any of the input.
func (in *InputStream) GaveFinite(r Record) bool {
	_, gave := in.origins.Load(r.Origin)
	return in.Finite && (gave || r.Origin == nil && in.current.Parts > 0)
}

// Waiting reports, between batches, whether an input that comes first has more to read.
func (in *InputStream) Waiting() bool {
	return slices.ContainsFunc(in.After, func(first *InputStream) bool { return !first.loaded })
}

// Behind reports, between batches, whether the input should not wait for the next tick.
func (in *InputStream) Behind() bool {
	if in.partitions.exhausted() {
		return false
	}
	pushed, ok := in.Source.(PushSource)
	return in.backlog || (ok && pushed.Pressing())
}

// AnyReady asks the sources of some inputs, between batches, whether any has input that a batch could take.
func AnyReady(inputs []*InputStream) (bool, error) {
	for _, in := range inputs {
		if in.Ended() { // as after a LIMIT is met, whatever its source still holds
			continue
		}
		listed, err := in.Source.Partitions()
		if ready := slices.ContainsFunc(listed, func(p Partition) bool { return p.State == Ready }); ready || err != nil {
			return ready, err
		}
	}
	return false, nil
}

func (in *InputStream) open(ctx context.Context, policy ReadPolicy) error {
	in.policy = policy
	in.programs.New = func() *expr.Program { return expr.Compile(in.Watermark) }
	in.selectors.New = func() *Selector { return NewSelector(in.filters) }
	in.end.Store(BeginningOfTime)
	in.backlog = in.Finite || policy.Once
	in.partitions = partitionSet{byID: map[string]int{}, finite: in.Finite, idleTimeout: policy.IdleTimeout, once: policy.Once && !in.Finite}
	in.partitions.restore(&Position{})
	if _, ok := in.Source.(PushSource); ok {
		in.partitions.reopens = in.resumed && (policy.Once || in.Reopens)
	}
	if in.saved != nil && policy.RepairWatermarks && in.saved.Spoiled(time.Now()) {
		in.repair = newWatermarkRepair(in.saved, in.rebuildTargets != nil)
	}
	if in.saved != nil && in.rebuildTargets == nil {
		in.restore()
	}
	in.start = in.end.Load()
	return in.wrapResumeError(in.Source.Start(ctx))
}

// refreshPartitions asks the source for the state of each partition.
func (in *InputStream) refreshPartitions(now time.Time) error {
	if pushed, ok := in.Source.(PushSource); ok {
		if in.partitions.quietToDrain = forever; pushed.AwaitsSenders() {
			in.partitions.quietToDrain = listenerQuietPeriod
		}
		if reader, ok := pushed.(BacklogReader); ok && reader.ReadsBacklog() {
			in.partitions.quietToDrain = 0
		}
	}
	listed, err := in.Source.Partitions()
	if err == nil {
		in.partitions.update(listed, now)
	}
	return err
}

// cut fixes the batch's range, which is empty unless the input is included.
func (in *InputStream) cut(b *Batch, limit Limit, included bool) (err error) {
	if in.partitions.ended {
		return nil
	}
	if err := in.refreshPartitions(b.Time); err != nil {
		return err
	}
	if included && (in.partitions.ready > 0 || in.grouped) {
		order := in.partitions.furthestBehind()
		if in.Finite && in.Watermark != nil {
			limit.Level = in.partitions.countAligned(order, in.pace/2)
		}
		if in.current, err = in.Source.Cut(b, order, limit); err != nil {
			return err
		}
		if err := in.refreshPartitions(b.Time); err != nil {
			return err
		}
	}
	// An endless source that says it is ready, and gives nothing, is not asked again at once.
	in.backlog = in.partitions.ready > 0 && (in.Finite || !included || in.current.Parts+len(in.current.Ends) > 0)
	in.loaded = in.loaded || in.partitions.ended || (!in.Finite && in.partitions.caughtUp)
	in.beginRange(b, in.findBound(b.Time))
	return nil
}

// beginRange prepares to read the range. The watermark moves when its last part has been read.
func (in *InputStream) beginRange(b *Batch, bound WatermarkBound) {
	in.bound = bound
	in.programs.Prepare(b)
	in.selectors.Prepare(b)
	in.timeRuns = column.Resized(in.timeRuns, in.current.Parts)
	in.unread.Store(int64(in.current.Parts))
	if in.current.Parts == 0 {
		in.advance()
	} else if in.partitions.ended {
		in.end.Store(EndOfTime)
	}
}

func (in *InputStream) Compute(b *Batch, _ []Delta) (Delta, error) {
	return Delta{Parts: in.current.Parts, Read: func(t Task, emit Emit) error { return in.read(b, t, emit) }}, nil
}

func (in *InputStream) read(b *Batch, t Task, emit Emit) error {
	records, runs := 0, in.timeRuns[t.Part][:0]
	err := in.current.Read(t, func(c *column.Chunk) error {
		if records == 0 && in.Finite && in.Watermark != nil {
			in.origins.Store(c.Origin, true)
		}
		records += c.Len
		if in.Watermark != nil && !in.watermarksRestored && c.Len > 0 {
			program := in.programs.Of(t)
			program.Seed(b.Time.UnixMicro(), b.Seed, uint64(t.Part))
			program.Load(c)
			runs = appendTimeRuns(runs, program.Eval(0, column.AllRows(c.Len)), c.Len, in.bound.Now)
		}
		return emit(in.selectors.Of(t).apply(c))
	})
	in.records.Add(int64(records))
	in.timeRuns[t.Part] = runs
	if in.unread.Add(-1) == 0 {
		in.advance()
	}
	return err
}

func (in *InputStream) clearMetadata() {
	if end := in.end.Load(); in.Finite && BeginningOfTime < in.start && in.start < end && end < EndOfTime {
		in.pace = end - in.start
	}
	in.origins.Clear()
	in.current, in.watermarksRestored, in.start = Range{}, false, in.end.Load()
}
