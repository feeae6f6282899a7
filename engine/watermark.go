package engine

import (
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// greatest returns the greatest value that a program of one expression gives for a chunk.
func greatest(program *expr.Program, c *column.Chunk) int64 {
	program.Load(c)
	times := program.Eval(0, column.AllRows(c.Len))
	latest := int64(BeginningOfTime)
	for row, at := range times.Ints[:c.Len] {
		if at > latest && !times.IsNull(row) {
			latest = at
		}
	}
	return latest
}

// advance moves the watermark to where the batch leaves it: the least of the partitions
// that are neither idle nor ended. If there are none, nothing holds back the greatest.
func (in *InputStream) advance(now time.Time) {
	if in.partitions.ended {
		in.heldBy = ""
		in.end.Store(EndOfTime)
		return
	}
	if in.Watermark == nil {
		return
	}
	for part, latest := range in.maxima {
		p := &in.partitions.all[in.current.Partitions[part]]
		p.watermark = max(p.watermark, latest)
	}
	var at int64
	if holder := in.partitions.holder(); holder != nil {
		at, in.heldBy = holder.watermark, holder.Name
	} else {
		at, in.heldBy = in.idleWatermark(now), ""
	}
	in.end.Store(max(in.start, min(at, EndOfTime-1)))
}

func (in *InputStream) idleWatermark(now time.Time) int64 {
	if !in.partitions.idle {
		return BeginningOfTime // it has no partitions yet
	}
	at := in.partitions.greatestWatermark()
	if in.policy.IdleAdvance && at != BeginningOfTime {
		at += now.Sub(in.partitions.quietSince).Microseconds()
	}
	return max(at, in.peersAt)
}

// followPeers applies to whole inputs the rule for partitions, so that an idle input does
// not hold back a join or a union. It goes by the watermarks that the last batch left.
func (in *InputStream) followPeers() {
	active, idle := int64(EndOfTime), int64(BeginningOfTime)
	for _, peer := range in.peers {
		switch {
		case peer.partitions.ended:
		case peer.partitions.idle:
			idle = max(idle, peer.start)
		default:
			active = min(active, peer.start)
		}
	}
	in.peersAt = active
	if active == EndOfTime {
		in.peersAt = idle
	}
}
