// Package records is the layer between formats and the connectors that carry bytes. It chooses a format, infers
// its schema, decompresses text, and adds the columns that say where a record came from.
package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/accesslog"
	"github.com/streamsql/streamsql/connectors/format/avro"
	"github.com/streamsql/streamsql/connectors/format/containerlog"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/debezium"
	"github.com/streamsql/streamsql/connectors/format/journald"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/format/logfmt"
	"github.com/streamsql/streamsql/connectors/format/parquet"
	"github.com/streamsql/streamsql/connectors/format/raw"
	"github.com/streamsql/streamsql/connectors/format/regex"
	"github.com/streamsql/streamsql/connectors/format/syslog"
	"github.com/streamsql/streamsql/connectors/format/w3c"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Formats returns every format.
func Formats() []format.Definition {
	return []format.Definition{
		accesslog.Definition(), accesslog.ALB(), avro.Definition(), containerlog.CRI(), csv.Definition(), debezium.Definition(),
		containerlog.Docker(), journald.Definition(), json.Definition(), logfmt.Definition(), parquet.Definition(), raw.Definition(),
		regex.Definition(), syslog.Definition(), w3c.Definition(),
	}
}

// Raw names the format of plain lines.
const Raw = "raw"

const csvName, regexName = "csv", "regex"

// formats is Formats, made once.
var formats = sync.OnceValue(Formats)

func formatNamed(name string) format.Definition {
	return formats()[slices.IndexFunc(formats(), func(f format.Definition) bool { return f.Name == name })]
}

// FormatOption declares the option that names a format. doc says what holds without it.
func FormatOption(doc string) option.Option[string] {
	names := xslices.Map(formats(), func(f format.Definition) string { return f.Name })
	return option.Enum(option.Spec{Name: "format", Doc: doc}, names...)
}

// FormatOf returns the name of the format that files with an extension usually hold, or "".
func FormatOf(extension string) string {
	for _, f := range formats() {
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
	specs  []option.Spec // the connector's
	// sniffing is set while the format is still to be detected from the input. Format is then the fallback.
	sniffing  bool
	declared  bool // the request has columns
	strays    format.StrayPolicy
	transport format.Transport

	// What Infer adds.
	label      string
	key        string // in connectors.Inferences
	inferred   []bool
	found      []option.Given
	conclusive bool // the inference is worth caching, since the input was not empty
	guess
}

// Bind checks a request against the options of a connector and of its format. If the request names no format, Bind
// provisionally takes the fallback, or a format that accepts the options, or Raw, and Infer may change that.
func Bind(req connectors.Request, specs []option.Spec, fallback string) (*Codec, error) {
	req.InferenceCache = cmp.Or(req.InferenceCache, &connectors.InferenceCache{})
	if len(req.Columns) == 0 {
		req.Columns = nil // which stands for "to be inferred"
	}
	c := &Codec{req: req, specs: specs, declared: req.Columns != nil, strays: strayPolicy(req)}
	if given, ok := FormatOption("").Find(req.Options); ok {
		return c, c.chooseNamed(req.Owner, given)
	}
	name := impliedFormat(specs, req.Options, cmp.Or(fallback, Raw))
	if name == Raw && fallback == "" && req.Table != "" && len(req.Columns) > 1 {
		return nil, c.unknownFormat()
	}
	lines := len(req.Columns) == 1 && req.Columns[0].Type.Kind.Layout() == column.Strings
	c.sniffing = req.Columns == nil || name == Raw && !lines
	return c, c.choose(formatNamed(name))
}

// strayPolicy keeps declared columns strict. Under a primary key a row of NULLs would have no key, so its line is skipped.
func strayPolicy(req connectors.Request) format.StrayPolicy {
	switch {
	case req.Columns != nil || req.SkipsBad:
		return format.RejectStrays
	case req.Keyed:
		return format.SkipStrays
	}
	return format.KeepStrays
}

// impliedFormat returns the format of an option that describes whole lines. Without one it returns
// the fallback or, if that is Raw, the simplest format that knows the most of the options, so that an error names the odd one.
func impliedFormat(specs []option.Spec, given []option.Given, fallback string) string {
	if _, ok := regex.Pattern.Find(given); ok {
		return regexName
	} else if _, ok := accesslog.LogFormat.Find(given); ok {
		return "access-log"
	}
	if fallback != Raw {
		return fallback
	}
	foreign := func(name string) int { return len(foreignOptions(formatNamed(name), specs, given)) }
	return slices.MinFunc(append([]string{Raw, csvName, "w3c", "json"}, detectionOrder[:]...), func(a, b string) int { return foreign(a) - foreign(b) })
}

// foreignOptions returns the given options that are neither the format's nor the connector's.
func foreignOptions(f format.Definition, specs []option.Spec, given []option.Given) []option.Given {
	specs = slices.Concat(specs, f.Options, f.ReadOptions)
	return xslices.Filter(given, func(g option.Given) bool {
		return !slices.ContainsFunc(specs, func(s option.Spec) bool { return s.IsCalled(g.Name) })
	})
}

// choose binds the options to a format, with any that inference has found.
func (c *Codec) choose(f format.Definition, found ...option.Given) (err error) {
	c.Format = f
	c.Values, err = option.Bind(c.req.Owner+" with format "+f.Name,
		slices.Concat(c.specs, f.Options, f.ReadOptions), slices.Concat(c.req.Options, found))
	return err
}

// chooseNamed is choose for a format's name, which owner gave and which has yet to be checked.
func (c *Codec) chooseNamed(owner string, name option.Given, found ...option.Given) error {
	which := FormatOption("")
	values, err := option.Bind(owner, []option.Spec{which.Spec}, []option.Given{name})
	if err != nil {
		return err
	}
	return c.choose(formatNamed(which.Of(values)), found...)
}

func (c *Codec) unknownFormat() error {
	return &option.Error{Name: "format", Message: fmt.Sprintf(
		"%s cannot tell the format of its columns; name one, as in %s", c.req.Owner, Example(c.req, "format", csvName))}
}

// Example formats an option for a message, in the syntax of the request's statement: DDL or a table function.
func Example(req connectors.Request, name, value string) string {
	if req.Table != "" {
		return fmt.Sprintf("'%s' = '%s'", name, value)
	}
	return fmt.Sprintf("%s => '%s'", name, value)
}

// Encoding returns the format for writing.
func (c *Codec) Encoding() (format.Encoding, error) {
	if c.Format.Encode == nil {
		return format.Encoding{}, fmt.Errorf("format %s can be read, but not written; use json, csv or parquet", c.Format.Name)
	}
	for _, spec := range c.Format.ReadOptions {
		if given, ok := spec.Find(c.req.Options); ok {
			return format.Encoding{}, &option.Error{Name: given.Name, Message: fmt.Sprintf("option %q is only for reading; remove it", given.Name)}
		}
	}
	return c.Format.Encode(c.schema(nil), c.Values)
}

// FileEncoding is Encoding for files, which may be containers.
func (c *Codec) FileEncoding() (format.Encoding, error) {
	if container := c.Format.Container; container != nil && container.Encode != nil {
		return container.Encode(c.schema(nil), c.Values)
	}
	return c.Encoding()
}

// Over returns a copy of the codec for records that do not come from files.
func (c *Codec) Over(transport format.Transport) *Codec {
	c = new(*c)
	c.transport = transport
	return c
}

// GathersLines reports whether only the start of the next record shows where one ends.
func (c *Codec) GathersLines() bool { return format.RecordStart.In(c.Values) }

func (c *Codec) schema(wanted []int) format.Schema {
	return format.Schema{
		Columns: c.req.Columns, Wanted: wanted, Keyed: c.req.Keyed || len(c.req.PrimaryKey) > 0, Zone: c.req.Zone,
		Transport: c.transport, Label: c.label, Inferred: c.inferred, Notify: c.notify,
		Open: c.open, CanWiden: c.canWiden, StartsAgain: c.startsAgain, Sighting: c.sighting,
		Asked: xslices.Map(c.req.InferenceCache.Needs[c.label].Fields, func(a *connectors.Asked) string { return a.Path[0] }),
	}
}

// notify tells the user something about the input, once a statement.
func (c *Codec) notify(message string) { c.req.InferenceCache.Tell(c.req.Notify, c.label+": "+message) }
