package aggregate

import (
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/tuple"
)

// Sketches cannot forget a value, so on updating input their functions are exact.
// Unlike other state, each is an object on the heap.

// distinctSketch counts distinct hashes: exactly while they are few, then in a HyperLogLog.
// The library's own sparse form would make the estimate depend on the order of merges.
type distinctSketch struct {
	few  []uint64 // sorted
	many *hyperloglog.Sketch
}

const mostExactHashes = 1024

func (s *distinctSketch) add(hash uint64) {
	if s.many != nil {
		s.many.InsertHash(hash)
	} else if i, found := slices.BinarySearch(s.few, hash); !found {
		s.few = slices.Insert(s.few, i, hash)
		if len(s.few) > mostExactHashes {
			s.widen()
		}
	}
}

func (s *distinctSketch) widen() {
	if s.many == nil {
		s.many = hyperloglog.NewNoSparse()
		for _, hash := range s.few {
			s.many.InsertHash(hash)
		}
		s.few = nil
	}
}

type approxDistinct struct {
	cells[distinctSketch]
	encoder tuple.Encoder
}

func (a *approxDistinct) Add(in Input) {
	for i, value := range a.encoder.Encode(in.Args, in.Rows) {
		a.of[in.Groups[in.Rows[i]]].add(xxh3.Hash(value))
	}
}

func (a *approxDistinct) Merge(into []int32, other Accumulator, from []int32) {
	for i, group := range into {
		ours, theirs := &a.of[group], other.(*approxDistinct).of[from[i]]
		for _, hash := range theirs.few {
			ours.add(hash)
		}
		if theirs.many != nil {
			ours.widen()
			_ = ours.many.Merge(theirs.many) // fails only for another precision
		}
	}
}

func (a *approxDistinct) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		out.Ints[i] = int64(len(a.of[group].few))
		if a.of[group].many != nil {
			out.Ints[i] = int64(a.of[group].many.Estimate())
		}
	}
	return nil
}

// approxPercentile keeps each group's values in buckets that are 2% wide.
type approxPercentile struct {
	cells[*ddsketch.DDSketch]
	fraction float64
}

func newApproxPercentile(mode Mode, fraction float64) Accumulator {
	if mode.Updating {
		return newPercentile(mode, fraction)
	}
	return &approxPercentile{fraction: fraction}
}

func (a *approxPercentile) sketch(group int32) *ddsketch.DDSketch {
	if a.of[group] == nil {
		a.of[group], _ = ddsketch.NewDefaultDDSketch(0.01) // fails only for an accuracy outside 0 to 1
	}
	return a.of[group]
}

func (a *approxPercentile) Add(in Input) {
	for _, row := range in.Rows {
		s, x := a.sketch(in.Groups[row]), in.Args[0].Floats[row]
		limit := s.MaxIndexableValue()
		if math.IsNaN(x) { // it sorts last
			x = limit
		}
		_ = s.AddWithCount(min(max(x, -limit), limit), float64(in.weight(row))) // fails only beyond the limit
	}
}

func (a *approxPercentile) Merge(into []int32, other Accumulator, from []int32) {
	for i, group := range into {
		if theirs := other.(*approxPercentile).of[from[i]]; theirs != nil {
			_ = a.sketch(group).MergeWith(theirs) // fails only for another accuracy
		}
	}
}

func (a *approxPercentile) Result(groups []int32, out *column.Vector) (err error) {
	for i, group := range groups {
		if a.of[group] == nil {
			out.SetNull(i)
		} else if out.Floats[i], err = a.of[group].GetValueAtQuantile(a.fraction); err != nil {
			return err
		}
	}
	return nil
}
