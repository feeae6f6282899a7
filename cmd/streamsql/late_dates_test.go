package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDatesGainTimesAndWords(t *testing.T) {
	t.Parallel()
	times := []string{"2026-03-01 10:30:00", "2026-03-01T00:00:00", "2026/03/02", "-"}
	for query, c := range map[string]struct {
		late []string
		want string
	}{
		"SELECT listagg(d, '|') v": {append(times, "soon"), "2026-03-01|2026-03-01 10:30:00.000|2026-03-01|2026-03-02|soon"},
		"SELECT concat_ws('|', count(DISTINCT d), count_if(d::STRING = 'soon')) v":                                           {append(times, "soon"), "4|1"},
		"SELECT listagg(d + INTERVAL '1' DAY, '|') v":                                                                        {times, "2026-03-02|2026-03-02 10:30:00.000|2026-03-02|2026-03-03"},
		"SELECT concat_ws('|', max(hour(d)), count_if(d > DATE '2026-03-01'), count_if(d = '2026-03-01'), min(d), max(d)) v": {times, "10|2|2|2026-03-01|2026-03-02"},
	} {
		for _, layout := range [][2]string{{"", `{"n":1,"d":"?"}`}, {"", `n=1 d="?"`}, {"n,d\n", "1,?"}} {
			line := func(d string) string { return strings.Replace(layout[1], "?", d, 1) + "\n" }
			rest := ""
			for _, d := range c.late {
				rest += line(d)
			}
			if got := lastLine(piped(t, query+" FROM stdin", layout[0]+line("2026-03-01"), rest)); !strings.Contains(got, `"v":"`+c.want+`"`) {
				t.Errorf("%s over %s: got %s, want %s", query, layout[1], got, c.want)
			}
		}
	}
}

func TestParquetWidensDatesToText(t *testing.T) {
	t.Parallel()
	dir, got := t.TempDir(), []byte(nil)
	for _, lines := range []string{"n,d\n1,1969-03-01\n", "2,soon\n"} {
		check(t, appendFile(dir+"/in.csv", lines))
		check(t, command(t, "--once", "--checkpoint", dir+"/state", "-e", "COPY (FROM tail('"+dir+"/in.csv')) TO '"+dir+"/out.parquet'").Run())
		out, err := command(t, "--format", "csv", "-e", "SELECT d, typeof(d) t FROM '"+dir+"/out.parquet'").Output()
		check(t, err)
		got = append(got, out...)
	}
	if want := "d,t\n1969-03-01,DATE\nd,t\n1969-03-01,STRING\nsoon,STRING\n"; string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// The dates of a stream are a VARIANT, and those of a small file are a DATE. No query may tell them apart.
func TestOpenDatesActAsDates(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte("n,d,e\n1,2026-03-01,1969-12-31\n2,2026-01-31,2026-01-31\n3,,2026-03-04\n"), 0o600))
	const queries = `
		SELECT d, d + 1, d - e, d - 7, d + INTERVAL '1' MONTH, d - INTERVAL '90' MINUTE, date_trunc('month', d), floor(d TO YEAR), last_day(e),
		  year(d), extract(dow FROM e), epoch(e), date_diff('day', e, d), timestampadd(day, 2, d), strftime(d, '%d.%m.%Y'), date_format(d, 'yyyy'),
		  d::STRING, e::DATE, d::TIMESTAMP, d::TIMESTAMP_LTZ, coalesce(d, e), coalesce(d, '2000-01-01'), coalesce(d, DATE '2000-01-01') + 1, greatest(d, e),
		  d = e, d > e, d < '2026-02-01', d BETWEEN DATE '2026-01-31' AND TIMESTAMP '2026-02-01 10:00:00', d IN ('2026-03-01', '2026-03-02'), [d, e]
		FROM t ORDER BY d;
		SELECT min(d), max(e) - min(e), median(e), quantile_disc(e, 0.5), arg_max(n, e), array_agg(e ORDER BY e), count(DISTINCT d) FROM t;
		SELECT n, d - lag(d) OVER (ORDER BY e), count(*) OVER (ORDER BY e RANGE INTERVAL '40' DAY PRECEDING) FROM t ORDER BY n;
		SELECT t.n, f.n FROM t JOIN 'in.csv' f ON t.e = f.d;
		SELECT t.n, f.n FROM t ASOF JOIN 'in.csv' f ON t.d >= f.e ORDER BY 1;
		SELECT d FROM t UNION SELECT e FROM 'in.csv' ORDER BY 1;
		SUMMARIZE SELECT e FROM t;
		COPY (SELECT e FROM t) TO 'out.parquet';
		SELECT e, typeof(e) FROM 'out.parquet';`
	run := func(source string) string {
		cmd := command(t, "--once", "--emit", "final", "--format", "csv", "-e", "CREATE VIEW t AS FROM "+source+";"+queries)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		check(t, os.Remove(filepath.Join(dir, "out.parquet")))
		return string(out)
	}
	if got, want := run("tail('in.csv')"), run("'in.csv'"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
