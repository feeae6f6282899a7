package csv

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/text"
)

func inferTable(sample format.Sample, schema format.Schema, v option.Values) (found format.Inference, _ error) {
	s, err := newSettings(schema, v)
	if err != nil {
		return found, err
	}
	first := s.sniff(sample[0].Text())
	if first.delimiter != s.delimiter {
		s.delimiter = first.delimiter
		found.AddOption(v, fieldDelimiter.Spec, strings.Trim(strconv.QuoteRune(rune(s.delimiter)), "'"))
	}
	if !skipInitialSpace.In(v) && first.isSpaced() && first.width > 1 && first.isHeader(first.titleRows()) {
		s.spaced = true
		found.AddOption(v, skipInitialSpace.Spec, "true")
	}
	t := inferrer{settings: s, byName: columnIndex{}, unnamed: map[int]bool{}, changes: headerChanges.Of(v)}
	for _, c := range schema.Columns {
		t.field(c.Name)
	}
	for _, excerpt := range sample {
		if err := t.add(excerpt); err != nil {
			return found, err
		}
	}
	if !t.headed && len(t.fields) == 1 && t.rows > 0 { // so that a blank first line is a NULL
		found.AddOption(v, hasHeader.Spec, "false")
	}
	if t.doubtful != "" {
		found.Warnings = append(found.Warnings, infer.Warning{Message: fmt.Sprintf(
			"the first row is read as the header, although %s looks like a value; give header => false if it is data, or header => true", text.Quote(t.doubtful))})
	}
	if t.changes {
		found.AddOption(v, headerChanges.Spec, "true")
	}
	if t.titled {
		found.AddOption(v, skipTitle.Spec, "true")
	}
	if t.hasPadding() {
		found.AddOption(v, skipEmptyRows.Spec, "true")
	}
	t.dropUnused()
	if len(t.fields) == 0 {
		return found, errors.New("it has no rows to take columns from")
	}
	locale := s.schema.Locale
	locale.Delimiter = s.delimiter
	found.AddColumns(v, locale, t.fields)
	return found, nil
}

// inferrer gathers the values of a sample's columns, from files that may order them differently.
type inferrer struct {
	*settings
	fields []*infer.Field
	byName columnIndex
	// positions maps each column of the current file to an index of fields.
	positions []int
	row       row

	headed, titled bool
	// doubtful is a name in the first header that looks like a value, if there is one.
	doubtful string
	// changes is set once a later header has had other columns than the one before.
	changes bool
	// unnamed is set for a field that a header left without a name.
	unnamed map[int]bool
	// rows counts the rows that have any value, and filled counts for each field the rows that have a value in it.
	rows, emptyRows int
	filled          []int
}

// field returns the index of the field with a name, which it adds if there is none.
func (t *inferrer) field(name string) int {
	i, ok := t.byName[strings.ToLower(name)]
	if !ok {
		i = len(t.fields)
		t.byName[strings.ToLower(name)] = i
		t.fields, t.filled = append(t.fields, &infer.Field{Name: name}), append(t.filled, 0)
	}
	return i
}

func (t *inferrer) add(excerpt format.Excerpt) (err error) {
	text := excerpt.Text()
	switch {
	case excerpt.AtStart:
		if text, err = t.begin(t.afterSkipped(text)); err != nil {
			return err
		}
	case t.changes: // the header above it is unknown
		return nil
	case !t.splitsWell(text): // it may have begun inside quotes
		_, text, _ = strings.Cut(text[t.syncPoint(text, min(1, len(text))):], "\n")
	}
	for p := 0; p < len(text); {
		if t.row, p = t.cutRow(t.row, text, p, excerpt.AtEnd); p < 0 {
			break
		} else if t.isLaterHeader(t.row) {
			before := slices.Clone(t.positions)
			t.place(t.row, true, true)
			t.changes = t.changes || !slices.Equal(before, t.positions)
		} else if len(t.row) == len(t.positions) || t.ragged {
			for len(t.positions) < len(t.row) {
				t.positions = append(t.positions, t.field(positionalName(len(t.positions))))
			}
			t.observe(t.row)
		}
	}
	return nil
}

// isLaterHeader takes a lone column to be typed. If it turns out not to be, a word more would have made no difference.
func (t *inferrer) isLaterHeader(r row) bool {
	return t.byName.mayBeginHeader(t.stripQuotes(r[0])) &&
		t.laterHeader(r, t.byName, len(t.fields) == 1 || slices.ContainsFunc(t.fields, (*infer.Field).Typed)) != nil
}

// splitsWell reports whether the first records of a text have the right width and no stray quote.
func (t *inferrer) splitsWell(text string) bool {
	if !t.quoting || strings.IndexByte(text, t.quote) < 0 {
		return true
	}
	for p := 0; p < len(text); {
		if t.row, p = t.cutRow(t.row, text, p, false); p < 0 {
			break
		}
		stray := func(field string) bool { return field != "" && field[len(field)-1] == t.quote && !t.isQuoted(field) }
		if len(t.row) != len(t.positions) && !t.row.blank() || slices.ContainsFunc(t.row, stray) {
			return false
		}
	}
	return true
}

// begin finds a file's columns, and returns its text below any header.
func (t *inferrer) begin(text string) (string, error) {
	r := t.candidate(text)
	t.positions = t.positions[:0]
	if len(r.rows) == 0 {
		return "", nil
	}
	at := 0
	if !t.noHeader {
		at = r.titleRows()
	}
	header, declared := r.rows[at], t.schema.Columns != nil
	names := t.names(header)
	known := t.matchHeader(header) != nil
	named := known || t.header || !t.noHeader && !declared && r.isHeader(at)
	if named && !utf8.ValidString(strings.Join(names, "")) {
		return "", format.ErrNotUTF8
	}
	t.place(header, named, known && declared || named && !declared)
	if !named {
		return text, nil
	}
	if !known && !t.header && !t.headed {
		t.doubtful = r.valueInHeader(at)
	}
	t.headed, t.titled = true, t.titled || at > 0
	p := 0
	for passed := 0; passed <= at; {
		if t.row, p = t.cutRow(t.row, text, p, true); !t.row.blank() {
			passed++
		}
	}
	return text[p:], nil
}

// place sets the positions by a first row or a header, whose fields find their columns by name or in order.
func (t *inferrer) place(header row, named, byName bool) {
	t.positions = t.positions[:0]
	for i, name := range t.names(header) {
		switch {
		case byName:
			t.positions = append(t.positions, t.field(name))
		case i < len(t.fields):
			t.positions = append(t.positions, i)
		default:
			t.positions = append(t.positions, t.field(positionalName(i)))
		}
		if named && strings.TrimSpace(header[i]) == "" {
			t.unnamed[t.positions[i]] = true
		}
	}
}

func (t *inferrer) observe(r row) {
	empty := true
	for i, field := range r {
		if field != "" && field != t.null {
			t.fields[t.positions[i]].Text(t.stripQuotes(field))
			t.filled[t.positions[i]]++
		}
		empty = empty && field == ""
	}
	if empty {
		t.emptyRows++
	} else {
		t.rows++
	}
}

// hasPadding reports whether there are rows of bare delimiters, while some column has a value in every other row.
func (t *inferrer) hasPadding() bool {
	return t.emptyRows > 0 && t.rows > 0 && len(t.fields) > 1 && slices.Contains(t.filled, t.rows)
}

// dropUnused drops trailing columns that have neither a name nor a value, which come from a delimiter at the end of each line.
func (t *inferrer) dropUnused() {
	for last := len(t.fields) - 1; last > 0 && t.unnamed[last] && t.filled[last] == 0; last-- {
		t.fields = t.fields[:last]
	}
}
