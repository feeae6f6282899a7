// Package csv is the format of RFC 4180, with a choice of delimiter and quote.
package csv

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// Definition declares the format.
func Definition() format.Definition {
	return format.Definition{
		Name: "csv",
		Doc: "Each record has a field for each column, in order and in UTF-8. An empty field is NULL, " +
			`and "" is the empty string. Blank lines are skipped, unless there is only one column. BYTES are base64.`,
		Extensions: []string{".csv", ".tsv"},
		Options: []option.Spec{
			fieldDelimiter.Spec, quoteCharacter.Spec, disableQuote.Spec, nullLiteral.Spec, hasHeader.Spec, ignoreParseErrors.Spec, escapeFormulas.Spec,
		},
		ReadOptions: []option.Spec{
			headerChanges.Spec, skipLines.Spec, skipTitle.Spec, skipEmptyRows.Spec, skipInitialSpace.Spec,
			format.Charset.Spec, format.DateOrder.Spec, format.DecimalSeparator.Spec,
		},
		Open: open, Recognize: recognize, Infer: inferTable, InfersOptions: true, AllText: true, Rewrite: rewrite,
		Encode: encode,
	}
}

var (
	fieldDelimiter = character(option.Spec{
		Name: "csv.field-delimiter", Aliases: []string{"delimiter"}, Default: ",", Doc: "The character between fields. For reading, it is detected from the sample.",
	})
	quoteCharacter = character(option.Spec{
		Name: "csv.quote-character", Aliases: []string{"quote"}, Default: `"`, Doc: "The character that quotes a field.",
	})
	disableQuote = option.Bool(option.Spec{
		Name: "csv.disable-quote-character", Default: "false", Doc: "Makes quotes ordinary text.",
	})
	nullLiteral = option.Text(option.Spec{
		Name: "csv.null-literal", Aliases: []string{"null_literal"},
		Doc: "Text that, outside quotes, means NULL. An empty field is then the empty string.",
	})
	hasHeader = option.Bool(option.Spec{
		Name: "csv.header", Aliases: []string{"header"},
		Doc: "Whether files begin with a header. If unset, writing adds a header, and reading skips a first line that consists of the column names.",
	})
	headerChanges = option.Bool(option.Spec{
		Name: "csv.header-changes", Aliases: []string{"header_changes"},
		Doc: "Whether a header within a file may have other columns than the first, or another order. Inferred if unset.",
	})
	skipLines = option.Int(option.Spec{
		Name: "csv.skip-lines", Aliases: []string{"skip_lines"}, Default: "0", Doc: "How many lines to skip at the start of each file.",
	}, 0, 1000)
	skipTitle = option.Bool(option.Spec{
		Name: "csv.skip-title", Aliases: []string{"skip_title"}, Doc: "Whether to skip a title of up to 30 records above the header. Inferred if unset.",
	})
	skipEmptyRows = option.Bool(option.Spec{
		Name: "csv.skip-empty-rows", Aliases: []string{"skip_empty_rows"},
		Doc: "Whether a line of nothing but delimiters is skipped, instead of being read as a row of NULLs. Inferred if unset.",
	})
	skipInitialSpace = option.Bool(option.Spec{
		Name: "csv.skip-initial-space", Aliases: []string{"skip_initial_space"}, Doc: "Whether spaces after a delimiter are dropped. Inferred if unset.",
	})
	ignoreParseErrors = format.IgnoreParseErrors("csv")
	escapeFormulas    = option.Bool(option.Spec{
		Name: "csv.escape-formulas", Aliases: []string{"escape_formulas"}, Default: "false",
		Doc: "Writes an apostrophe before text that a spreadsheet would run as a formula. Reading does not remove the apostrophe.",
	})
)

func character(spec option.Spec) option.Option[byte] {
	return option.New(spec, `one ASCII character, or an escape such as \t`, func(s string) (byte, bool) {
		c, _, rest, err := strconv.UnquoteChar(s, 0)
		if len(s) == 1 {
			c, rest, err = rune(s[0]), "", nil
		}
		return byte(c), err == nil && rest == "" && c < utf8.RuneSelf && c != '\n' && c != '\r'
	})
}

// settings holds the checked options and the schema.
type settings struct {
	dialect
	schema format.Schema
	null   string
	// If neither is set, a first record is a header if it matches the column names.
	header, noHeader             bool
	ignoreErrors, delimiterGiven bool
	title, skipEmpty             bool
	skip                         int
	// ragged is set for space-separated fields whose columns are inferred, since such a log may gain trailing fields.
	ragged bool

	index       columnIndex
	firstFields *nameFilter
	typed       bool // some column holds no text
}

func newSettings(s format.Schema, v option.Values) (*settings, error) {
	d := dialect{delimiter: fieldDelimiter.Of(v), quote: quoteCharacter.Of(v), quoting: !disableQuote.Of(v), spaced: skipInitialSpace.Of(v)}
	switch {
	case !d.quoting && quoteCharacter.In(v):
		return nil, quoteCharacter.Errorf(v, "contradicts %q; keep one", disableQuote.Name)
	case d.quoting && d.quote == d.delimiter:
		return nil, fieldDelimiter.Errorf(v, "must differ from the quote character")
	case d.needsQuoting(nullLiteral.Of(v)):
		return nil, nullLiteral.Errorf(v, "must not hold the delimiter, a quote or a line break")
	}
	s.Locale = format.LocaleOf(v)
	s.Locale.Delimiter = d.delimiter
	index := make(columnIndex, len(s.Columns))
	for i, c := range s.Columns {
		index[strings.ToLower(c.Name)] = i
	}
	return &settings{
		index: index, firstFields: newNameFilter(s.Columns),
		typed:   slices.ContainsFunc(s.Columns, func(c column.Field) bool { return c.Type.Kind.Layout() != column.Strings }),
		ragged:  d.delimiter == ' ' && (s.Columns == nil || s.Inferred != nil),
		dialect: d, schema: s, null: nullLiteral.Of(v), ignoreErrors: ignoreParseErrors.Of(v),
		header: hasHeader.Of(v), noHeader: hasHeader.In(v) && !hasHeader.Of(v), delimiterGiven: fieldDelimiter.In(v),
		title: skipTitle.Of(v), skipEmpty: skipEmptyRows.Of(v), skip: int(skipLines.Of(v)),
	}, nil
}

func open(s format.Schema, v option.Values) (format.Format, error) {
	if len(s.Columns) == 0 {
		return nil, errors.New("the csv format needs at least one column")
	} else if err := s.CheckFlat("CSV"); err != nil {
		return nil, err
	}
	return newSettings(s, v)
}
