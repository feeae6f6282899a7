package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// distinct counts each value of each group, and passes a value on to the function
// when it first appears and when its last copy is removed.
type distinct struct {
	inner   Accumulator // nil if partial, since only the counts are merged
	values  state.Table // a group's id, then a tuple of the arguments
	counts  []int64
	byGroup state.Lists

	// The changes that wait for apply.
	memory  []byte
	keys    [][]byte
	weights []int64

	encoder tuple.Encoder
	ids     []int32
	passed  Input
}

const groupBytes = 4

func newDistinct(function *Bound, mode Mode) *distinct {
	a := new(distinct)
	if !mode.Partial {
		a.inner = function.new(mode)
		for _, arg := range function.Args {
			a.passed.Args = append(a.passed.Args, column.NewVector(arg.Type, 0))
		}
	}
	return a
}

func (a *distinct) Add(in Input) {
	for i, value := range a.encoder.Encode(in.Args, in.Rows) {
		a.change(in.Groups[in.Rows[i]], value, in.weight(in.Rows[i]))
	}
	a.apply()
}

func (a *distinct) Merge(into []int32, other Accumulator, from []int32) {
	theirs := other.(*distinct)
	for i, group := range into {
		for id := range theirs.byGroup.Members(from[i]) {
			a.change(group, theirs.values.Key(id)[groupBytes:], theirs.counts[id])
		}
	}
	a.apply()
}

func (a *distinct) change(group int32, value []byte, weight int64) {
	start := len(a.memory)
	a.memory = append(binary.LittleEndian.AppendUint32(a.memory, uint32(group)), value...)
	a.keys, a.weights = append(a.keys, a.memory[start:]), append(a.weights, weight)
	if len(a.keys) == column.ChunkRows/4 {
		a.apply()
	}
}

func (a *distinct) apply() {
	a.ids = a.values.InternAll(a.ids[:0], a.keys)
	a.counts = state.Grown(a.counts, a.values.IDs())
	in, values := &a.passed, a.keys[:0]
	in.Groups, in.Weights = in.Groups[:0], in.Weights[:0]
	var emptied []int32
	for i, id := range a.ids {
		before, after := a.counts[id], a.counts[id]+a.weights[i]
		if a.counts[id] = after; before > 0 && after > 0 {
			continue
		}
		group := int32(binary.LittleEndian.Uint32(a.keys[i]))
		if before == 0 {
			a.byGroup.Add(group, id)
		}
		if after == 0 {
			a.byGroup.Remove(group, id)
			emptied = append(emptied, id)
		}
		if a.inner != nil && (before > 0 || after > 0) {
			values = append(values, a.keys[i][groupBytes:])
			in.Groups, in.Weights = append(in.Groups, group), append(in.Weights, (after-before)>>63|1)
		}
	}
	if len(values) > 0 {
		tuple.Decode(in.Args, values)
		in.Rows = column.AllRows(len(values))
		a.inner.Add(*in)
	}
	slices.Sort(emptied)
	for _, id := range slices.Compact(emptied) {
		if a.counts[id] == 0 {
			a.values.Remove(id)
		}
	}
	a.memory, a.keys, a.weights = a.memory[:0], a.keys[:0], a.weights[:0]
}

func (a *distinct) Result(groups []int32, out *column.Vector) error {
	return a.inner.Result(groups, out)
}

func (a *distinct) Grow(n int) {
	if a.inner != nil {
		a.inner.Grow(n)
	}
}

func (a *distinct) Clear(groups []int32) {
	for _, group := range groups {
		for id := range a.byGroup.Members(group) {
			a.byGroup.Remove(group, id)
			a.values.Remove(id)
			a.counts[id] = 0
		}
	}
	if a.inner != nil {
		a.inner.Clear(groups)
	}
}

func (a *distinct) Reset() {
	a.values.Reset()
	a.byGroup.Reset()
	a.counts = a.counts[:0]
	if a.inner != nil {
		a.inner.Reset()
	}
}

func (a *distinct) Bytes() int64 {
	size := a.values.Bytes() + a.byGroup.Bytes() + state.SliceBytes(a.counts)
	if a.inner != nil {
		size += a.inner.Bytes()
	}
	return size
}
