package join

import (
	"math"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// netting makes a table's equal rows one. The new rows are joined with the table itself on all columns, and each gives way to its oldest match.
type netting struct {
	byValue *index
	// The rows below netted differ from each other, and took nettedBytes.
	netted      int32
	nettedBytes int64
}

// A set with more than smallSet rows may hold duplicates, until it has grown fourfold and past mostUnnettedBytes.
const smallSet, mostUnnettedBytes = 1 << 14, 32 << 20

// net follows a commit. In an updating table, it sets the batch's changes.
func (t *table) net(b *engine.Batch) error {
	always := t.updating || t.isSet && (t.hasTTL || t.journal != nil || t.rows.Load() <= smallSet)
	slowsProbes := t.index.longest() > fewRows && t.end > 2*t.netted
	isWorthIt := t.isSet && (slowsProbes || t.store.bytes > max(4*t.nettedBytes, mostUnnettedBytes))
	if t.netted == t.end || !always && !isWorthIt {
		return nil
	}
	ids := t.liveRows(t.netted)
	oldest, err := t.findOldestEqual(b, ids)
	if err != nil {
		return err
	}
	repeats := ids[:0]
	for i, id := range ids {
		if t.updating {
			t.moveCount(id, oldest[i])
		}
		if t.hasTTL {
			t.times[oldest[i]] = b.Time.UnixMicro()
			t.journal.touch(oldest[i])
		}
		if id != oldest[i] {
			repeats = append(repeats, id)
		}
	}
	t.remove(repeats...)
	if t.netted, t.nettedBytes = t.end, t.store.bytes*t.rows.Load()/int64(t.end); !always {
		t.byValue = nil
	}
	for _, id := range t.changed {
		if t.counts[id] < 0 && t.errAbsent != nil {
			return t.errAbsent
		} else if t.counts[id] < 0 { // it removes the copies that there are
			t.changes[id], t.counts[id] = t.changes[id]-t.counts[id], 0
		}
	}
	return nil
}

// findOldestEqual returns for each of some live rows the first that equals it, which may be itself.
func (t *table) findOldestEqual(b *engine.Batch, ids []int32) ([]int32, error) {
	if t.byValue == nil {
		all := xslices.Range(0, len(t.types))
		t.byValue = newIndex(newCondition([2][]column.Type{t.types, t.types}, [2][]int{all, all}, slices.Repeat([]bool{true}, len(all)), nil), Right)
	}
	if err := t.byValue.update(b, t, t.end); err != nil {
		return nil, err
	}
	oldest, shares := slices.Repeat([]int32{math.MaxInt32}, len(ids)), slices.Collect(slices.Chunk(ids, pageRows))
	return oldest, b.Run(len(shares), func(task engine.Task) error {
		w, found := t.workers.Of(task), oldest[task.Part*pageRows:]
		if w.equals == nil {
			w.equals = newProber(t.byValue.condition, Left, false, false)
			w.equals.stopsAtMatch = true
		}
		w.equals.onMatches = func(rows, ids []int32) {
			for i, row := range rows {
				found[row] = min(found[row], ids[i])
			}
		}
		return w.equals.probe(b, t.read(w.chunk, shares[task.Part]), t, t.byValue, discard)
	})
}

// moveCount makes the weight of a new row a change to the count of an equal one.
func (t *table) moveCount(from, to int32) {
	weight := t.counts[from]
	t.counts[from] = 0
	t.counts[to], t.changes[to] = t.counts[to]+weight, t.changes[to]+weight
	if t.isChanged.has(to) {
		return
	}
	t.isChanged.add(to)
	t.changed = append(t.changed, to)
	if t.journal.touch(to); t.emitsUnpaired {
		t.touched.add(to)
	}
}

// renumber follows a compaction, which kept the rows that had these ids.
func (n *netting) renumber(ids []int32) {
	below, _ := slices.BinarySearch(ids, n.netted)
	if n.netted = int32(below); n.byValue != nil {
		n.byValue.reset()
	}
}

func (n *netting) bytes() int64 {
	if n.byValue == nil {
		return 0
	}
	return n.byValue.bytes()
}
