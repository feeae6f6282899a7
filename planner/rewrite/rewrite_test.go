package rewrite

import (
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/planner/estimate"
	"github.com/streamsql/streamsql/planner/plan"
	"github.com/streamsql/streamsql/planner/plan/plantest"
)

var update = flag.Bool("update", false, "rewrite the expected plans in testdata")

const schema = `
CREATE TABLE t (a INT, b INT, s STRING);
CREATE TABLE u (c INT, d INT);
CREATE TABLE v (e INT, f INT);
CREATE TABLE events (k INT, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE rates (id INT PRIMARY KEY NOT ENFORCED, rate INT, since TIMESTAMP(3), WATERMARK FOR since AS since);
CREATE TABLE prices (id INT PRIMARY KEY NOT ENFORCED, price INT) WITH ('connector' = 'jdbc');
CREATE TABLE items (order_id INT, product_id INT, qty INT);
CREATE TABLE orders (id INT, customer_id INT, day INT);
CREATE TABLE customers (id INT, segment INT);
CREATE TABLE products (id INT, brand INT);
CREATE TABLE clicks (product_id INT, customer_id INT);
`

// TestRules runs the file in testdata that is named after each rule. Its cases, parted by blank
// lines, are a query, a line of dashes, and the plan that the rules up to that one make of it.
func TestRules(t *testing.T) {
	for i, r := range rulesFor("") {
		if slices.IndexFunc(rulesFor(""), func(other rule) bool { return other.name == r.name }) < i {
			continue
		}
		t.Run(r.name, func(t *testing.T) {
			path := "testdata/" + strings.ToLower(strings.NewReplacer(" ", "_", "-", "_").Replace(r.name)) + ".txt"
			script, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var results []string
			for c := range strings.SplitSeq(strings.TrimSpace(string(script)), "\n\n") {
				sql, want, _ := strings.Cut(c, "\n----\n")
				got := planAfter(t, sql, rulesFor(r.name)[:i+1])
				if got != want && !*update {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", sql, got, want)
				}
				results = append(results, sql+"\n----\n"+got+"\n")
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(results, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// rulesFor returns the rules under the options that turn one of them on.
func rulesFor(name string) []rule {
	o := Options{Editable: name == "raise bound filters", Rules: &compat.Rules{Version: compat.Current}, Made: Choices{}, estimator: new(estimate.Estimator)}
	if name == "separate distinct values" {
		o.StateMemory = 10 << 20
	}
	return o.rules()
}

// planAfter applies some rules, and then prunes and merges so that the plan is short enough to read.
func planAfter(t *testing.T, sql string, rules []rule) string {
	q := bindQuery(t, schema+sql)
	before, f := plantest.Dump(q.Root), forest{*q}
	for _, r := range rules {
		f = r.apply(f)
	}
	if after := plantest.Dump(q.Root); after != before {
		t.Errorf("%s\nthe rules changed their input into:\n%s", sql, after)
	}
	return strings.TrimSpace(plantest.Dump(mergeProjects(pruneColumns(f))[0].Root))
}

// bindQuery binds a script that declares tables and ends with a query.
func bindQuery(t *testing.T, script string) (q *plan.Query) {
	tables := catalog{}
	for statement, err := range parser.Statements(&ast.Source{Text: script}, parser.Variables{}) {
		switch s := statement.(type) {
		case *ast.CreateTable:
			source := table{Columns: bind.StoredFields(s.Columns, function.Env{})}
			if s.Options != nil {
				source.Lookup = &engine.LookupPolicy{}
			}
			tables[s.Name.Name] = &bind.Relation{
				Name: s.Name.Name, Table: withStatistics(s.Name.Name, source),
				Columns: s.Columns, Watermark: s.Watermark, PrimaryKey: s.PrimaryKey,
			}
		case *ast.QueryStatement:
			q, err = bind.New(tables, function.Env{}).Query(s.Query)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return q
}

type catalog map[string]*bind.Relation

func (c catalog) Relation(name string) (*bind.Relation, error) { return c[name], nil }
func (catalog) Source(bind.SourceCall) (engine.Table, error)   { return nil, errors.ErrUnsupported }
func (catalog) Function(string) *ast.CreateFunction            { return nil }
func (catalog) Aggregate(string) *ast.CreateAggregate          { return nil }
func (catalog) Names() (relations, functions []string)         { return nil, nil }

func (catalog) Overridden(string, []ast.Option) (*bind.Relation, error) { return nil, nil }

type table engine.TableInfo

func (t table) Describe() engine.TableInfo      { return engine.TableInfo(t) }
func (table) Open([]int) (engine.Source, error) { return nil, errors.ErrUnsupported }
