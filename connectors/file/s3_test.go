package file

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
	"github.com/streamsql/streamsql/engine"
)

func TestMain(m *testing.M) { os.Exit(s3test.WarmedUp{M: m}.Run()) }

// bucket has the tests that share one server.
type bucket struct{ *s3test.Server }

func TestS3(t *testing.T) {
	b := bucket{s3test.Start(t)}
	for name, test := range map[string]func(*testing.T){
		"source suite": b.sourceSuite, "paths": b.paths, "errors": b.errors, "pages and faults": b.pagesAndFaults, "changed object": b.changedObject,
		"tail suite": b.tailSuite, "tail": b.tail, "tail gaps": b.tailGaps,
		"sink suite": b.sinkSuite, "one file": b.oneFile, "overwrite": b.overwrite, "interrupted publish": b.interruptedPublish, "large file": b.largeFile,
	} {
		t.Run(name, test)
	}
}

func gzipText(text string) string {
	var stored bytes.Buffer
	w := gzip.NewWriter(&stored)
	st.Must(w.Write([]byte(text)))
	_ = w.Close()
	return stored.String()
}

func (b bucket) sourceSuite(t *testing.T) {
	st.Run(t, st.Subject{Counting: func(_ *testing.T, rows int) engine.Table {
		return st.Must(call("", 2, b.Folder("a.csv", st.Lines(`%d,"x"`, rows))+"/a.csv"))
	}})
}

func unbracketed(rows []string) string {
	return strings.NewReplacer("[", "", "]", "").Replace(strings.Join(rows, " "))
}

func (b bucket) paths(t *testing.T) {
	dir := b.Folder("d/b.log", "b\n", "d/a.log", "a", "d/empty.log", "", "d/e/c.log", "c\n", "d/e/f/g.txt", "g\n", "d/.h.log", "h\n", "d/_tmp/i.log", "i\n",
		"dd/j.log", "j\n", "odd[1].log", "odd\n", "a +%é&.log", "escaped\n", "z.log/part", "z\n", "k/dt=2026-01-02/n=a%2Fb/x.log.gz", gzipText("x\n"),
		"iceberg/metadata/v1.metadata.json", "{}\n")
	for path, want := range map[string]string{
		"d": "a b c g", "d/": "a b c g", "d/*.log": "a b", "d/**/*.log": "a b c", "d/{b,a}.log": "a b", "*/a.log": "a", "d/**": "a b c g", "d*": "a b c g j",
		"d/.h.log": "h", "d/_*": "i", "odd[1].log": "odd", "d/?.log": "a b", "a +%é&.log": "escaped", "*.log": "escaped odd z", "d/empty.log": "",
		"k": "x, 2026-01-02, a/b", "iceberg/metadata/*": "{}",
	} {
		if rows, err := read(t, "", 0, dir+"/"+path, "format=raw"); err != nil || unbracketed(rows) != want {
			t.Errorf("%s: got %q and error %v, want %q", path, rows, err, want)
		}
	}
}

func (b bucket) errors(t *testing.T) {
	dir := b.Folder("bad.csv", "1\nx\n", "t/delta/_delta_log/0.json", "{}", "t/delta/dt=1/a.csv", "1\n", "iceberg/metadata/v1.metadata.json", "{}", "iceberg/data/a.csv", "1\n")
	for path, want := range map[string]string{
		dir + "/bad.csv": dir + "/bad.csv:2: ", dir + "/none.csv": "no object has this name", dir + "/[a.csv": "not a valid pattern",
		dir + "/t": dir + "/t/delta/ is a Delta Lake table", dir + "/t/delta/dt?1/*": "a Delta Lake", dir + "/iceberg/data/*.csv": "an Apache Iceberg",
		"$" + dir + "/t": "a folder of it is", "s3://nowhere/a.csv": "no such bucket", "s3://key:hush@data/a.csv": "must start with the name of one bucket",
	} {
		_, err := read(t, "", 1, path, "format=csv")
		if st.WantError(t, err, want); strings.Contains(fmt.Sprint(err), "hush") || path[0] == '$' && strings.Contains(fmt.Sprint(err), dir) {
			t.Errorf("%v gives a secret away", err)
		}
	}
	_, err := st.Readable(registry().Call(connectors.Env{Offline: true}, "file", connectors.Schema{}, st.Options(dir+"/bad.csv")))
	st.WantError(t, err, "may not reach the network")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "hush")
	_, err = read(t, "", 1, dir+"/bad.csv")
	st.WantError(t, err, "does not accept the credentials (SignatureDoesNotMatch)")
	_, err = openSink("", connectors.Write{}, dir+"/out", "format=csv")
	st.WantError(t, err, "does not accept the credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	_, err = read(t, "", 1, dir+"/bad.csv")
	st.WantError(t, err, "no credentials were found")
}

// pagesAndFaults lists three objects a page, throttles each request once, and cuts each answer to a read short once.
func (b bucket) pagesAndFaults(t *testing.T) {
	var files, want []string
	for i := range 7 {
		files, want = append(files, fmt.Sprint(i, ".csv"), fmt.Sprintln(i)), append(want, fmt.Sprintf("[%d]", i))
	}
	dir, tries := b.Folder(files...), counter{}
	var pages atomic.Int64
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch query, try := r.URL.Query(), tries.add(r.Method+r.URL.String()); {
		case try == 1:
			s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case query.Get("prefix") == s3test.Key(dir)+"/":
			pages.Add(1)
			query.Set("max-keys", "3")
			r.URL.RawQuery = query.Encode()
			server.ServeHTTP(w, s3test.Signed(r))
		case try == 2 && r.Header.Get("Range") != "":
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, r)
			for name, values := range whole.Header() {
				w.Header()[name] = values
			}
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Bytes()[:1])
		default:
			server.ServeHTTP(w, r)
		}
	})
	st.WantRows(t, st.Must(read(t, "", 1, dir+"/", "format=csv")), want...)
	if pages.Load() < 3 {
		t.Errorf("%d pages were listed", pages.Load())
	}
}

func (b bucket) changedObject(t *testing.T) {
	for name, change := range map[string]func(path string){"replaced": func(path string) { b.Put(path, "3\n4\n") }, "removed": b.Remove} {
		path := b.Folder("a.log", "1\n2\n") + "/a.log"
		table := st.Must(call("", 0, path, "format=raw"))
		r := st.Must(st.Start(t, table))
		change(path)
		_, err := r.All()
		st.WantError(t, err, path+": it was replaced or removed while it was being read")

		b.Put(path, "1\n2\n")
		r = st.Must(st.Resume(t, table, st.Checkpoint{}))
		r.Limit.Rows = 1
		_, _, err = r.Next()
		st.WantError(t, err, "")
		change(path)
		_, err = st.Resume(t, table, st.Must(r.Checkpoint()))
		st.WantError(t, err, map[string]string{"replaced": "no longer those that were read", "removed": "it is gone"}[name])
	}
}

func (b bucket) follow(env connectors.Env, dir string) engine.Table {
	options := st.Options(dir+"/", "format=csv", "source.monitor-interval=1ms")
	return st.Must(st.Readable(registry().Call(env, "file", st.Schema(1), options)))
}

func (b bucket) tailSuite(t *testing.T) {
	st.Run(t, st.Subject{
		Endless: true,
		Counting: func(_ *testing.T, rows int) engine.Table {
			return b.follow(connectors.Env{}, b.Folder("a.csv.gz", gzipText(st.Lines("%d", rows))))
		},
		Silent: func(*testing.T) engine.Table { return b.follow(connectors.Env{}, b.Folder()) },
	})
}

// await runs batches until some rows have come, and returns them with the Ends of each range.
func await(t *testing.T, r *st.Reader, want string) (rows []st.Row, log [][]engine.Mark) {
	t.Helper()
	for len(rows) < len(strings.Fields(want)) {
		more, _, err := r.Next()
		if err != nil {
			t.Fatal(err)
		} else if len(more) > 0 {
			rows, log = append(rows, more...), append(log, r.Ends)
		}
	}
	if got := unbracketed(st.Texts(rows)); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	return rows, log
}

func (b bucket) tail(t *testing.T) {
	dir := b.Folder("m.csv", "1\n2")
	var told []string
	table := b.follow(connectors.Env{Notify: func(message string) { told = append(told, message) }}, dir)
	r := st.Must(st.Resume(t, table, st.Checkpoint{}))
	await(t, r, "1 2")
	b.Put(dir+"/m.csv", "1\n2\n3\n") // a log that is uploaded again goes on
	await(t, r, "3")
	from := st.Must(r.Checkpoint())

	// Objects that come after the checkpoint, and out of order, have the same positions in a replay.
	b.Put(dir+"/z.csv", "4\n")
	rows, log := await(t, r, "4")
	b.Put(dir+"/a.csv", "5\n")
	more, later := await(t, r, "5")
	r.Stop()
	b.Put(dir+"/m.csv", "1\n2\n3\n6\n")
	r = st.Must(st.Resume(t, table, from))
	for i, row := range append(rows, more...) {
		if again := st.Must(r.Replay(append(log, later...)[i])); len(again) != 1 || again[0].Text != row.Text || again[0].Position != row.Position {
			t.Errorf("%v was replayed as %v", row, again)
		}
	}
	await(t, r, "6")
	rebuilt := st.Must(st.Must(st.Resume(t, table, st.Checkpoint{})).Rebuild(st.Must(r.Checkpoint()), engine.Limit{Rows: 2}))
	st.WantRows(t, slices.Sorted(slices.Values(st.Texts(slices.Concat(rebuilt...)))), "[1]", "[2]", "[3]", "[4]", "[5]", "[6]")

	b.Remove(dir + "/z.csv")
	b.Put(dir+"/a.csv", "7\n8\n")
	await(t, r, "7 8")
	st.WantRows(t, told, dir+"/a.csv has been replaced, and is read as a new file.")
	if marks := st.Must(r.Checkpoint()).Marks; len(marks) != 2 {
		t.Errorf("two objects have %d marks", len(marks))
	}

	resume := b.Intercept(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
	})
	for !strings.Contains(r.Trouble(), "access is denied") {
		_, _, _ = r.Next()
	}
	if !strings.HasPrefix(r.States(), "unreachable") {
		t.Errorf("the partitions are %s", r.States())
	}
	resume()
	b.Put(dir+"/b.csv", "9\n")
	await(t, r, "9")

	r = st.Must(st.Start(t, tailOf(connectors.Env{}, 1, dir, "start=end")))
	b.Put(dir+"/c.csv", "10\n")
	await(t, r, "10")
}

func (b bucket) tailGaps(t *testing.T) {
	dir := b.Folder("a.csv", "1\n2\n", "b.csv", "3\n")
	table := b.follow(connectors.Env{}, dir)
	r := st.Must(st.Resume(t, table, st.Checkpoint{}))
	r.Limit.Rows = 1
	await(t, r, "1")
	from := st.Must(r.Checkpoint())
	b.Remove(dir + "/a.csv")
	_, err := st.Resume(t, table, from)
	st.WantError(t, err, "a.csv: it is gone, and its bytes from 2 to 4 are still to be read")
	from.Skip = func(*connectors.Gap) {}
	await(t, st.Must(st.Resume(t, table, from)), "3")
}

// rowsIn returns the lines of all objects in a folder, as they are stored.
func (b bucket) rowsIn(dir string) (rows []string) {
	for _, content := range b.Objects(dir) {
		for line := range strings.Lines(content) {
			n, s, _ := strings.Cut(strings.TrimSpace(line), ",")
			if _, err := strconv.Atoi(n); err == nil {
				rows = append(rows, "["+n+", "+s+"]")
			}
		}
	}
	return slices.Sorted(slices.Values(rows))
}

// wantEmpty checks that no hidden file is left.
func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	st.WantRows(t, st.Must(filepath.Glob(dir+"/*")))
}

func privateTemp(t *testing.T) string {
	dir := st.Must(os.MkdirTemp(t.TempDir(), ""))
	t.Setenv("TMPDIR", dir)
	return dir
}
