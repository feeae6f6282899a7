package flinksql

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
)

// readsLines reports whether Flink lacks the table's format, but can read lines and take them apart.
func (t *Table) readsLines() bool { return t.format() == "regex" || t.format() == "access-log" }

// fromLine writes a column of a table that readsLines, as an expression over the line.
func (tw *tableWriter) fromLine(line sql, f column.Field) sql {
	tw.note("Flink gives NULLs for a line that does not fit the format of " + nameStem(tw.Definition.Name) + ".")
	if tw.Definition.format() == "access-log" {
		return tw.fromAccessLog(line, f)
	}
	pattern := tw.Definition.option("pattern")
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		refuse(tw.Definition.Written, "its pattern must be spelled out")
	}
	group := slices.IndexFunc(parsed.CapNames(), func(name string) bool { return strings.EqualFold(name, f.Name) })
	text := extraction(line, javaRegex("pattern", pattern), group)
	if f.Type.Kind != column.String {
		text = atomic("NULLIF(" + text.text + ", '')")
	}
	return tw.fromText(text, f.Type)
}

func extraction(s sql, pattern string, group int) sql {
	return atomic(fmt.Sprintf("REGEXP_EXTRACT(%s, %s, %d)", s.text, stringLiteral(pattern), group))
}

func (tw *tableWriter) fromAccessLog(line sql, f column.Field) sql {
	const (
		quoted = `(?:[^"\\]++|\\.|"(?! |$))*+`
		ending = `\] "` + quoted + `" \S+ \S+`
		method = `[^ \\]+`
		vhost  = `(\S*[^ ,]) (?=[\da-f]*[.:][\da-f.:]*[ ,])` // a word before an address
		client = `^(?:` + vhost + `)?+((?:\S*, )*+\S*)`
	)
	request := extraction(line, `\] "(`+quoted+`)"`, 1)
	text := map[string]sql{
		"ip":        extraction(extraction(line, client, 2), `^([^,]*)`, 1),
		"vhost":     extraction(line, `^`+vhost, 1),
		"forwarded": extraction(line, client, 2),
		"ident":     extraction(line, client+` (\S*)`, 3),
		"user":      extraction(line, client+` \S* ([^\[]*) \[`, 3),
		"method":    extraction(request, `^(`+method+`) .`, 1),
		"path":      atomic("COALESCE(" + extraction(request, `^`+method+` (.+?)( HTTP/\S*)?$`, 1).text + ", " + request.text + ")"),
		"protocol":  extraction(request, `^`+method+` .* (HTTP/\S*)$`, 1),
		"status":    extraction(line, `\] "`+quoted+`" (\S+)`, 1),
		"bytes":     extraction(line, `\] "`+quoted+`" \S+ (\S+)`, 1),
		"referer":   extraction(line, ending+` "(`+quoted+`)"`, 1),
		"agent":     extraction(line, ending+` "`+quoted+`" "(`+quoted+`)"`, 1),
		"rest":      extraction(line, ending+`(?: "`+quoted+`"){0,2}+\s*(.*?)\s*$`, 1),
	}[strings.ToLower(f.Name)]
	switch strings.ToLower(f.Name) {
	case "ts":
		if f.Type.Kind == column.String {
			return extraction(line, `\[([^\]]*)\] "`, 1)
		}
		const time = `\[(\S+) ([+-]\d+)\] "`
		return tw.cast(atomic("TO_TIMESTAMP_LTZ("+extraction(line, time, 1).text+", 'dd/MMM/yyyy:HH:mm:ss', "+extraction(line, time, 2).text+")"), f.Type)
	case "path", "referer", "agent":
		text = atomic(`REGEXP_REPLACE(REGEXP_REPLACE(` + text.text + `, '\\"', '"'), '\\\\', '\')`)
	}
	return tw.fromText(extraction(text, `^(?!-$)(.+)`, 1), f.Type) // a dash, or nothing, is NULL
}
