package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
)

var s3Kills = flag.Int("s3-kills", 6, "how often TestS3/kills kills")

// bucket has the tests that share one server.
type bucket struct{ *s3test.Server }

func TestS3(t *testing.T) {
	b := bucket{s3test.Start(t)}
	t.Run("example", b.example)
	t.Run("cookbook", func(t *testing.T) { followRecipe(t, strings.ReplaceAll(recipes()[s3Recipe], "s3://shop", b.Folder())) })
	t.Run("parquet ranges", b.parquetRanges)
	t.Run("joined table", b.joinedTable)
	t.Run("kills", b.kills)
}

// csvOf runs the program to its end, and returns the lines that it prints as CSV.
func csvOf(t testing.TB, args ...string) []string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, append(args, "--format", "csv")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("exit: %v; standard error: %s", err, &stderr)
	}
	return strings.Fields(string(out))
}

func (b bucket) example(t *testing.T) {
	dir, state := b.Folder("logs/1.json", `{"ts": "2026-03-01 08:00:00", "path": "/a", "status": 200}`), t.TempDir()
	convert := func() {
		csvOf(t, "-f", example("s3-to-parquet.sql"), "--var", "bucket="+strings.TrimPrefix(dir, "s3://"), "--checkpoint", state, "--once")
	}
	convert()
	b.Put(dir+"/logs/0.json", `{"ts": "2026-03-02 08:00:00", "path": "/b", "status": 500}`+"\n")
	convert()
	convert()
	st.WantRows(t, csvOf(t, "-e", "SELECT path, status, dt FROM '"+dir+"/requests/*/*.parquet' ORDER BY ts"), "path,status,dt", "/a,200,2026-03-01", "/b,500,2026-03-02")
}

func (b bucket) parquetRanges(t *testing.T) {
	dir := b.Folder()
	csvOf(t, "-e", "COPY (SELECT n, md5(n::STRING) AS wide, n % 3 AS part FROM generate(rows => 150000)) TO '"+dir+"' (format 'parquet', partition_by 'part')")
	var stored int64
	for _, content := range b.Objects(dir) {
		stored += int64(len(content))
	}
	var fetched, requests atomic.Int64
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		var from, to int64
		if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &from, &to); n == 2 {
			fetched.Add(to - from + 1)
			requests.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	// The first bytes take a request, as does each of the three footers. The columns of a file that is read take one more.
	for _, c := range []struct {
		query, want       string
		percent, requests int64
	}{
		{"SELECT count(*) AS x FROM %s", "150000", 3, 4},
		{"SELECT count(wide) AS x FROM %s WHERE n < 0", "0", 3, 4},
		{"SELECT sum(n) AS x FROM %s", "11249925000", 20, 7},
		{"SELECT count(*) AS x FROM %s WHERE part = 1 AND wide <> n::STRING", "50000", 40, 5},
	} {
		st.WantRows(t, csvOf(t, "-e", fmt.Sprintf(c.query, "'"+dir+"'")), "x", c.want)
		if bytes, n := fetched.Swap(0), requests.Swap(0); bytes*100 > stored*c.percent || n > c.requests {
			t.Errorf("%s fetched %d of %d bytes in %d requests", c.query, bytes, stored, n)
		}
	}
}

func (b bucket) joinedTable(t *testing.T) {
	dir, state := b.Folder("names.csv", "id,name\n1,ann\n", "in/1.csv", "id\n1\n"), t.TempDir()
	join := func() []string {
		return csvOf(t, "--checkpoint", state, "--once", "-e", fmt.Sprintf("SELECT name FROM tail('%[1]s/in') JOIN '%[1]s/names.csv' USING (id)", dir))
	}
	st.WantRows(t, join(), "name", "ann")
	b.Put(dir+"/names.csv", "id,name\n1,ann\n2,bob\n")
	b.Put(dir+"/in/2.csv", "id\n2\n")
	st.WantRows(t, join(), "name", "bob")
}

// kills copies a prefix to two others while objects arrive. It kills the job at a random request, before
// or after the server has acted on it, and throttles some of the others. No part may ever change.
func (b bucket) kills(t *testing.T) {
	dir, state, script := b.Folder(), t.TempDir(), filepath.Join(t.TempDir(), "copy.sql")
	check(t, os.WriteFile(script, []byte(strings.ReplaceAll(`
		CREATE TABLE arrivals (n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'DIR/in/', 'format' = 'csv', 'source.monitor-interval' = '20ms');
		CREATE TABLE as_text (n BIGINT, odd BIGINT) PARTITIONED BY (odd) WITH ('connector' = 'filesystem', 'path' = 'DIR/text', 'format' = 'json', 'roll_interval' = '30ms');
		CREATE TABLE as_parquet (n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'DIR/parquet', 'format' = 'parquet', 'roll_interval' = '300ms');
		EXECUTE STATEMENT SET BEGIN
		INSERT INTO as_text SELECT n, n % 2 FROM arrivals;
		INSERT INTO as_parquet SELECT n FROM arrivals;
		END`, "DIR", dir)), 0o600))
	dice, total := rand.New(rand.NewPCG(1, 2)), 0
	var stderr strings.Builder
	var stored sync.Map
	for range *s3Kills {
		for range 1 + dice.IntN(3) {
			var lines strings.Builder
			for range 1 + dice.IntN(400) {
				total++
				fmt.Fprintln(&lines, total)
			}
			b.Put(fmt.Sprintf("%s/in/%x.csv", dir, dice.Uint64()), lines.String())
		}
		var requests atomic.Int64
		fatal, acted, due, killed := 8+dice.Int64N(30), dice.IntN(2) == 0, make(chan struct{}), make(chan struct{})
		b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			n, answer := requests.Add(1), httptest.NewRecorder()
			switch {
			case n%11 == 0 && n != fatal:
				s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
				return
			case n != fatal && r.Method != http.MethodPut:
				server.ServeHTTP(w, r)
				return
			case n != fatal || acted:
				server.ServeHTTP(answer, r)
			}
			if sum := r.Header.Get("Content-Md5"); answer.Header().Get("ETag") != "" && r.Method == http.MethodPut {
				if earlier, again := stored.Swap(r.URL.Path, sum); again && earlier != sum {
					t.Errorf("%s was written again, with other rows", r.URL.Path)
				}
			}
			if n == fatal {
				close(due)
				<-killed
			}
			w.WriteHeader(answer.Code)
		})
		s := serve(t, script, nil, append(variedSettings(dice), "--checkpoint", state, "--batch-rows", "100")...)
		select {
		case <-due:
		case <-time.After(patience / 2): // stop tells why it made no more requests
		}
		stderr.WriteString(s.stop(syscall.SIGKILL))
		close(killed)
	}
	b.Intercept(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) })
	csvOf(t, "-f", script, "--checkpoint", state, "--once")
	for _, output := range []string{"text", "parquet"} {
		st.WantRows(t, csvOf(t, "-e", fmt.Sprintf("SELECT count(*) AS n, count(DISTINCT n) AS d, max(n) AS m FROM '%s/%s'", dir, output)), "n,d,m", fmt.Sprintf("%d,%[1]d,%[1]d", total))
	}
	if left := st.Must(filepath.Glob(state + "/*/.streamsql-*")); len(left) > 0 {
		t.Errorf("the checkpoint still has %q", left)
	}
	wantUnsaid(t, s3test.SecretKey, stderr.String(), state)
}
