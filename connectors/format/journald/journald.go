// Package journald reads the output of journalctl -o json, in which every value is text.
package journald

import (
	stdjson "encoding/json"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

const timeField, timeColumn = "__REALTIME_TIMESTAMP", "ts"

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name:        "journald",
		Doc:         "Each record is an entry from `journalctl -o json`. The column `ts` is its time, and numeric fields are read as numbers.",
		ReadOptions: []option.Spec{format.Charset.Spec},
		Recognize:   recognize, Infer: inferTable, Sparse: true, Rewrite: json.Rewrite, Open: open,
	}
}

func recognize(sample format.Sample) bool {
	return sample.Mostly(func(line string) bool {
		if line[0] != '{' || !strings.Contains(line, timeField) {
			return false
		}
		var entry map[string]stdjson.RawMessage
		return stdjson.Unmarshal([]byte(line), &entry) == nil && entry[timeField] != nil && entry[timeColumn] == nil
	})
}

// inferTable lists the fields in order of name, since journalctl writes them in no order.
func inferTable(sample format.Sample, s format.Schema, _ option.Values) (found format.Inference, _ error) {
	if s.Columns != nil {
		return found, nil
	}
	shape, err := json.Observe(sample)
	if err != nil {
		return found, err
	}
	var fields []column.Field
	for _, f := range shape.Fields() {
		fields = append(fields, column.Field{Name: f.Name, Type: column.String.Type()})
	}
	slices.SortFunc(fields, func(a, b column.Field) int { return strings.Compare(a.Name, b.Name) })
	if err := typeNumbers(fields, sample); err != nil {
		return found, err
	}
	found.Columns = slices.Insert(fields, 0, column.Field{
		Name: timeColumn, Type: column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits},
	})
	return found, nil
}

// typeNumbers gives its type to each field that may be a number, and is one throughout the sample.
func typeNumbers(fields []column.Field, sample format.Sample) error {
	s := format.Schema{Columns: fields}
	for i, f := range fields {
		if mayBeNumber(f.Name) {
			s.Wanted = append(s.Wanted, i)
		}
	}
	f, err := json.Definition().Open(s, option.Values{})
	if err != nil {
		return err
	}
	shapes, decoder := make([]infer.Shape, len(s.Wanted)), f.NewDecoder()
	for _, excerpt := range sample {
		in := format.Input{Data: column.AsBytes(excerpt.Text()), Bad: func(int64, error) error { return nil }}
		_ = decoder.Decode(in, func(c *column.Chunk) error { // which only its two functions could fail
			for i := range shapes {
				for _, row := range c.Columns[i].NotNull(nil, column.AllRows(c.Len)) {
					shapes[i].Text(c.Columns[i].Strings[row])
				}
			}
			return nil
		})
	}
	for i, c := range s.Wanted {
		if t := (infer.Locale{Decimal: '.'}).Type(&shapes[i]); t.Kind.IsNumeric() {
			fields[c].Type = t
		}
	}
	return nil
}

// mayBeNumber is false for the fields that systemd defines as names or hexadecimal, which may be all digits by chance.
func mayBeNumber(name string) bool {
	switch name {
	case "MESSAGE", "SYSLOG_IDENTIFIER", "_COMM", "_CMDLINE", "_HOSTNAME", "_CAP_EFFECTIVE", "_SYSTEMD_SESSION", "SESSION_ID":
		return false
	}
	return true
}
