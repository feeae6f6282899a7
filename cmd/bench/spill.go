//go:build unix

package main

import (
	"fmt"
	"path/filepath"
)

// spill times queries whose state is about ten times the memory limit.
func (b *bench) spill() {
	const limit, keys = "200MB", 28_000_000
	in := func(name string) string { return "'" + filepath.Join(b.scratch, name) + "'" }
	check(command(b.duckdb, "-c", fmt.Sprintf(`
		COPY (SELECT (hash(i) %% %[1]d)::BIGINT * 7919 AS k, (hash(i + 1) %% 1000)::INT AS v FROM range(2 * %[1]d) t(i)) TO %[2]s;
		COPY (SELECT i * 7919 AS k, (hash(i) %% 100)::INT AS w, md5(i::VARCHAR) AS name FROM range(%[1]d) t(i)) TO %[3]s;
		COPY (FROM %[2]s) TO %[4]s;
		COPY (SELECT IF(hash(i) %% 100 = 0, hash(i + 5) %% (i // 2 + 1), i // 2 + hash(i + 7) %% 20000)::BIGINT * 7919 AS k,
		  (hash(i + 1) %% 1000)::INT AS v FROM range(2 * %[1]d) t(i)) TO %[5]s`,
		keys, in("facts.parquet"), in("names.parquet"), in("random.csv"), in("recent.csv"))).Run())
	ours := func(c *cost, sql string, flags ...string) {
		c.keepBest(command(b.streamsql, append(flags, "--temp-dir", b.scratch, "-e", sql)...))
	}

	fmt.Println("| Finite, under " + limit + " | streamsql | Memory | DuckDB | Memory | Speed |\n|---|--:|--:|--:|--:|--:|")
	for _, q := range [][2]string{
		{"group", "SELECT count(*), max(total) FROM (SELECT k, count(*), sum(v) AS total FROM " + in("facts.parquet") + " GROUP BY k)"},
		{"join", "SELECT count(*), sum(v * w), sum(length(name)) FROM " + in("facts.parquet") + " JOIN " + in("names.parquet") + " USING (k)"},
		{"sort", "COPY (SELECT * FROM " + in("names.parquet") + " ORDER BY name) TO " + in("sorted.parquet") + " (overwrite true)"},
	} {
		if !b.only.MatchString(q[0]) {
			continue
		}
		var own, peer cost
		for range b.runs {
			ours(&own, q[1], "--memory-limit", limit)
			peer.keepBest(command(b.duckdb, "-c", "SET memory_limit = '"+limit+"'; SET temp_directory = "+in("duckdb")+"; "+q[1]))
		}
		fmt.Printf("| %s | %v | %v | %.2fx |\n", q[0], own, peer, own.speedOver(peer))
	}

	fmt.Println("\n| A stream's keys | Under " + limit + " | Memory | Without a limit | Memory | Share of that rate |\n|---|--:|--:|--:|--:|--:|")
	for _, name := range []string{"recent", "random"} {
		if !b.only.MatchString(name) {
			continue
		}
		sql := "SELECT k, count(*), sum(v) FROM tail(" + in(name+".csv") + ", columns => 'k BIGINT, v INT', header => true) GROUP BY k HAVING count(*) > 12"
		var limited, free cost
		for range b.runs {
			ours(&limited, sql, "--once", "--emit", "changes", "--memory-limit", limit)
			ours(&free, sql, "--once", "--emit", "changes")
		}
		fmt.Printf("| %s | %v | %v | %.0f%% |\n", name, limited, free, 100*limited.speedOver(free))
	}
}
