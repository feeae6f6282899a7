package main

import "testing"

func TestShellKeepsSkippedRecords(t *testing.T) {
	t.Parallel()
	sh := startShell(t)
	sh.enter("SET 'on-error' = 'skip';\r", "")
	sh.enter("SELECT count(1 DIV (n % 2)) FROM generate(rows => 3000);\r", "SELECT * FROM skipped lists the last 1,000")
	sh.enter("SELECT count(*) || ' from ' || min(raw) FROM skipped;\r", `1000 from {"n":1000}`)
}

func TestShellTellsOfAFailedJobAtOnceAndStartsItAgain(t *testing.T) {
	t.Parallel()
	sh := startConsole(t, command(t, "--batch-interval", "10ms", "--workspace", "w"), 120, 40)
	sh.await(`is empty(?s:.*)` + atPrompt)
	sh.append("in.jsonl", `{"n": 1}`+"\n")
	sh.enter("CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM tail('in.jsonl');\r", "Job 1 (total) runs")
	sh.append("in.jsonl", `{"n":`+"\n"+`{"n": 41}`+"\n")
	sh.await(`job 1 \(total\) failed: in.jsonl:2(?s:.*)START JOB 1 continues it`)

	sh.press(".watch total\r")
	sh.await(`total ─+ STALE`)
	sh.press("q")
	sh.await(atPrompt)

	sh.enter("SET 'on-error' = 'skip'; START JOB 1;\r", "Job 1 (total): Skipped 1 bad record")
	sh.enter("FROM total;\r", "│ 42 │")
	sh.press(ctrlD)
	sh.exits()
}
