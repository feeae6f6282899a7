package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Graph is a DStreamGraph: a query's outputs and every stream that they draw on. It runs
// once. For each batch, call Cut, run its Jobs, which may be concurrent, and then call ClearMetadata.
type Graph struct {
	// Untimed may be set if no result depends on when a batch runs, so that an empty one can be put off.
	Untimed bool
	// Defers is set if an operator must have DeferOutput in every batch but the last, whatever the sinks show.
	Defers bool
	// Outages are those that its sources and sinks report, through the context that it runs in.
	Outages Outages

	outputs []*OutputStream
	streams []*DStream
	inputs  []*InputStream
	groups  []sourceGroup

	zeroTime time.Time
	started  []*InputStream
	// unacknowledged has the batches that wait for a sink to publish them, oldest first.
	unacknowledged []acknowledgement
}

// ReadPolicy says how a graph treats endless input.
type ReadPolicy struct {
	// IdleTimeout is how long a partition holds back watermarks once it is caught up. Zero is for ever.
	IdleTimeout time.Duration
	// IdleAdvance moves an idle input's watermark on by the time that has passed since its last row.
	IdleAdvance bool
	// Once reads each partition until it is first caught up, and closes no windows for that.
	Once bool
	// RepairWatermarks recomputes a saved watermark that is Spoiled, while the job recovers.
	RepairWatermarks bool
}

// NewGraph returns the graph of some outputs. Their streams must have all their parents.
func NewGraph(outputs ...*OutputStream) *Graph {
	streams := ancestry(xslices.Map(outputs, func(o *OutputStream) *DStream { return o.Parent })...)
	g := &Graph{outputs: outputs, streams: streams, inputs: inputsOf(streams)}
	for _, s := range streams {
		if in, ok := s.Operator.(*InputStream); ok {
			in.stream = s
		}
	}
	g.groups = groupsOf(g.inputs)
	return g
}

// ancestry lists some streams and all that are upstream of them, once each and parents first.
func ancestry(of ...*DStream) []*DStream {
	return xslices.PostOrder(of, func(s *DStream) []*DStream { return s.Parents })
}

func inputsOf(streams []*DStream) (inputs []*InputStream) {
	for _, s := range streams {
		if in, ok := s.Operator.(*InputStream); ok {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

func (s *DStream) inputNames() string {
	return xslices.Join(inputsOf(ancestry(s)), ", ", func(in *InputStream) string { return in.Name })
}

// Outputs returns the outputs, as given.
func (g *Graph) Outputs() []*OutputStream { return g.outputs }

// Streams returns every stream once, each after its parents.
func (g *Graph) Streams() []*DStream { return g.streams }

// Inputs returns the inputs, in the order of Streams.
func (g *Graph) Inputs() []*InputStream { return g.inputs }

// ZeroTime returns when the graph started. No batch is earlier.
func (g *Graph) ZeroTime() time.Time { return g.zeroTime }

// Start starts the inputs. When ctx is done, jobs fail with its cause.
// Close must follow, whether or not Start succeeds.
func (g *Graph) Start(ctx context.Context, zeroTime time.Time, policy ReadPolicy) error {
	if err := g.validate(); err != nil {
		return fmt.Errorf("internal error: %w; please report it with the query", err)
	}
	g.zeroTime = zeroTime
	for _, s := range g.streams {
		s.ctx, s.sources = ctx, sync.OnceValue(s.inputNames)
		for _, parent := range s.Parents {
			parent.consumers++
		}
	}
	for _, o := range g.outputs {
		o.Parent.consumers++
		o.start()
		linkPeers(inputsOf(ancestry(o.Parent)))
	}
	for _, s := range g.streams {
		if _, ok := s.Operator.(Reviser); ok {
			linkReviser(s, s.Parents)
		}
	}
	for _, in := range g.inputs {
		if err := Guard(func() error { return in.open(ctx, policy) }); err != nil {
			return err
		}
		g.started = append(g.started, in)
	}
	return nil
}

func (g *Graph) validate() error {
	if len(g.outputs) == 0 {
		return errors.New("the graph has no output")
	}
	if slices.ContainsFunc(g.streams, func(s *DStream) bool { return s.consumers > 0 }) {
		return errors.New("a stream was started twice")
	}
	for i, in := range g.inputs {
		if slices.Contains(g.inputs[:i], in) {
			return fmt.Errorf("input %s belongs to two streams", in.Name)
		}
		if in.Watermark != nil && in.Watermark.Type.Kind.Layout() != column.Ints {
			return fmt.Errorf("the watermark of %s is not a time", in.Name)
		}
	}
	return nil
}

// linkPeers makes peers of those of an output's inputs that have a watermark.
func linkPeers(inputs []*InputStream) {
	inputs = slices.DeleteFunc(inputs, func(in *InputStream) bool { return in.Watermark == nil })
	for _, in := range inputs {
		for _, peer := range inputs {
			if peer != in && !slices.Contains(in.peers, peer) {
				in.peers, in.alignment = append(in.peers, peer), smallestShare
			}
		}
	}
}

// Cut fixes each input's range, and sets b.Final. allow gives an input's limit, or false
// to leave it out. An input is also left out while it is Waiting, and while a
// peer with an earlier watermark has more than this batch takes, which keeps state small.
func (g *Graph) Cut(b *Batch, allow func(*InputStream) (Limit, bool)) error {
	for _, in := range g.inputs {
		in.waiting = in.Waiting()
		in.followPeers()
	}
	upstreamBacklog := slices.ContainsFunc(g.inputs, func(in *InputStream) bool { // asked first, or the cut could miss its last changes
		derived, ok := in.Source.(DerivedSource)
		return ok && derived.UpstreamBacklog()
	})
	for _, group := range g.groups {
		if err := group.cut(b, allow); err != nil {
			return err
		}
	}
	for _, in := range slices.SortedStableFunc(slices.Values(g.inputs), func(a, b *InputStream) int { return cmp.Compare(a.start, b.start) }) {
		if in.grouped {
			continue
		}
		limit, allowed := allow(in)
		ahead := slices.ContainsFunc(in.peers, func(peer *InputStream) bool {
			return peer.start < in.start && peer.current.Parts > 0 && peer.backlog
		})
		limit.Bytes = in.alignment.of(limit.Bytes) * in.batchLength()
		if err := in.cut(b, limit, allowed && !ahead && !in.waiting); err != nil {
			return err
		}
		in.alignment.adjust(ahead, in.backlog)
	}
	b.Final = xslices.Every(g.inputs, (*InputStream).Ended)
	b.Backlog = upstreamBacklog || slices.ContainsFunc(g.inputs, func(in *InputStream) bool { return in.backlog })
	return nil
}

// OnlyFinalResultIsRead reports whether the results are looked at only after the last batch.
func (g *Graph) OnlyFinalResultIsRead() bool {
	if xslices.Every(g.inputs, func(in *InputStream) bool { return in.Finite }) && g.anyDiskBound(DiskBound.WantsDeferral) {
		return true
	}
	return g.Defers || xslices.Every(g.outputs, func(o *OutputStream) bool {
		_, finalOnly := o.Sink.(FinalOnly)
		return finalOnly || o.AtEnd
	})
}

// Awaited reports whether any input is read only after this one.
func (g *Graph) Awaited(first *InputStream) bool {
	return slices.ContainsFunc(g.inputs, func(in *InputStream) bool { return slices.Contains(in.After, first) })
}

// Jobs returns a batch's work: one job for each output.
func (g *Graph) Jobs(b *Batch) []Job {
	return xslices.Map(g.outputs, func(o *OutputStream) Job { return Job{b, o} })
}

// ClearMetadata frees what was kept for a batch whose jobs have all run.
func (g *Graph) ClearMetadata() {
	for _, s := range g.streams {
		s.clearMetadata()
	}
	for _, in := range g.inputs {
		in.clearMetadata()
	}
}

// Done reports, after a batch, whether no input has more to give.
func (g *Graph) Done() bool {
	return xslices.Every(g.inputs, func(in *InputStream) bool { return in.partitions.exhausted() })
}

// LimitReached reports, after a batch, whether no output has use for more input.
func (g *Graph) LimitReached() bool {
	return xslices.Every(g.outputs, func(o *OutputStream) bool { return o.LimitReached != nil && o.LimitReached() })
}

// EndInputs makes the next batch the final one: it reads nothing, and closes every window.
func (g *Graph) EndInputs() {
	for _, in := range g.inputs {
		in.partitions.ended = true
		in.advance()
	}
}

// Close closes every sink, the sources that started, and operators that are an io.Closer. failure is the error
// that stopped the query, if any. It returns that, or else its own first error.
func (g *Graph) Close(failure error) error {
	first := failure
	for _, o := range g.outputs {
		first = cmp.Or(first, Guard(func() error { return o.Sink.Close(failure) }))
	}
	g.acknowledgePublished(first == nil)
	for _, in := range g.started {
		first = cmp.Or(first, Guard(in.Source.Close))
	}
	for _, s := range g.streams {
		if closer, ok := s.Operator.(io.Closer); ok {
			first = cmp.Or(first, Guard(closer.Close))
		}
	}
	return first
}
