package file

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/sinktest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
	"github.com/streamsql/streamsql/engine"
)

// counter counts how often it has been given each name.
type counter struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *counter) add(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
	return c.counts[name]
}

func (b bucket) sinkSuite(t *testing.T) {
	sinktest.Run(t, sinktest.Subject{ExactlyOnce: true, Plain: func(t *testing.T) sinktest.Target {
		dir := b.Folder()
		return sinktest.Target{
			Writer: func(env connectors.Env) connectors.Writer {
				return st.Must(st.Must(registry().Call(env, "file", st.Schema(2), st.Options(dir, "format=csv", "roll_size=1"))).Writer())
			},
			Rows: func() []string { return b.rowsIn(dir) },
			Stall: func() func() {
				return b.Intercept(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
					s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
				})
			},
		}
	}})
}

// copyRow writes one row as a finite query does, and calls meanwhile before its end.
func copyRow(n int64, s string, meanwhile func(), options ...string) error {
	sink, err := openSink("", connectors.Write{}, options...)
	if err != nil {
		return err
	}
	err = st.Commit(sink, &engine.Batch{Final: true}, st.Change(1, n, s))
	meanwhile()
	return sink.Close(err)
}

func (b bucket) oneFile(t *testing.T) {
	dir, temp := b.Folder(), privateTemp(t)
	orphan := filepath.Join(temp, "streamsql-upload-1")
	st.WantError(t, os.Mkdir(orphan, 0o700), "")
	st.WantError(t, os.WriteFile(filepath.Join(orphan, ".streamsql-KILLED.lock"), nil, 0o600), "")
	st.WantError(t, copyRow(1, "a", func() { st.WantRows(t, b.rowsIn(dir)) }, dir+"/a.csv"), "")
	st.WantError(t, copyRow(2, "a", func() {}, dir+"/a.csv"), "already exists")
	st.WantRows(t, b.rowsIn(dir), "[1, a]")
	st.WantError(t, copyRow(3, "a", func() {}, dir+"/a.csv", "overwrite=true"), "")
	st.WantError(t, copyRow(4, "b", func() { b.Put(dir+"/b.csv", "5,theirs\n") }, dir+"/b.csv"), "appeared while the query ran")

	tries := counter{}
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch first := r.Method == http.MethodPut && tries.add(r.URL.Path) == 1; {
		case first && strings.HasSuffix(r.URL.Path, "raced.csv"):
			b.Put(dir+"/raced.csv", "7,theirs\n")
		case first: // its answer is lost
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	st.WantError(t, copyRow(6, "c", func() {}, dir+"/c.csv"), "")
	st.WantError(t, copyRow(8, "d", func() {}, dir+"/raced.csv"), "appeared while the query ran")
	st.WantRows(t, b.rowsIn(dir), "[3, a]", "[5, theirs]", "[6, c]", "[7, theirs]")
	wantEmpty(t, temp)
}

func (b bucket) overwrite(t *testing.T) {
	dir := b.Folder()
	for n, s := range []string{"a", "b/..", "a"} {
		st.WantError(t, copyRow(int64(n), s, func() {}, dir, "format=csv", "partition_by=s", "overwrite=true"), "")
	}
	st.WantRows(t, st.Must(read(t, "", 0, dir)), "[2, a]", "[1, b/..]")
	st.WantError(t, copyRow(3, "c", func() {}, dir, "format=csv", "overwrite=true"), "since "+dir+"/s=")
}

// interruptedPublish stops a sink once the server has its part, and before it has heard so.
func (b bucket) interruptedPublish(t *testing.T) {
	dir, from := b.Folder(), engine.Recovery{ID: "job", Folder: t.TempDir()}
	open := func(ctx context.Context) engine.StagingSink {
		sink := st.Must(openSink("", connectors.Write{Endless: true, Checkpointed: true}, dir, "format=csv")).(engine.StagingSink)
		st.Must(sink.Recover(ctx, from))
		return sink
	}
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	puts := counter{}
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && puts.add("") == 1 {
			server.ServeHTTP(httptest.NewRecorder(), r)
			kill()
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	sink := open(ctx)
	st.WantError(t, st.Commit(sink, &engine.Batch{}, st.Change(1, 1, "a")), "")
	from.Staged = st.Must(sink.Stage(engine.AtStop))
	if info := st.Must(os.Stat(st.Must(filepath.Glob(from.Folder + "/*"))[0])); info.Mode().Perm() != 0o600 {
		t.Errorf("a staged file has mode %v", info.Mode())
	}
	st.WantError(t, sink.Publish(), "canceled")
	st.WantError(t, open(t.Context()).Close(nil), "")
	if st.WantRows(t, b.rowsIn(dir), "[1, a]"); puts.add("") != 2 {
		t.Error("the part was uploaded again")
	}
	wantEmpty(t, from.Folder)
}

// largeFile is uploaded in parts, of which one is throttled.
func (b bucket) largeFile(t *testing.T) {
	dir, tries, long := b.Folder(), counter{}, strings.Repeat("x", 1<<20)
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("partNumber") == "2" && tries.add("") == 1 {
			s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	sink := st.Must(openSink("", connectors.Write{}, dir+"/a.csv"))
	var want []string
	for n := range int64(18) {
		st.WantError(t, st.Commit(sink, &engine.Batch{}, st.Change(1, n, long)), "")
		want = append(want, string(connectors.AppendRow(nil, st.Change(1, n, long).Columns, 0, nil)))
	}
	end(t, sink)
	if st.WantRows(t, st.Must(read(t, "", 2, dir+"/a.csv")), want...); tries.add("") != 3 {
		t.Error("the second part was not sent twice")
	}
}
