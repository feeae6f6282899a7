package restart_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/planner/compat"
	"github.com/streamsql/streamsql/repl/runtime/restart"
)

const (
	replay = "SET 'on-change' = 'replay';"
	reset  = "SET 'on-change' = 'reset';"
	prices = "CREATE TABLE prices (w STRING, n DECIMAL, ts STRING) " +
		"WITH ('connector' = 'filesystem', 'path' = 'live.csv', 'format' = 'csv', 'source.monitor-interval' = '1s');"
)

func (p project) wantRules(dir, job string, want compat.Version) {
	p.Helper()
	folder, err := checkpoint.Inspect(filepath.Join(p.dir, dir))
	p.check(err)
	saved, err := restart.LoadJob(folder, job)
	if p.check(err); saved.Notes.Rules != want {
		p.Fatalf("job %s has the rules %d, want %d", job, saved.Notes.Rules, want)
	}
}

// The first release began each of these jobs, with two rows. It planned them otherwise.
func TestJobKeepsItsRulesUntilAReplay(t *testing.T) {
	for checkpoint, job := range map[string]struct {
		query          string
		rules          compat.Version
		kept, replayed string
	}{
		"released-cube": {
			"SELECT w, n > 3, count(*) FROM events GROUP BY CUBE (w, n > 3)", 1,
			",,3 ,false,1 ,true,2 a,,1 a,false,1 b,,1 b,true,1 c,,1 c,true,1", ",,3 ,false,1 ,true,2 a,,1 a,false,1 b,,1 b,true,1 c,,1 c,true,1",
		},
		"released-distinct": {"SELECT count(DISTINCT w) FROM events", 1, "3", "3"},
		"released-decimal":  {prices + "SELECT sum(n) FROM prices", compat.FirstRelease, "12", "12.000000000000000000"},
	} {
		t.Run(checkpoint, func(t *testing.T) {
			p := newProject(t)
			p.append("c,5,2026-01-01 01:30:00")
			for range 2 {
				p.want(p.run(checkpoint, "", live, job.query), job.kept)
				p.wantRules(checkpoint, "stdout", job.rules)
			}
			for _, settings := range []string{replay, ""} {
				p.want(p.run(checkpoint, settings, live, job.query), job.replayed)
				p.wantRules(checkpoint, "stdout", compat.Current)
			}
		})
	}
}

func TestJobThatNoChangeAffectsMovesToTheCurrentRules(t *testing.T) {
	p := newProject(t)
	p.want(p.run("released", "", "SELECT * FROM history UNION ALL "+live, counts), "a,2,4 b,2,6")
	p.wantRules("released", "stdout", compat.Current)
}

func TestNewJobBesideAnOldOneHasTheCurrentRules(t *testing.T) {
	p := newProject(t)
	const script = prices + "CREATE TABLE copies (n STRING) WITH ('connector' = 'filesystem', 'path' = 'copies', 'format' = 'csv');" +
		"INSERT INTO copies SELECT CAST(n AS STRING) FROM prices WHERE w = 'c'; SELECT sum(n) FROM prices"
	p.append("c,5.25,2026-01-01 01:30:00")
	for range 2 {
		p.want(p.run("released-decimal", "", live, script), "12")
		p.wantRules("released-decimal", "stdout", compat.FirstRelease)
		p.wantRules("released-decimal", "copies", compat.Current)
	}
	files, err := filepath.Glob(filepath.Join(p.dir, "copies", "part*"))
	if p.check(err); len(files) != 1 {
		t.Fatalf("got the files %v", files)
	}
	written, err := os.ReadFile(files[0])
	p.check(err)
	p.want(string(written), "n\n5.250000000000000000\n")
}
