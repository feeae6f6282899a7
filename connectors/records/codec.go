// Package records is what the connectors of bytes share: the choice of a format,
// and the columns that say where a record came from.
package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/debezium"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/format/raw"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Formats returns every format.
func Formats() []format.Definition {
	return []format.Definition{csv.Definition(), debezium.Definition(), json.Definition(), raw.Definition()}
}

// Raw names the format of plain lines.
const Raw = "raw"

// FormatOption declares the option that names a format. doc says what holds without it.
func FormatOption(doc string) option.Option[string] {
	var names []string
	for _, f := range Formats() {
		names = append(names, f.Name)
	}
	return option.Enum(option.Spec{Name: "format", Doc: doc}, names...)
}

// FormatOf returns the name of the format that files with an extension usually hold, or "".
func FormatOf(extension string) string {
	for _, f := range Formats() {
		if slices.Contains(f.Extensions, strings.ToLower(extension)) {
			return f.Name
		}
	}
	return ""
}

// Codec is a table's format, with its schema and its checked options.
type Codec struct {
	Format format.Definition
	Values option.Values
	req    connectors.Request
}

// Bind checks a request against a connector's options and those of its format,
// which is the one that the options name, or else the fallback, or else Raw.
func Bind(req connectors.Request, specs []option.Spec, fallback string) (*Codec, error) {
	name, which := cmp.Or(fallback, Raw), FormatOption("")
	if given, ok := which.Find(req.Options); ok {
		values, err := option.Bind(req.Owner, []option.Spec{which.Spec}, []option.Given{given})
		if err != nil {
			return nil, err
		}
		name = which.Of(values)
	} else if fallback == "" && len(req.Columns) > 1 {
		return nil, &option.Error{Name: which.Name, Message: fmt.Sprintf(
			"%s cannot tell the format of its columns; name one, as in %s", req.Owner, Example(req, which.Name, "csv"))}
	}
	formats := Formats()
	chosen := formats[slices.IndexFunc(formats, func(f format.Definition) bool { return f.Name == name })]
	values, err := option.Bind(req.Owner+" with format "+name, slices.Concat(specs, chosen.Options), req.Options)
	if err != nil {
		return nil, err
	}
	if len(req.Columns) == 0 && name == Raw {
		req.Columns = []column.Field{{Name: "line", Type: column.String.Type()}}
	}
	return &Codec{chosen, values, req}, nil
}

// Example spells an option as a request's kind of statement takes it.
func Example(req connectors.Request, name, value string) string {
	if req.Table != "" {
		return fmt.Sprintf("'%s' = '%s'", name, value)
	}
	return fmt.Sprintf("%s => '%s'", name, value)
}

// Encoding returns the format for writing.
func (c *Codec) Encoding() (format.Encoding, error) {
	if c.Format.Encode == nil {
		return format.Encoding{}, fmt.Errorf("format %s can be read, but not written; use json or csv", c.Format.Name)
	}
	return c.Format.Encode(c.schema(nil), c.Values)
}

func (c *Codec) schema(wanted []int) format.Schema {
	return format.Schema{Columns: c.req.Columns, Wanted: wanted, Keyed: len(c.req.PrimaryKey) > 0, Zone: c.req.Zone}
}
