package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors/postgres/pgtest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine/scheduler"
)

var pgbenchSeconds = flag.Int("pgbench-seconds", 5, "how long each run of pgbench lasts")

const servedRows = 1_000_000

// serveCounts serves a view of a million keys, from a file to which it returns the path.
func serveCounts(b *testing.B) (_ *served, input string) {
	dir := b.TempDir()
	input = filepath.Join(dir, "in.jsonl")
	var lines []byte
	for k := range servedRows {
		lines = fmt.Appendf(lines, `{"k":%d,"due":0}`+"\n", k)
	}
	check(b, os.WriteFile(input, lines, 0o600))
	s := startServer(b, dir, "-e", "CREATE MATERIALIZED VIEW counts AS SELECT k, count(*) AS n, max(due) AS due FROM tail('in.jsonl') GROUP BY k")
	s.await("SELECT count(*) FROM counts", servedRows)
	return s, input
}

// pgbench looks up random keys from four clients, and returns the rate and the sorted latencies.
func pgbench(b *testing.B, environment []string, seconds int, args ...string) (rate float64, latencies []time.Duration) {
	dir := b.TempDir()
	script := fmt.Sprintf("\\set k random(0, %d)\nSELECT n, due FROM counts WHERE k = :k;\n", servedRows-1)
	check(b, os.WriteFile(filepath.Join(dir, "lookup.sql"), []byte(script), 0o600))
	cmd := exec.Command(testenv.Need(b, "pgbench"), append([]string{"-n", "-f", "lookup.sql", "-c", "4", "-l", "-T", strconv.Itoa(seconds)}, args...)...)
	cmd.Dir, cmd.Env = dir, environment
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v:\n%s", err, out)
	}
	logs, _ := filepath.Glob(filepath.Join(dir, "pgbench_log.*"))
	log, err := os.ReadFile(logs[0])
	check(b, err)
	for line := range strings.Lines(string(log)) {
		micros, err := strconv.Atoi(strings.Fields(line)[2])
		check(b, err)
		latencies = append(latencies, time.Duration(micros)*time.Microsecond)
	}
	slices.Sort(latencies)
	return float64(len(latencies)) / float64(seconds), latencies
}

func reportPercentiles(b *testing.B, name string, sorted []time.Duration) {
	for label, percent := range map[string]int{"median": 50, "p99": 99, "max": 100} {
		b.ReportMetric(sorted[(len(sorted)-1)*percent/100].Seconds()*1000, name+"-"+label+"-ms")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkServeLookups compares lookups by key with PostgreSQL's in a materialized view that has a unique index. Give it -benchtime 1x.
func BenchmarkServeLookups(b *testing.B) {
	pg := pgtest.Start(b)
	pg.Query(fmt.Sprintf(`CREATE MATERIALIZED VIEW counts AS SELECT k::bigint, 1::bigint AS n, 0::bigint AS due FROM generate_series(0, %d) k;
		CREATE UNIQUE INDEX ON counts (k)`, servedRows-1))
	pg.Query("VACUUM ANALYZE counts")
	host, port, _ := net.SplitHostPort(pg.Addr)
	theirs := append(os.Environ(), "PGHOST="+host, "PGPORT="+port, "PGDATABASE=postgres", "PGUSER="+pgtest.User, "PGPASSWORD="+pgtest.Password)
	s, _ := serveCounts(b)
	for _, mode := range []string{"prepared", "extended", "simple"} {
		b.Run(mode, func(b *testing.B) {
			pgbench(b, theirs, 1, "-M", mode) // to warm its buffers, and to build our index
			pgbench(b, s.environment(), 1, "-M", mode)
			theirRate, _ := pgbench(b, theirs, *pgbenchSeconds, "-M", mode)
			rate, latencies := pgbench(b, s.environment(), *pgbenchSeconds, "-M", mode)
			b.ReportMetric(theirRate, "postgres-lookups/s")
			b.ReportMetric(rate, "lookups/s")
			reportPercentiles(b, "lookup", latencies)
		})
	}
}

// BenchmarkServeChanges looks up keys while 100,000 lines a second each change a row of the view, at the default batch interval.
// The delay runs from a line's being due in the file until a lookup shows it.
func BenchmarkServeChanges(b *testing.B) {
	s, input := serveCounts(b)
	pgbench(b, s.environment(), 1, "-M", "prepared")
	ctx, stop := context.WithCancel(b.Context())
	began := time.Now()
	var delays []time.Duration
	var background sync.WaitGroup
	background.Go(func() { feedCounts(ctx, b, input, began) })
	background.Go(func() {
		conn := s.connect()
		for seen := time.Duration(0); ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			var due int64
			_ = conn.QueryRow(ctx, "SELECT due FROM counts WHERE k = $1", probeKey).Scan(&due) // it is not there at first
			for now := time.Since(began); seen < time.Duration(due); seen += time.Millisecond {
				delays = append(delays, now-seen)
			}
		}
	})
	rate, latencies := pgbench(b, s.environment(), 4**pgbenchSeconds, "-M", "prepared")
	stop()
	background.Wait()
	slices.Sort(delays)
	b.ReportMetric(rate, "lookups/s")
	reportPercentiles(b, "lookup", latencies)
	reportPercentiles(b, "delay", delays)
	if slowest := delays[len(delays)*99/100]; slowest >= 2*scheduler.DefaultInterval {
		b.Logf("the 99th percentile of the delay is %v, which is not under two batch intervals", slowest)
	}
}

// probeKey gets a line each millisecond, so that its row tells how far the view has come.
const probeKey = -1

func feedCounts(ctx context.Context, b *testing.B, path string, began time.Time) {
	const perMillisecond = 100
	for due, n := time.Duration(0), 0; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		var lines []byte
		for ; due <= time.Since(began); due += time.Millisecond {
			for range perMillisecond {
				n++
				lines = fmt.Appendf(lines, `{"k":%d,"due":%d}`+"\n", n*7919%servedRows, due)
			}
			lines = fmt.Appendf(lines, `{"k":%d,"due":%d}`+"\n", probeKey, due)
		}
		if err := appendFile(path, string(lines)); err != nil {
			b.Error(err)
		}
	}
}
