package debezium

import (
	stdjson "encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// event has the fields that tell a change event from other JSON.
type event struct {
	Op            string
	Before, After map[string]stdjson.RawMessage
	Payload       *event
}

// firstEvent decodes the first record, after any tombstones and a few malformed lines, and reports whether it may be an event.
func firstEvent(sample format.Sample) (e event, ok bool) {
	const mostMalformed = 3
	malformed := 0
	for line := range sample.Lines() {
		if data := []byte(line); !stdjson.Valid(data) && malformed < mostMalformed {
			malformed++
		} else if !isTombstone(data) {
			ok = strings.Contains(line, `"op"`) && stdjson.Unmarshal(data, &e) == nil
			break
		}
	}
	return e, ok
}

func recognize(sample format.Sample) bool {
	e, ok := firstEvent(sample)
	if e.Payload != nil {
		e = *e.Payload
	}
	return ok && isOp(e.Op) && (e.Before != nil || e.After != nil)
}

func inferTable(sample format.Sample, s format.Schema, v option.Values) (found format.Inference, _ error) {
	if s.Columns == nil {
		events, err := json.Observe(sample)
		if err != nil {
			return found, err
		}
		rows := rowsOf(events)
		if len(rows.Fields()) == 0 {
			return found, errors.New(`no record has a "before" or "after" row, as Debezium's change events do`)
		}
		found.AddColumns(v, format.LocaleOf(v), rows.Fields())
	}
	for _, f := range declaredFields(sample) {
		if i := fieldname.Find(found.Columns, f.Name); i >= 0 && f.Type.Kind != column.Null {
			found.Columns[i].Type = f.Type
			found.Warnings = slices.DeleteFunc(found.Warnings, func(d infer.Warning) bool { return d.Column == f.Name })
		}
		if f.option() != "" && (fieldname.Find(found.Columns, f.Name) >= 0 || fieldname.Find(s.Columns, f.Name) >= 0) {
			found.AddOption(v, logicalType.For(f.Name).Spec, f.option())
		}
	}
	if e, _ := firstEvent(sample); e.Payload != nil {
		found.AddOption(v, schemaInclude.Spec, "true") // which Flink must be told
	}
	return found, nil
}

// rowsOf returns the shape of the rows in events, with or without an envelope.
func rowsOf(events *infer.Shape) *infer.Shape {
	var rows infer.Shape
	for _, f := range slices.Backward(events.Fields()) { // so that the columns have the order of "after"
		switch f.Name {
		case "before", "after":
			rows.Merge(&f.Shape)
		case "payload":
			rows.Merge(rowsOf(&f.Shape))
		}
	}
	return &rows
}

// declaredField is a column as envelopes describe it.
type declaredField struct {
	column.Field
	valueEncoding
}

// declaredFields returns the fields of a row. The latest envelope counts, but a type keeps the digits that earlier ones had.
func declaredFields(sample format.Sample) (fields []declaredField) {
	var e schemaTracker
	for line := range sample.Lines() {
		if !e.changesAt(line) {
			continue
		}
		for _, f := range e.row().Fields {
			t, encoding := f.sqlType()
			if i := slices.IndexFunc(fields, func(old declaredField) bool { return old.Name == f.Field }); i >= 0 {
				t, fields = widenDigits(t, fields[i].Type), slices.Delete(fields, i, i+1)
			}
			fields = append(fields, declaredField{column.Field{Name: f.Field, Type: t}, encoding})
		}
	}
	return fields
}

// widenDigits returns t with room for the digits of an earlier type of the same kind.
func widenDigits(t, earlier column.Type) column.Type {
	if t.Kind == earlier.Kind {
		whole := max(t.Precision-t.Scale, earlier.Precision-earlier.Scale)
		t.Scale = max(t.Scale, earlier.Scale)
		t.Precision = min(whole+t.Scale, column.MaxDecimalDigits)
	}
	return t
}
