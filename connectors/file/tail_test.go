package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

func tailOf(env connectors.Env, columns int, options ...string) engine.Table {
	return st.Must(st.Readable(connectors.Registry{Tail()}.Call(env, "tail", st.Schema(columns), st.Options(options...))))
}

func TestTailSuite(t *testing.T) {
	st.Run(t, st.Subject{
		Endless: true,
		Counting: func(t *testing.T, rows int) engine.Table {
			return tailOf(connectors.Env{Dir: folder(t, "a.csv", st.Lines(`%d,"x"`, rows))}, 2, "a.csv")
		},
		Growing: func(t *testing.T, rows int) (engine.Table, func(from, to int)) {
			s := newStage(t)
			s.append("a.csv", st.Lines(`%d,"x"`, rows))
			return tailOf(s.env(), 2, "a.csv"), func(from, to int) {
				s.append("a.csv", st.Lines(`%d,"x"`, to)[len(st.Lines(`%d,"x"`, from)):])
			}
		},
		Silent: func(t *testing.T) engine.Table { return tailOf(connectors.Env{Dir: t.TempDir()}, 0, "a", "format=raw") },
	})
}

// stage is a folder that a test changes while a tail follows it.
type stage struct {
	t       *testing.T
	dir     string
	now     time.Time
	reader  *st.Reader
	open    map[string]*os.File // as a program that logs has it, by the name that it opened
	history history
	once    bool
	notices []string
}

func newStage(t *testing.T) *stage {
	return &stage{t: t, dir: t.TempDir(), now: time.Unix(0, 0), open: map[string]*os.File{}}
}

func (s *stage) env() connectors.Env {
	return connectors.Env{
		Dir: s.dir, Once: s.once, ManualClock: func() time.Time { return s.now },
		Notify: func(message string) { s.notices = append(s.notices, message) },
	}
}

func (s *stage) path(name string) string { return filepath.Join(s.dir, name) }

func (s *stage) append(name, text string) {
	st.WantError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o777), "")
	f := st.Must(os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666))
	defer f.Close()
	st.Must(f.WriteString(text))
}

// batch returns the rows of a batch, without brackets.
func (s *stage) batch() []string {
	rows, ended, err := s.reader.Next()
	if ended || err != nil {
		s.t.Fatalf("ended %v, with error %v", ended, err)
	}
	s.history.log = append(s.history.log, logged{rows, s.reader.Ends})
	s.history.rows = append(s.history.rows, rows...)
	return bare(rows)
}

func bare(rows []st.Row) []string {
	texts := st.Texts(rows)
	for i := range texts {
		texts[i] = strings.Trim(texts[i], "[]")
	}
	return texts
}

// run does one step, in which | stands for a line break.
func (s *stage) run(step string) {
	verb, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
	a, b, _ := strings.Cut(strings.ReplaceAll(rest, "|", "\n"), " ")
	var err error
	switch verb {
	case "tail":
		s.start(tailOf(s.env(), 0, append(strings.Fields(rest), "format=raw")...))
	case "csv":
		s.start(tailOf(s.env(), 2, strings.Fields(rest)...), 1, 3)
	case "json":
		s.start(tailOf(s.env(), 1, append(strings.Fields(rest), "format=json")...))
	case "once":
		s.once = true
	case "add":
		s.append(a, b)
	case "put":
		err = os.WriteFile(s.path(a), []byte(b), 0o666)
	case "pad": // sets so much room aside at the end
		s.append(a, strings.Repeat("\x00", st.Must(strconv.Atoi(b))))
	case "fill": // writes where that room begins and, as a write through a mapping may, leaves the time alone
		data, at := st.Must(os.ReadFile(s.path(a))), st.Must(os.Stat(s.path(a))).ModTime()
		copy(data[len(strings.TrimRight(string(data), "\x00")):], b)
		err = errors.Join(os.WriteFile(s.path(a), data, 0o666), os.Chtimes(s.path(a), at, at))
	case "log":
		if s.open[a] == nil {
			s.open[a] = st.Must(os.Create(s.path(a)))
			s.t.Cleanup(func() { s.open[a].Close() })
		}
		_, err = s.open[a].WriteString(b)
	case "close":
		err = s.open[a].Close()
	case "age": // sets when a file was last written, counting back from now
		at := time.Now().Add(-st.Must(time.ParseDuration(b)))
		err = os.Chtimes(s.path(a), at, at)
	case "mv":
		err = errors.Join(os.MkdirAll(filepath.Dir(s.path(b)), 0o777), os.Rename(s.path(a), s.path(b)))
	case "ln":
		err = os.Symlink(a, s.path(b))
	case "told":
		if got := strings.Join(s.notices, " "); !strings.Contains(got, rest) || rest == "" && got != "" {
			s.t.Fatalf("the user was told %q, want %q", got, rest)
		}
		s.notices = nil
	case "trouble", "notice":
		if got := map[string]string{"trouble": s.reader.Trouble(), "notice": s.reader.Notice()}[verb]; !strings.Contains(got, rest) || rest == "" && got != "" {
			s.t.Fatalf("the status is %q, want %q", got, rest)
		}
	case "holding":
		if got := strings.Join(s.reader.Holding(), " "); got != rest {
			s.t.Fatalf("the watermark waits for %q, want %q", got, rest)
		}
	case "fails":
		_, _, failure := s.reader.Next()
		st.WantError(s.t, failure, rest)
	case "cp":
		s.append(b, string(st.Must(os.ReadFile(s.path(a)))))
	case "gzip":
		s.append(b, packed(".gz", string(st.Must(os.ReadFile(s.path(a))))))
		err = os.Remove(s.path(a))
	case "rm":
		err = os.RemoveAll(s.path(a))
	case "wait":
		s.now = s.now.Add(st.Must(time.ParseDuration(a)))
	case "get":
		if got := strings.ReplaceAll(strings.Join(s.batch(), " "), "\n", "|"); got != rest {
			s.t.Fatalf("got %q, want %q", got, rest)
		}
	case "states":
		if got := s.reader.States(); got != rest {
			s.t.Fatalf("the partitions are %q, want %q", got, rest)
		}
	default:
		s.restartStep(verb, rest)
	}
	st.WantError(s.t, err, "")
}

func (s *stage) play(script string) {
	for step := range strings.SplitSeq(script, ";") {
		s.t.Log(step)
		s.run(step)
	}
}

func TestTail(t *testing.T) {
	for name, script := range map[string]string{
		"appends":      "add a 1|2; tail a; get 1; get; add a 3|4; get 23; wait 1h; get; add a |; get 4",
		"from the end": "add a 1|2|3; add c; tail . start=end; get; holding a+ c; add a 4|; add b 5|; get 34 5",
		"no file yet":  "tail d/a; told no file at d/a yet; get; holding; add d/a; get; add d/a 1|; get 1; holding d/a",
		"rename": `log a 1|; tail a; get 1; log a 2|; mv a a.1; add a 5|; get 2 5; log a 3|4; close a; get 3; holding a.1 a;
			wait 5s; get 4; holding a; add a 6|; get 6; wait 1h; add a.1 |7|; get 7; told`,
		"rename out of sight":     "add d/a 1|; tail d/a; get 1; add d/a 2|; mv d/a e/b; add d/a 1|; get 2 1; add e/b 3|; get 3; wait 5s; get; get; holding d/a; told",
		"rotated twice":           "add a 1|; tail a; get 1; add a 2|; mv a a.2; add a.1 3|; add a 4|; get 2 3 4",
		"longer copy":             "add a 1|; tail .; get 1; add .t 1|2|; mv .t a; get 2; wait 1m; get; told",
		"other content":           "add a 1|; tail .; get 1; add a 2|; add .t 1|3|; mv .t a; get 2 1 3",
		"symbolic link":           "add x 1|; ln x a; tail .; get 1; add y 2|; rm a; ln y a; get 2; add x 3|; get 3",
		"upload is renamed":       "add a.part 1|; tail .; get 1; mv a.part b; get; wait 1m; get; holding b",
		"equal headers":           "add a h|; tail .; get h; add a.1 h|1|; get h 1; add a.2 h|2|; get h 2",
		"equal spool files":       "add a 1|2|; tail .; get 1 2; wait 1m; get; rm a; add b 1|2|; get 1 2; wait 1m; get; get",
		"copy stays":              "add a 1|; tail .; get 1; cp a a.1; get; told; wait 5s; get; told a.1 is a copy; add a.1 2|; get 1 2",
		"copy is too short":       "add a 1|; tail a; get 1; cp a a.1; add a 2|; get 2; put a 3|; get 3; wait 1m; get; told",
		"copy lacks unread lines": "add a 1|; tail a; get 1; cp a a.1; add a 2; get; put a 3|; get 3; told There may be a gap in a",
		"copies are too short":    "add a 1|; tail a; get 1; cp a a.2; add a 2|; get 2; put a 33|; get 33; cp a a.1; add a 4|; get 4; put a 5|; get 5; told",
		"neighbours": `add a.log 1|; add a.log.1 0|; tail a.log; get 1; add error.log 1|x|; add a-error.log 1|x|; add a2.log 1|x|;
			add b/a.log x|; add b/a.log.1 x|; mv a.log.1 a.log.2; mv a.log a.log.1; add a.log 2|; get 2; wait 1m; get; told`,
		"emptied without a copy":     "add a 1|2|; tail a; get 1 2; put a 3|; get 3; told There may be a gap in a: it had 4 bytes and now has 2",
		"last line is withheld":      "add a 1|2; tail a; get 1; notice; wait 2s; get; told a ends within a record; notice a ends within; trouble; add a |; get 2; notice",
		"last line under --once":     "add a 1|2; once; tail a; get 1; told a ends within a record",
		"last line of JSON":          `add a {"n":1}; json a; get 1; add a |{"n":2; wait 1m; get; add a }; get 2`,
		"last line of a spool":       "add a 1|2; age a 2s; add b 3; tail .; get 1; wait 5s; get 2; add a 4|; get 4; told a:2 was read without its line break",
		"columns in another order":   "add a.csv s,n|x,1|; csv a.csv; get x, 2; add a.csv y,2; get; wait 2s; get; notice a.csv ends within; add a.csv 0|; get y, 3; notice",
		"hourly logs":                "add a 1|; age a 1s; add b 2|; tail .; get 1 2; holding a b; wait 5s; get; holding b; add a 3|; get 3; wait 1m; get; holding a b",
		"rotation finishes no other": "add a 1|; add b 2|; age a 1h; age b 1h; tail .; get 1 2; mv b b.1; add b 3|; get 3; wait 1m; get; holding a b",
		"first of two stalls":        "add a 1|; add b 2|; age a 1h; age b 1h; tail .; get 1 2; add b 3|; get 3; wait 1m; get; holding a b",
		"second of two stalls":       "add a 1|; add b 2|; age a 1h; age b 1h; tail .; get 1 2; add a 3|; get 3; wait 1m; get; holding a b",
		"archives are finished":      "add x 1|; gzip x a.gz; tail .; get 1; holding",
		"rename in a folder":         "add a 1|; tail .; get 1; add a 2|; mv a a.1; add a 3|; get 2 3; mv a.1 a.2; mv a a.1; wait 1m; get; add a.2 4|; get 4",
		"same text again":            "add a 1|; tail a; get 1; mv a b; add a 1|; get 1",
		"truncate":                   "add a 1|2|; tail a; get 1 2; put a; get; add a 3|; get 3",
		"truncate and pass":          "add a 1|; tail a; get 1; put a 2|3|; get 2 3; put a 4|5|; get 4 5",
		"copy and truncate":          "add a 1|2; tail a; get 1; add a 3|; cp a a.1; put a 4|; get 23 4; wait 1m; get",
		"copy in a folder": `add a 1|; tail .; get 1; cp a a.1; get; add a 2|; add a.1 2|; put a 3|; get 2 3; wait 1m; get;
			mv a.1 a.2; cp a a.1; put a; get; add a 4|; get 4`,
		"writer keeps its offset": "log a 1|2|; tail a; get 1 2; put a; log a 3|; get 3",
		"filled in place": `add a 1|; pad a 40000; age a 1h; tail a; get 1; wait 3s; get; notice; fill a 2|3; get 2; fill a |; get 3;
			pad a 9; get; fill a 4|; get 4; put a 1|2|3|4|5|; get 5; told`,
		"only room at first":  "pad a 100; age a 1h; tail a; get; fill a 1|; get 1; fill a 2|; get 2; mv a a.1; add a 3|; get 3; wait 1m; get; told",
		"zeros after a crash": "add a 1|; pad a 9; tail a; get 1; add a 2|; get 2; told",
		"compressed after rotation": `add a 2|; add a.1 1|; tail .; get 1 2; gzip a.1 a.2.gz; gzip a a.1.gz; add a 3|; get 3;
			wait 2s; get; wait 1m; get; get`,
		"compressed newcomer": "tail .; add a 1|2; gzip a b.gz; get 1 2; wait 1m; get",
		"equal files":         "add a 1|; tail .; get 1; cp a b; cp a a2; get 1 1",
		"delete":              "add a 1|; tail a; get 1; add a 2|3; rm a; get 2; wait 5s; get 3; get; holding; add a 4|; get 4",
		"glob":                "add d/a.log 1|; tail */*.log; get 1; add e/b.log 2|; add e/c.txt 0|; add e/.h.log 0|; get 2; rm e; get",
		"quoted line break":   `add a.csv n,s|1,"x|; csv a.csv; get; add a.csv y"|2,z|; get x|y, 2 z, 4; put a.csv n,s|3,w|; get w, 2`,
		"record_start": `add a <1|x|<2|y|; tail a record_start=^<; get <1|x; get; wait 1s; get <2|y; get;
			add a <3|z; get; wait 1m; get; add a |; get; wait 1s; get <3|z; wait 1m; get`,
		"lines from the end": "add a.csv n,s|1,x|; csv a.csv start=end; get; add a.csv 2,y|; get y, 3",
	} {
		t.Run(name, func(t *testing.T) { newStage(t).play(script) })
	}
}

func TestMonitorInterval(t *testing.T) {
	s := newStage(t)
	schema := st.Schema(2)
	schema.PartitionedBy = []int{0}
	options := st.Options("connector=filesystem", "path=.", "format=raw", "source.monitor-interval=10 s")
	s.reader = st.Must(st.Start(t, st.Must(st.Readable(registry().Define(s.env(), "t", schema, options)))))
	for step := range strings.SplitSeq("add n=1/a x|y; wait 9s; get; wait 1s; get 1, x; wait 10s; get; add n=1/a z|; wait 10s; get 1, yz", ";") {
		s.run(step)
	}
}

func TestOpenFileIsNotFinished(t *testing.T) {
	s := newStage(t)
	s.run("log a 1|2")
	probe := st.Must(os.Open(s.path("a")))
	defer probe.Close()
	if !store.HasWriter(probe) {
		t.Skip("this system does not tell who has a file open")
	}
	s.play("tail a; get 1; mv a a.1; add a 5|; get 5; wait 1h; get; holding a.1 a; log a 3|; get 23; close a; wait 5s; get; holding a")
}

// avroFile has a block for each of the rows (1, x) and (2, y).
const avroFile = "Obj\x01\x02\x16avro.schema\xc0\x01" +
	`{"type":"record","name":"r","fields":[{"name":"n","type":"long"},{"name":"s","type":"string"}] }` +
	"\x000123456789abcdef\x02\x06\x02\x02x0123456789abcdef\x02\x06\x04\x02y0123456789abcdef"

// TestUploadsMayPause pauses after every byte.
func TestUploadsMayPause(t *testing.T) {
	for name, stored := range map[string]string{
		"a.csv.gz":  packed(".gz", "1,x\n", "2,y"),
		"a.csv.zst": packed(".zst", "1,x\n2,y"),
		"a.parquet": string(st.Must(os.ReadFile("testdata/two_rows.parquet"))),
		"a.avro":    avroFile,
		"a.csv":     "\xff\xfe1\x00,\x00x\x00\n\x002\x00,\x00y\x00\n\x00",
		"a.json":    `[{"n": 1, "s": "x"},` + "\n" + `{"n": 2, "s": "y"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.start(tailOf(s.env(), 2, name))
			var got []string
			for i := range len(stored) {
				s.append(name, stored[i:i+1])
				s.run("wait 10s")
				got = append(got, s.batch()...)
			}
			st.WantRows(t, got, "1, x", "2, y")
		})
	}
}

func TestTailUnreachable(t *testing.T) {
	s := newStage(t)
	s.run("add d/a 1|")
	s.run("tail d")
	st.WantError(t, os.Symlink("loop", s.path("d/loop")), "")
	for step := range strings.SplitSeq("get 1; states unreachable caught-up; trouble cannot read d/loop; rm d/loop; get; states caught-up caught-up", ";") {
		s.run(step)
	}
}

func TestTailPlacesBadRecordsFromTheEnd(t *testing.T) {
	s := newStage(t)
	s.append("a.csv", st.Lines("%d,x", 100_000))
	r := st.Must(st.Start(t, tailOf(s.env(), 2, "a.csv", "start=end")))
	s.append("a.csv", "1,x\nbad,x\n")
	_, _, err := r.Next()
	st.WantError(t, err, "a.csv:100002: ")
}

func TestTailOfManyFiles(t *testing.T) {
	const files = 3 * 512 // three sweeps' worth
	s, long := newStage(t), time.Now().Add(-time.Hour)
	for i := range files {
		name := fmt.Sprintf("%04d", i)
		s.append(name, "x\n")
		st.WantError(t, os.Chtimes(s.path(name), long, long), "")
	}
	st.WantError(t, os.Chtimes(s.dir, long, long), "")
	s.run("tail .")
	rows := 0
	for range files / store.MaxOpenFiles() {
		rows += len(s.batch())
	}
	if rows != files {
		t.Fatalf("got %d rows, want %d", rows, files)
	}
	s.append("1000", "y\n")
	var got []string
	for range 3 {
		s.run("get") // too soon for the quiet files
		s.now = s.now.Add(200 * time.Millisecond)
		got = append(got, s.batch()...)
	}
	st.WantRows(t, got, "y")
	for step := range strings.SplitSeq("add new z|; get z; add 1200 w|; mv 1200 moved; get w; rm 1300; get; wait 5s; get", ";") {
		s.run(step)
	}
}
