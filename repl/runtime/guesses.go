package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/physical"
)

// A table's inferred columns are a guess, which the statement refines. This file has what one attempt learns for the next.

// askedField is a field that the statement names, and that a table's sample lacks.
type askedField struct {
	*connectors.Asked
	table, hint string
}

// ask reports whether any of some fields has not been asked for yet.
func (l *lessons) ask(lacks []bind.Lack) (fresh bool) {
	for _, lack := range lacks {
		if !slices.ContainsFunc(l.asked, func(a askedField) bool { return a.table == lack.Table && slices.Equal(a.Path, lack.Path) }) {
			l.asked, fresh = append(l.asked, askedField{&connectors.Asked{Path: lack.Path}, lack.Table, lack.Hint}), true
		}
	}
	return fresh
}

// needs returns what the attempts so far have shown that each table needs.
func (l *lessons) needs() map[string]connectors.Needs {
	all := map[string]connectors.Needs{}
	add := func(table string, change func(*connectors.Needs)) {
		needs := all[table]
		change(&needs)
		all[table] = needs
	}
	for _, m := range l.widened {
		add(m.Table, func(n *connectors.Needs) {
			if m.Wider.IsRest() {
				n.AllFields = true
			} else {
				n.Widened = append(n.Widened, m.Wider)
			}
		})
	}
	for _, a := range l.asked {
		add(a.table, func(n *connectors.Needs) { n.Fields = append(n.Fields, a.Asked) })
	}
	return all
}

// checkRoom asks for another attempt if the pipeline's columns must leave more room for what their samples did not show.
func (p *pipeline) checkRoom() error {
	sc, l := p.scope, &p.scope.learnt
	guessesFinite := sc.readsAny(func(t engine.TableInfo) bool { return t.Finite && t.Guess == engine.Provisional })
	cannotRestart := !p.finite() || p.showsRowsEarly()
	if !l.open && guessesFinite && cannotRestart {
		return errOpenTypes
	}
	takesRest := len(p.outputs) == 1 && p.outputs[0].takesRest && sc.readsAny(func(t engine.TableInfo) bool { return t.Guess == engine.Open })
	if l.rest == restUnasked && takesRest && p.outputs[0].mayGainFields() {
		return errCarryRest
	}
	return nil
}

// showsRowsEarly reports whether a finite pipeline's rows reach the user, or another system, before its input has ended.
func (p *pipeline) showsRowsEarly() bool {
	for i, o := range p.outputs {
		if o.isResult && showsAsItComes(p.plan.Outputs[i]) || o.Table != nil && !o.creates && !o.inMemory() {
			return true
		}
	}
	return false
}

// mayGainFields reports whether a record's new field would belong in the output.
func (o Output) mayGainFields() bool {
	var holdsRow func(column.Field) bool
	holdsRow = func(f column.Field) bool {
		return f.Type.Kind == column.Row || slices.ContainsFunc(f.Type.Fields, holdsRow)
	}
	return len(o.query.AllFieldsOf) > 0 || slices.ContainsFunc(o.query.Fields(), holdsRow)
}

// startsAgainForFields reports whether a new field should start a finite statement again. If the
// output is a result whose rows are printed as they come, its first rows are then held back.
func (sc *Scope) startsAgainForFields(o Output, planned physical.Output, checkpointed bool) bool {
	return planned.Finite && sc.learnt.rest != restCarried && slices.ContainsFunc(o.query.AllFieldsOf, sc.isUnsurveyed) && (!checkpointed || !o.isResult)
}

func (sc *Scope) isUnsurveyed(table string) bool { return !sc.Inference.Needs[table].AllFields }

// unseenFields returns a clause for each field that the statement names, and that no record has had.
func (x *Execution) unseenFields() (clauses []string) {
	for _, a := range x.learnt.asked {
		if a.Pending && !a.Seen.Load() {
			name := xslices.Join(a.Path, ".", column.QuoteName)
			clause := fmt.Sprintf("no record of %s has had %s yet", a.table, name)
			if a.hint != "" {
				clause += " (" + strings.TrimPrefix(a.hint, "; ") + ")"
			}
			clauses = append(clauses, x.redact(clause))
		}
	}
	return clauses
}

// noteUnseen tells a user who has no status line of those fields.
func (x *Execution) noteUnseen(st ast.Statement) {
	if !x.Display.IsTerminal() || !x.rt.waitsFor(st) {
		for _, clause := range x.unseenFields() {
			x.Notef("%s", clause+"; it is NULL until one does")
		}
	}
}

// noteRawLines says so if a stream is read as lines of text, although a later record might have had a field named line.
func (x *Execution) noteRawLines() {
	if lacks := x.learnt.lineLacks; x.learnt.rawSource.Source != nil && len(lacks) == 1 && lacks[0].Sparse && !lacks[0].Finite {
		x.Notef("%s: no record so far has a field named line, so line is each whole line; to wait for the field, give format => 'json' or 'logfmt'", x.redact(lacks[0].Table))
	}
}
