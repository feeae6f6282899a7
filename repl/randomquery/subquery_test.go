package randomquery

// scalarSubquery returns one that has at most one row.
func (g *generator) scalarSubquery(s scope, k kind) scalar {
	var r relation
	if want := []field{{kind: k}}; g.chance(70) {
		r = g.project(s, g.aggregate(s, g.where(s, g.from(s)), grouping{}, k), want)
	} else {
		r = g.limit(g.selection(s, want), 1)
	}
	return scalar{r.nested(), k, func() value {
		if rows := r.rows(); len(rows) > 0 {
			return rows[0][0]
		}
		return nil
	}}
}

// subqueryCondition returns [NOT] EXISTS or [NOT] IN.
func (g *generator) subqueryCondition(s scope) scalar {
	k, inner := g.kind(), s.inner()
	if g.chance(25) {
		inner.outer = nil
	}
	r := g.query(inner, []field{{kind: k}})
	if g.chance(50) {
		exists := scalar{"EXISTS " + r.nested(), boolean, func() value { return len(r.rows()) > 0 }}
		return pick(g, exists, not(exists))
	}
	needle := g.scalar(s.flat(), k, 1)
	found := func() value { return among(needle.eval(), mapped(r.rows(), func(r row) value { return r[0] })) }
	if g.chance(50) {
		return scalar{"(" + needle.sql + " NOT IN " + r.nested() + ")", boolean, func() value { return negate(found()) }}
	}
	return scalar{"(" + needle.sql + " IN " + r.nested() + ")", boolean, found}
}
