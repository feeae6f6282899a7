package flink

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/flinksql"
	"github.com/streamsql/streamsql/repl/secret"
)

// optionList is a table's options under their own names, and not their aliases.
type optionList []ast.Option

func (s optionList) get(key string) (ast.Option, bool) {
	if i := slices.IndexFunc(s, func(o ast.Option) bool { return o.Key == key }); i >= 0 {
		return s[i], true
	}
	return ast.Option{}, false
}

func (s optionList) value(key string) string {
	o, _ := s.get(key)
	return o.Value
}

// formatAliases are the short names of the formats' options that Flink has.
var formatAliases = map[string]string{
	"delimiter": "csv.field-delimiter", "quote": "csv.quote-character", "null_literal": "csv.null-literal", "header": "csv.header",
	"schema_registry": "avro-confluent.url", "schema_registry_credentials": "avro-confluent.basic-auth.user-info",
}

// setOptions gives a table its options, of which the last with each name counts, and returns them with their secrets.
func (sc *exportScope) setOptions(table *flinksql.Table, options []ast.Option) (given optionList, _ error) {
	var connector connectors.Connector
	if i := slices.IndexFunc(options, func(o ast.Option) bool { return strings.EqualFold(o.Key, "connector") }); i >= 0 {
		connector, _ = sc.x.rt.Connectors.Named(options[i].Value)
	}
	if old := optionList(options); old.value("lookup.cache.max-rows") != "" && old.value("lookup.cache.ttl") != "" && old.value("lookup.cache") == "" {
		options = append(slices.Clip(options), ast.Option{Key: "lookup.cache", Value: "PARTIAL"}) // which their newer names do not imply
	}
	for _, o := range options {
		credential := false
		if alias, ok := formatAliases[strings.ToLower(o.Key)]; ok {
			o.Key = alias
		} else if strings.EqualFold(o.Key, "connector") {
			o.Key = "connector"
		}
		for _, spec := range connector.Options {
			if spec.IsCalled(o.Key) && !strings.Contains(spec.Name, "#") {
				o.Key, credential = spec.Name, spec.Secret && spec.Name != "url" // which is one only if it holds a password
			}
		}
		value, err := sc.x.text(o)
		if err != nil {
			return nil, err
		}
		if o.Key == "path" {
			if o.Value, value, err = sc.absolute(o, value); err != nil {
				return nil, err
			}
		}
		if written := column.QuoteText(o.Key) + " = " + column.QuoteText(value.String()); credential && !o.Secret || secret.Mask(written) != written {
			value = sc.x.Secrets.Withhold(table.Name+" "+strings.TrimPrefix(o.Key, "properties."), o.Value)
		}
		given = append(slices.DeleteFunc(given, func(old ast.Option) bool { return old.Key == o.Key }), o)
		table.Options = slices.DeleteFunc(table.Options, func(old flinksql.Option) bool { return old.Key == o.Key })
		table.Options = append(table.Options, flinksql.Option{Key: o.Key, Value: value})
	}
	return given, nil
}

// text returns an option's value with gaps for what it takes from the environment.
func (x *exporter) text(o ast.Option) (flinksql.Text, error) {
	if !o.Secret {
		return flinksql.Plain(o.Value), nil
	}
	text, ok := x.Secrets.Literal(o.ValueSpan.Text())
	if !ok || x.Secrets.Value(text) != o.Value {
		return "", notOnFlink(o.ValueSpan, "this value", "what is computed from the environment cannot stay a placeholder; write it as one string")
	}
	return text, nil
}

// absolute returns a path, and its text, from the root.
func (sc *exportScope) absolute(o ast.Option, text flinksql.Text) (string, flinksql.Text, error) {
	written := strings.TrimPrefix(strings.TrimPrefix(o.Value, "file://"), "file:")
	if scheme, _, remote := strings.Cut(written, "://"); remote && (!strings.HasPrefix(scheme, "s3") || o.Secret || strings.ContainsAny(written, "*?[{")) {
		return "", "", notOnFlink(o.ValueSpan, "this path", "a remote one must be an object or a folder in s3://, with no glob and nothing from the environment")
	} else if remote {
		return written, text, nil
	}
	path, err := filepath.Abs(sc.x.rt.Path(written))
	switch {
	case !o.Secret:
		return path, flinksql.Plain(path), err
	case written != o.Value || strings.ContainsAny(written, "*?[{"):
		return "", "", notOnFlink(o.ValueSpan, "this path", "one from the environment must be plain, with no scheme or glob; pass it with --var")
	case filepath.IsAbs(written):
		return path, text, err
	}
	folder, err := filepath.Abs(sc.x.rt.Path("."))
	return path, flinksql.Plain(folder+"/") + text, err
}
