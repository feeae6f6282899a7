package join

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// untimed is the time of a row that expires only when the other side has ended.
const untimed = engine.EndOfTime - 1

// timeOf returns the time that a horizon must pass for a row to expire.
func (t *table) timeOf(id int32) int64 {
	switch {
	case t.hasTTL:
		return t.times[id]
	case !t.hasTime:
		return untimed
	}
	if page := t.columns[t.time].pageOf(id); !page.isNull(id) {
		return page.words.at(id)
	}
	return engine.BeginningOfTime // it can match nothing
}

// isExpired is the same test for a row of a chunk, which has just come.
func (t *table) isExpired(c *column.Chunk, row int, horizon int64) bool {
	if !t.hasTime {
		return untimed < horizon
	}
	if times := c.Columns[t.time]; !times.IsNull(row) {
		return times.Ints[row] < horizon
	}
	return engine.BeginningOfTime < horizon
}

// noteEarliest sets t.earliest from a page on.
func (t *table) noteEarliest(from int) {
	for page := from; page < t.pages; page++ {
		switch earliest := &t.earliest[page]; {
		case t.hasTTL:
			*earliest = slices.Min(t.times[page<<pageBits : min((page+1)<<pageBits, int(t.end))])
		case !t.hasTime:
			*earliest = untimed
		case t.columns[t.time].pages[page].nulls != nil:
			*earliest = engine.BeginningOfTime
		default:
			*earliest = t.columns[t.time].pages[page].words.least
		}
	}
}

func (t *table) mayExpire(horizon int64) bool {
	return horizon > engine.BeginningOfTime && slices.ContainsFunc(t.earliest, func(at int64) bool { return at < horizon })
}

// expiring returns, in the memory of dst, a page's live rows that are behind a horizon. The caller must remove them.
func (t *table) expiring(dst []int32, page int, horizon int64) []int32 {
	if dst = dst[:0]; t.earliest[page] >= horizon {
		return dst
	}
	earliest, ids := int64(engine.EndOfTime), appendMembers(dst, t.live, int32(page<<pageBits), int32((page+1)<<pageBits))
	dst = ids[:0]
	for _, id := range ids {
		if at := t.timeOf(id); at < horizon {
			dst = append(dst, id)
		} else {
			earliest = min(earliest, at)
		}
	}
	t.earliest[page] = earliest
	return dst
}
