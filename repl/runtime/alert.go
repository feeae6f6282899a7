package runtime

import (
	"slices"

	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/physical"
)

// bindAlert returns the output of CREATE ALERT. Its Table is the alert, which the job keeps up to date as it would a materialized view.
func (sc *Scope) bindAlert(b *bind.Binder, st *ast.CreateAlert) ([]Output, error) {
	old, ok, err := sc.rt.Catalog.admits(ast.AlertObject, st.Create)
	if !ok {
		return nil, err
	}
	sc.wantsKeys = true
	q, err := b.Query(st.Query)
	if err != nil {
		return nil, err
	} else if err := CheckDistinct(q.Names, st.Name); err != nil {
		return nil, err
	}
	o := &Object{Kind: ast.AlertObject, Name: st.Name.Name, Declaration: st, Fields: q.Fields(), create: st.Create}
	var replaces *alert.Alert
	if old != nil {
		replaces = old.Alert
	}
	if err := firstUnset(xslices.Filter(st.Options, alertNeeds)); err != nil {
		return nil, err
	}
	definition := alert.Definition{Name: o.Name, For: st.For, Options: AllGiven(st.Options), Columns: o.Fields, Brief: sc.Interactive}
	if o.Alert, err = alert.New(sc.ConnectorEnv(), definition, replaces); err != nil {
		return nil, WithSpan(err, st.Name.Span, st.Options...)
	}
	q.Order = nil
	out := outputTo(o.Alert.Writer(), o.Alert.Place(), q, st.Name.Span, false)
	out.Table, out.creates = o, true
	out.vet = func(planned physical.Output) error { return sc.vetAlert(st, planned) }
	return []Output{out}, nil
}

// alertNeeds reports whether an alert reads an option even in a test, where it posts nothing.
func alertNeeds(o ast.Option) bool { return alert.IsText(o.Key) }

// vetAlert refuses a result that cannot be an alert's.
func (sc *Scope) vetAlert(st *ast.CreateAlert, planned physical.Output) error {
	switch {
	case len(planned.Keys) == 0:
		return st.Name.Errorf("each key of an alert's result is one alert, and this result has no key; " +
			"use GROUP BY and select all that it groups by, or use SELECT DISTINCT to make each row an alert")
	case planned.Finite && st.For > 0 && !sc.once():
		return st.Name.Errorf("this alert's input ends, so no row can stay for the time after FOR; read a stream, as with tail('path'), or leave FOR out")
	}
	return nil
}

// alertWarnings says why the alert that a pipeline feeds, if any, may never resolve.
func (p *pipeline) alertWarnings() []string {
	st, isAlert := p.statement.(*ast.CreateAlert)
	if !isAlert || p.scope.once() {
		return nil
	}
	forgetsNothing := func(n *physical.Node) bool {
		_, groups := n.Op.(physical.Aggregate)
		return groups && n.Updating && !n.Parents[0].Updating
	}
	const remedy = "; to look at recent rows only, add a filter such as ts > NOW() - INTERVAL '5' MINUTE."
	switch planned, name := p.plan.Outputs[0], "The alert "+st.Name.Name; {
	case planned.Finite:
		return []string{name + " reads input that ends, so it checks once and never resolves; tail('path') follows a file."}
	case !planned.Updating:
		return []string{name + " fires once for each row and never resolves, since no row leaves its result" + remedy}
	case !p.plan.WaitsForTime && slices.ContainsFunc(p.plan.Nodes(), forgetsNothing):
		return []string{name + " aggregates all rows since the start, so it may never resolve" + remedy}
	}
	return nil
}

// JobOf returns the latest job that has kept an alert or a materialized view up to date, or nil if it needed none in the background.
func (rt *Runtime) JobOf(o *Object) *Job {
	for _, j := range slices.Backward(rt.Jobs()) {
		if j.view == o {
			return j
		}
	}
	return nil
}
