package print

import (
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

func TestPrint(t *testing.T) {
	var out strings.Builder
	options := st.Options("connector=print", "print-identifier=id")
	table := st.Must(connectors.Registry{Connector()}.Define(connectors.Env{Stdout: &out}, "t", st.Schema(2), options))
	sink := st.Must(st.Must(table.Writer()).Open(connectors.Write{}))
	null := st.Change(-1, 2, "")
	null.Columns[1].SetNull(0)
	st.WantError(t, st.Commit(sink, &engine.Batch{}, st.Change(2, 1, `é"`), null, st.Change(1, 3, "a\n\x1b[2J\xff\u202e")), "")
	st.WantRows(t, strings.Split(out.String(), "\n"), `id> +I[1, é"]`, `id> +I[1, é"]`, "id> -D[2, null]", `id> +I[3, a\n\x1b[2J\xff\u202e]`, "")
}
