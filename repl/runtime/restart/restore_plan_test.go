package restart_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/repl/runtime/restart"
)

// Each job first reads a,3 and b,4. It is then edited, and gets a,5.
func TestEditsUnderEachPolicy(t *testing.T) {
	const (
		total    = "SELECT w, sum(n) FROM events GROUP BY w"
		distinct = "SELECT count(DISTINCT w) FROM events"
		cube     = "SELECT w, sum(n) FROM events %s GROUP BY ROLLUP (w)"
		fold     = "CREATE AGGREGATE f(x BIGINT) STATE s BIGINT AS COALESCE(s, 1) %s x; SELECT f(n) FROM events"
		parsed   = "SELECT HOUR(TO_TIMESTAMP(CAST(ts AS STRING) || '+00:00')), count(*) FROM events GROUP BY 1"
		refused  = ""
	)
	with := func(query, part string) string { return strings.Replace(query, "%s", part, 1) }
	for name, edit := range map[string]struct{ before, after, settings, refuse, replay, reset string }{
		"select list": {before: total, after: "SELECT sum(n) * 2, w FROM events GROUP BY w", refuse: "16,a 8,b", replay: "16,a 8,b", reset: "16,a 8,b"},
		"having":      {before: total, after: total + " HAVING w = 'b'", refuse: "b,4", replay: "b,4", reset: "b,4"},
		"where":       {before: total, after: "SELECT w, sum(n) FROM events WHERE n > 3 GROUP BY w", refuse: "a,8 b,4", replay: "a,5 b,4", reset: "a,8 b,4"},
		"aggregate":   {before: total, after: "SELECT w, min(n) FROM events GROUP BY w", refuse: refused, replay: "a,3 b,4", reset: "a,5"},
		"where, in a rollup": {
			before: with(cube, ""), after: with(cube, "WHERE n > 3"), refuse: ",12 a,8 b,4", replay: ",9 a,5 b,4", reset: ",12 a,8 b,4",
		},
		"grouping sets": {
			before: "SELECT count(*) FROM events GROUP BY GROUPING SETS ((w), (n))", after: "SELECT count(*) FROM events GROUP BY GROUPING SETS ((w), (w, n))",
			refuse: refused, replay: "1 1 1 1 2", reset: "1 1",
		},
		"state-ttl, over distinct values": {before: distinct, after: distinct, settings: ttl, refuse: "2", replay: "2", reset: "2"},
		"body of an aggregate":            {before: with(fold, "+"), after: with(fold, "*"), refuse: refused, replay: "60", reset: "5"},
		"zone of TO_TIMESTAMP":            {before: parsed, after: parsed, settings: "SET 'time-zone' = 'Asia/Tokyo';", refuse: refused, replay: "9,3", reset: "9,1"},
	} {
		for policy, want := range map[string]string{"": edit.refuse, replay: edit.replay, reset: edit.reset} {
			t.Run(name+"/"+policy, func(t *testing.T) {
				p := newProject(t)
				if first := p.run("ck", "", live, edit.before); strings.HasPrefix(first, "failed") {
					t.Fatal(first)
				}
				p.append("a,5,2026-01-01 00:30:00")
				if got := p.run("ck", edit.settings+policy, live, edit.after); want == refused {
					p.wantRefusal(got, "no longer fits")
				} else {
					p.want(got, want)
					p.want(p.run("ck", edit.settings, live, edit.after), want)
				}
			})
		}
	}
}

func TestFinishedJobIsNotRunAgain(t *testing.T) {
	p := newProject(t)
	const history = "SELECT * FROM history"
	p.want(p.run("ck", "", history, counts), "a,1,1 b,1,2")
	p.want(p.run("ck", "", history, counts), "")
	p.want(p.run("ck", "", history, "SELECT max(n) FROM events"), "2") // which only prints, and so is another job

	const copyOf = "COPY (SELECT %s FROM events) TO 'out.csv'"
	p.want(p.run("ck", "", history, strings.Replace(copyOf, "%s", "w", 1)), "")
	p.wantRefusal(p.run("ck", "", history, strings.Replace(copyOf, "%s", "n", 1)), "would write rows twice")
}

func TestDescribe(t *testing.T) {
	p := newProject(t)
	p.want(p.run("ck", "", live, counts), "a,1,3 b,1,4")
	folder, err := checkpoint.Inspect(filepath.Join(p.dir, "ck"))
	p.check(err)
	got, err := restart.Describe(folder)
	p.check(err)
	for _, want := range []string{"Job stdout: unfinished", "live: 2 records", "Aggregate by w: ", "checksums  right"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
