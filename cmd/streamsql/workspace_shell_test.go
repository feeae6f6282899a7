package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestShellFindsItsWorkspaceAfterAKill(t *testing.T) {
	t.Parallel()
	workspace := filepath.Join(t.TempDir(), "w")
	open := func() *console { // each time from a new folder
		sh := startConsole(t, command(t, "--batch-interval", "10ms", "--workspace", workspace), 300, 50)
		sh.await(atPrompt)
		return sh
	}
	until := func(sh *console, statement, want string) {
		for !strings.Contains(sh.text(), want) {
			sh.enter(statement, "")
		}
	}
	first := open()
	first.append("in.jsonl", `{"path":"/a","status":500}`+"\n")
	first.enter("CREATE TABLE notes (note STRING); INSERT INTO notes VALUES ('see the pool');\r", "")
	first.enter("CREATE FUNCTION bad(s) AS s >= 500; CREATE VIEW log AS FROM tail('in.jsonl');\r", "")
	first.enter("CREATE MATERIALIZED VIEW errors AS SELECT path, count(*) AS n FROM log WHERE bad(status) GROUP BY path;\r", "Job 1 (errors) runs")
	first.enter("CREATE MATERIALIZED VIEW total AS SELECT 1000 + sum(n) AS n FROM errors;\r", "Job 2 (total) runs")
	first.enter("CREATE ALERT failing WITH ('text' = '{path} fails') AS FROM errors WHERE n > 0;\r", "Job 3")
	until(first, "FROM total;\r", "1001")
	until(first, "SHOW ALERTS;\r", "│ firing │")

	refused, err := command(t, "--workspace", workspace, "-e", "SELECT 1").CombinedOutput()
	if err == nil || !strings.Contains(string(refused), "is in use by another streamsql") {
		t.Errorf("a second process said %q", refused)
	}
	check(t, first.Process.Kill())
	_ = first.Wait() // it says that it was killed
	first.append("in.jsonl", `{"path":"/a","status":503}`+"\n")

	sh := open()
	if !strings.Contains(sh.text(), "has 1 table, 1 function, 1 view, 2 materialized views, 1 alert and 3 jobs running") {
		t.Errorf("the shell began with:\n%s", sh.text())
	}
	sh.enter("FROM notes;\r", "see the pool")
	sh.enter("SELECT bad(503) AS bad;\r", "TRUE")
	sh.enter("SHOW ALERTS;\r", "│ firing │")
	until(sh, "FROM total;\r", "1002")
	sh.enter("CREATE OR REPLACE ALERT failing WITH ('text' = '{path} fails') AS FROM errors WHERE n > 1;\r", "Job 3")
	sh.enter("SHOW ALERTS;\r", "│ firing │")
	sh.press(ctrlD)
	if sh.exits(); strings.Contains(sh.text(), "[failing ") {
		t.Errorf("the alert was announced again:\n%s", sh.text())
	}
}
