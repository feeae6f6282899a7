package join

import (
	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/tuple"
)

// residual is what is left of a join's condition once the keys match, for one worker.
type residual struct {
	program  *expr.Program // the residual, and then the condition's branch if it has one
	reads    []int
	isRandom bool // whether it draws random numbers

	encoder       tuple.Encoder
	valid, passed []int32
}

// newResidual returns nil if every pair passes.
func newResidual(c *condition) *residual {
	if c.residual == nil {
		return nil
	}
	exprs := []*expr.Expr{c.residual}
	if c.branch != nil {
		exprs = append(exprs, c.branch)
	}
	return &residual{program: expr.Compile(exprs...), reads: c.residual.Columns(), isRandom: c.residual.Volatility() == expr.PerRow}
}

// apply keeps the candidates that meet the condition. Random numbers are seeded
// by each pair's values, because the order of pairs differs after a restart.
func (r *residual) apply(p *pairer) (err error) {
	for _, i := range r.reads {
		p.gather(i)
	}
	all := column.AllRows(p.out.Len)
	if r.passed = r.passed[:0]; r.isRandom {
		p.gatherAll()
		for i, pair := range r.encoder.Encode(p.out.Columns, all) {
			if err := r.evaluate(p, all[i:i+1], xxh3.Hash(pair)); err != nil {
				return err
			}
		}
	} else {
		err = r.evaluate(p, all, 0)
	}
	p.keep(r.passed)
	return err
}

// evaluate appends to r.passed.
func (r *residual) evaluate(p *pairer, places []int32, seed uint64) (err error) {
	r.program.Seed(p.b.Time.UnixMicro(), p.b.Seed, seed)
	r.program.Load(&p.out)
	if places = r.program.Select(0, places); len(r.program.Faults()) > 0 {
		p.gatherAll() // for the report
		if places, err = operator.RejectFaults(p.b, r.program, &p.out, places, &r.valid); err != nil {
			return err
		}
	}
	if !p.hasBranches {
		r.passed = append(r.passed, places...)
		return nil
	}
	branches := r.program.Eval(1, places).Ints
	for _, i := range places {
		if branches[i] == int64(p.candidates.paths[i]) {
			r.passed = append(r.passed, i)
		}
	}
	return nil
}
