package aggregate

import (
	"bytes"
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/state"
)

// listing turns b, which gives the first argument of the first or last entry, into a call that gives an array of so many.
func listing(b *Bound, length *expr.Expr, which end, e entryEncoder) *Bound {
	n, ok := listLength(length)
	if !ok {
		return nil
	}
	b.Name, b.Type = fmt.Sprint(" ", n), column.ArrayOf(b.Type)
	b.new = func(mode Mode) Accumulator {
		a := &bestEntries{sortedValues{entryEncoder: e, LazyTrees: state.LazyTrees{Greatest: which == last}, read: n}}
		a.finish = func(a *sortedValues, group int32, out *column.Vector, row int) error {
			defer closeList(out, row, out.Children[0].Len)
			var seen state.Table
			for entry := range a.leading(group) {
				if mode.Distinct {
					if _, added := seen.Intern(a.args(entry)); !added {
						continue
					} else if int64(seen.Len()) > n {
						break
					}
				}
				appendElement(out, a.args(entry))
			}
			return nil
		}
		if mode.Distinct {
			a.read = allEntries
		}
		if mode.Updating || mode.Distinct {
			return a.in(mode)
		}
		return a
	}
	return b
}

// bestEntries is sortedValues for rows that are never removed. It keeps only the entries that are read.
type bestEntries struct{ sortedValues }

func (a *bestEntries) offer(group int32, entry []byte, count int64) {
	worst := a.Last
	if a.Greatest {
		worst = a.First
	}
	if a.Total(group) == a.read && (bytes.Compare(entry, a.Value(worst(group))) < 0) == a.Greatest {
		return
	}
	a.Trees.Add(group, entry, count)
	for a.Total(group) > a.read {
		dropped := worst(group)
		a.Trees.Add(group, a.Value(dropped), -min(a.Count(dropped), a.Total(group)-a.read))
	}
}

func (a *bestEntries) Add(in Input) {
	for i, entry := range a.encode(in) {
		a.offer(in.Groups[in.Rows[i]], entry, in.weight(in.Rows[i]))
	}
}

func (a *bestEntries) Merge(into []int32, other Accumulator, from []int32) {
	mergeEntries(into, other, from, func(group int32, entries []state.Counted) {
		for _, entry := range entries {
			a.offer(group, entry.Value, entry.Count)
		}
	})
}
