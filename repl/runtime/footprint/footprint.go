// Package footprint knows where a job's memory is, and says what would help once there is no more.
package footprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/status"
)

const (
	// usualRowBytes stands in for the size of a row that cannot be measured until its batch ends.
	usualRowBytes = 32
	shownLabel    = 200 // characters
)

// sized is an operator or a sink that keeps rows. It is asked between batches, or after the last.
type sized interface{ StateSize() engine.StateSize }

// holder is an operator or a sink that keeps rows, with its size after the last batch.
type holder struct {
	sized
	label    string
	sink     engine.Sink // nil for an operator
	upstream []*engine.DStream
	size     engine.StateSize
	taken    int64 // rows that it had been sent by then
}

// arriving counts the rows that it has been sent in the batch that is running.
func (h *holder) arriving() int64 {
	rows := -h.taken
	for _, stream := range h.upstream {
		rows += stream.Rows()
	}
	return rows
}

// spills reports whether it can keep its rows on disk.
func (h *holder) spills() bool {
	_, ok := h.sized.(spill.Holder)
	return ok
}

// piled is arriving, unless those rows go to disk once they are many. A keyed operator moves there only between batches.
func (h *holder) piled() int64 {
	if _, keyed := h.sized.(*spill.Operator); h.spills() && (!keyed || h.size.Disk > 0) {
		return 0
	}
	return h.arriving()
}

// Footprint measures one job's memory. The memory pool asks it while the job runs, so it is safe for concurrent use.
type Footprint struct {
	graph *engine.Graph

	mu      sync.Mutex
	holders []*holder
}

// New returns the footprint of a graph that has yet to run.
func New(graph *engine.Graph) *Footprint {
	f := &Footprint{graph: graph}
	for _, stream := range graph.Streams() {
		if operator, ok := stream.Operator.(engine.Stateful); ok {
			f.holders = append(f.holders, &holder{sized: operator, label: stream.Label, upstream: stream.Parents})
		}
	}
	for _, o := range graph.Outputs() {
		sink := engine.Unwrap(o.Sink)
		if holding, ok := sink.(sized); ok {
			f.holders = append(f.holders, &holder{sized: holding, label: o.Label, sink: sink, upstream: []*engine.DStream{o.Parent}})
		}
	}
	return f
}

// Measure takes the size of each holder. It is called between batches.
func (f *Footprint) Measure() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, h := range f.holders {
		h.taken, h.size = h.taken+h.arriving(), h.StateSize()
	}
}

// Estimate returns roughly how many bytes the job holds, even in the middle of a batch.
func (f *Footprint) Estimate() (bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, h := range f.holders {
		bytes += h.size.Bytes + h.piled()*usualRowBytes
	}
	return bytes
}

// Release drops the operators and sinks of a graph that has stopped. The job stays listed, and would otherwise keep their state alive.
func (f *Footprint) Release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.holders = nil
	for _, stream := range f.graph.Streams() {
		stream.Operator = nil
	}
	for _, o := range f.graph.Outputs() {
		*o = engine.OutputStream{Label: o.Label, Parent: o.Parent}
	}
	f.graph.ClearMetadata()
}

// Blame says, once the job has stopped, what filled the memory and what would help.
func (f *Footprint) Blame(limit int64, finite bool, hints setting.Speller) (cause, remedy string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	smaller := "Take smaller batches with " + hints.Spell(setting.BatchRows.Name, "N")
	if len(f.holders) > 0 {
		for _, h := range f.holders {
			_ = engine.Guard(func() error { // state that is half updated, or was freed as the job stopped, keeps its last size
				if size := h.StateSize(); size.Bytes > 0 {
					h.size = size
				}
				return nil
			})
		}
		largest := slices.MaxFunc(f.holders, func(a, b *holder) int { return cmp.Compare(a.size.Bytes, b.size.Bytes) })
		busiest := slices.MaxFunc(f.holders, func(a, b *holder) int { return cmp.Compare(a.piled(), b.piled()) })
		switch inFlight := busiest.piled() * usualRowBytes; {
		case largest.size.Bytes >= min(limit/4, max(inFlight, limit/16)):
			cause = fmt.Sprintf("the most is held by %s (%s, %s)", largest.name(), text.Count(largest.size.Rows, "row"), humanize.Bytes(uint64(largest.size.Bytes)))
			if largest.spills() {
				return cause + ", which did not go to disk in time", smaller + ", lower " + hints.Spell(setting.StateMemory.Name, "SIZE")
			}
			return cause + ", which cannot go to disk", largest.toFit(finite, hints)
		case inFlight >= limit/16:
			return fmt.Sprintf("one batch piled up %s at %s", text.Count(busiest.piled(), "row"), busiest.name()),
				smaller + ", see that each join has a condition that few pairs meet"
		}
	}
	return "little of it is state, so it is held by one batch, by the rows of one key, by tables in memory or by other jobs",
		smaller + ", DROP tables that are no longer needed"
}

func (h *holder) name() string {
	switch h.sink.(type) {
	case nil, engine.TableSink:
		return fmt.Sprintf("%.*s", shownLabel, h.label)
	}
	return "the printed result"
}

// toFit says what would let a holder that cannot spill do so, or else keep less. An operator spills by its keys.
func (h *holder) toFit(finite bool, hints setting.Speller) string {
	switch kind := status.Kind(h.label); {
	case h.sink != nil && finite:
		return "Add a LIMIT, print it once with " + hints.Spell(setting.Emit.Name, "final")
	case h.sink != nil:
	case kind == "Aggregate":
		return "Use APPROX_COUNT_DISTINCT or APPROX_PERCENTILE in place of exact answers"
	case kind == "Over":
		return "Give the window a PARTITION BY"
	case kind == "Join":
		return "Give the join an equality between its sides"
	}
	return h.toKeepLess(finite, hints)
}

func (h *holder) toKeepLess(finite bool, hints setting.Speller) string {
	switch h.sink.(type) {
	case nil:
		return operatorRemedy(status.Kind(h.label), finite, "let unused state go with "+hints.Spell(setting.StateTTL.Name, "1h"))
	case engine.TableSink:
		return "Write the rows to a file with COPY, keep fewer of them"
	}
	if finite {
		return "Add a LIMIT"
	}
	return "Add a LIMIT, print only what changes with " + hints.Spell(setting.Emit.Name, "changes")
}

// operatorRemedy offers expiry only over endless input, since finite input is read before any time has passed.
func operatorRemedy(kind string, finite bool, expire string) string {
	switch {
	case kind == "Aggregate" && finite:
		return "Group by fewer keys, use APPROX_COUNT_DISTINCT or APPROX_PERCENTILE in place of exact answers"
	case kind == "Aggregate":
		return "Group by a window over a table with a watermark, " + expire
	case strings.HasSuffix(kind, "Join") && finite:
		return "Filter the join's sides, take fewer columns from them"
	case strings.HasSuffix(kind, "Join"):
		return "Bound the join in time between tables with watermarks, " + expire
	case kind == "Sort":
		return "Filter its input, take fewer columns"
	case finite:
		return "Filter its input, order it by a time that has a watermark"
	}
	return "Order its input by a time that has a watermark, " + expire
}
