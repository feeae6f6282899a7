package bind

import (
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/parser/ast"
)

// frame binds a frame. The default runs up to the row's last peer, which with no order is every row.
func (b *Binder) frame(f *ast.Frame, order []sortTerm) algebra.Frame {
	if f == nil {
		f = &ast.Frame{Range: true, To: ast.Bound{Kind: ast.CurrentRow}}
	}
	frame := algebra.Frame{Range: f.Range, From: b.distance(f, f.From, order), To: b.distance(f, f.To, order)}
	if frame.From == algebra.UnboundedFollowing || frame.To == algebra.UnboundedPreceding || frame.From > frame.To {
		fail(f, "the frame ends before it starts; put the earlier bound first")
	}
	if f.Range && len(order) == 0 {
		frame.From, frame.To = algebra.UnboundedPreceding, algebra.UnboundedFollowing
	}
	return frame
}

func (b *Binder) distance(f *ast.Frame, bound ast.Bound, order []sortTerm) int64 {
	switch bound.Kind {
	case ast.UnboundedPreceding:
		return algebra.UnboundedPreceding
	case ast.Preceding:
		return -b.frameOffset(f, bound.Offset, order)
	case ast.Following:
		return b.frameOffset(f, bound.Offset, order)
	case ast.UnboundedFollowing:
		return algebra.UnboundedFollowing
	}
	return 0
}

// frameOffset returns an offset in rows, or in the unit in which the order's key is stored. It converts a loose key to suit.
func (b *Binder) frameOffset(f *ast.Frame, offset ast.Expr, order []sortTerm) int64 {
	if !f.Range {
		return b.integer(offset, "an offset in ROWS", 0)
	}
	if len(order) != 1 {
		fail(f, "RANGE with an offset needs exactly one key in ORDER BY")
	}
	if b.constant(offset).Type.Kind.IsNumeric() {
		order[0].value = b.env.For(order[0].value, column.BigInt.Type())
	} else {
		order[0].value = b.env.For(order[0].value, column.TimestampOf(column.MaxFractionDigits))
	}
	key, unit := order[0].value.Type, int64(1)
	switch key.Kind {
	case column.TinyInt, column.SmallInt, column.Int, column.BigInt:
		return b.integer(offset, "an offset from "+key.String(), 0)
	case column.Date:
		unit = text.Day
	case column.Time, column.Timestamp, column.TimestampLTZ, column.Interval:
	default:
		fail(f, "RANGE with an offset needs an order by a whole number or a time, not %s; use ROWS, or CAST the key", key)
	}
	length := b.duration(offset)
	if length < 0 {
		fail(offset, "an offset cannot be negative; swap PRECEDING and FOLLOWING")
	}
	if length%unit != 0 {
		fail(offset, "an offset from a DATE must be whole days")
	}
	return length / unit
}
