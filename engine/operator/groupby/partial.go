package groupby

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/window"
)

// partial is one worker's pre-aggregation of its share of a batch. A hot key
// therefore reaches its key group once for each merge, and not once for each row.
type partial struct {
	groupTable
	byKeyGroup [state.KeyGroups][]int32
	expander   setExpander
	maxEntries int // at which it is merged early
	rows       int // that it has taken

	keyBatch     state.Keys
	columns      []*column.Vector
	panes        *column.Vector
	rowsWithTime []int32
	groupOf      []int32
	byCodes      column.Memo
}

// preAggregate reads all of the input.
func (op *aggregator) preAggregate(b *engine.Batch, in engine.Delta) ([]*partial, error) {
	op.workers.Prepare(b)
	for _, w := range op.workers.All() {
		w.restart()
	}
	if len(op.Keys) == 0 && op.StateSize().Rows == 0 { // the one group has a result even without rows
		op.workers.Of(engine.Task{}).addGlobalGroup()
	}
	err := b.Drain(in, func(t engine.Task, c *column.Chunk) error {
		w := op.workers.Of(t)
		if w.bypassing > 0 {
			return op.bypass(b, t, w, c)
		}
		if err := w.add(b, &op.Spec, c); err != nil || !w.isFull() || op.deferring && w.holdAll() {
			return err
		}
		return op.mergeEarly(b, t, w)
	})
	if err != nil {
		return nil, err
	}
	var partials []*partial
	for _, w := range op.workers.All() {
		if p := &w.partial; p.keys.Len() > 0 {
			partials = append(partials, p)
		}
	}
	return partials, b.Run(len(partials), func(t engine.Task) error {
		partials[t.Part].seal(&op.Spec)
		return nil
	})
}

// isFull reports whether it is time to merge early.
func (p *partial) isFull() bool {
	return p.entries() >= p.maxEntries || p.groups.BufferedValues() >= 2*p.maxEntries
}

const maxHeldKeys = 1 << 18

// holdAll makes room for every key that the codes allow, and reports whether they bound the keys.
// Finding a key by its code costs so little that, over a long batch, this is cheaper than to bypass.
func (p *partial) holdAll() bool {
	bound := p.byCodes.Bound()
	if !p.groups.AreSmall() || p.keys.Len() > bound || bound > maxHeldKeys {
		return false
	}
	p.keys.Reserve(bound - p.keys.Len())
	p.groups.Grow(bound)
	return true
}

func (p *partial) restart() {
	p.reset()
	p.byCodes.Forget()
	p.rows = 0
}

func (p *partial) addGlobalGroup() {
	p.keys.Intern(nil)
	p.groups.Grow(1)
}

func (p *partial) add(b *engine.Batch, spec *Spec, c *column.Chunk) error {
	if spec.Panes != nil {
		timed, err := operator.RejectNullTimes(b, c, spec.Keys[0], &p.rowsWithTime)
		if err != nil {
			return err
		}
		if all := c; len(timed) < all.Len {
			c = column.NewChunk(spec.Input)
			c.Gather(all, timed)
		}
	}
	rows := column.AllRows(c.Len)
	if len(spec.Keys) == 0 {
		p.addGlobalGroup()
		p.groupOf = state.Grown(p.groupOf, c.Len)
	} else {
		p.columns = c.Pick(p.columns[:0], spec.Keys)
		if spec.Panes != nil {
			p.columns[0] = p.paneStarts(spec.Panes, p.columns[0], c.Len)
		}
		p.findGroups(rows, p.varying(spec.Sets, rows))
		p.groups.Grow(p.keys.IDs())
	}
	p.groups.Add(c, rows, p.groupOf)
	p.rows += c.Len
	return nil
}

// findGroups sets p.groupOf from the key columns, and adds new groups. If the varying
// columns have codes, each combination of those is looked up only once.
func (p *partial) findGroups(rows []int32, varying []*column.Vector) {
	unknown, coded := p.byCodes.Load(varying, rows)
	if !coded {
		unknown = rows
	}
	p.keyBatch.Encode(p.columns, unknown)
	p.groupOf = p.keys.InternKeys(p.groupOf[:0], &p.keyBatch)
	if !coded {
		return
	}
	for i, row := range unknown {
		p.byCodes.Learn(row, p.groupOf[i])
	}
	p.groupOf = column.Resized(p.groupOf, len(rows))
	p.byCodes.RecallAll(p.groupOf)
}

func (p *partial) paneStarts(windows *window.Spec, times *column.Vector, n int) *column.Vector {
	if p.panes == nil {
		p.panes = column.NewVector(times.Type, 0)
	}
	p.panes.Reset(n)
	var pane window.Window
	for i, t := range times.Ints[:n] {
		if !pane.Holds(t) {
			pane = windows.Pane(t)
		}
		p.panes.Ints[i] = pane.Start
	}
	return p.panes
}

// seal lists the groups by key group. All panes of one key go to the same key group, where they can be merged.
func (p *partial) seal(spec *Spec) {
	p.groups.Seal()
	for group := range p.byKeyGroup {
		p.byKeyGroup[group] = p.byKeyGroup[group][:0]
	}
	if spec.Sets != nil {
		p.expandSets(spec)
		return
	}
	for id := range int32(p.keys.IDs()) {
		key := p.keys.Key(id)
		if spec.Panes != nil {
			_, key = p.pane(id)
		}
		group := state.KeyGroup(key)
		p.byKeyGroup[group] = append(p.byKeyGroup[group], id)
	}
}
