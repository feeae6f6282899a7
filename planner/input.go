package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/planner/physical"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/stateid"
)

// input is a physical.Input while it is being planned.
type input struct {
	*physical.Input
	number int
	scans  int
	node   *physical.Node // its Scan, once there is one
	// firstIsExtra is set if the first field is read only for the check of removals.
	firstIsExtra bool
	// declaredWatermark becomes the Watermark once an operator needs it, which makes the input watched.
	declaredWatermark *expr.Expr
	watched           bool
	probe             *probe // set if the table is LookedUp
	// pruner, if set, belongs to a source that is opened only to ask what it can skip.
	pruner engine.Pruner
}

// open gives each table one input, with the fields that any of its scans needs, and checks that it can be read so.
func (b *builder) open(scans []*plan.Scan) error {
	b.inputs, b.sizesUsed = map[*plan.Table]*input{}, Sizes{}
	var inputs []*input
	for _, scan := range scans {
		t := scan.Table
		if b.inputs[t] == nil {
			in := &physical.Input{Table: t, Name: cmp.Or(t.Name, t.Info.Label), ID: stateid.InputID(t), Fields: t.PrimaryKey}
			if removed, ok := t.Source.(removedTable); ok {
				in.ID = removed.Input
			}
			b.inputs[t] = &input{Input: in, number: len(inputs)}
			inputs = append(inputs, b.inputs[t])
		}
		b.inputs[t].scans++
		b.inputs[t].need(scan.Fields)
	}
	for _, in := range inputs {
		if in.Table.Refresh != 0 && !in.Table.Info.Finite {
			return fmt.Errorf("%s never ends, so it cannot be reloaded; remove refresh, or read a table that ends", in.Name)
		}
		if in.checksRemovals() && in.Fields[0] != 0 {
			in.Fields, in.firstIsExtra = slices.Insert(in.Fields, 0, 0), true
		}
		if info := in.Table.Info; info.Log != nil {
			in.need([]int{len(info.Columns) - 1})
		}
		source, err := in.Open()
		if err != nil {
			return err
		}
		_, in.NonReplayable = source.(engine.NonReplayable)
		_, in.Pushed = source.(engine.PushSource)
		in.pruner, _ = source.(engine.Pruner)
	}
	return nil
}

func physicalInputs(inputs []*input) []*physical.Input {
	return xslices.Map(inputs, func(in *input) *physical.Input { return in.Input })
}

// bytes estimates the size of a relation's input.
func (b *builder) bytes(r relation) (total int64) {
	for _, in := range r.inputs {
		size, known := b.Sizes[in.ID]
		if !known {
			size, known = b.sizesUsed[in.ID]
		}
		if !known {
			size = sizeOf(in.Table.Source)
		}
		b.sizesUsed[in.ID], total = size, total+size
	}
	return total
}

func sizeOf(t engine.Table) int64 {
	if sized, ok := stateid.Unplaced(t).(engine.Sized); ok {
		return sized.Bytes()
	}
	return 0
}

func (in *input) need(fields []int) {
	time, timed := in.Table.TimeField()
	needed := slices.Clone(in.Fields)
	for _, field := range fields {
		if field != plan.Position {
			needed = append(needed, in.Table.Field(field).Columns()...)
		}
		if timed && field == time {
			needed = append(needed, in.Table.Watermark.Columns()...)
		}
	}
	slices.Sort(needed)
	in.Fields = slices.Compact(needed)
}

// finite reports whether all input ends, in which case NOW() is treated as a constant.
func (b *builder) finite() bool {
	for _, in := range b.inputs {
		if !in.Table.Info.Finite {
			return false
		}
	}
	return true
}
