package memory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

func TestLookupEqualsScan(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		table := newTable([][]int{nil, {0}}[seed%2]...)
		random := func() string { return fmt.Sprintf("%d%c", r.IntN(5), 'a'+r.IntN(3)) }
		var checks []func(mayScan bool)
		for range 100 {
			change := "+" + random()
			if rows := strings.Fields(held(t, table)); len(rows) > 0 && r.IntN(5) < 2 {
				change = "-" + rows[r.IntN(len(rows))]
			}
			st.WantError(t, write(table.Sink(), change), "")

			columns, sought := [][]int{{0}, {1}, {0, 1}, {1, 0}, {0, 0}, {1, 1}}[r.IntN(6)], []string{random(), random()}
			whole := &column.Chunk{Columns: []*column.Vector{
				column.VectorOf(column.BigInt.Type(), int64(sought[0][0]-'0'), int64(sought[1][0]-'0')),
				column.VectorOf(column.String.Type(), sought[0][1:], sought[1][1:]),
			}}
			want := slices.DeleteFunc(strings.Fields(held(t, table)), func(row string) bool {
				return !slices.ContainsFunc(sought, func(key string) bool {
					return !slices.ContainsFunc(columns, func(i int) bool { return row[i] != key[i] })
				})
			})
			by := xslices.Map(columns, func(i int) *expr.Expr { return expr.NewColumn(i, "", whole.Columns[i].Type) })
			rows, all, keys := table.Latest().Rows, held(t, table), &column.Chunk{Len: 2, Columns: whole.Pick(nil, columns)}
			checks = append(checks, func(mayScan bool) {
				got := brief(st.Must(st.Read(t, NewLookup(by...).Narrow(rows, keys), engine.Limit{})))
				if got != strings.Join(want, " ") && (!mayScan || got != all) {
					t.Fatalf("seed %d: %v by %v in %q: got %q, want %q", seed, sought, columns, all, got, want)
				}
			})
			checks[len(checks)-1](false)
			checks[max(0, len(checks)-keptVersions)](false) // later transactions do not change earlier rows
			checks[r.IntN(len(checks))](true)
		}
	}
}
