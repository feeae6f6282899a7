package timeline

import (
	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// number computes, for a piece, a call that depends on nothing but the order of the rows.
func number(shard *overState, call OverCall, p piece, out *column.Vector) {
	var peers span
	rows := p.s.kept.to
	for ordinal, row := p.from, p.row; ordinal < p.to; ordinal, row = ordinal+1, row+1 {
		switch {
		case peers.holds(ordinal) || call.Kind == algebra.RowNumber || call.Kind == algebra.Ntile:
		case ordinal == p.from:
			peers = p.s.peers(ordinal)
		default:
			peers = span{ordinal, p.s.peersEnd(ordinal)}
		}
		switch call.Kind {
		case algebra.RowNumber:
			out.Ints[row] = ordinal + 1
		case algebra.Rank:
			out.Ints[row] = peers.from + 1
		case algebra.DenseRank:
			shard.ranks = state.Grown(shard.ranks, shard.keys.IDs())
			out.Ints[row] = shard.ranks[p.s.key].moveTo(p.s, peers.to)
		case algebra.Ntile:
			out.Ints[row] = bucket(ordinal, rows, call.N)
		case algebra.PercentRank:
			out.Floats[row] = float64(peers.from) / float64(max(rows-1, 1))
		case algebra.CumeDist:
			out.Floats[row] = float64(peers.to) / float64(rows)
		}
	}
}

// bucket returns which of n buckets an ordinal is in, where the first ones take the rows left over.
func bucket(ordinal, rows, n int64) int64 {
	size, larger := rows/n, rows%n
	if ordinal < larger*(size+1) {
		return ordinal/(size+1) + 1
	}
	return (ordinal-larger)/size + 1
}

// denseRank caches a key's DENSE_RANK: the number of peer groups before end, which is the boundary of a group.
type denseRank struct{ end, groups int64 }

// moveTo returns the number of groups up to an ordinal at which one ends.
func (d *denseRank) moveTo(s *rowRange, end int64) int64 {
	d.retreat(s, end)
	for d.end < end {
		d.end, d.groups = s.peers(d.end).to, d.groups+1
	}
	return d.groups
}

// retreat leaves out the groups that end after an ordinal.
func (d *denseRank) retreat(s *rowRange, ordinal int64) {
	for d.end > ordinal {
		d.end, d.groups = s.peers(d.end-1).from, d.groups-1
	}
}
