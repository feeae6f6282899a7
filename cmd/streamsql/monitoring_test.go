package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnattendedScriptLogsAndServesWithoutSecrets(t *testing.T) {
	t.Parallel()
	cmd := command(t, "--ui", "0", "-f", "job.sql")
	cmd.Env = append(cmd.Env, "KEY=opensesame")
	check(t, os.WriteFile(filepath.Join(cmd.Dir, "job.sql"), []byte(`
		SELECT 'one-shot';
		CREATE TABLE sink (n BIGINT) WITH ('connector' = 'blackhole');
		INSERT INTO sink SELECT n FROM generate(rate => 100) WHERE n::STRING <> '${env:KEY}' AND 'a' || n::STRING <> 'db://ann:hunter2@host';`), 0o600))
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	log := transcript{t, bufio.NewReader(stderr)}
	log.await("The status page is at ")
	url, err := log.ReadString('\n')
	check(t, err)
	if line, _ := log.ReadString('\n'); !strings.Contains(line, `level=INFO msg="job started" job=1 name=sink`) {
		t.Errorf("the log begins with %q", line)
	}

	response, err := http.Get(strings.TrimSpace(url) + "/jobs/2")
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	if job := string(body); !strings.Contains(job, "${env:KEY}") || strings.Contains(job, "opensesame") || strings.Contains(job, "hunter2") {
		t.Errorf("the job is shown as %s", job)
	}
	check(t, cmd.Process.Signal(os.Interrupt))
	log.await(`msg="job stopped" job=1`)
	check(t, cmd.Wait())
}

func TestShellOutlivesAQueryThatFillsMemory(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.resize(250, 60)
	sh.enter("SET 'memory-limit' = '100MB';\r", "")
	sh.enter("CREATE MATERIALIZED VIEW modest AS SELECT count(*) AS n FROM generate(rate => 100);\r", "Job 1")
	sh.enter("SELECT median(n) FROM generate(rows => 1000000000);\r", "SET 'memory-limit' = 'SIZE'")
	sh.enter("CREATE MATERIALIZED VIEW greedy AS SELECT median(n) AS n FROM generate();\r", "Job 2")
	sh.enter("SELECT n FROM greedy WHERE n < 0 EMIT CHANGES;\r", "job 2 (greedy) failed")
	sh.enter("CREATE TABLE t AS SELECT repeat('x', 100000) || n::STRING AS s FROM generate(rows => 100);\r", "")
	sh.enter("SELECT count(*) + 1 FROM t;\r", " 101 │")
	sh.enter("SHOW JOBS;\r", "modest │ running")
	sh.press(ctrlD)
	sh.exits()
}
