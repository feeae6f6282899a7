package expr

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Program evaluates a list of expressions over one chunk after another, for one worker.
// Equal subexpressions are computed once a row, and a branch not taken is not computed.
type Program struct {
	context Context
	random  *rand.PCG
	roots   []*node
	nodes   []*node // those that are not transient
	in      *column.Chunk
	zeros   []int32 // selects a literal's one row, again and again
	// fillingCache is set while a dictionaryCache is being filled.
	fillingCache bool
}

// Compile returns a program for the expressions. Eval and Select refer to them by index.
func Compile(exprs ...*Expr) *Program {
	p := &Program{random: rand.NewPCG(0, 0)}
	p.context.Rand = rand.New(p.random)
	var ids Identities
	compiled := map[int]*node{}
	var compile func(*Expr) *node
	compile = func(e *Expr) *node {
		if n, ok := compiled[ids.Of(e)]; ok {
			n.shared = true
			return n
		}
		n, args := &node{Expr: e}, e.Args
		if e.Op == Call {
			n.kernel, args = e.Impl.New(), args[:len(args)-e.Impl.BoundArgs]
		}
		n.args = xslices.Map(args, compile)
		n.findSoleColumn()
		n.indexTerms()
		compiled[ids.Of(e)] = n
		p.nodes = append(p.nodes, n)
		return n
	}
	p.roots = xslices.Map(exprs, compile)
	for _, n := range p.roots {
		n.root = true
	}
	p.nodes = allotScratch(p.nodes)
	return p
}

// Seed sets what NOW() returns and what RAND() draws from.
func (p *Program) Seed(now int64, seed1, seed2 uint64) {
	p.context.Now = now
	p.random.Seed(seed1, seed2)
}

// Load sets the chunk to evaluate. Vectors returned for the previous chunk become invalid.
func (p *Program) Load(in *column.Chunk) {
	p.in = in
	p.context.Arena.Reset()
	p.context.faults, p.context.elementBytes = p.context.faults[:0], 0
	for _, n := range p.nodes {
		n.fresh = true
	}
}

// Eval returns a vector, at least as long as the chunk, that holds the values of expression i at the given rows. rows must be in
// ascending order. Callers must not change the vector, and may ask for each expression only once for each chunk.
func (p *Program) Eval(i int, rows []int32) *column.Vector { return p.eval(p.roots[i], rows) }

// Select returns those of rows for which expression i is TRUE.
func (p *Program) Select(i int, rows []int32) []int32 { return p.selectTrue(p.roots[i], rows) }

// Faults returns the first fault of each row that had one since Load, in the order of
// the rows. Evaluation goes on with NULL in place of the missing value.
func (p *Program) Faults() []Fault {
	faults := p.context.faults
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Row, b.Row) })
	p.context.faults = slices.CompactFunc(faults, func(a, b Fault) bool { return a.Row == b.Row })
	return p.context.faults
}
