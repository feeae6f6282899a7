package file

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/blackhole"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/scheduler"
)

// BenchmarkScan compares a file with a pipe of the same bytes.
func BenchmarkScan(b *testing.B) {
	for format, layout := range map[string]string{
		"json": `{"n":%d,"s":"a line of some ordinary length","url":"https://example.com/a/b/c/d/e/f"}`,
		"csv":  `%d,"a line of some ordinary length, with https://example.com/a/b/c/d/e/f in it"`,
	} {
		content := strings.Repeat(st.Lines(layout, 100_000), 25)
		path := filepath.Join(folder(b, "a", content), "a")
		b.Run(format+"/file", func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				runQuery(b, st.Must(call("", 2, path, "format="+format)))
			}
		})
		b.Run(format+"/pipe", func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				cat := exec.Command("cat", path)
				out := st.Must(cat.StdoutPipe())
				st.WantError(b, cat.Start(), "")
				runQuery(b, stdinOf(out.(*os.File), 2, "format="+format))
				st.WantError(b, cat.Wait(), "")
			}
		})
	}
}

func runQuery(b *testing.B, table engine.Table) {
	discard := st.Must(st.Must(blackhole.Connector().New(connectors.Request{})).Writer())
	in := &engine.InputStream{Source: st.Must(table.Open([]int{0, 1})), Finite: table.Describe().Finite}
	out := &engine.OutputStream{Parent: engine.NewDStream("scan", in), Sink: st.Must(discard.Open(connectors.Write{}))}
	q := scheduler.NewQuery(engine.NewGraph(out), scheduler.Config{})
	st.WantError(b, q.Start(b.Context()), "")
	st.WantError(b, q.Wait(), "")
}
