package aggregate

import (
	"math"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// percentileSketch counts values in buckets that are 2% wide.
type percentileSketch struct {
	buckets *ddsketch.DDSketch
	// The library does not tell its size, which is worked out whenever rows has grown by a quarter.
	rows, measuredRows, heap int64
}

// farthestBucket is beyond the index of any float64.
const farthestBucket = 40_000

func (s *percentileSketch) ensure() *ddsketch.DDSketch {
	if s.buckets == nil {
		s.buckets, _ = ddsketch.NewDefaultDDSketch(0.01) // fails only for an accuracy outside 0 to 1
	}
	return s.buckets
}

func (s *percentileSketch) add(x float64, weight int64) {
	limit := s.ensure().MaxIndexableValue()
	if math.IsNaN(x) { // it sorts last
		x = limit
	}
	_ = s.buckets.AddWithCount(min(max(x, -limit), limit), float64(weight)) // fails only beyond the limit
	s.rows += weight
	s.measure()
}

func (s *percentileSketch) Merge(other *percentileSketch) {
	if other.buckets != nil {
		_ = s.ensure().MergeWith(other.buckets) // fails only for another accuracy
		s.rows += other.rows
		s.measure()
	}
}

func (s *percentileSketch) stores() [2]store.Store {
	return [...]store.Store{s.buckets.GetNegativeValueStore(), s.buckets.GetPositiveValueStore()}
}

func (s *percentileSketch) Bytes() int64 { return s.heap }

// measure counts a page for each run of 32 buckets, or a little for each value if that is less.
func (s *percentileSketch) measure() {
	const fixed, pageBuckets, pageBytes, bufferPages, valueBytes = 384, 32, 280, 4, 12
	if s.rows <= s.measuredRows+s.measuredRows/4 {
		return
	}
	s.measuredRows, s.heap = s.rows, fixed
	for _, buckets := range s.stores() {
		if buckets.IsEmpty() {
			continue
		}
		low, _ := buckets.MinIndex()
		high, _ := buckets.MaxIndex()
		pages, values := int64((high-low)/pageBuckets+1), int64(buckets.TotalCount())
		s.heap += min(values*valueBytes, (pages+bufferPages)*pageBytes)
	}
}

// Code keeps the count of zeros, and then the negative buckets and the positive, each as an index and a count.
func (s *percentileSketch) Code(c *state.Codec) {
	if !c.Saving() {
		*s = percentileSketch{}
	}
	if c.Int("rows", &s.rows); s.rows == 0 {
		return
	}
	zeros := int64(s.ensure().GetZeroCount())
	if c.Int("zeros", &zeros); !c.Saving() {
		c.Require(s.buckets.AddWithCount(0, float64(zeros)) == nil)
	}
	for _, buckets := range s.stores() {
		codeBuckets(c, buckets)
	}
	s.measure()
}

func codeBuckets(c *state.Codec, buckets store.Store) {
	var pairs [][2]int64
	buckets.ForEach(func(index int, count float64) bool {
		pairs = append(pairs, [2]int64{int64(index), int64(count)})
		return false
	})
	for _, pair := range state.Grown(pairs, c.Len("buckets", len(pairs))) {
		index, count := &pair[0], &pair[1]
		c.Int("index", index)
		c.Int("count", count)
		if !c.Saving() && c.Require(-farthestBucket < *index && *index < farthestBucket && *count > 0) {
			fill(buckets, int(*index), *count)
		}
	}
}

// fill adds a small count one by one, because the library allocates a whole page for a count other than 1.
func fill(buckets store.Store, index int, count int64) {
	const worthAPage = 16
	if count >= worthAPage {
		buckets.AddWithCount(index, float64(count))
		return
	}
	for range count {
		buckets.Add(index)
	}
}

type approxPercentile struct {
	sketches[percentileSketch, *percentileSketch]
	quantiles
}

func (a *approxPercentile) Add(in Input) {
	for _, row := range in.Rows {
		a.change(in.Groups[row], func(s *percentileSketch) { s.add(in.Args[0].Floats[row], in.weight(row)) })
	}
}

func (a *approxPercentile) Merge(into []int32, other Accumulator, from []int32) {
	a.merge(into, &other.(*approxPercentile).sketches, from)
}

func (a *approxPercentile) Result(groups []int32, out *column.Vector) error {
	for i, group := range groups {
		s := a.of[group].buckets
		if s == nil {
			out.SetNull(i)
			continue
		}
		a.each(out, i, func(fraction float64, out *column.Vector, row int) {
			if a.descending {
				fraction = 1 - fraction
			}
			out.Floats[row], _ = s.GetValueAtQuantile(fraction) // fails only if it is empty, or for a fraction outside 0 to 1
		})
	}
	return nil
}
