// Package syslog reads RFC 3164 and RFC 5424 messages, and the files that syslog daemons write.
package syslog

import (
	"fmt"
	"strconv"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

// The parts of a message. Those from msgID on are hidden columns.
const (
	ts = iota
	host
	app
	pid
	facility
	severity
	body
	msgID
	structuredData
	partCount
)

func columns() []column.Field {
	s, n := column.String.Type(), column.Int.Type()
	return []column.Field{
		ts:   {Name: "ts", Type: column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits}},
		host: {Name: "host", Type: s}, app: {Name: "app", Type: s}, pid: {Name: "pid", Type: column.BigInt.Type()},
		facility: {Name: "facility", Type: n}, severity: {Name: "severity", Type: n}, body: {Name: "message", Type: s},
		msgID: {Name: "msgid", Type: s}, structuredData: {Name: "structured_data", Type: s},
	}
}

func names() string {
	return xslices.Join(columns()[:msgID], ", ", func(c column.Field) string { return c.Name })
}

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name:        "syslog",
		Doc:         "Each line is a message of RFC 3164 or RFC 5424, with or without its priority, and has the columns `" + names() + "`.",
		ReadOptions: []option.Spec{format.Charset.Spec},
		Columns:     columns()[:msgID],
		Hidden:      func(option.Values) []column.Field { return columns()[msgID:] },
		Recognize:   recognize,
		Infer:       inferTable,
		Open:        func(s format.Schema, _ option.Values) (format.Format, error) { return open(s, time.Now) },
	}
}

// recognize is stricter than the decoder, since many logs begin with a time and a word.
func recognize(sample format.Sample) bool {
	var m message
	return sample.Mostly(func(line string) bool {
		return m.read(line) == nil && (m.priority >= 0 || m.versioned || m.parts[host] != "" && m.parts[app] != "")
	})
}

// inferTable makes pid a STRING if the sample needs that: RFC 5424 allows any word.
func inferTable(sample format.Sample, _ format.Schema, _ option.Values) (format.Inference, error) {
	found := format.Inference{Columns: columns()[:msgID]}
	var m message
	for line := range sample.Lines() {
		if m.read(line) == nil && m.parts[pid] != "" && !isDigits(m.parts[pid]) {
			found.Columns[pid].Type = column.String.Type()
			break
		}
	}
	return found, nil
}

var (
	facilities = []string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = []string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

func open(s format.Schema, now func() time.Time) (format.Format, error) {
	parts, all := make([]int, len(s.Columns)), columns()
	for i, c := range s.Columns {
		if parts[i] = fieldname.Find(all, c.Name); parts[i] < 0 {
			return nil, fmt.Errorf("syslog has no column %s; it has %s", column.QuoteName(c.Name), names())
		}
	}
	newSplitter := func(arena *column.Arena) format.Splitter {
		var m message
		years := calendar{now: now, zone: s.Zone}
		return func(record string, cells []format.Cell) error {
			if err := m.read(record); err != nil {
				return err
			}
			for _, c := range s.Wanted {
				value, named := m.parts[parts[c]], s.Columns[c].Type.Kind == column.String
				switch part := parts[c]; {
				case part == ts && m.yearless && !named:
					value = arena.Keep(years.appendDated(arena.Tail(), value))
				case part == facility && m.priority >= 0:
					value = code(m.priority/len(severities), facilities, named)
				case part == severity && m.priority >= 0:
					value = code(m.priority%len(severities), severities, named)
				}
				cells[c] = format.Cell{Text: value, Present: value != "" || parts[c] == body}
			}
			return nil
		}
	}
	return format.FieldFormat{Framing: format.Lines{}, Schema: s, NewSplitter: newSplitter}, s.CheckFlat("syslog")
}

func code(n int, names []string, named bool) string {
	if named {
		return names[n]
	}
	return strconv.Itoa(n)
}
