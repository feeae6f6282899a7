package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// history is what a checkpoint folder would hold of a stage's query, and all that the query has read.
type history struct {
	table   engine.Table
	columns []int
	saved   st.Checkpoint
	log     []logged
	rows    []st.Row
}

type logged struct {
	rows []st.Row
	ends []engine.Mark
}

func (s *stage) start(table engine.Table, columns ...int) {
	s.history = history{table: table, columns: columns}
	s.reader = st.Must(st.Resume(s.t, table, st.Checkpoint{}, columns...))
	s.save()
}

func (s *stage) save() { s.history.saved, s.history.log = st.Must(s.reader.Checkpoint()), nil }

// recover starts again from the checkpoint, or rebuilds to it, and replays the log.
func (s *stage) recover(rebuild bool) (err error) {
	h, limit, from := &s.history, s.reader.Limit, s.history.saved
	if rebuild {
		from = st.Checkpoint{}
	}
	if s.reader, err = st.Resume(s.t, h.table, from, h.columns...); err != nil {
		return err
	}
	var again []st.Row
	if s.reader.Limit = limit; rebuild {
		steps, err := s.reader.Rebuild(h.saved, engine.Limit{Rows: 2})
		if again = slices.Concat(steps...); err != nil {
			return err
		}
	}
	same := func(a, b st.Row) bool { a.Origin, b.Origin = nil, nil; return a == b }
	for _, batch := range h.log {
		rows, err := s.reader.Replay(batch.ends)
		if again = append(again, rows...); err != nil {
			return err
		} else if !slices.EqualFunc(rows, batch.rows, same) {
			s.t.Fatalf("replayed %v, want %v", rows, batch.rows)
		}
	}
	if rebuild {
		st.WantRows(s.t, byPosition(again), byPosition(h.rows)...)
	}
	s.save()
	return nil
}

func byPosition(rows []st.Row) (texts []string) {
	for _, row := range rows {
		texts = append(texts, fmt.Sprintf("%020d %s", row.Position, row.Text))
	}
	slices.Sort(texts)
	return texts
}

func (s *stage) restartStep(verb, rest string) {
	switch verb {
	case "file": // a row a batch
		s.start(st.Must(call(s.dir, 0, rest, "format=raw")), 0, 1, 2)
		s.reader.Limit.Rows = 1
	case "rest":
		st.WantRows(s.t, []string{strings.Join(st.Must(s.reader.All()), "")}, rest)
	case "stop":
		s.save()
		s.reader.Stop()
	case "kill":
		s.reader.Stop()
	case "resume", "rebuild":
		err := s.recover(verb == "rebuild")
		if _, gap := errors.AsType[*connectors.Gap](err); err != nil && !gap {
			s.t.Fatal(err)
		}
		if st.WantError(s.t, err, rest); s.t.Failed() {
			s.t.FailNow()
		}
	case "skip": // resumes past gaps; wants the files that have them, and then the rows of the log
		var got []string
		h := &s.history
		h.saved.Skip = func(gap *connectors.Gap) { got = append(got, gap.Input+":") }
		s.reader = st.Must(st.Resume(s.t, h.table, h.saved, h.columns...))
		for _, batch := range h.log {
			for _, row := range st.Must(s.reader.Replay(batch.ends)) {
				got = append(got, row.Text)
			}
		}
		st.WantRows(s.t, []string{strings.Join(got, " ")}, rest)
		s.save()
	case "marks":
		st.WantRows(s.t, []string{fmt.Sprint(len(s.history.saved.Marks))}, rest)
	case "restore": // under a new inode
		s.play(fmt.Sprintf("cp %[1]s .copy; mv .copy %[1]s", rest))
	default:
		s.t.Fatalf("unknown step %q", verb)
	}
}

func TestRestarts(t *testing.T) {
	for name, script := range map[string]string{
		"appended":              "add a 1|2; tail a; get 1; stop; add a 3|; resume; get 23; kill; add a 4|; resume; get 4; stop; rebuild; get",
		"from the end":          "add a 1|; tail . start=end; kill; add a 2|; add b 3|; resume; get 2 3; kill; add a 4|; rebuild; get 4; stop; rebuild; get",
		"lines from the end":    "add a.csv n,s|1,x|; csv a.csv start=end; add a.csv 2,y|; get y, 3; kill; add a.csv 3,z|; resume; get z, 4; stop; rebuild; get",
		"archive skipped":       "add a 1|; gzip a b.gz; tail . start=end; stop; resume; wait 1m; get; get",
		"no file yet":           "tail a; stop; add a 1|; resume; get 1",
		"rotated":               "add a 1|; tail a; get 1; stop; add a 2|; mv a a.1; add a 3|; resume; get 2 3; kill; resume; get; stop; rebuild; get",
		"rotated in a folder":   "add a 1|; tail .; get 1; stop; add a 2|; mv a a.1; add a 3|; resume; get 2 3; stop; resume; get",
		"rotated twice":         "add a 1|; tail a; get 1; stop; add a 2|; mv a a.2; add a.1 3|; add a 4|; resume; get 2 3 4; stop; resume; get",
		"rotated while empty":   "add a; tail a; stop; add a 1|; mv a a.1; add a 2|; resume; get 1 2",
		"older ones are left":   "add a.2 0|; add a 1|; tail a; get 1; stop; mv a a.1; add a 2|; resume; get 2",
		"rotated before a kill": "add a 1|; tail a; get 1; mv a a.1; add a 2|; get 2; kill; mv a.1 a.2; mv a a.1; add a 3|; resume; get 3",
		"copied and truncated":  "add a 1|; tail a; get 1; stop; add a 2|; cp a a.1; put a 3|; resume; get 2 3",
		"compressed":            "add a 1|; tail a; get 1; stop; add a 2|; gzip a a.1.gz; add a 3|; resume; get 2 3; kill; rebuild; get; stop; resume; get",
		"compressed, replayed":  "add a 1|; tail .; get 1; add a 2|; get 2; kill; add a 3|; gzip a a.1.gz; resume; get 3; wait 1m; get",
		"copies stay unread":    "add a 1|; tail .; get 1; cp a a.1; get; stop; resume; get",
		"archives":              "add x 1|2|; gzip x b.gz; tail .; wait 1s; get 1 2; kill; resume; get; stop; resume; wait 1m; get; stop; rebuild; get",
		"zeros":                 "log a 1|2|; tail a; get 1 2; put a; log a 3|; get 3; stop; log a 4|; resume; get 4; kill; resume; get",
		"record_start":          "add a <1|x|; tail a record_start=^<; get; wait 1s; get <1|x; kill; add a <2|<3|; resume; get <2; stop; rebuild; get",
		"restored":              "add a 1|; tail a; get 1; stop; add a 2|; restore a; resume; get 2",
		"read and deleted":      "add a 1|; add b 2|; tail .; get 1 2; stop; marks 2; rm a; resume; marks 1; get; kill; rebuild no longer has 1 of the files",
		"unread and deleted":    "add a 1|; tail a; kill; rm a; resume a: it is gone, and its bytes from 0 to 2 are still to be read",
		"logged and deleted":    "tail .; add a 1|; get 1; kill; rm a; resume a: it is gone, and has to be read again",
		"folder gone":           "add d/a 1|; tail d; get 1; stop; mv d e; resume d/a: its whole folder is gone",
		"subfolder gone":        "add d/e/a 1|; tail d; get 1; stop; mv d/e e; resume; get",
		"truncated":             "add a 1|2|; tail a; get 1 2; stop; put a 1|; resume a: it had 4 bytes and now has 2",
		"rewritten":             "add a 1|; tail a; get 1; stop; put a 2|3|; resume a: its first 2 bytes are no longer those that were read",

		"renamed after it grew":         "add d/a 1|; tail d/a; get 1; stop; add d/a 2|; mv d/a d/b; resume; get 2",
		"copy of an unread file":        "add a; tail a; stop; add a 1|; cp a a.1; add a 2|; resume; put a; get 1; told There may be a gap",
		"archive seems older":           "add a 1|; tail a; get 1; stop; add a 2|; cp a x; gzip x a.1.gz; age a.1.gz 1s; cp a a.1; put a; resume; get 2",
		"deleted":                       "add a 1|; tail a; get 1; stop; rm a; resume; told a is gone",
		"dated":                         "add a.log 1|; tail a.log; get 1; stop; mv a.log a-2026-01-01.log; add a-2026-01-02.log 2|; add a.log 3|; resume; get 2 3",
		"numbered before the extension": "add a.log 1|; tail a.log; get 1; stop; mv a.log a.2.log; add a.1.log 2|; add a.log 3|; resume; get 2 3",
		"renamed at will":               "add a 1|; tail a; get 1; stop; add a 2|; mv a old/b; add a 1|; resume; get 2 1",
		"copied at will":                "add a 1|2|; tail a; get 1 2; stop; add a 3|; cp a b; put a 4|; resume; get 3 4",
		"header of a neighbour":         "add a h|; tail a; get h; stop; add b h|1|; put a x|; resume a: its first 2 bytes",
		"only a header was read":        "add a h|; tail a; get h; stop; add a 1|; cp a a.1; put a h|2|; resume; get h 1 2",
		"inode is used again":           "add a 1|; age a 1h; tail .; get 1; stop; rm a; add b 2|; resume; get 2",
		"put back":                      "add a 1|; tail a; get 1; stop; mv a x/y/b; resume; told a is gone; get; stop; mv x/y/b a; add a 2|; resume; get 2",
		"put back while running":        "add a 1|; tail a; get 1; stop; rm a; resume; told a is gone; get; add a 1|2|; get 2; kill; resume; get; add a 3|; get 3",
		"gone twice":                    "add a 1|; tail a; get 1; stop; rm a; resume; told a is gone; stop; resume; told a is gone; add a 1|2|; get 2",
		"gone, and then new":            "add a 1|; tail a; get 1; stop; rm a; resume; told a is gone; get; stop; add a 2|; resume; get 2",
		"gone, and new while running":   "add a 1|; tail a; get 1; stop; rm a; resume; told a is gone; get; add a 2|; get 2; kill; resume; get; add a 3|; get 3",
		"rotation is gone":              "add a 1|; tail a; get 1; stop; rm a; add a.1 2|; resume a: it was rotated and is gone",
		"number is missing":             "add a 1|; tail a; get 1; stop; mv a a.3; add a.1 3|; add a 4|; resume the later rotation number 2 is gone",
		"doubtful neighbour":            "add a 1|; age a 1m; tail a; get 1; stop; mv a a.old; add a.new 2|; add a 3|; resume a.new may be a rotation",
		"name came and went":            "tail *.log; stop; add a.log.1 1|; add a.log 2|; resume; get 1 2",
		"last line was taken":           "add a 1|2; tail a; get 1; mv a a.1; get; wait 5s; get 2; stop; add a.1 |3|; resume; get 3; kill; resume; get; stop; rebuild; get",
		"finished stays so":             "add a 1|; age a 1m; add b 2|; tail .; get 1 2; stop; rm b; resume; get; holding",
		"unread and emptied":            "add a 1|; tail a; get 1; stop; add a 2|; resume; put a; fails a: it had 4 bytes and now has 0",

		"skip a rewritten file":   "add a 1|; add b 2|; tail .; get 1 2; stop; put a 3|4|; add b 5|; skip a:; get 5 3 4; stop; resume; get",
		"skip part of a chain":    "add a 1|; tail a; get 1; stop; resume; add a 2|; mv a a.1; add a 3|; get 2 3; kill; rm a.1; skip a: a.1: [3]; get",
		"skip a logged end":       "add a 1|; tail a; get 1; stop; resume; add a 2|; get 2; add a 3|; get 3; kill; put a 1|7|3|; skip a:; get 7 3",
		"skip a mended record":    "add a 1|; tail a; get 1; stop; add a x|2|; resume; stop; put a 1|2|; skip a:; get 2",
		"skip what is cut off":    "add a 1|2|3|; file a; get 1, a, 1; stop; put a 1|2|; skip a:; rest [2, a, 2]",
		"skip one of some files":  "add a 1|; add b 2|; add c 3|; file .; get 1, a, 1; stop; rm b; skip b:; rest [3, c, 1]",
		"skip a logged file only": "add a 1|; add b 2|3|; file .; get 1, a, 1; get 2, b, 1; kill; put a 7|; skip a: [2, b, 1]; rest [7, a, 1][3, b, 2]",

		"files":             "add b 1|2|; add c 3|; file .; get 1, b, 1; stop; add a 4|; resume; rest [2, b, 2][3, c, 1][4, a, 1]",
		"file renamed":      "add a 1|2|; file a; get 1, a, 1; stop; mv a z; resume; rest [2, a, 2]",
		"file restored":     "add a 1|2|; file a; get 1, a, 1; stop; restore a; resume; rest [2, a, 2]",
		"file grown":        "add a 1|2|; file a; get 1, a, 1; kill; add a 3|; resume; rest [2, a, 2][3, a, 3]",
		"file done with":    "add a 1|; add a-2 1|2|; file .; get 1, a, 1; stop; rm a; resume; marks 1; rest [1, a-2, 1][2, a-2, 2]",
		"file not begun":    "add a 1|2|; add b 3|; file .; get 1, a, 1; stop; rm b; resume b: it is gone",
		"file truncated":    "add a 1|2|3|; file a; get 1, a, 1; stop; put a 1|2|; resume a: it had 6 bytes and now has 4",
		"file changed":      "add a 1|2|; file a; get 1, a, 1; stop; put a 7|2|; resume a: its first 2 bytes",
		"logged and edited": "add a 1|2|; file a; get 1, a, 1; kill; put a 7|2|; resume a: its first 2 bytes",
		"archive gone":      "add x 1|2|; gzip x a.gz; file a.gz; get 1, a.gz, 1; stop; rm a.gz; resume only part of it was read",
	} {
		t.Run(name, func(t *testing.T) { newStage(t).play(script) })
	}
}

func TestEveryByteThatWasReadIsChecked(t *testing.T) {
	half := strings.Repeat("0123456789|", scan.MorselBytes/5)
	for _, source := range []string{"tail", "file"} {
		for _, c := range []struct{ middle, want string }{{"1", ""}, {"2", "are no longer those that were read"}} {
			s := newStage(t)
			s.run("add a " + half + "1" + half)
			s.run(source + " a")
			s.reader.Limit = engine.Limit{Bytes: int64(len(half)) + 5000}
			if _, _, err := s.reader.Next(); err != nil {
				t.Fatal(err)
			}
			s.run("stop")
			s.run("put a " + half + c.middle + half + "3|")
			s.run("resume " + c.want)
		}
	}
}

// TestResumesMarksWithoutContent resumes from marks that the first release wrote, having read these files.
func TestResumesMarksWithoutContent(t *testing.T) {
	var recorded map[string][]engine.Mark
	st.WantError(t, json.Unmarshal(st.Must(os.ReadFile("testdata/first_release_marks.json")), &recorded), "")
	const before = "add d/a.log 1|2|; add d/b.log 3|half; "
	for _, c := range []struct{ marks, table, meanwhile, then string }{
		{"tail", "tail d", "add d/a.log 4|; add d/b.log |", "resume; get 4 half; stop; resume; get"},
		{"tail", "tail d", "add d/a.log 4|; gzip d/a.log d/a.log.2.gz; add d/a.log.1 5|; add d/a.log 6|", "resume; get 4 5 6"},
		{"tail", "tail d", "put d/a.log 1|7|", "resume d/a.log: its first 4 bytes"},
		{"tail from the end", "tail d/a.log", "add d/a.log 4|", "resume; get 4"},
		{"file", "file d", "add d/c.log 4|", "resume; rest [4, d/c.log, 1]"},
		{"file", "file d", "put d/a.log 1|7|", "resume d/a.log: its first 4 bytes"},
	} {
		s := newStage(t)
		s.play(before + c.table + "; kill; " + c.meanwhile)
		s.history.saved.Marks = recorded[c.marks]
		s.play(c.then)
	}
}

func TestAReplayHasTheSizeAndTimeThatTheFileHad(t *testing.T) {
	var table bytes.Buffer
	st.WantError(t, parquet.Write(&table, []struct{ N int64 }{{1}, {2}}), "")
	for _, c := range []struct{ name, content, more string }{
		{"a.csv", "1\n2\n", "3\n"},
		{"a.csv.gz", packed(".gz", "1\n2\n"), ""},
		{"a.parquet", table.String(), ""},
	} {
		for _, mode := range [][]string{nil, {"source.monitor-interval=1s"}} {
			t.Run(fmt.Sprint(c.name, mode), func(t *testing.T) {
				s := newStage(t)
				write := func(content string, age time.Duration) {
					s.append(c.name, content)
					st.WantError(t, os.Chtimes(filepath.Join(s.dir, c.name), time.Time{}, time.Now().Add(-age)), "")
				}
				write(c.content, 2*time.Hour)
				schema := st.Schema(1)
				schema.Metadata = []connectors.Metadata{{Name: "size", Key: "file.size"}, {Name: "changed", Key: "file.modification-time"}}
				options := st.Options(append(mode, "connector=filesystem", "path="+c.name)...)
				s.start(st.Must(st.Readable(registry().Define(connectors.Env{Dir: s.dir}, "t", schema, options))), 0, 1, 2)
				s.reader.Limit.Rows = 1
				if s.batch(); len(s.history.rows) != 1 {
					t.Fatalf("read %v, want one row", s.history.rows)
				}
				s.run("kill")
				write(c.more, time.Hour)
				s.run("resume")
			})
		}
	}
}

func TestEndsNameOnlyTheFilesTouched(t *testing.T) {
	s := newStage(t)
	for i := range 50 {
		s.append(fmt.Sprint(i), "x\n")
	}
	s.run("tail .")
	s.batch()
	if s.play("add 7 y|; get y"); len(s.reader.Ends) != 1 {
		t.Errorf("got %d ends", len(s.reader.Ends))
	}
}

func TestInferenceIsRecalled(t *testing.T) {
	dir := folder(t, "d/day=1/a.txt", "id;name\n1;x\n2;y\n")
	describe := func(f *connectors.InferenceCache, schema connectors.Schema, options ...string) string {
		env := connectors.Env{Dir: dir, InferenceCache: f, Notify: func(string) {}}
		table, err := st.Readable(registry().Call(env, "file", schema, st.Options(options...)))
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(table.Describe().Columns, f.Options)
	}
	first := &connectors.InferenceCache{Needs: map[string]connectors.Needs{"d": {Widened: []column.Field{{Name: "id", Type: column.DecimalOf(20, 2)}}}}}
	want, later := describe(first, connectors.Schema{}, "d"), &connectors.InferenceCache{}
	st.WantError(t, json.Unmarshal(st.Must(json.Marshal(first.Inferred())), &later.Recalled), "")
	st.WantError(t, os.RemoveAll(dir), "")
	st.WantRows(t, []string{describe(later, connectors.Schema{}, "d")}, want)
	for part, got := range map[string]string{
		"{id DECIMAL(20, 2)} {name STRING} {day BIGINT}": want,
		"{id STRING} {name STRING} {day BIGINT}":         describe(later, connectors.Schema{Types: []column.Field{{Name: "id", Type: column.String.Type()}}}, "d"),
		"no such file":                                   describe(later, connectors.Schema{}, "d", "format=json"),
	} {
		if !strings.Contains(got, part) {
			t.Errorf("got %s, want %s", got, part)
		}
	}
}

// TestResumesAtEveryByte stops within headers, quoted line breaks and transcoded text.
func TestResumesAtEveryByte(t *testing.T) {
	const text = "n,s\n1,\"a\n2,b\"\n\n3,c\n4,\"d\n\n\"\n5,e"
	var wide []byte
	for _, c := range []byte(text) {
		wide = append(wide, c, 0)
	}
	for name, stored := range map[string]string{"plain": text, "titled": "Report\n\n" + text, "UTF-16": "\xff\xfe" + string(wide)} {
		dir := folder(t, "a.csv", stored)
		redirected := st.Must(os.Open(filepath.Join(dir, "a.csv")))
		defer redirected.Close()
		for _, table := range []engine.Table{st.Must(call(dir, 0, "a.csv")), stdinOf(redirected, 0, "format=csv")} {
			want := st.Must(st.Read(t, table, engine.Limit{}, 0, 1, 3))
			for _, limit := range []engine.Limit{{Bytes: 1}, {Rows: 1}} {
				var (
					got []string
					at  st.Checkpoint
				)
				for ended := false; !ended; {
					r := st.Must(st.Resume(t, table, at, 0, 1, 3))
					r.Limit = limit
					rows, done, err := r.Next()
					st.WantError(t, err, "")
					got, at, ended = append(got, st.Texts(rows)...), st.Must(r.Checkpoint()), done
					r.Stop()
				}
				if st.WantRows(t, got, want...); len(got) != 4 {
					t.Errorf("%s has the rows %q", name, got)
				}
			}
		}
	}
}
