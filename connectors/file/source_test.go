package file

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/format"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// overhang is how far past its end a morsel is read.
const overhang = 4 << 10

func registry() connectors.Registry {
	files, stdin := Connectors()
	return connectors.Registry{files, stdin}
}

// folder returns a new folder that holds files, given as name and content in turn.
func folder(t testing.TB, files ...string) string {
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		st.WantError(t, os.MkdirAll(filepath.Dir(path), 0o777), "")
		st.WantError(t, os.WriteFile(path, []byte(file[1]), 0o666), "")
	}
	return dir
}

func call(dir string, columns int, options ...string) (engine.Table, error) {
	return st.Readable(registry().Call(connectors.Env{Dir: dir}, "file", st.Schema(columns), st.Options(options...)))
}

func read(t *testing.T, dir string, columns int, options ...string) ([]string, error) {
	table, err := call(dir, columns, options...)
	if err != nil {
		return nil, err
	}
	return st.Read(t, table, engine.Limit{})
}

func TestSuite(t *testing.T) {
	for name, c := range map[string]struct {
		layout  string
		columns int
	}{"a.log": {"%d", 0}, "a.jsonl": {`{"n":%d}`, 1}, "a.csv": {`%d,"x"`, 2}} {
		t.Run(name, func(t *testing.T) {
			st.Run(t, st.Subject{Counting: func(t *testing.T, rows int) engine.Table {
				return st.Must(call(folder(t, name, strings.TrimSuffix(st.Lines(c.layout, rows), "\n")), c.columns, name))
			}})
		})
	}
}

func TestPaths(t *testing.T) {
	dir := folder(t, "d/b.log", "b\n", "d/a.log", "a", "d/empty.log", "", "d/e/c.log", "c\n", "d/e/f/g.txt", "g\n",
		"d/.h.log", "h\n", "d/_tmp/i.log", "i\n", "odd[1].log", "odd\n", "none/_SUCCESS", "")
	st.WantError(t, os.Symlink("..", filepath.Join(dir, "d/e/loop")), "")
	for path, want := range map[string]string{
		"d": "a b c g", "d/": "a b c g", "./d/*.log": "a b", "d/**/*.log": "a b c", "d/{b,a}.log": "a b", "*/a.log": "a",
		"d/**": "a b c g", "d/.h.log": "h", "d/_*": "i", "odd[1].log": "odd", "none": "", "d/e/../?.log": "a b",
		dir + "/d/*.log": "a b", "file://" + dir + "/d/a.log": "a",
	} {
		rows, err := read(t, dir, 0, path)
		if got := strings.NewReplacer("[", "", "]", "").Replace(strings.Join(rows, " ")); err != nil || got != want {
			t.Errorf("%s: got %q and error %v, want %q", path, got, err, want)
		}
	}
}

func TestEveryFileIsShownToContainers(t *testing.T) {
	var files []string
	for i := range 4 * sampleWindows {
		files = append(files, fmt.Sprint(i), "x")
	}
	at, shown := store.Location{Abs: folder(t, files...)}, 0
	st.WantError(t, sampleOf(at, at.List).Files(func(format.File) error { shown++; return nil }), "")
	if shown != 4*sampleWindows {
		t.Errorf("%d files were shown, want %d", shown, 4*sampleWindows)
	}
}

func TestRefusals(t *testing.T) {
	dir := folder(t, "a.csv", "1,x\nbad,y\n", "z.gz", "\x1f\x8b\x08", "z.log", "\x28\xb5\x2f\xfd\n", "p.parquet", "PAR1\x15\x04",
		"mixed/a.csv", "", "mixed/b.json", "", "data", "1,x\n", "prose", "no table\n")
	for _, c := range []struct {
		columns       int
		options, want string
	}{
		{0, "gone.csv", "gone.csv: no such file or folder"},
		{0, "*.tsv", "*.tsv: no file matches"},
		{0, "$gone.csv", "<path from the environment>: no such file"},
		{2, "$a.csv", "<path from the environment>:2: "},
		{0, "gs://bucket/a", "must name local files, or start with s3://"},
		{0, "a.csv", ""},
		{2, "a.csv", "a.csv:2: "},
		{2, "data", ""},
		{2, "prose", "format => 'csv'"},
		{2, "data format=csv", ""},
		{2, "a.csv format=xml", "must be one of access-log, alb, avro, "},
		{2, "a.csv delimitr=;", `file() with format csv has no option "delimitr"`},
		{0, "format=raw", `needs the option "path"`},
		{0, "z.gz format=raw", "z.gz:1: the gzip data ends too soon"},
		{0, "z.log", "zstd data"},
		{2, "p.parquet", "Parquet data"},
		{2, "p.parquet format=csv", "holds parquet data"},
		{2, "mixed", "mixed/a.csv and mixed/b.json"},
	} {
		_, err := read(t, dir, c.columns, strings.Fields(c.options)...)
		st.WantError(t, err, c.want)
	}
}

func TestTableFormatsAreRefused(t *testing.T) {
	dir := folder(t, "lake/delta/_delta_log/0.json", "{}", "lake/delta/day=1/a", "x", "ice/metadata/v1.metadata.json", "{}", "ice/data/a", "x",
		"hudi/.hoodie/hoodie.properties", "", "hudi/a", "x", "plain/metadata/a", "x", "plain/b", "x")
	for path, want := range map[string]string{
		"lake/delta": "lake/delta is a Delta Lake table", "lake": "lake/delta is a Delta", "lake/*/*/a": "lake/delta is a Delta", "lake/delta/day?1": "lake/delta is a Delta",
		"ice": "ice is an Apache Iceberg table", "ice/data/*": "Iceberg", "hudi": "hudi is an Apache Hudi table",
		"plain": "", "ice/data/a": "", "ice/metadata": "", "lake/delta/_delta_log/*.json": "",
	} {
		_, err := read(t, dir, 0, path, "format=raw")
		st.WantError(t, err, want)
	}
}

func TestRotatedFilesKeepTheirFormat(t *testing.T) {
	dir := folder(t, "d/a.json", `{"n": 1}`, "d/a.json.1", `{"n": 2}`, "d/a.json-20260101.gz", packed(".gz", `{"n": 3}`))
	st.WantRows(t, st.Must(read(t, dir, 1, "d")), "[1]", "[3]", "[2]")
}

func TestFacts(t *testing.T) {
	dir := folder(t, "d/a.csv", "n,s\n1,\"x\ny\"\n\n2,z\n", "d/b.csv", "3,w")
	schema := st.Schema(2)
	schema.Metadata = []connectors.Metadata{{Name: "base", Key: "file.name"}, {Name: "size", Key: "file.size"}, {Name: "path", Key: "file.path"}}
	table := st.Must(st.Readable(registry().Define(connectors.Env{Dir: dir}, "t", schema, st.Options("connector=filesystem", "path=d"))))
	st.WantRows(t, st.Must(st.Read(t, table, engine.Limit{}, 6, 0, 5, 2, 3, 6, 0)),
		"[2, 1, d/a.csv, a.csv, 17, 2, 1]", "[5, 2, d/a.csv, a.csv, 17, 5, 2]", "[1, 3, d/b.csv, b.csv, 3, 1, 3]")
	st.WantRows(t, st.Must(st.Read(t, table, engine.Limit{}, 4))[2:], "["+dir+"/d/b.csv]")
}

// randomCSV has values full of what looks like the start or end of a record, and some longer than a morsel.
func randomCSV(random *rand.Rand, rows, long int) (content string, want []string) {
	var out strings.Builder
	w, line := csv.NewWriter(&out), 1
	for n := range rows {
		s := "x"
		for range random.IntN(8) {
			s += []string{"\n", `"`, ",", "a", "\n7,b\n", "\n7,\""}[random.IntN(6)]
		}
		if long > 0 && n%(rows/3) == 1 {
			s += strings.Repeat("\n7,b", long/4)
		}
		_ = w.Write([]string{fmt.Sprint(n), s})
		want = append(want, fmt.Sprintf("[%d, %s, %d]", n, s, line))
		line += 1 + strings.Count(s, "\n")
	}
	w.Flush()
	return out.String(), want
}

func TestQuotedLineBreaks(t *testing.T) {
	for seed, c := range []struct {
		rows, long int
		limit      engine.Limit
	}{
		{80_000, 0, engine.Limit{}},
		{20_000, 3 * scan.MorselBytes, engine.Limit{}},
		{20_000, 3 * scan.MorselBytes, engine.Limit{Rows: 777}},
		{300, 2 * overhang, engine.Limit{Bytes: 13}},
		{300, 0, engine.Limit{Bytes: 1}},
	} {
		content, want := randomCSV(rand.New(rand.NewPCG(uint64(seed), 0)), c.rows, c.long)
		table := st.Must(call(folder(t, "a.csv", content), 2, "a.csv"))
		st.WantRows(t, st.Must(st.Read(t, table, c.limit, 0, 1, 3)), want...)
	}
}

func TestStrayQuotesReadAlikeAtAnyCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		var content string
		for range 30 {
			content += []string{"1,a\n", "2,\"b\"\n", "3,\"c\n", "4,d\"e\n", "5,\"f\ng\"\n", "6,\"h\"i\n"}[random.IntN(6)]
		}
		table := st.Must(call(folder(t, "a.csv", content), 2, "a.csv"))
		readBy := func(limit engine.Limit) []string {
			r := st.Must(st.Start(t, table))
			r.Limit, r.Skip = limit, true
			return st.Must(r.All())
		}
		want := readBy(engine.Limit{})
		st.WantRows(t, readBy(engine.Limit{Bytes: 1 + random.Int64N(20)}), want...)
		st.WantRows(t, readBy(engine.Limit{Rows: 1 + random.Int64N(3)}), want...)
	}
}

func TestLongRecords(t *testing.T) {
	long := strings.Repeat("x", 3*scan.MorselBytes)
	st.WantRows(t, st.Must(read(t, folder(t, "a.log", "a\n"+long+"\nb\n"+long), 0, "a.log")), "[a]", "["+long+"]", "[b]", "["+long+"]")

	dir := folder(t, "a.log", "a\n", "a.csv", "1,a\n2,\"")
	for name, columns := range map[string]int{"a.log": 0, "a.csv": 2} {
		st.WantError(t, os.Truncate(filepath.Join(dir, name), format.MaxRecordBytes+scan.MorselBytes), "")
		_, err := read(t, dir, columns, name)
		st.WantError(t, err, name+":2: the record is longer than the limit of 64 MiB")
	}
}

func TestSkippedRecordsArePlaced(t *testing.T) {
	const rows = 30_000
	r := st.Must(st.Start(t, st.Must(call(folder(t, "a.json", st.Lines("not json %05d", rows)), 1, "a.json"))))
	r.Skip = true
	st.WantRows(t, st.Must(r.All()))
	var want []string
	for n := range rows {
		want = append(want, fmt.Sprintf("a.json:%d not json %05d", n+1, n))
	}
	slices.Sort(want)
	slices.Sort(r.Skipped)
	st.WantRows(t, r.Skipped, want...)
}

func TestFileChangesWhileRead(t *testing.T) {
	for want, change := range map[string]func(path string) error{
		"a.csv: shrank":           func(path string) error { return os.Truncate(path, scan.MorselBytes+2*overhang) },
		"a.csv: was replaced":     func(path string) error { return os.Rename(path+".new", path) },
		"was replaced or removed": os.Remove,
	} {
		dir := folder(t, "a.csv", st.Lines("%d,x", 200_000), "a.csv.new", "")
		r := st.Must(st.Start(t, st.Must(call(dir, 2, "a.csv"))))
		st.WantError(t, change(filepath.Join(dir, "a.csv")), "")
		_, err := r.All()
		st.WantError(t, err, want)
	}
}

func TestPartDoesNotWaitForOneNeverBegun(t *testing.T) {
	source := st.Must(st.Must(call(folder(t, "a.csv", st.Lines("%d,x", 100_000)), 2, "a.csv")).Open([]int{0}))
	st.WantError(t, source.Start(t.Context()), "")
	cut := st.Must(source.Cut(&engine.Batch{Workers: 1}, []int{0}, engine.Limit{}))
	rows := 0
	for part := cut.Parts - 1; part >= 0; part-- {
		st.WantError(t, cut.Read(engine.Task{Part: part}, func(c *column.Chunk) error { rows += c.Len; return nil }), "")
	}
	if cut.Parts < 3 || rows != 100_000 {
		t.Errorf("got %d rows in %d parts", rows, cut.Parts)
	}
}

func TestLevelFilesShareABatch(t *testing.T) {
	lines := st.Lines("%d,x", 400_000)
	source := st.Must(st.Must(call(folder(t, "a.csv", lines, "b.csv", lines, "c.csv", lines), 2, "*.csv")).Open([]int{0}))
	st.WantError(t, source.Start(t.Context()), "")
	cut := st.Must(source.Cut(&engine.Batch{Workers: 1}, []int{2, 0, 1}, engine.Limit{Bytes: 4 * scan.MorselBytes, Level: 2}))
	if want := []int{2, 2, 0, 0}; !slices.Equal(cut.Partitions, want) {
		t.Errorf("the parts are of files %v, want %v", cut.Partitions, want)
	}
}
