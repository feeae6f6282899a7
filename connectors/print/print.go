// Package print is the sink that writes each change to standard output, as Flink's does.
package print

import (
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

var identifier = option.Text(option.Spec{Name: "print-identifier", Doc: "Text to put before each line."})

// Connector declares the print connector.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "print", Options: []option.Spec{identifier.Spec}, Sink: connectors.Volatile, New: newTable}
}

func newTable(req connectors.Request) (connectors.Table, error) {
	values, err := option.Bind(req.Owner, Connector().Options, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	s := &sink{out: req.Stdout, zone: req.Zone}
	if id := identifier.Of(values); id != "" {
		s.prefix = append(appendEscaped(nil, []byte(id)), "> "...)
	}
	return connectors.Table{Writer: func() (connectors.Writer, error) {
		return connectors.Writer{Label: "print", TakesRemovals: true, TakesVariants: true, Open: func(connectors.Write) (engine.Sink, error) { return s, nil }}, nil
	}}, nil
}

type sink struct {
	out    io.Writer
	zone   *time.Location
	prefix []byte
}

func (s *sink) NewWriter() engine.Writer {
	var row []byte
	encode := func(dst []byte, c *column.Chunk) ([]byte, error) {
		for i := range c.Len {
			kind, copies := "+I", c.Weight(i)
			if copies < 0 {
				kind, copies = "-D", -copies
			}
			row = connectors.AppendRow(append(row[:0], kind...), c.Columns, i, s.zone)
			for range copies {
				dst = append(appendEscaped(append(dst, s.prefix...), row), '\n')
			}
		}
		return dst, nil
	}
	return engine.ByteWriter(encode, s.write)
}

// appendEscaped keeps a row on one line, and keeps a terminal from acting on it.
func appendEscaped(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if strconv.IsGraphic(r) && r != utf8.RuneError || r == zeroWidthJoiner {
			dst = append(dst, text[:size]...)
		} else {
			var scratch [16]byte
			quoted := strconv.AppendQuote(scratch[:0], column.AsString(text[:size]))
			dst = append(dst, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return dst
}

const zeroWidthJoiner = '\u200d' // is part of many emoji

func (s *sink) write(_ *engine.Batch, encoded []byte) error {
	_, err := s.out.Write(encoded)
	return err
}

func (*sink) Commit(*engine.Batch) error { return nil }
func (*sink) Close(error) error          { return nil }
