package records_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine/fieldname"
)

const (
	agent    = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36"
	request  = `[01/Mar/2026:08:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "` + agent + `"`
	instant  = "2026-03-01T08:00:00.123456789Z"
	albStart = `https 2026-03-01T08:00:00.186641Z app/lb/50dc 192.0.2.1:2817 10.0.0.1:80 0.086 0.048 0.037 200 200 0 57 ` +
		`"GET https://example.com:443/ HTTP/1.1" "` + agent + `" ECDHE-RSA-AES128-GCM-SHA256 TLSv1.2`
	albEnd = ` arn:aws:tg/t "Root=1-58" "example.com" "-" 1 2026-03-01T08:00:00.100000Z "waf,forward" "-" "-" "10.0.0.1:80" "200" "-" "-" TID_1`
)

// logs has a line of each kind of log, with the format that it is taken for and three of its columns.
var logs = []struct{ name, format, option, line, columns string }{
	{"combined", "access-log", "", "192.0.2.1 - - " + request, "ts status bytes"},
	{"vhost", "access-log", "", "example.com:443 192.0.2.1 - - " + request, "ts status bytes"},
	{"log_format", "access-log", `log_format=$host $request_time [$time_local] "$request" $status $bytes_sent "$http_referer" "$http_user_agent"`,
		"example.com 0.250 " + request, "time_local status bytes_sent"},
	{"pattern", "regex", `pattern=^(?P<ip>[\d.]+) - - \[(?P<ts>[^\]]+)\] "(?P<request>[^"]*)" (?P<status>\d+) (?P<bytes>\d+) (?P<rest>.*)`,
		"192.0.2.1 - - " + request, "ts status bytes"},
	{"alb", "alb", "", albStart + albEnd, "time elb_status_code sent_bytes"},
	{"w3c", "w3c", "fields=date time c-ip cs-method cs-uri-stem sc-status sc-bytes", "2026-03-01 08:00:00 192.0.2.1 GET /a 200 5", "time sc-status sc-bytes"},
	{"rfc3164", "syslog", "", "Mar  1 08:00:00 web1 nginx[7]: 192.0.2.1 - - " + request, "ts app pid"},
	{"rsyslog", "syslog", "", "2026-03-01T08:00:00.123456+00:00 web1 app[7]: a=1 b=2 c=3 d=4 e=5 f=6 g=7", "ts app pid"},
	{"rfc5424", "syslog", "", `<38>1 2026-03-01T08:00:00Z web1 sshd 7 - [a@1 k="v"] Failed password`, "ts app pid"},
	{"cri", "cri", "", instant + " stdout F 192.0.2.1 - - " + request, "time status bytes"},
	{"docker", "docker", "", `{"log":"{\"level\":\"info\",\"ms\":7}\n","stream":"stdout","time":"` + instant + `"}`, "time level ms"},
	{"journald", "journald", "", `{"__REALTIME_TIMESTAMP":"1772352000000000","PRIORITY":"6","_PID":"7","MESSAGE":"Started"}`, "ts PRIORITY _PID"},

	{"a level for a host", "raw", "", "2026-03-01T08:00:00Z INFO server: started", ""},
	{"a time before a request", "raw", "", "2026-03-01T08:00:00 192.0.2.1 - - " + request, ""},
	{"two addresses", "raw", "", "192.0.2.1 10.0.0.1 - - " + request, ""},
	{"a host after the user", "raw", "", "192.0.2.1 - - example.com " + request, ""},
	{"no ident", "raw", "", "example.com 192.0.2.1 - " + request, ""},
	{"compose", "raw", "", "web_1 | 192.0.2.1 - - " + request, ""},
	{"classic ELB", "raw", "", strings.TrimPrefix(strings.Replace(albStart, "app/", "app=", 1), "https "), ""},
	{"shipped", "json", "", `{"log":"a\n","stream":"stdout","time":"` + instant + `","pod":"p"}`, ""},
	{"without line breaks", "json", "", `{"log":"a","stream":"stdout","time":"` + instant + `"}`, ""},
}

func optionsOf(option string) []string {
	return slices.DeleteFunc([]string{option}, func(o string) bool { return o == "" })
}

func TestNoLogIsTakenForAnother(t *testing.T) {
	for _, own := range logs {
		found, err := read(own.line+"\n", own.line+"\n", "", optionsOf(own.option)...)
		if err != nil || len(found.lines) != 2 || !strings.HasPrefix(found.lines[0], own.format+" ") {
			t.Errorf("%s is read as %q, %v; want %s", own.name, found.lines, err, own.format)
		}
		if !slices.Contains([]string{"access-log", "alb", "syslog", "cri"}, own.format) {
			continue
		}
		for _, other := range logs {
			if other.format == own.format && other.option == own.option || other.name == "pattern" {
				continue
			}
			found, _ := read(own.line+"\n", other.line+"\n", "", optionsOf(own.option)...)
			if !strings.HasPrefix(found.lines[1], "stray: ") {
				t.Errorf("%s takes a line of %s: %s", own.name, other.name, found.lines[1])
			}
		}
	}
}

func cri(stream, tag, payload string) string {
	return fmt.Sprintf("%s %s %s %s\n", instant, stream, tag, payload)
}

func docker(stream, payload string) string {
	return fmt.Sprintf(`{"log":%q,"stream":%q,"time":%q}`+"\n", payload, stream, instant)
}

// A case's rows leave out the time that all of them have.
var logCases = []struct{ data, option, columns, rows string }{
	{data: `a.example 192.0.2.1,10.0.0.1 - john doe [01/Mar/2026:08:00:00 +0000] "-" 200 5` + "\n" +
		`2001:db8::1, 10.0.0.1 - - [01/Mar/2026:08:00:00 +0000] "-" 200 5 0.1 "x"`,
		rows: `"a.example" "192.0.2.1" null "john doe" null null null 200 5 null null null "192.0.2.1,10.0.0.1" | ` +
			`null "2001:db8::1" null null null null null 200 5 null null "0.1 \"x\"" "2001:db8::1, 10.0.0.1"`},

	{option: "log_format=log_format main '$remote_addr:$remote_port \"$http_user_agent\" ' # it's long\n '$upstream_status $upstream_response_time rt=$request_time';",
		data:    `::1:5000 "B\xC3\xBCro \x22x\x22" 502, - : 200 0.100, - : 0.200 rt=0.3 later` + "\n" + `::1:5000 "\x16\x22" - - rt=0.000`,
		columns: "remote_addr STRING, remote_port INT, http_user_agent STRING, upstream_status INT, upstream_response_time DOUBLE, request_time DOUBLE",
		rows:    `"::1" 5000 "Büro \"x\"" 200 0.3 0.3 | "::1" 5000 "\\x16\\x22" null null 0.0`},
	{option: `log_format=j escape=json '{"u":"$remote_user","a":"${http_x}","s":$status}'`, data: `{"u":"","a":"\"\u00e9\ud83d\ude00\\","s":200}`,
		rows: `null "\"é😀\\" 200`},
	{option: `log_format=$scheme://$host$request_uri $a$b $request $status`, data: `https://h/p?q=/ xy GET /a HTTP/1.1 200`,
		columns: "scheme STRING, host STRING, request_uri STRING, a_b STRING, request STRING, status INT, method STRING, path STRING, protocol STRING",
		rows:    `"https" "h" "/p?q=/" "xy" "GET /a HTTP/1.1" 200 "GET" "/a" "HTTP/1.1"`},
	{option: `log_format=LogFormat "%v:%p %t %U%q %>s %D \"%{User-Agent}i\" 1%%" mine`, data: `h:80 [01/Mar/2026:08:00:00 +0000] /a?b 200 12 "x \"y\"" 1%`,
		columns: "server_name STRING, server_port INT, time_local TIMESTAMP_LTZ(3), uri STRING, query STRING, status INT, request_time_us BIGINT, http_user_agent STRING",
		rows:    `"h" 80 "/a" "?b" 200 12 "x \"y\""`},
	{option: `log_format="$a" "$b"`, data: `"x y" "z"`, rows: `"x y" "z"`},
	{option: "log_format=main", data: "x", rows: `option "log_format" has no variable, such as nginx's $status or Apache's %>s; give the format itself, not its name`},
	{option: "log_format=%h %J", data: "x", rows: `option "log_format" has "%J", which is none of Apache's directives`},

	{data: `h2 2026-03-01T08:00:00.000000Z app/lb 2001:db8::1:5 - -1 -1 -1 460 - 1 2 "- http://a:80- -" "a b" - -` + albEnd + ` "h" "/u" "ok" new "er"`,
		rows: `"h2" "app/lb" "2001:db8::1" 5 null null -1.0 -1.0 -1.0 460 null 1 2 null "http://a:80-" null "a b" null null "arn:aws:tg/t" "Root=1-58" ` +
			`"example.com" null 1 "2026-03-01 08:00:00.100000Z" "waf,forward" null null "10.0.0.1:80" "200" null null "TID_1" "h" "/u" "ok" "- http://a:80- -"`},

	{data: "#Software: IIS\r\n#Fields: date cs(Referer) sc-status time-taken\r\n2026-03-01 \"a \"\"b\" 200 15 later\r\n" +
		"#Fields: time-taken date c-ip\r\n7 2026-03-02 ::1\r\n7 2026-03-02\r\n#Fields: date cs(Referer) sc-status time-taken\r\n2026-03-03 - 404 1",
		columns: "date DATE, `cs(Referer)` STRING, `sc-status` BIGINT, `time-taken` BIGINT, `c-ip` STRING",
		rows: `"2026-03-01" "a \"b" 200 15 null | "2026-03-02" null null 7 "::1" | stray: expected 3 fields but found 2 | null null null null null | ` +
			`"2026-03-03" null 404 1 null`},
	{data: "#Version: 1.0\n#Fields: x-cache-status time-taken\na b\t0.002\nserver is up\n",
		rows: `"a b" 0.002 | stray: expected time-taken, but found "is" | null null`},

	{data: "<165>1 2026-03-01T09:00:00+01:00 h app web.1 ID [a k=\"\\\"] \"][b] \ufeffhi\n1 - - - - - -\n<0>2026-03-01T08:00:00+0000 app: x: y\n" +
		"2026-03-01T08:00:00Z h last message repeated",
		rows: `"h" "app" "web.1" 20 5 "hi" "ID" "[a k=\"\\\"] \"][b]" | null null null null null null "" null null | ` +
			`null "app" null 0 0 "x: y" null null | "h" null null null null "last message repeated" null null`},

	{data: `{"__REALTIME_TIMESTAMP":"1772352000000000","PRIORITY":"3","MESSAGE":[27,104,105],"_COMM":"7","MS":"1.5"}` + "\n" +
		`{"MESSAGE":"[104,105]","__REALTIME_TIMESTAMP":"1772352000000000"}`,
		columns: "ts TIMESTAMP_LTZ(6), MESSAGE STRING, MS DOUBLE, PRIORITY BIGINT, _COMM STRING, __REALTIME_TIMESTAMP BIGINT",
		rows:    `"\u001bhi" 1.5 3 "7" 1772352000000000 | "[104,105]" null null null 1772352000000000`},

	{data: cri("stdout", "P", `{"time":1,"m":"a`) + cri("stderr", "F", "panic") + cri("stdout", "F:x", `b"}`) + "other\n" + cri("stderr", "F", `{"m":"c"}`),
		columns: "time TIMESTAMP_LTZ(6), stream STRING, time_1 BIGINT, m STRING",
		rows: `stray: the record is not a JSON object, as the json format needs; format => 'raw' reads any line | "stdout" 1 "ab" | "stderr" null null | ` +
			`stray: the line is not in the CRI format: expected a time, stdout or stderr, and F or P | null null null null | "stderr" null "c"`},
	{data: cri("stdout", "F", "a=1 b=x"), rows: `"stdout" 1 "x"`},
	{data: cri("stdout", "F", "200 GET"), option: "log_format=$status $request_method", rows: `"stdout" 200 "GET"`},
	{data: cri("stdout", "F", "up"), option: `pattern=(?P<s>std\w+)`, columns: "s STRING", rows: `"stdout"`},
	{data: docker("stdout", `a\n`) + docker("stdout", "<b>\r\n") + docker("stderr", "\n") +
		`{"log":"c\n","stream":"stdout","attrs":{"tag":"t"},"time":"` + instant + `"}` + "\n" + `{"time":"` + instant + `", "stream":"stderr", "log":"d"}`,
		columns: "time TIMESTAMP_LTZ(6), stream STRING, line STRING, attrs STRING, log STRING",
		rows:    `"stdout" "a\\n<b>" null "a\\n<b>\r\n" | "stderr" "" null "\n" | "stdout" "c" "{\"tag\":\"t\"}" "c\n" | "stderr" "d" null "d\n"`},
}

func TestLogs(t *testing.T) {
	usualTime := strings.NewReplacer(`"2026-03-01 08:00:00.000Z" `, "", `"2026-03-01 08:00:00.000000Z" `, "", `"2026-03-01 08:00:00.123456Z" `, "")
	for _, c := range logCases {
		found, err := read(c.data, c.data, "", optionsOf(c.option)...)
		if err != nil {
			found.lines = []string{"", err.Error()}
		}
		if rows := usualTime.Replace(strings.Join(found.lines[1:], " | ")); rows != c.rows {
			t.Errorf("%q\n got: %s\nwant: %s", c.data, rows, c.rows)
		}
		if _, columns, _ := strings.Cut(found.lines[0], " "); c.columns != "" && columns != "<"+c.columns+">" {
			t.Errorf("%q\n got: %s\nwant: %s", c.data, columns, c.columns)
		}
	}
}

// openLog infers a format from a sample, and opens it for some of its columns.
func openLog(t testing.TB, name, sample, columns string, options ...string) format.Format {
	t.Helper()
	formats := records.Formats()
	d := formats[slices.IndexFunc(formats, func(d format.Definition) bool { return d.Name == name })]
	d.Options = d.ReadOptions
	s := format.Schema{Columns: d.Columns}
	if d.Infer != nil {
		found, err := d.Infer(format.Sample{{Data: []byte(sample), AtStart: true}}, format.Schema{}, formattest.Options(t, d, options...))
		if err != nil {
			t.Fatal(err)
		}
		s.Columns = found.Columns
		for _, o := range found.Options {
			options = append(options, o.Name+"="+o.Value)
		}
	}
	for name := range strings.FieldsSeq(columns) {
		s.Wanted = append(s.Wanted, fieldname.Find(s.Columns, name))
	}
	return formattest.Open(t, d, s, options...)
}

func TestSplitLinesAreJoinedWhereverTheInputIsCut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"cri", "docker"} {
		var (
			data string
			want []string
			open = map[string]int{} // the row that each stream is writing
		)
		for i := range 60 {
			stream, ends, part := []string{"stdout", "stderr"}[r.IntN(2)], r.IntN(3) > 0, fmt.Sprint(i, "é ")
			if _, ok := open[stream]; !ok {
				open[stream], want = len(want), append(want, `"`+stream+`" ""`)
			}
			want[open[stream]] = strings.TrimSuffix(want[open[stream]], `"`) + part + `"`
			lines := map[string]string{"cri": cri(stream, "P", part), "docker": docker(stream, part)}
			if ends {
				lines = map[string]string{"cri": cri(stream, "F", part), "docker": docker(stream, part+"\n")}
				delete(open, stream)
			}
			data += lines[name]
		}
		f := openLog(t, name, data, "stream line")
		formattest.Expect(t, f, data, want...)
		formattest.ExpectAnyCut(t, f, data, 23)
	}
}

func TestALineThatNeverEndsHoldsBackOnlySoMuch(t *testing.T) {
	data := cri("stderr", "P", "a") + strings.Repeat(cri("stdout", "F", strings.Repeat("x", 1<<20)), 17) + cri("stderr", "F", "b")
	f := openLog(t, "cri", "", "stream")
	if length, _ := f.First([]byte(data), 1); length > 17<<20 {
		t.Errorf("the first record has %d bytes", length)
	}
	formattest.Expect(t, f, data, slices.Concat([]string{`"stderr"`}, slices.Repeat([]string{`"stdout"`}, 17), []string{`"stderr"`})...)
}

// Whatever follows a log's sample, and whatever its options, nothing panics.
func FuzzLogs(f *testing.F) {
	for i, c := range logs {
		f.Add(uint8(i), c.line, c.option)
	}
	for i, c := range logCases {
		f.Add(uint8(i), c.data, c.option)
	}
	f.Fuzz(func(_ *testing.T, kind uint8, data, option string) {
		own := logs[int(kind)%len(logs)]
		_, _ = read(own.line+"\n", data, "", optionsOf(own.option)...)
		_, _ = read(data, data, "", optionsOf(option)...)
	})
}

func BenchmarkLogs(b *testing.B) {
	for _, c := range logs {
		if c.columns != "" {
			b.Run(c.name, func(b *testing.B) {
				var data strings.Builder
				for i := range 1200 {
					data.WriteString(strings.Replace(c.line, "08:00:00", fmt.Sprintf("08:00:%02d", i/20), 1) + "\n")
				}
				formattest.Benchmark(b, openLog(b, c.format, c.line+"\n", c.columns, optionsOf(c.option)...), []byte(data.String()))
			})
		}
	}
}
