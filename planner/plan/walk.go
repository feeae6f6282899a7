package plan

import (
	"iter"

	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Nodes yields n and every node upstream of it, readers first and a shared node once.
func Nodes(n Node) iter.Seq[Node] { return xslices.PreOrder(n, Node.Inputs) }

// Survey returns the roots and every node upstream of them, each once and after its inputs. uses counts
// each node's readers, plus one for each time that it is given as a root.
func Survey(roots ...Node) (nodes []Node, uses map[Node]int) {
	nodes, uses = xslices.PostOrder(roots, Node.Inputs), map[Node]int{}
	for _, inputs := range append(xslices.Map(nodes, Node.Inputs), roots) {
		for _, input := range inputs {
			uses[input]++
		}
	}
	return nodes, uses
}

// Rewrite returns n with f applied to each node, inputs first and to a shared node once.
func Rewrite(n Node, f func(Node) Node) Node {
	done := map[Node]Node{}
	var rewrite func(Node) Node
	rewrite = func(n Node) Node {
		if done[n] == nil {
			done[n] = f(MapInputs(n, rewrite))
		}
		return done[n]
	}
	return rewrite(n)
}

// DependsOnTiming reports whether a node reads the clock, a watermark, or a table as it is at some moment.
func DependsOnTiming(n Node) bool {
	join, temporal := n.(*TemporalJoin)
	timed := temporal && !join.IsAsOf()
	MapExprs(n, func(e *expr.Expr) *expr.Expr {
		timed = timed || e.Volatility() != expr.Immutable
		return e
	})
	if scan, ok := n.(*Scan); ok {
		timed = timed || scan.Table.IsLookup() || scan.Table.Time.Volatility() != expr.Immutable
	}
	return timed
}
