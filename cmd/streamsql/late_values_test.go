package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lateLines returns a first record without the field v, and then one for each value. JSON has the values in quotes.
func lateLines(format string, values []string) (first, rest string) {
	layout := map[string][2]string{
		"json": {`{"n":0,"k":"a"}`, `{"n":%d,"k":"a","v":%q}`}, "logfmt": {"n=0 k=a", "n=%d k=a v=%s"}, "csv": {"n,k,v\n0,a,", "%d,a,%s"},
	}[format]
	for i, v := range values {
		rest += fmt.Sprintf(layout[1]+"\n", i+1, v)
	}
	return layout[0] + "\n", rest
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func TestLateTextStaysAsWritten(t *testing.T) {
	times := []string{"2026-03-01T08:00:00Z", "2026-03-01T09:30:00", "2026-03-01T10:00:00+02:00", "-"}
	for _, c := range []struct {
		values        []string
		selects, want string
	}{
		{[]string{"1.10", "1.1", "12e3", "1234e5", "True", "10.0.100.200"}, "count(DISTINCT v) d, listagg(v, ' ') l", `"d":6,"l":"1.10 1.1 12e3 1234e5 True 10.0.100.200"`},
		{[]string{"9.50", "1.10", "12e3", "100", "-"}, "min(v) a, max(v) b, sum(v) s, arg_max(n, v) FILTER (WHERE n < 5) n, count_if(v > 9) c", `"a":"1.10","b":"12e3","s":12110.6,"n":3,"c":3`},
		{[]string{"1.0", "2.50", "2"}, "count_if(v = n) a, count_if(v <= n) b, count_if(v = '2.5') c, count_if(v = '2.50') d", `"a":1,"b":2,"c":0,"d":1`},
		{times, "max(v) m, count_if(v > '2026-03-01 09:00:00') a, count_if(v = '2026-03-01 08:00:00') b", `"m":"2026-03-01T09:30:00","a":1,"b":2`},
		{[]string{"1772352000", "2026-03-01T09:00:00Z"}, "listagg(date_format(to_timestamp(v), 'HH:mm')) t", `"t":"08:00,09:00"`},
		{[]string{"1772352000123"}, "max(epoch_ms(v)) t, max(hour(epoch_ms(v))) h", `"t":"2026-03-01 08:00:00.123","h":8`},
		{times[:1], "max(epoch_ms(v)) t", `"t":1772352000000`},
	} {
		for _, format := range []string{"json", "logfmt", "csv"} {
			t.Run(format+" "+c.selects, func(t *testing.T) {
				t.Parallel()
				first, rest := lateLines(format, c.values)
				if got := lastLine(piped(t, "SELECT "+c.selects+" FROM stdin", first, rest)); !strings.HasSuffix(got, c.want+"}") {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestRareTextInALargeFileStaysAsWritten(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "logfmt", "csv"} {
		first, rare := lateLines(format, []string{"2", "1234e5", "1.1", "1.10"})
		filler := strings.Repeat(lastLine(first)+"\n", 100_000)
		path := filepath.Join(t.TempDir(), "large.log")
		check(t, os.WriteFile(path, []byte(first+filler[:70_000*(len(lastLine(first))+1)]+rare+filler), 0o600))
		for _, ending := range []string{"", " GROUP BY v ORDER BY min(n)"} {
			out, err := command(t, "--format", "csv", "-e", "SELECT v FROM '"+path+"' WHERE n > 0"+ending).Output()
			if want := "v\n2\n1234e5\n1.1\n1.10\n"; err != nil || string(out) != want {
				t.Errorf("%s%s: got %q and %v, want %q", format, ending, out, err, want)
			}
		}
	}
}

func TestLateFieldNamedLine(t *testing.T) {
	t.Parallel()
	const plain, rare = `{"n":0}` + "\n", `{"n":1,"line":42}` + "\n"
	path := filepath.Join(t.TempDir(), "large.jsonl")
	check(t, os.WriteFile(path, []byte(strings.Repeat(plain, 70_000)+rare+strings.Repeat(plain, 100_000)), 0o600))
	if out, err := command(t, "--format", "csv", "-e", "SELECT max(line) FROM '"+path+"'").Output(); err != nil || lastLine(string(out)) != "42" {
		t.Errorf("a file gave %q and %v, want 42", out, err)
	}

	p := start(t, "--format", "csv", "-e", "SELECT line FROM stdin")
	fmt.Fprint(p.stdin, plain)
	_, _ = p.ReadString('\n')
	check(t, cmp.Or(p.stdin.Close(), p.Wait()))
	if said := p.stderr.String(); !strings.Contains(said, "line is each whole line") {
		t.Errorf("a pipe was read as lines, and the user was told only %q", said)
	}
	if got := lastLine(piped(t, "SELECT line FROM stdin(format => 'json')", plain, rare)); got != `{"line":42}` {
		t.Errorf("with a format, a pipe gave %s", got)
	}
}
