// Package containerlog reads the logs of container runtimes: Kubernetes' CRI format, and Docker's json-file.
// Both put each line that a program wrote in an envelope, and split a long one into parts. Another format reads the lines.
package containerlog

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/accesslog"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/format/logfmt"
	"github.com/streamsql/streamsql/connectors/format/raw"
	"github.com/streamsql/streamsql/connectors/format/regex"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// CRI declares the format of the files under /var/log/pods.
func CRI() format.Definition {
	return cri().definition("cri", "Each line is a time, a stream, a tag and a payload, as Kubernetes stores a container's output.")
}

// Docker declares the format of Docker's json-file driver.
func Docker() format.Definition {
	return docker().definition("docker", "Each line is a JSON object of `log`, `stream` and `time`, as Docker stores a container's output.")
}

// payloads lists the formats that a payload may be in. Those that are recognized are tried in this order.
func payloads() []format.Definition {
	return []format.Definition{json.Definition(), accesslog.Definition(), logfmt.Definition(), regex.Definition(), raw.Definition()}
}

var payloadFormat = option.Enum(option.Spec{Name: "payload_format", Doc: "The format of what the container wrote. Inferred unless given."},
	"json", "access-log", "logfmt", "raw")

func (r *runtime) definition(name, doc string) format.Definition {
	pattern := regex.Pattern.Spec
	pattern.Required = false
	return format.Definition{
		Name: name, Doc: doc + " The columns are `time`, `stream`, and the payload's own. Split lines are joined.",
		ReadOptions: []option.Spec{
			payloadFormat.Spec, accesslog.LogFormat.Spec, pattern, format.Charset.Spec, format.DateOrder.Spec, format.DecimalSeparator.Spec,
			logfmt.LeadingText.Spec,
		},
		Recognize: r.recognize, Infer: r.inferTable, InfersOptions: true, Sparse: true, Open: r.open, Hidden: r.hiddenColumns,
	}
}

// chosenPayload returns the format that the options name or imply, if any.
func chosenPayload(v option.Values) string {
	switch {
	case accesslog.LogFormat.In(v):
		return "access-log"
	case regex.Pattern.In(v):
		return "regex"
	}
	return payloadFormat.Of(v)
}

func payloadNamed(name string) format.Definition {
	return payloads()[slices.IndexFunc(payloads(), func(f format.Definition) bool { return f.Name == name })]
}

func (r *runtime) hiddenColumns(v option.Values) (hidden []column.Field) {
	if name := chosenPayload(v); name != "" && payloadNamed(name).Hidden != nil {
		hidden = payloadNamed(name).Hidden(v)
	}
	if name := r.fields[logField]; name != "" {
		hidden = append(hidden, column.Field{Name: name, Type: column.String.Type()})
	}
	return hidden
}

// recognize wants a line that ends, since a log shipper may keep Docker's keys and drop the line breaks.
func (r *runtime) recognize(sample format.Sample) bool {
	var e envelope
	ends := false
	return sample.Mostly(func(line string) bool {
		ok := r.read(&e, line)
		ends = ends || ok && !e.partial
		return ok
	}) && ends
}

func (r *runtime) inferTable(sample format.Sample, s format.Schema, v option.Values) (found format.Inference, err error) {
	sample, hasAttrs := r.unwrapSample(sample)
	name := chosenPayload(v)
	if i := slices.IndexFunc(payloads(), func(f format.Definition) bool { return f.Recognize != nil && f.Recognize(sample) }); name == "" && i >= 0 {
		name = payloads()[i].Name
	}
	plain := name == ""
	if plain {
		name, sample = payloadWith(sample, s, v)
	}
	inner, _ := r.payloadSchema(s)
	if found.Columns = raw.Definition().Columns; name != "" && payloadNamed(name).Infer != nil {
		if found, err = payloadNamed(name).Infer(sample, inner, v); err != nil {
			return found, err
		}
		if plain && name == "json" { // which is read beside line if no option says otherwise
			found.Columns = slices.Concat(raw.Definition().Columns, slices.DeleteFunc(found.Columns, func(c column.Field) bool { return strings.EqualFold(c.Name, "line") }))
		} else if chosenPayload(v) == "" {
			found.AddOption(v, payloadFormat.Spec, name)
		}
	}
	for i, c := range found.Columns {
		found.Columns[i].Name = r.columnName(c.Name)
	}
	found.Plain = name == ""
	own := []column.Field{
		{Name: r.fields[timeField], Type: column.Type{Kind: column.TimestampLTZ, Precision: column.MaxFractionDigits}},
		{Name: r.fields[streamField], Type: column.String.Type()},
	}
	if found.Columns = append(own, found.Columns...); hasAttrs {
		found.Columns = append(found.Columns, column.Field{Name: r.fields[attrsField], Type: column.String.Type()})
	}
	return found, nil
}

// payloadWith is for payloads that are mostly plain text, such as stack traces. It returns the format of any that have a field
// which the query names, and the lines that are in it.
func payloadWith(sample format.Sample, s format.Schema, v option.Values) (name string, _ format.Sample) {
	for _, f := range payloads() {
		if f.Recognize == nil || len(s.Asked) == 0 {
			continue
		}
		var lines []byte
		for line := range sample.Lines() {
			if f.Recognize(format.Sample{{Data: column.AsBytes(line)}}) {
				lines = append(append(lines, line...), '\n')
			}
		}
		records := format.Sample{{Data: lines}}
		found, _ := f.Infer(records, format.Schema{}, v) // which fails only for want of records
		if len(lines) > 0 && slices.ContainsFunc(s.Asked, func(name string) bool { return fieldname.Find(found.Columns, name) >= 0 }) {
			return f.Name, records
		}
	}
	return "", sample
}

// unwrapSample returns the sample of the payloads, and whether an envelope has attributes.
func (r *runtime) unwrapSample(sample format.Sample) (payloads format.Sample, hasAttrs bool) {
	u := unwrapper{runtime: r}
	for _, excerpt := range sample {
		data := column.AsBytes(excerpt.Text())
		excerpt.Data = nil
		for p := 0; p < len(data); {
			p = u.unwrap(data, p)
			excerpt.Data = append(excerpt.Data, u.text...)
			hasAttrs = hasAttrs || slices.ContainsFunc(u.lines, func(l programLine) bool { return !l.malformed && l.fields[attrsField] != "" })
		}
		payloads = append(payloads, excerpt)
	}
	return payloads, hasAttrs
}
