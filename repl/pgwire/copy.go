package pgwire

import (
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// copy reads COPY (query) TO STDOUT or COPY table [(columns)] TO STDOUT, with the options for CSV and a header.
func (w *words) copy() (c *command) {
	to := -1
	for i := range len(w.spans) - 1 {
		if strings.EqualFold(w.spans[i].Text(), "to") && strings.EqualFold(w.spans[i+1].Text(), "stdout") {
			to = i
		}
	}
	switch {
	case to < 1:
		panic(w.here().Errorf("%w", guest.Denied("COPY anywhere but TO STDOUT")))
	case w.spans[to-1].Text() == ")" && w.accept("("):
		c = w.query(to - 2)
		w.expect(")")
	default:
		table, columns := w.spans[:to], "*"
		if open := slices.IndexFunc(table, func(s ast.Span) bool { return s.Text() == "(" }); open > 0 && open < to-2 && table[to-1].Text() == ")" {
			table, columns = table[:open], table[open+1].To(table[to-2]).Text()
		}
		c, w.spans = queryOf("SELECT "+columns+" FROM "+table[0].To(table[len(table)-1]).Text()), w.spans[to:]
	}
	w.expect("to stdout")
	for c.kind = copyOut; len(w.spans) > 0; {
		switch {
		case w.accept("with", "(", ")", ",", "format text", "format 'text'", "header false", "header off"):
		case w.accept("csv", "format csv", "format 'csv'"):
			c.copy.csv = true
		case w.accept("header true", "header on", "header"):
			c.copy.header = true
		default:
			w.fail(featureNotSupported, "the only options of COPY are FORMAT csv and HEADER")
		}
	}
	return c
}

// copyFormat is how COPY … TO STDOUT writes its lines.
type copyFormat struct{ csv, header bool }

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\b", `\b`, "\f", `\f`, "\v", `\v`)

func (f copyFormat) appendValue(dst []byte, value string, isNull bool) []byte {
	switch {
	case isNull && f.csv:
		return dst
	case isNull:
		return append(dst, `\N`...)
	case !f.csv:
		return append(dst, copyEscapes.Replace(value)...)
	case value == "", value == `\.`, strings.ContainsAny(value, ",\"\n\r"):
		return append(append(append(dst, '"'), strings.ReplaceAll(value, `"`, `""`)...), '"')
	}
	return append(dst, value...)
}

func (c *conn) copyOut(p *portal) error {
	fields, separator := p.query.Fields, byte('\t')
	if p.copy.csv {
		separator = ','
	}
	line := func(valueAt func(i int) (value string, isNull bool)) {
		start := c.beginMessage('d')
		for i := range fields {
			value, isNull := valueAt(i)
			c.out = append(p.copy.appendValue(c.out, value, isNull), separator)
		}
		c.out[len(c.out)-1] = '\n'
		c.endMessage(start)
	}
	c.send(&pgproto3.CopyOutResponse{ColumnFormatCodes: make([]uint16, len(fields))})
	if p.copy.header {
		line(func(i int) (string, bool) { return pgtypes.ValidText(fields[i].Name), false })
	}
	var scratch []byte
	sent, err := c.sendRows(p, demand{rows: math.MaxInt64}, func(rows *column.Chunk, row int) error {
		line(func(i int) (string, bool) {
			if pgtypes.IsNull(rows.Columns[i], row) {
				return "", true
			}
			scratch = pgtypes.AppendText(scratch[:0], rows.Columns[i], row, c.zone)
			return column.AsString(scratch), false
		})
		return nil
	})
	if err == nil {
		c.send(&pgproto3.CopyDone{})
	}
	return c.complete("COPY", sent, err)
}
