package runtime

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
)

const including, excluding, overwriting = "including", "excluding", "overwriting"

// likeStrategy says how LIKE copies one part of a table. As in Flink, options are overwritten
// and all else is included, unless a rule for ALL says otherwise, unless one for the part does.
func likeStrategy(like *ast.Like, part string) string {
	for _, named := range []string{part, "all"} {
		if i := slices.IndexFunc(like.Rules, func(r ast.LikeRule) bool { return r.Part == named }); i >= 0 {
			return like.Rules[i].Strategy
		}
	}
	if part == "options" {
		return overwriting
	}
	return including
}

// resolveLike returns a declaration with the parts that it copies written out.
func (c *Catalog) resolveLike(st *ast.CreateTable) (*ast.CreateTable, error) {
	o, err := c.Get(ast.TableObject, st.Like.Table)
	if err != nil {
		return nil, err
	}
	if o.Kind != ast.TableObject {
		return nil, st.Like.Table.Errorf("LIKE copies a table, and %s is a %s; use AS SELECT", o.Name, o.Kind)
	} else if o.unusable != nil {
		return nil, st.Like.Table.Errorf("%w", o.unusable)
	}
	return o.copiedBy(st)
}

// copiedBy is resolveLike, given the table that is copied.
func (o *Object) copiedBy(st *ast.CreateTable) (_ *ast.CreateTable, err error) {
	from, merged := o.Table(), *st
	// inherits reports whether to copy an item, given the span of the new table's own, if it has one.
	inherits := func(part string, own *ast.Span) bool {
		strategy := likeStrategy(st.Like, part)
		if own != nil && strategy == including && err == nil {
			err = own.Errorf("%s has this too; leave it out, or write LIKE %[1]s (EXCLUDING %s)", o.Name, strings.ToUpper(part))
		}
		return own == nil && strategy != excluding
	}

	columns, err := o.declaredColumns()
	merged.Columns = append(slices.DeleteFunc(columns, func(c ast.Column) bool {
		own := spanOf(st.Columns, func(d ast.Column) (ast.Span, bool) { return d.Span, d.Name.Name == c.Name.Name })
		return c.Expr != nil && !inherits("generated", own) || c.Metadata != nil && !inherits("metadata", own)
	}), st.Columns...)
	merged.Options = slices.Concat(slices.DeleteFunc(slices.Clone(from.Options), func(opt ast.Option) bool {
		return !inherits("options", spanOf(st.Options, func(p ast.Option) (ast.Span, bool) { return p.KeySpan, p.Key == opt.Key }))
	}), st.Options)
	if from.PrimaryKey != nil && inherits("constraints", spanOf(st.PrimaryKey, func(k ast.Ident) (ast.Span, bool) { return k.Span, true })) {
		merged.PrimaryKey = from.PrimaryKey
	}
	var ownWatermark *ast.Span
	if st.Watermark != nil {
		ownWatermark = &st.Watermark.Span
	}
	if from.Watermark != nil && inherits("watermarks", ownWatermark) {
		merged.Watermark = from.Watermark
	}
	return &merged, err
}

// spanOf returns the span of the first item that matches, or nil.
func spanOf[T any](items []T, match func(T) (ast.Span, bool)) *ast.Span {
	for _, item := range items {
		if span, ok := match(item); ok {
			return &span
		}
	}
	return nil
}

// declaredColumns returns a table's columns as if they had been written out, even if they came from a query.
func (o *Object) declaredColumns() ([]ast.Column, error) {
	if st := o.Table(); st.Query == nil {
		return slices.Clone(st.Columns), nil
	}
	columns := make([]ast.Column, len(o.Fields))
	for i, f := range o.Fields {
		t, err := parser.ParseType(&ast.Source{Name: o.Name, Text: f.Type.String()})
		if err != nil {
			return nil, err
		}
		columns[i] = ast.Column{Name: ast.Ident{Name: f.Name}, Type: t}
	}
	return columns, nil
}
