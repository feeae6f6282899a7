package http

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine"
)

// site is the address of a source under test.
type site string

func newSite(t *testing.T) site { return site(testenv.FreeAddr(t)) }

func (s site) table(registry connectors.Registry, schema connectors.Schema, options ...string) (engine.Table, error) {
	return st.Readable(registry.Call(connectors.Env{}, "http", schema, st.Options(append([]string{string(s)}, options...)...)))
}

func (s site) declared(schema connectors.Schema, options ...string) engine.Table {
	return st.Must(s.table(connectors.Registry{Connector()}, schema, options...))
}

// send makes a request once the source listens, and returns the answer's status. Headers are name: value.
func (s site) send(t *testing.T, method string, body io.Reader, headers ...string) (status int, answer http.Header) {
	if (outage.Policy{Notify: func(string) {}}).Do(t.Context(), s.probe) != nil {
		return 0, nil
	}
	req := st.Must(http.NewRequestWithContext(t.Context(), method, "http://"+string(s)+"/any/path", body))
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ": ")
		req.Header.Set(name, value)
	}
	req.Host, req.Close = req.Header.Get("Host"), true
	got, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil
	}
	defer got.Body.Close()
	return got.StatusCode, got.Header
}

func (s site) probe() error {
	conn, err := net.Dial("tcp", string(s))
	if err != nil {
		return &outage.Transient{Cause: err}
	}
	return conn.Close()
}

func (s site) post(t *testing.T, body string, headers ...string) int {
	status, _ := s.send(t, http.MethodPost, strings.NewReader(body), headers...)
	return status
}

// later posts in the background.
func (s site) later(t *testing.T, body string) <-chan int {
	var posting sync.WaitGroup
	status := make(chan int, 1)
	posting.Go(func() { status <- s.post(t, body) })
	t.Cleanup(posting.Wait)
	return status
}

func wantStatus(t *testing.T, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got status %d, want %d", what, got, want)
	}
}

// next returns the rows of the next batch that has any.
func next(r *st.Reader) []string {
	for {
		if rows, _, err := r.Next(); len(st.Must(rows, err)) > 0 {
			return st.Texts(rows)
		}
	}
}

func packed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	st.Must(io.WriteString(w, text))
	_ = w.Close()
	return b.String()
}

func TestSourceSuite(t *testing.T) {
	st.Run(t, st.Subject{
		Endless: true,
		Counting: func(t *testing.T, rows int) engine.Table {
			s := newSite(t)
			s.later(t, st.Lines(`{"n": %d}`, rows))
			return s.declared(st.Schema(1), "format=json")
		},
		Silent: func(t *testing.T) engine.Table { return newSite(t).declared(st.Schema(1), "format=json") },
	})
}

func TestBodies(t *testing.T) {
	for format, bodies := range map[string][]string{
		"json": {`{"n": 1, "s": "a"}`, "\ufeff{\"n\": 1, \"s\": \"a\"}\r\n", "{\n \"n\": 1,\n \"s\": \"a\"\n}", `[{"n": 1, "s": "a"}]`, packed(`{"n": 1, "s": "a"}`)},
		"csv":  {"n,s\n1,a", "n,s\r\n1,a\r\n", "1,a", "s,n\na,1\n"},
	} {
		s := newSite(t)
		r := st.Must(st.Start(t, s.declared(st.Schema(2), "format="+format)))
		for _, body := range bodies {
			wantStatus(t, "nothing", s.post(t, ""), http.StatusOK)
			if wantStatus(t, body, s.post(t, body), http.StatusOK); !t.Failed() {
				st.WantRows(t, next(r), "[1, a]")
			}
		}
	}
}

func TestGuards(t *testing.T) {
	const row, bearer, gzipped = "1,a\n", "Authorization: Bearer hush", "Content-Encoding: gzip"
	long := strings.Repeat(row, 26)
	open, locked := newSite(t), newSite(t)
	readers := map[site]*st.Reader{
		open:   st.Must(st.Start(t, open.declared(st.Schema(2), "format=csv", "max_body=100"))),
		locked: st.Must(st.Start(t, locked.declared(st.Schema(2), "format=csv", "token=hush"))),
	}
	for name, c := range map[string]struct {
		to      site
		body    string
		headers []string
		want    int
	}{
		"plain":               {open, row, nil, 200},
		"gzip":                {open, packed(row), []string{gzipped}, 200},
		"localhost":           {open, row, []string{"Host: localhost:1"}, 200},
		"too long":            {open, long, nil, 413},
		"too long unpacked":   {open, packed(long), []string{gzipped}, 413},
		"packed twice":        {open, packed(packed(long)), []string{gzipped}, 413},
		"not gzip":            {open, row, []string{gzipped}, 400},
		"cut-off gzip":        {open, packed(row)[:20], []string{gzipped}, 400},
		"other encoding":      {open, row, []string{"Content-Encoding: br"}, 415},
		"open quote":          {open, row + "2,\"b\n", nil, 400},
		"from a page":         {open, row, []string{"Origin: null"}, 403},
		"from a page's fetch": {open, row, []string{"Sec-Fetch-Site: same-origin"}, 403},
		"another name":        {open, row, []string{"Host: rebound.invalid"}, 403},
		"token":               {locked, row, []string{bearer, "Host: proxy.invalid"}, 200},
		"no token":            {locked, row, nil, 401},
		"wrong token":         {locked, row, []string{bearer + "h"}, 401},
		"wrong scheme":        {locked, row, []string{"Authorization: Basic hush"}, 401},
	} {
		wantStatus(t, name, c.to.post(t, c.body, c.headers...), c.want)
		if rows, _, err := readers[c.to].Next(); err != nil || (len(rows) > 0) != (c.want == 200) {
			t.Errorf("%s: the query got %q and %v", name, st.Texts(rows), err)
		}
	}
	status, _ := open.send(t, http.MethodPost, io.MultiReader(strings.NewReader(long)))
	wantStatus(t, "too long, in chunks", status, http.StatusRequestEntityTooLarge)
	status, _ = open.send(t, http.MethodOptions, nil)
	wantStatus(t, "a preflight", status, http.StatusMethodNotAllowed)
}

func TestBadRecordsAreRefused(t *testing.T) {
	const good = `{"n": 1, "s": "a"}`
	for _, c := range []struct{ format, good, bad, want string }{
		{"json", good, good + "\n\n{oops}\n" + good, "line 3: "},
		{"json", good, good + "\n" + `{"n": "x"}`, "line 2: column n: "},
		{"csv", "1,a", "n,s\n1,a\nx,b\n", "line 3: column n: "},
		{"csv", "1,a", "1,a\n2,\"b\n", "line 2: the record is unfinished"},
	} {
		s := newSite(t)
		r := st.Must(st.Start(t, s.declared(st.Schema(2), "format="+c.format)))
		answer := st.Must(http.Post("http://"+string(s), "text/plain", strings.NewReader(c.bad)))
		if text := string(st.Must(io.ReadAll(answer.Body))); !strings.HasPrefix(text, c.want) {
			t.Errorf("%q: the answer is %q", c.bad, text)
		}
		st.WantError(t, answer.Body.Close(), "")
		wantStatus(t, c.bad, answer.StatusCode, http.StatusBadRequest)
		wantStatus(t, c.good, s.post(t, c.good), http.StatusOK)
		st.WantRows(t, next(r), "[1, a]")
	}
}

func TestBadRecordsAreTakenIfTheyWillBeSkipped(t *testing.T) {
	for option, env := range map[string]connectors.Env{"json.ignore-parse-errors=true": {}, "json.ignore-parse-errors=false": {SkipsBad: true}} {
		s := newSite(t)
		st.Must(st.Start(t, st.Must(st.Readable(connectors.Registry{Connector()}.Call(env, "http", st.Schema(2), st.Options(string(s), "format=json", option))))))
		wantStatus(t, option, s.post(t, "{oops}"), http.StatusOK)
	}
}

func TestFullSourceAsksToWait(t *testing.T) {
	s, body := newSite(t), strings.Repeat("1,"+strings.Repeat("x", 1<<20)+"\n", 9)
	r := st.Must(st.Start(t, s.declared(st.Schema(2), "format=csv"), 0))
	wantStatus(t, "first", s.post(t, body), http.StatusOK)
	wantStatus(t, "second", s.post(t, body), http.StatusOK)
	status, answer := s.send(t, http.MethodPost, strings.NewReader("2,b"))
	if wantStatus(t, "third", status, http.StatusTooManyRequests); answer.Get("Retry-After") == "" {
		t.Error("the answer lacks Retry-After")
	}
	r.Limit.Bytes = 1 << 30
	st.WantRows(t, next(r), slices.Repeat([]string{"[1]"}, 18)...)
	wantStatus(t, "fourth", s.post(t, "2,b"), http.StatusOK)
}

func TestSampledPostsWaitForTheQuery(t *testing.T) {
	s := newSite(t)
	first := s.later(t, "id,name\n1,ann\n2,bob\n")
	r := st.Must(st.Start(t, s.declared(connectors.Schema{})))
	wantStatus(t, "sampled", <-first, http.StatusOK)
	wantStatus(t, "later", s.post(t, "id,name\n3,cy"), http.StatusOK)
	st.WantRows(t, next(r), "[1, ann]", "[2, bob]", "[3, cy]")
}

func TestQueryKeepsItsOwnRules(t *testing.T) {
	s, registry := newSite(t), connectors.Registry{Connector()}
	sampled := s.later(t, `{"n": 1}`)
	st.Must(s.table(registry, connectors.Schema{}))
	st.Must(st.Start(t, st.Must(s.table(registry, st.Schema(1), "format=json", "token=hush"))))
	wantStatus(t, "sampled without the token", <-sampled, http.StatusUnauthorized)
}

func TestAnswersOnlyOnceLogged(t *testing.T) {
	for _, logged := range []bool{true, false} {
		s := newSite(t)
		source := st.Must(s.declared(st.Schema(1), "format=json").Open([]int{0})).(stream.Source)
		st.WantError(t, source.Seek(nil), "")
		st.WantError(t, source.Start(t.Context()), "")
		ctx, stop := context.WithCancel(t.Context())
		offered, stopped := make(chan struct{}), make(chan struct{})
		go func() { defer close(stopped); source.Receive(ctx, sync.OnceFunc(func() { close(offered) })) }()
		status := s.later(t, `{"n": 1}`)
		<-offered
		stop()
		<-stopped
		wantStatus(t, "after the stop", s.post(t, `{"n": 2}`), http.StatusServiceUnavailable)
		want := http.StatusServiceUnavailable
		if last := st.Must(source.Cut(&engine.Batch{Workers: 1}, []int{0}, engine.Limit{})); logged {
			last.Logged()
			want = http.StatusOK
		}
		st.WantError(t, source.Close(), "")
		wantStatus(t, "offered", <-status, want)
	}
}

func TestOptions(t *testing.T) {
	const url = "url=http://127.0.0.1:1/ "
	for options, want := range map[string]string{
		"":                                      "needs 'address' = '127.0.0.1:8080' to be read, or the option url",
		"address=0.0.0.0:1":                     "is open to other machines, so it needs a token",
		"address=[::]:1":                        "needs a token",
		"address=0.0.0.0:1 token=":              "not empty, not the value given",
		"address=0.0.0.0:1 token=hush":          "",
		"address=[::1]:1":                       "",
		"address=1 max_body=1GB":                "may be at most 64 MiB",
		"address=1 timeout=1s":                  `has no option "timeout"`,
		"url=ftp://hush":                        "must be an http:// or https:// URL, not the value given",
		url + "address=1":                       `connector 'http' with a url has no option "address"`,
		url + "format=csv":                      "must be one of json",
		url + "headers.a:b=1":                   "does not name a header",
		url + "headers.idempotency-key=1":       "the sink sets itself",
		url + "token=a headers.Authorization=b": "the sink sets itself",
	} {
		_, err := connectors.Registry{Connector()}.Define(connectors.Env{}, "t", connectors.Schema{}, st.Options(strings.Fields("connector=http "+options)...))
		st.WantError(t, err, want)
	}
}
