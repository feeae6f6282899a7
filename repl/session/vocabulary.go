package session

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/setting"
)

// Function describes something that an expression can call.
type Function struct {
	Name, Kind, Signature, Doc string
	Aliases                    []string
	// Example, if any, is a query, and Want the text of its result.
	Example, Want string
}

// Functions lists the built-in functions and aggregates, and the user's own, by name.
// One with several forms has an entry for each.
func (s *Session) Functions() []Function {
	var all []Function
	for _, f := range function.All() {
		for _, signature := range f.Signatures() {
			all = append(all, Function{f.Name, "scalar", signature, f.Doc, f.Aliases, "SELECT " + f.Example, f.Want})
		}
	}
	for _, f := range aggregate.All() {
		example := "SELECT " + f.Example + " FROM " + aggregate.ExampleTable
		all = append(all, Function{f.Name, "aggregate", f.Signature, f.Doc, f.Aliases, example, f.Want})
	}
	for _, o := range s.Runtime.Catalog.Functions.All() {
		switch st := o.Declaration.(type) {
		case *ast.CreateFunction:
			all = append(all, Function{Name: o.Name, Kind: "scalar", Signature: signature(o.Name, st.Params), Doc: st.Body.Pos().Text()})
		case *ast.CreateAggregate:
			all = append(all, Function{Name: o.Name, Kind: "aggregate", Signature: signature(o.Name, st.Params), Doc: st.Body.Pos().Text()})
		}
	}
	slices.SortStableFunc(all, func(a, b Function) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

func signature(name string, params []ast.Param) string {
	return name + "(" + xslices.Join(params, ", ", func(p ast.Param) string {
		if p.Type == nil {
			return p.Name.Text()
		}
		return p.Name.To(p.Type.Span).Text()
	}) + ")"
}

// Columns returns those of a table or view, as far as they are known without reading anything.
func (s *Session) Columns(name string) []column.Field {
	o := s.Runtime.Catalog.Relations.Find(name)
	if o == nil {
		return nil
	}
	fields, _ := s.begin(context.Background(), s.Printer()).Columns(o) // it passed this check when it was declared
	return fields
}

// FileColumns returns those of a regular file, or nothing if they cannot be inferred. It
// reads nothing else, since a pipe would lose what was sampled.
func (s *Session) FileColumns(ctx context.Context, path string) (fields []column.Field) {
	if info, err := os.Stat(s.Path(path)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	x := s.begin(ctx, s.Printer())
	x.Settings, _ = x.Settings.WithDefault(setting.Checkpoint.Spec, setting.Settings{}) // so that the file is sampled as it is now
	_ = engine.Guard(func() (err error) {                                               // a query of the file will give the reason
		fields, err = x.Describe(&ast.Path{Path: path})
		return err
	})
	return fields
}
