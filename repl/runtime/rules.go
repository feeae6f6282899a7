package runtime

import (
	"slices"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/repl/runtime/restart"
)

// env returns what functions and types mean to the statement.
func (x *Execution) env() function.Env { return x.learnt.rules.Env(x.Settings.Env()) }

// chooseRules has a statement bound as the first release did, if it may belong to a job of that release. Only a bound
// statement shows which job it continues, so one that proves to be another's is bound again: see errCurrentRules.
func (x *Execution) chooseRules(st ast.Statement) {
	if k := x.keeping; k != nil && k.saved != nil {
		x.learnt.rules = &compat.Rules{Version: min(k.saved.Notes.Rules, compat.Current)}
	} else if c := x.checkpoints; c != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		x.learnt.rules = &compat.Rules{Version: restart.BindingRules(Digest(st), c.earlier, x.InScript)}
	}
}

// redeclared returns a table with the types that the statement's rules give its columns. One in memory keeps those that it has.
func (x *Execution) redeclared(o *Object) *Object {
	if x.checkpoints == nil || o.Table() == nil {
		return o
	}
	fields := bind.StoredFields(o.Table().Columns, x.env())
	if o.Rows != nil || len(fields) == 0 || column.RowOf(fields...).Equal(column.RowOf(o.Fields...)) {
		return o
	}
	return &Object{Kind: o.Kind, Name: o.Name, Declaration: o.Declaration, Fields: fields}
}

// warnOfRules tells the user, once, of each old behaviour that a pipeline keeps. It reports whether any has been told of so far.
func (x *Execution) warnOfRules(p *pipeline) bool {
	c := x.checkpoints
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, warning := range slices.Concat(x.learnt.rules.Warnings(), p.plan.Rules.Warnings()) {
		if !slices.Contains(c.warned, warning) {
			c.warned = append(c.warned, warning)
			x.Notef("Warning: an earlier release began a job in %s, which goes on as it was. %s", c.dir, warning)
		}
	}
	return len(c.warned) > 0
}
