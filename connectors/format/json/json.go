// Package json is the format in which each line is a JSON object.
package json

import (
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
)

// Definition declares the format.
func Definition() format.Definition {
	o := OptionsOf("json")
	failOnMissing := option.Bool(option.Spec{
		Name: "json.fail-on-missing-field", Default: "false",
		Doc: "Makes a record bad if it has no key for a column that the query reads.",
	})
	return format.Definition{
		Name: "json",
		Doc: "Each record is a JSON object: on a line of its own, over several lines, or in an array. Keys match columns in any order and letter case, " +
			"and a missing key is NULL. An object or an array that is read as STRING keeps its JSON text. BYTES are base64.",
		Extensions:  []string{".jsonl", ".json", ".ndjson"},
		Options:     append(o.Specs(), failOnMissing.Spec),
		ReadOptions: ReadOptions(),
		Recognize:   recognize, Infer: inferTable, Sparse: true, Rewrite: Rewrite,
		Open: func(s format.Schema, v option.Values) (format.Format, error) {
			s.Locale = format.LocaleOf(v)
			f := Format{Schema: s, Table: TableOf(s), IgnoreErrors: o.IgnoreErrors.Of(v), FailOnMissing: failOnMissing.Of(v)}
			if f.IgnoreErrors && f.FailOnMissing {
				return nil, failOnMissing.Errorf(v, "contradicts %q; keep one", o.IgnoreErrors.Name)
			}
			return f, f.Check()
		},
		Encode: func(s format.Schema, v option.Values) (format.Encoding, error) {
			return format.LineEncoding(o.NewWriter(s, v).AppendRow), nil
		},
	}
}

// ReadOptions lists those of the formats built on JSON.
func ReadOptions() []option.Spec { return []option.Spec{format.Charset.Spec, format.DateOrder.Spec} }

// Options are those that the formats built on JSON share.
type Options struct {
	IgnoreErrors option.Option[bool]
	Timestamps   option.Option[string]
}

// OptionsOf declares the options under a format's name.
func OptionsOf(name string) Options {
	return Options{
		IgnoreErrors: format.IgnoreParseErrors(name),
		Timestamps: option.Enum(option.Spec{
			Name: name + ".timestamp-format.standard", Default: "SQL",
			Doc: "How timestamps are written. Both spellings are always read.",
		}, "SQL", "ISO-8601"),
	}
}

// Specs lists the options.
func (o Options) Specs() []option.Spec { return []option.Spec{o.IgnoreErrors.Spec, o.Timestamps.Spec} }
