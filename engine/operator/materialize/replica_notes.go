package materialize

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator/exchange"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
	"github.com/streamsql/streamsql/engine/xslices"
)

// batchNotes is what the notes in one batch of an engine.ChangeLog say. Its maps are by position.
//
// A partial row takes the values that it leaves out from the row that the change before it removed.
// If those have different keys, the update is a move, and one key group depends on another.
type batchNotes struct {
	truncated bool
	// partial has the note of each partial row. keys has their keys, and those of the removals that may precede one.
	partial, keys map[int64]string
	// moves is set while followMoves gathers it, and movedRows then has what each removal of a moving key removed.
	moves     *moveHistory
	movedRows map[int64][]byte
}

// noteCollector gathers a batch's notes from many workers.
type noteCollector struct {
	mu sync.Mutex
	batchNotes
}

func (n *noteCollector) add(c *column.Chunk, key []int) {
	notes := c.Columns[len(c.Columns)-1].Strings[:c.Len]
	if len(c.Weights) == 0 && !slices.ContainsFunc(notes, func(note string) bool { return note != "" }) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.keys == nil {
		n.partial, n.keys = map[int64]string{}, map[int64]string{}
	}
	for i, note := range notes {
		switch removal := c.Weight(i) < 0; {
		case removal && note != "":
			n.truncated = true
		case removal && (i+1 == c.Len || notes[i+1] != ""):
			n.keys[c.Positions[i]] = keyOf(c, key, i)
		case note != "":
			n.partial[c.Positions[i]], n.keys[c.Positions[i]] = strings.Clone(note), keyOf(c, key, i)
		}
	}
}

func keyOf(c *column.Chunk, key []int, row int) string {
	var encoded []byte
	for _, i := range key {
		encoded = tuple.AppendValue(encoded, c.Columns[i], row)
	}
	return string(encoded)
}

// take returns the notes, and empties the collector for the next batch.
func (n *noteCollector) take() *batchNotes {
	taken := n.batchNotes
	n.batchNotes = batchNotes{}
	return &taken
}

// followMoves finds the row that each move takes its values from, after which keys are independent.
// dryRun must pass the changes of some key groups to n.moves.
func (n *batchNotes) followMoves(row []column.Type, dryRun func(groups []int) error) error {
	history := &moveHistory{keys: map[string]bool{}}
	var groups []int
	for position := range n.partial {
		if from, to := n.keys[position-1], n.keys[position]; from != to {
			history.keys[from], history.keys[to] = true, true
			groups = append(groups, state.KeyGroup([]byte(from)), state.KeyGroup([]byte(to)))
		}
	}
	if len(groups) == 0 {
		return nil
	}
	slices.Sort(groups)
	n.moves = history
	err := dryRun(slices.Compact(groups))
	if n.moves = nil; err == nil { // a row that cannot be completed is rejected when its key is run
		n.movedRows, err = n.complete(row, history.inOrder(), func([]byte) []byte { return nil }, func(engine.Record) error { return nil })
	}
	return err
}

// complete fills in the partial rows among some changes, and turns those that it rejects into removals.
// stored gives the row that a key had before them, or nil. It returns what each removal removed.
func (n *batchNotes) complete(row []column.Type, changes []exchange.Change, stored func(key []byte) []byte, reject func(engine.Record) error) (map[int64][]byte, error) {
	latest, removed, pair := map[string][]byte{}, map[int64][]byte{}, column.NewChunk(row)
	for i := range changes {
		c := &changes[i]
		if c.Weight < 0 {
			old, changed := latest[string(c.Key)]
			if !changed {
				old = stored(c.Key)
			}
			removed[c.Time], latest[string(c.Key)] = old, nil
			continue
		}
		if note, partial := n.partial[c.Time]; partial {
			earlier, own := removed[c.Time-1]
			if !own {
				earlier = n.movedRows[c.Time-1]
			}
			if earlier != nil {
				c.Row = merge(pair, c.Row, earlier, func(i int) bool { return note[i] != 0 })
			} else {
				pair.Reset(1)
				tuple.Decode(pair.Columns, [][]byte{c.Row})
				if err := reject(engine.RecordOf(pair, 0)); err != nil {
					return nil, err
				}
				c.Row, c.Weight = nil, -1
			}
		}
		latest[string(c.Key)] = c.Row
	}
	return removed, nil
}

// moveHistory is all that a batch does to the keys that its moves are from or to.
type moveHistory struct {
	keys map[string]bool

	mu      sync.Mutex
	changes []orderedChange
}

// orderedChange has a position even if the change has no Time: that of the last change of its key which has.
type orderedChange struct {
	exchange.Change
	after int64
}

// record takes all the changes of some keys. A key's stored row becomes its first addition.
func (h *moveHistory) record(changes []exchange.Change, stored func(key []byte) []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	positions := map[string]int64{}
	for _, c := range changes {
		if !h.keys[string(c.Key)] {
			continue
		}
		c.Key, c.Row = slices.Clone(c.Key), slices.Clone(c.Row)
		last, seen := positions[string(c.Key)]
		if !seen {
			h.changes = append(h.changes, orderedChange{Change: exchange.Change{Key: c.Key, Row: slices.Clone(stored(c.Key)), Weight: 1}})
		}
		positions[string(c.Key)] = max(last, c.Time)
		h.changes = append(h.changes, orderedChange{c, max(last, c.Time)})
	}
}

func (h *moveHistory) inOrder() []exchange.Change {
	slices.SortStableFunc(h.changes, func(a, b orderedChange) int { return cmp.Compare(a.after, b.after) })
	return xslices.Map(h.changes, func(c orderedChange) exchange.Change { return c.Change })
}
