package expr

import "github.com/streamsql/streamsql/engine/column"

// node is an expression as one Program evaluates it.
type node struct {
	*Expr
	*scratch
	args   []*node
	kernel Kernel
	fresh  bool // nothing is computed yet for this chunk

	root      bool // its value leaves the program
	shared    bool // a common subexpression, whose parents may each ask for different rows
	transient bool // other nodes use its scratch too, so its value lasts for one term of a long chain

	soleColumn int
	cache      *dictionaryCache // made when soleColumn first has a dictionary
	indexes    []*termIndex     // of a long chain, in the order of its terms
}

// scratch is the memory that evaluating a node needs.
type scratch struct {
	out  *column.Vector
	done []bool // for a shared node, which rows of out are computed

	values                      []*column.Vector
	missing, unmatched, matched []int32
	selected                    []int32
	flags                       []bool
}

func (p *Program) eval(n *node, rows []int32) *column.Vector {
	switch n.Op {
	case Column:
		return p.in.Columns[n.Index]
	case Literal:
		return p.broadcast(n, rows)
	}
	if rows = n.uncomputed(rows, p.in.Len); len(rows) > 0 && !p.computeByDictionary(n, rows) {
		p.compute(n, rows)
	}
	return n.out
}

func (p *Program) compute(n *node, rows []int32) {
	if len(rows) == 0 {
		return
	}
	n.out.Dictionary = nil
	switch n.Op {
	case Call:
		p.call(n, rows)
	case And, Or:
		p.andOr(n, rows)
	case Case:
		p.caseWhen(n, rows)
	case Coalesce:
		p.coalesce(n, rows)
	}
}

// broadcast returns a literal as a vector, so that kernels need no case for constants.
// It may be longer than the chunk.
func (p *Program) broadcast(n *node, rows []int32) *column.Vector {
	length := p.in.Len
	if len(p.zeros) < length {
		p.zeros = make([]int32, length)
	}
	switch {
	case n.transient:
		n.out.Reset(length)
		n.out.Scatter(rows, n.Value, p.zeros[:len(rows)])
	case n.out.Len >= length:
	case n.root:
		n.out.Gather(n.Value, p.zeros[:length])
	default:
		n.out.Borrow(n.Value, p.zeros[:length])
	}
	return n.out
}

// uncomputed returns those of rows that are still to be computed.
func (n *node) uncomputed(rows []int32, length int) []int32 {
	if n.fresh || n.transient {
		n.fresh = false
		n.out.Reset(length)
		if n.shared {
			n.done = column.Resized(n.done, length)
			clear(n.done)
		}
	}
	if !n.shared {
		return rows
	}
	n.missing = column.Where(n.missing, rows, n.done, false)
	for _, row := range n.missing {
		n.done[row] = true
	}
	return n.missing
}

func (p *Program) call(n *node, rows []int32) {
	n.values = n.values[:0]
	for _, arg := range n.args {
		n.values = append(n.values, p.eval(arg, rows))
	}
	if !n.Impl.SeesNulls {
		rows = n.propagateNulls(rows)
	}
	c := &p.context
	before := len(c.faults)
	c.args = n.Args
	n.kernel(c, n.values, rows, n.out)
	for _, fault := range c.faults[before:] {
		n.out.SetNull(int(fault.Row))
	}
	if n.Lenient {
		c.faults = c.faults[:before]
	}
}

// propagateNulls makes the rows with a NULL argument NULL, and returns the others.
func (n *node) propagateNulls(rows []int32) []int32 {
	for _, v := range n.values {
		if len(v.Nulls) == 0 {
			continue
		}
		rows = n.partition(rows, v.Nulls, true)
		n.out.SetNulls(n.matched)
	}
	return rows
}

// andOr evaluates AND or OR with short circuits: later arguments skip the rows that an earlier one has decided.
func (p *Program) andOr(n *node, rows []int32) {
	deciding, out := n.Op == Or, n.out
	for _, row := range rows {
		out.Bools[row] = !deciding
	}
	p.eachTerm(n, rows, func(term int, rows []int32) []int32 {
		flags, nulls := n.boolsOr(p.eval(n.args[term], rows), rows, !deciding)
		out.SetNulls(nulls)
		rows = n.partition(rows, flags, deciding)
		for _, row := range n.matched {
			out.Bools[row] = deciding
		}
		if len(out.Nulls) > 0 {
			for _, row := range n.matched {
				out.Nulls[row] = false
			}
		}
		return rows
	})
}

func (p *Program) caseWhen(n *node, rows []int32) {
	rows = p.eachTerm(n, rows, func(term int, rows []int32) []int32 {
		condition, _ := n.boolsOr(p.eval(n.args[2*term], rows), rows, false)
		if rows = n.partition(rows, condition, true); len(n.matched) > 0 {
			n.out.Scatter(n.matched, p.eval(n.args[2*term+1], n.matched), n.matched)
		}
		return rows
	})
	n.out.Scatter(rows, p.eval(n.args[len(n.args)-1], rows), rows)
}

func (p *Program) coalesce(n *node, rows []int32) {
	for _, arg := range n.args {
		v := p.eval(arg, rows)
		if len(v.Nulls) == 0 {
			n.out.Scatter(rows, v, rows)
			return
		}
		rows = n.partition(rows, v.Nulls, false)
		n.out.Scatter(n.matched, v, n.matched)
	}
	n.out.SetNulls(rows)
}

// boolsOr returns the values of a BOOLEAN with other in place of each NULL, and also which of rows were NULL.
func (n *node) boolsOr(v *column.Vector, rows []int32, other bool) (flags []bool, nulls []int32) {
	if len(v.Nulls) == 0 {
		return v.Bools, nil
	}
	n.flags, n.matched = append(n.flags[:0], v.Bools...), column.Where(n.matched, rows, v.Nulls, true)
	for _, row := range n.matched {
		n.flags[row] = other
	}
	return n.flags, n.matched
}

// partition puts the rows whose flag equals value in n.matched, and returns the rest.
func (n *node) partition(rows []int32, flags []bool, value bool) []int32 {
	n.matched = column.Where(n.matched, rows, flags, value)
	n.unmatched = column.Where(n.unmatched, rows, flags, !value)
	return n.unmatched
}

func (p *Program) selectTrue(n *node, rows []int32) []int32 {
	if n.Op == And { // NULL rules a row out as FALSE does, so each term sees fewer rows
		rows = p.eachTerm(n, rows, func(term int, rows []int32) []int32 { return p.selectTrue(n.args[term], rows) })
		if n.indexes != nil { // rows may be in an index's memory, which evaluating n would overwrite
			n.selected = append(n.selected[:0], rows...)
			return n.selected
		}
		return rows
	}
	n.selected = p.eval(n, rows).True(n.selected, rows)
	return n.selected
}
