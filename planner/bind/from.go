package bind

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/plan"
)

// from binds an item of FROM. lateral is outer plus the items to the left, which only UNNEST and LATERAL may read.
func (b *Binder) from(item ast.From, outer, lateral *scope) relation {
	b.countStep(item)
	switch item := item.(type) {
	case *ast.Table:
		if item.Options != nil {
			return b.overridden(item, outer)
		}
		return b.namedTable(item.Name, outer)
	case *ast.Path:
		return b.path(item)
	case *ast.TableFunc:
		name := strings.ToLower(item.Name.Name)
		if _, ok := windowParameters[name]; ok {
			return b.windowTable(item, name, outer, lateral)
		}
		if isSeries(name) {
			return b.series(item, name, lateral)
		}
		return b.readFiles(item, name)
	case *ast.Unnest:
		return b.unnest(item, lateral)
	case *ast.Derived:
		if item.Lateral {
			return b.query(item.Query, lateral).asTable()
		}
		return b.query(item.Query, outer).asTable()
	case *ast.Aliased:
		if r, ok := b.scalarTable(item, lateral); ok {
			return aliased(item, r)
		}
		return aliased(item, b.from(item.Input, outer, lateral))
	case *ast.Join:
		return b.join(item, outer, lateral)
	case *ast.Sample:
		return b.sample(item, b.from(item.Input, outer, lateral))
	case *ast.Pivot:
		return b.pivot(item, b.from(item.Input, outer, lateral), outer)
	case *ast.Unpivot:
		return b.unpivot(item, b.from(item.Input, outer, lateral), outer)
	case *ast.Summarize:
		return b.summarize(item, b.from(item.Input, outer, lateral))
	case *ast.Match:
		return b.match(item, b.from(item.Input, outer, lateral))
	}
	fail(item, "FOR SYSTEM_TIME AS OF belongs on the right side of a JOIN or a LEFT JOIN")
	return relation{}
}

// aliased renames r. The one column of UNNEST(list) AS x is called x too. That of a series keeps its name, and also answers to x.
func aliased(a *ast.Aliased, r relation) relation {
	names := a.Columns
	if u, ok := a.Input.(*ast.Unnest); ok && len(names) == 0 && len(u.Args) == 1 && r.columns[0].name == defaultName(0) {
		names = []ast.Ident{a.Alias}
	}
	if f, ok := a.Input.(*ast.TableFunc); ok && len(names) == 0 && isSeries(strings.ToLower(f.Name.Name)) {
		r.columns = append(slices.Clip(r.columns), binding{name: a.Alias.Name, value: r.columns[0].value, hidden: true})
	}
	return r.named(a.Alias.Name).withNames(names)
}

// namedTable binds a CTE, a view, a table or stdin, in that order of preference.
func (b *Binder) namedTable(name ast.Ident, outer *scope) relation {
	c, ctes := outer.findCTE(name.Name)
	if c != nil {
		return b.withFreshIDs(c.relation).named(c.name)
	}
	r := b.relation(name)
	switch {
	case r == nil && strings.EqualFold(name.Name, "stdin"):
		return b.tableFunction(&ast.TableFunc{Span: name.Span, Name: name}, "stdin")
	case r == nil:
		b.failUnknownTable(name, ctes)
	case r.View != nil:
		return b.view(name, r)
	}
	if b.tables[r.Name] == nil {
		b.tables[r.Name] = b.declare(r)
	}
	return b.scan(b.tables[r.Name])
}

// overridden binds a table with an OPTIONS hint. Uses with equal hints share one scan.
func (b *Binder) overridden(t *ast.Table, outer *scope) relation {
	if c, _ := outer.findCTE(t.Name.Name); c != nil {
		fail(t, "OPTIONS apply to a table with a connector, and %s is a subquery", c.name)
	}
	key := SourceCall{Name: "table " + t.Name.Name, Options: t.Options}.key()
	if b.tables[key] == nil {
		r, err := b.catalog.Overridden(t.Name.Name, t.Options)
		check(t, err)
		if r == nil {
			b.failUnknownTable(t.Name, nil)
		}
		b.tables[key] = b.declare(r)
	}
	return b.scan(b.tables[key])
}

// relation returns the catalog's table or view of a name, or nil.
func (b *Binder) relation(name ast.Ident) *Relation {
	r, ok := b.relations[name.Name]
	if !ok {
		var err error
		r, err = b.catalog.Relation(name.Name)
		check(name, err)
		b.relations[name.Name] = r
	}
	return r
}

func (b *Binder) failUnknownTable(name ast.Ident, ctes []string) {
	names, _ := b.catalog.Names()
	advice := cmp.Or(suggestName(name.Name, slices.Concat(ctes, names)), "; create it, or read a file with FROM 'path'")
	if strings.ContainsAny(name.Name, "./") {
		advice = "; a file's path goes in single quotes"
	}
	fail(name, "there is no table %q%s", name.Name, advice)
}

func (b *Binder) view(at ast.Node, r *Relation) relation {
	defer b.expand(at, "view "+r.Name)()
	defer b.useEnvOf(r)()
	return b.query(r.View.Query, nil).withNames(r.View.Columns).named(r.Name)
}

// useEnvOf binds under a relation's own Env, if it has one, until restore is called.
func (b *Binder) useEnvOf(r *Relation) (restore func()) {
	outer := b.env
	b.env = *cmp.Or(r.Env, &outer)
	return func() { b.env = outer }
}

// unnest binds UNNEST over a single row, which a join then replaces by the rows to its left.
func (b *Binder) unnest(u *ast.Unnest, lateral *scope) relation {
	lists := b.exprs(u.Args, &scope{outer: lateral, clause: "UNNEST", allowed: subqueries})
	node := &plan.Unnest{Input: b.joinSubqueries(singleRow(), lists...)}
	var outputs []plan.Column
	for i, list := range lists {
		list = b.env.For(list, column.ArrayOf(column.Variant.Type()))
		columns := xslices.Map(unnestedFields(u.Args[i], list, i), func(f column.Field) plan.Column { return b.ids.New(f.Name, f.Type) })
		node.Lists, outputs = append(node.Lists, plan.List{Expr: list, Outputs: columns}), append(outputs, columns...)
	}
	if u.Ordinality {
		node.Ordinality = b.ids.New("ordinality", column.Int.Type())
		outputs = append(outputs, node.Ordinality)
	}
	return relation{node: node, columns: xslices.Map(outputs, bindingOf)}
}

// unnestedFields returns the columns that the i'th list of an UNNEST yields.
func unnestedFields(at ast.Node, list *expr.Expr, i int) []column.Field {
	switch t := list.Type; {
	case t.Kind == column.Map:
		return []column.Field{{Name: "key", Type: t.Fields[0].Type}, {Name: "value", Type: t.Fields[1].Type}}
	case t.Kind != column.Array:
		fail(at, "UNNEST needs an ARRAY or a MAP, and this is %s; SPLIT makes an ARRAY of text", t)
	case t.Fields[0].Type.Kind == column.Row:
		return t.Fields[0].Type.Fields
	}
	return []column.Field{{Name: defaultName(i), Type: list.Type.Fields[0].Type}}
}

// defaultName returns what Flink calls a column of VALUES or UNNEST.
func defaultName(i int) string { return "EXPR$" + strconv.Itoa(i) }
