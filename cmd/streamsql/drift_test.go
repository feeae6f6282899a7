package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

// driftingFields has, for each field, what it is at first and what it may be later, as JSON. An empty value is an absent field.
var driftingFields = []struct {
	name        string
	first, late []string
}{
	{"level", []string{`"info"`, `"warn"`}, []string{`"error"`, `null`}},
	{"ms", []string{"5", "20", "-3"}, []string{"20.5", "0.25", "7", `"12"`, `"-"`, "null"}},
	{"id", []string{"1", "2"}, []string{"9007199254740993", "9007199254740995"}},
	{"retries", []string{"null"}, []string{"9", "10", "null"}},
	{"status", []string{`"200"`, `"502"`}, []string{`"-"`, `""`, "404"}},
	{"ts", []string{`"2026-03-01T08:00:00Z"`}, []string{`"2026-03-01T08:00:01.000123Z"`, `"2026-03-01T08:00:02.5Z"`}},
	{"err", []string{""}, []string{"", `"timeout"`, `"refused"`}},
}

// driftQueries ask for a summary, of which only the last version counts, and for a row from each record.
var driftQueries = []string{
	`SELECT count(*) n, sum(ms) s, avg(ms) a, max(ms) m, max(id) id, sum(id) ids, count(DISTINCT id) d, max(retries) r, count_if(status >= 500) failed,
	   sum(status) codes, date_format(max(ts), 'ss.SSSSSS') t, count(err) errs, min(err) e, count_if(level = 'info') infos FROM `,
	`SELECT upper(level) l, ms * 2 twice, ms > 6 slow, id + 1 next, coalesce(retries, 0) + 1 tries, status + 0 code, err LIKE 't%' t FROM `,
}

// driftingLines returns records whose fields each begin to vary at some record, and any header. The last record has every field.
func driftingLines(r *rand.Rand, format string, count int) (header string, lines []string) {
	var names []string
	records := make([][]string, count)
	for _, f := range driftingFields {
		names = append(names, f.name)
		for i, from := 0, 1+r.IntN(count-1); i < count; i++ {
			value := f.first[r.IntN(len(f.first))]
			for i >= from && (slices.Contains(f.first, value) || i == count-1 && (value == "" || value == "null")) {
				value = f.late[r.IntN(len(f.late))]
			}
			bare := strings.TrimSuffix(strings.Trim(value, `"`), "null")
			switch {
			case format == "csv":
				records[i] = append(records[i], bare)
			case format == "json" && value != "":
				records[i] = append(records[i], fmt.Sprintf("%q:%s", f.name, value))
			case format == "logfmt" && bare != "":
				records[i] = append(records[i], f.name+"="+bare)
			}
		}
	}
	for _, fields := range records {
		lines = append(lines, map[string]string{
			"csv": strings.Join(fields, ","), "json": "{" + strings.Join(fields, ",") + "}", "logfmt": strings.Join(fields, " "),
		}[format]+"\n")
	}
	if format == "csv" {
		header = strings.Join(names, ",") + "\n"
	}
	return header, lines
}

// driftAnswer reads JSON Lines in such a way that 20 and 20.0 are the same, and only a summary's last version counts.
func driftAnswer(t *testing.T, query, output string) string {
	lines := slices.Collect(strings.Lines(regexp.MustCompile(`"_op":".",|\.0\b`).ReplaceAllString(output, "")))
	if query == driftQueries[0] {
		lines = lines[max(len(lines)-1, 0):]
	}
	if len(lines) == 0 || !json.Valid([]byte(lines[0])) {
		t.Fatalf("the output is %q", output)
	}
	return strings.Join(lines, "")
}

func TestAnswerDoesNotDependOnWhereTheSampleEnds(t *testing.T) {
	const records = 7
	for seed, format := range []string{"json", "logfmt", "csv", "json"} {
		header, lines := driftingLines(rand.New(rand.NewPCG(uint64(seed), 0)), format, records)
		for q, query := range driftQueries {
			t.Run(fmt.Sprintf("%s, seed %d, query %d", format, seed, q), func(t *testing.T) {
				t.Parallel()
				run := func(args ...string) string {
					var stderr strings.Builder
					cmd := command(t, append(args, "--format", "jsonl")...)
					cmd.Stderr = &stderr
					out, err := cmd.Output()
					if err != nil {
						t.Fatalf("%v: %s\nin\n%s", err, &stderr, strings.Join(lines, ""))
					}
					return string(out)
				}
				whole := filepath.Join(t.TempDir(), "whole.log")
				check(t, os.WriteFile(whole, []byte(header+strings.Join(lines, "")), 0o600))
				want := driftAnswer(t, query, run("-e", query+"'"+whole+"'"))

				for split := 1; split < records; split++ {
					sample, rest := header+strings.Join(lines[:split], ""), strings.Join(lines[split:], "")
					dir := t.TempDir()
					restarted := ""
					for _, text := range []string{sample, rest} {
						check(t, appendFile(dir+"/in.log", text))
						restarted += run("--once", "--checkpoint", dir+"/state", "-e", query+"tail('"+dir+"/in.log')")
					}
					for how, output := range map[string]string{"across a restart": restarted, "on a pipe": piped(t, query+"stdin", sample, rest)} {
						if got := driftAnswer(t, query, output); got != want {
							t.Errorf("%s, with the sample\n%sand then\n%sgot\n%swant\n%s", how, sample, rest, got, want)
						}
					}
				}
			})
		}
	}
}

// piped runs a query over a pipe, which gets the rest of its text only once the query has answered for the first part.
func piped(t *testing.T, query, first, rest string) string {
	p := start(t, "--batch-interval", "10ms", "--format", "jsonl", "-e", query)
	fmt.Fprint(p.stdin, first)
	line, _ := p.ReadString('\n')
	fmt.Fprint(p.stdin, rest)
	closeErr := p.stdin.Close()
	later, _ := io.ReadAll(p.Reader)
	if err := cmp.Or(p.Wait(), closeErr); err != nil {
		t.Fatalf("%v: %s\nafter\n%s", err, &p.stderr, first)
	}
	return line + string(later)
}

func TestLaterFieldsAndShapes(t *testing.T) {
	t.Parallel()
	const first = `{"n":1,"user":{"id":7},"cause":"none"}` + "\n"
	const later = `{"n":2,"user":{"id":8,"plan":"pro"},"cause":{"code":5},"refund":[1.5]}` + "\n" + `{"n":3,"user":"anonymous","cause":null}` + "\n"
	for query, want := range map[string]string{
		"SELECT * EXCLUDE (cause) FROM stdin": regexp.MustCompile(`,"cause":("none"|null|{"code":5})`).ReplaceAllString(first+later, ""),
		"SELECT user.id, user.plan, cause.code, refund[1] + 1 AS r FROM stdin": `{"id":7,"plan":null,"code":null,"r":null}
{"id":8,"plan":"pro","code":5,"r":2.5}
{"id":null,"plan":null,"code":null,"r":null}
`,
	} {
		if got := piped(t, query, first, later); got != want {
			t.Errorf("%s: got\n%swant\n%s", query, got, want)
		}
	}
}

func TestQueryWaitsPastABanner(t *testing.T) {
	t.Parallel()
	for _, banner := range []string{"Listening on 3000\n", "Starting, please wait\n", strings.Repeat("step done\n", 300)} {
		cmd := command(t, "--format", "csv", "--emit", "final", "-e", "SELECT count(level) AS n, count(*) - count(level) AS strays FROM stdin")
		var out strings.Builder
		cmd.Stdout = &out
		stdin, stderr := st.Must(cmd.StdinPipe()), st.Must(cmd.StderrPipe())
		check(t, cmd.Start())
		fmt.Fprint(stdin, banner)
		transcript{t, bufio.NewReader(stderr)}.await("waiting for a record that has level")
		fmt.Fprintln(stdin, `{"level":"info"}`)
		check(t, cmp.Or(stdin.Close(), cmd.Wait()))
		if want := fmt.Sprintf("n,strays\n1,%d\n", strings.Count(banner, "\n")); out.String() != want {
			t.Errorf("after %.20q got %q, want %q", banner, &out, want)
		}
	}
}

func TestLiveTableGainsFields(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "app.jsonl")
	check(t, appendFile(log, `{"level":"info"}`+"\n"))
	sh := startShell(t)
	sh.press("SELECT * FROM tail('" + log + "') WHERE levl IS NULL;\r")
	sh.await(`(?s)has\shad\slevl\syet\s\(did\syou\smean\s"level"`)
	check(t, appendFile(log, `{"level":"error","trace":"deep"}`+"\n"))
	sh.await(`(?s)│ trace │.*│ deep  │`)
}
