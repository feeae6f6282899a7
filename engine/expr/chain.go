package expr

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
)

// A chain is an AND, an OR or a CASE. Its terms are its conditions, which a row meets in turn until one decides it.
// A long chain has at least longChain terms. They take turns with one set of vectors, and may be indexed.
const longChain = 48

// terms returns the number of n's terms, which is zero unless it is a chain.
func (n *node) terms() int {
	switch n.Op {
	case And, Or:
		return len(n.args)
	case Case:
		return len(n.args) / 2
	}
	return 0
}

// applyTerm evaluates one term of a chain, and returns those of rows that it leaves undecided.
type applyTerm func(term int, rows []int32) []int32

// eachTerm applies the terms of a chain in order, and returns the rows that none has decided.
func (p *Program) eachTerm(n *node, rows []int32, apply applyTerm) []int32 {
	indexes := n.indexes
	for term := 0; term < n.terms() && len(rows) > 0; {
		if len(indexes) > 0 && indexes[0].first == term {
			rows, term, indexes = indexes[0].apply(p, rows, apply), indexes[0].end, indexes[1:]
		} else {
			rows, term = apply(term, rows), term+1
		}
	}
	return rows
}

// allotScratch gives scratch space to nodes, which come after their arguments. It returns those that have their own.
func allotScratch(nodes []*node) []*node {
	for _, n := range slices.Backward(nodes) {
		if n.Op != Literal || n.root {
			n.ownScratch()
		}
		if n.terms() >= longChain && !n.transient {
			(&scratchStack{byType: map[string]*scratchList{}}).lendToArgs(n)
		} else if !n.transient {
			for _, arg := range n.args {
				arg.ownScratch()
			}
		}
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n.transient || n.Op == Literal })
}

func (n *node) ownScratch() {
	if n.scratch == nil {
		n.scratch = &scratch{out: column.NewVector(n.Type, 0)}
	}
}

// scratchStack lends scratch space to the nodes within one long chain, as a compiler allots registers.
type scratchStack struct {
	byType map[string]*scratchList
	lent   []*scratchList // where each scratch that is in use came from
}

type scratchList struct {
	all  []*scratch
	used int
}

// lendToArgs makes transient all that only n reads. A chain is done with each argument before it evaluates the next.
func (s *scratchStack) lendToArgs(n *node) {
	for i, arg := range n.args {
		before := len(s.lent)
		switch {
		case arg.Op == Literal && len(arg.Type.Fields) == 0:
			n.args[i] = &node{Expr: arg.Expr, transient: true, scratch: s.lend(arg.Type)}
		case arg.Op == Literal || arg.Op == Column || arg.shared:
			arg.ownScratch()
		default:
			arg.transient, arg.scratch, arg.soleColumn = true, s.lend(arg.Type), notOneColumn
			s.lendToArgs(arg)
		}
		if n.terms() > 0 {
			s.takeBack(before)
		}
	}
}

func (s *scratchStack) lend(t column.Type) *scratch {
	list := s.byType[t.Key()]
	if list == nil {
		list = new(scratchList)
		s.byType[t.Key()] = list
	}
	if list.used == len(list.all) {
		list.all = append(list.all, &scratch{out: column.NewVector(t, 0)})
	}
	list.used, s.lent = list.used+1, append(s.lent, list)
	return list.all[list.used-1]
}

// takeBack frees all but the first few that were lent.
func (s *scratchStack) takeBack(keep int) {
	for _, list := range s.lent[keep:] {
		list.used--
	}
	s.lent = s.lent[:keep]
}
