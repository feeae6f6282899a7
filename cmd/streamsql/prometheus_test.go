package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/connectors/testenv"
)

// fetch returns the body of a page, or else what went wrong.
func fetch(address string) string {
	answer, err := http.Get("http://" + address)
	if err != nil {
		return err.Error()
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body) // the test then finds it lacking
	return string(body)
}

// scraped returns what lists the series at /metrics whose names begin with my_.
func scraped(address string) func() []string {
	return func() []string {
		return slices.DeleteFunc(strings.Split(fetch(address+"/metrics"), "\n"), func(line string) bool { return !strings.HasPrefix(line, "my_") })
	}
}

func TestMetricsFollowTheResultAndSurviveARestart(t *testing.T) {
	t.Parallel()
	dir, ui := t.TempDir(), testenv.FreeAddr(t)
	log, script := filepath.Join(dir, "in.csv"), filepath.Join(dir, "metrics.sql")
	check(t, appendFile(log, "host,load\na,1\na,2\n,5\nb%ff,\n"))
	check(t, appendFile(script, `CREATE VIEW loads AS SELECT url_decode(host) AS host, load FROM tail('`+log+`', columns => 'host STRING, load INT', header => true);
		CREATE TABLE my WITH ('connector' = 'prometheus') AS SELECT host, sum(load) AS total, count(*) > 1 AS busy FROM loads GROUP BY host HAVING count(*) < 3;
		CREATE TABLE my_last (host STRING PRIMARY KEY NOT ENFORCED, load INT) WITH ('connector' = 'prometheus');
		INSERT INTO my_last SELECT * FROM loads WHERE host = 'a';
		CREATE TABLE my_build WITH ('connector' = 'prometheus') AS SELECT TIMESTAMP '1970-01-01 00:01:00' AS at, INTERVAL '1.5' SECOND AS took;
		CREATE TABLE my_dropped WITH ('connector' = 'prometheus') AS SELECT 1 AS n; DROP TABLE my_dropped;
		CREATE TABLE my_stopped WITH ('connector' = 'prometheus') AS SELECT count(*) AS n FROM loads; STOP JOB my_stopped;`))
	run := func() *service { return serve(t, script, nil, "--ui", ui, "--checkpoint", filepath.Join(dir, "state")) }
	s := run()
	s.until(scraped(ui), "my_build_at 60", "my_build_took 1.5", `my_busy{host="\"b\\xff\""} 0`, `my_busy{host="NULL"} 0`, `my_busy{host="a"} 1`,
		`my_last_load{host="a"} 2`, `my_total{host="NULL"} 5`, `my_total{host="a"} 3`)
	check(t, appendFile(log, "a,1\n"))
	want := []string{"my_build_at 60", "my_build_took 1.5", `my_busy{host="\"b\\xff\""} 0`, `my_busy{host="NULL"} 0`, `my_last_load{host="a"} 1`, `my_total{host="NULL"} 5`}
	s.until(scraped(ui), want...)
	s.stop(syscall.SIGKILL)
	s = run()
	s.until(scraped(ui), want...)
	s.stop(syscall.SIGTERM)
}

func TestWorkspaceBringsMetricsBack(t *testing.T) {
	t.Parallel()
	dir, ui := t.TempDir(), testenv.FreeAddr(t)
	log := filepath.Join(dir, "in.jsonl")
	run := func(name, sql string, want ...string) {
		t.Helper()
		check(t, appendFile(log, `{"host": "a", "load": 2}`+"\n"))
		check(t, appendFile(filepath.Join(dir, name), sql))
		s := serve(t, filepath.Join(dir, name), nil, "--ui", ui, "--workspace", filepath.Join(dir, "work"))
		s.until(scraped(ui), want...)
		s.stop(syscall.SIGKILL)
	}
	view := "CREATE OR REPLACE MATERIALIZED VIEW loads AS SELECT host, sum(load) AS total FROM tail('" + log + "') GROUP BY host;"
	const table = "CREATE OR REPLACE TABLE my WITH ('connector' = 'prometheus') AS "
	run("first.sql", view+table+"FROM loads", `my_total{host="a"} 2`)
	run("view_alone.sql", view, `my_total{host="a"} 4`)
	edited := view + table + "SELECT host, total / 2 AS half FROM loads;"
	run("edited.sql", edited, `my_half{host="a"} 3`)

	// Those over finite input come back too. Keys that are spelt alike stay apart.
	finite := []string{`my_keys_n{k="\"NULL\""} 1`, `my_keys_n{k="\"\\\"NULL\\\"\""} 1`, `my_keys_n{k="NULL"} 2`, `my_set_n{k="a"} 1`, `my_set_n{k="last"} 0`}
	run("finite.sql", edited+`CREATE TABLE my_keys WITH ('connector' = 'prometheus') AS
			SELECT k, count(*) AS n FROM (VALUES (NULL), (NULL), ('NULL'), ('"NULL"')) AS t(k) GROUP BY k;
		CREATE TABLE IF NOT EXISTS my_set (k STRING PRIMARY KEY, n INT) WITH ('connector' = 'prometheus');
		INSERT INTO my_set VALUES ('a', 1); INSERT INTO my_set VALUES ('a', 2); INSERT INTO my_set VALUES ('a', 1);
		INSERT INTO my_set VALUES ('last', 0);`,
		append([]string{`my_half{host="a"} 4`}, finite...)...)

	// Those of a view that has stopped are absent, and not steady.
	run("stopped.sql", "STOP JOB loads; CREATE MATERIALIZED VIEW busy AS SELECT count(*) AS n FROM tail('"+log+"');", finite...)
}

func TestPrometheusScrapesATable(t *testing.T) {
	t.Parallel()
	program := testenv.Need(t, "prometheus")
	dir, ui, api := t.TempDir(), testenv.FreeAddr(t), testenv.FreeAddr(t)
	log, script, config := filepath.Join(dir, "in.jsonl"), filepath.Join(dir, "metrics.sql"), filepath.Join(dir, "prometheus.yml")
	const odd = "/x\"} 9\nhttp_requests{path=\"\\世"
	add := func(path string, status int) {
		check(t, appendFile(log, fmt.Sprintf(`{"path": %q, "status": %d}`+"\n", path, status)))
	}
	add("/a", 200)
	add("/a", 200)
	add(odd, 500)
	check(t, appendFile(script, `CREATE MATERIALIZED VIEW counts AS SELECT status, path, count(*) AS requests FROM tail('`+log+`') GROUP BY ALL;
		CREATE TABLE http WITH ('connector' = 'prometheus') AS SELECT * FROM counts WHERE requests < 3`))
	s := serve(t, script, nil, "--ui", ui)

	check(t, os.WriteFile(config, fmt.Appendf(nil, "scrape_configs: [{job_name: streamsql, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", ui), 0o600))
	server := exec.CommandContext(t.Context(), program, "--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", api)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	query := func() (series []string) {
		for _, r := range gjson.Get(fetch(api+"/api/v1/query?query="+url.QueryEscape("http_requests")), "data.result").Array() {
			series = append(series, fmt.Sprint(r.Get("metric.status"), " ", r.Get("metric.path"), " ", r.Get("value.1")))
		}
		return slices.Sorted(slices.Values(series))
	}
	s.until(query, "200 /a 2", "500 "+odd+" 1")
	add("/a", 200)
	s.until(query, "500 "+odd+" 1")
	s.stop(syscall.SIGTERM)
}
