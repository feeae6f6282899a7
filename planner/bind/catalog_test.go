package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
)

// fakeCatalog holds what a test declares. Its sources all have the same columns.
type fakeCatalog struct {
	relations  map[string]*Relation
	functions  map[string]*ast.CreateFunction
	aggregates map[string]*ast.CreateAggregate
}

func newFakeCatalog() *fakeCatalog {
	return &fakeCatalog{map[string]*Relation{}, map[string]*ast.CreateFunction{}, map[string]*ast.CreateAggregate{}}
}

func (c *fakeCatalog) Relation(name string) (*Relation, error) {
	return c.relations[strings.ToLower(name)], nil
}

func (c *fakeCatalog) Overridden(string, []ast.Option) (*Relation, error) {
	return nil, errors.ErrUnsupported
}

func (c *fakeCatalog) Function(name string) *ast.CreateFunction   { return c.functions[name] }
func (c *fakeCatalog) Aggregate(name string) *ast.CreateAggregate { return c.aggregates[name] }

func (c *fakeCatalog) Names() (relations, functions []string) {
	return slices.Sorted(maps.Keys(c.relations)), slices.Sorted(maps.Keys(c.functions))
}

func (c *fakeCatalog) Source(call SourceCall) (engine.Table, error) {
	if call.Name != "file" && call.Name != "stdin" {
		return nil, errors.New("no such source")
	}
	label := call.Name
	for _, o := range slices.Concat(call.Args, call.Options) {
		label += fmt.Sprintf(" %s=%s", o.Key, o.Value)
		if o.Secret {
			label += " (secret)"
		}
	}
	return fakeTable{Label: label, Hidden: 1, Columns: []column.Field{
		{Name: "line", Type: column.String.Type()},
		{Name: "seen at", Type: column.TimestampOf(3)},
		{Name: "_file", Type: column.String.Type()},
	}}, nil
}

type fakeTable engine.TableInfo

func (t fakeTable) Describe() engine.TableInfo        { return engine.TableInfo(t) }
func (t fakeTable) Open([]int) (engine.Source, error) { return nil, errors.ErrUnsupported }
