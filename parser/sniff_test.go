package parser_test

import (
	"testing"

	"github.com/streamsql/streamsql/parser"
)

func TestSniff(t *testing.T) {
	for want, texts := range map[string][]string{
		"data": {
			`{"a": 1}`, "[1, 2]", "id,name", "from,to", "level=info msg=up", "set=1", "INFO started", "2026-03-01 12:00:00 up", "Jan  4 host sshd[1]: up",
			`10.0.0.1 - - [04/Jan/2026] "GET /"`, "<13>1 x", "#Version: 1.0", "\x1f\x8b\x08", "\n\nhello", `"id","name"`, "date value", "Created user 5", "SELEC 1",
		},
		"script": {"SELECT", "select 1", "\ufeffSELECT 1", "-- a\n/* b */ FROM t", "(SELECT 1)", ".mode csv", "SELEC 1;", "foo bar;", "ALTER TABLE t", "DESC t", ";"},
		"unsure": {"", " \n", "-- {}\n", "/* a\n{b}\n"},
	} {
		for _, text := range texts {
			if sure, err := parser.Sniff(text + "\n"); (err != nil) != (want == "data") || sure == (want == "unsure") {
				t.Errorf("%q is %s, but sure is %v and the error is %v", text, want, sure, err)
			}
		}
	}
}
