package groupby

import (
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/state"
	"github.com/streamsql/streamsql/engine/tuple"
)

// groupTable holds the groups of one key group, or those that one worker met in one batch.
type groupTable struct {
	keys   state.Table
	groups *aggregate.Groups
	timers state.Timers
}

// entries counts the groups and their distinct values.
func (g *groupTable) entries() int { return g.keys.Len() + g.groups.DistinctValues() }

// size also counts the values that are kept whether or not they are distinct.
func (g *groupTable) size() int { return g.entries() + g.groups.BufferedValues() }

// pane splits a key of an aggregate over panes into the pane's start and the other columns.
func (g *groupTable) pane(id int32) (start int64, rest []byte) { return tuple.ReadInt(g.keys.Key(id)) }

func (g *groupTable) remove(ids []int32) {
	g.groups.Clear(ids)
	for _, id := range ids {
		g.keys.Remove(id)
		g.timers.Cancel(id)
	}
}

func (g *groupTable) reset() {
	g.keys.Reset()
	g.groups.Reset()
}

func (g *groupTable) DeclareState(s *state.Schema) {
	g.groups.Declare(s.Keys(&g.keys).With("expiry", &g.timers))
}
