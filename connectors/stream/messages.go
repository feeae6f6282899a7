package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/receiver"
)

// Deliver is Feed.Push for a stream of separate messages, whose senders wait for an answer.
// input is what Connect returned. Reading that only shows, for a sample, the messages that wait.
type Deliver func(ctx context.Context, input io.ReadCloser, open Opener, into *receiver.Receiver) error

// Opener reads a message as it would a file, and returns its whole records, without any
// header. They may come to so many bytes at most. It is safe for concurrent use.
type Opener func(message []byte, most int64) ([]byte, error)

// ErrTooLong is an Opener's error for a message that passes its bound once it is unpacked.
var ErrTooLong = errors.New("the message is too long")

func (f *feed) open(message []byte, most int64) ([]byte, error) {
	text, err := f.projection.Codec.Text(bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(text, most+1))
	if int64(len(data)) > most {
		return nil, ErrTooLong
	} else if data = bytes.TrimPrefix(data, []byte(format.ByteOrderMark)); err != nil || len(data) == 0 {
		return nil, err
	}
	if data[len(data)-1] != '\n' {
		data = append(data, '\n')
	}
	if whole := f.framing.Whole(data); whole < len(data) { // it would swallow the next sender's
		return nil, &BadRecord{1 + records.Lines(data[:whole]), errors.New("the record is unfinished")}
	}
	var first int64
	if f.projection.Codec.Format.InfersOptions {
		first = f.firstRecord(data)
	}
	if f.Strict {
		err = f.check(data, first)
	}
	return data[first:], err
}

// BadRecord is an Opener's error for a record that would stop the query.
type BadRecord struct {
	Line  int64
	Cause error
}

func (b *BadRecord) Error() string { return fmt.Sprintf("line %d: %v", b.Line, b.Cause) }

// checker decodes records and computes a feed's checks, for one sender at a time.
type checker struct {
	decoder *records.Decoder
	checks  *expr.Program
}

// check does with the records from an offset on what the query will do first.
func (f *feed) check(data []byte, from int64) error {
	checker, rejects := f.checkers.Get().(*checker), strictRejects{data: data}
	run := records.Morsel{Data: data[from:], Position: from, Line: 1, From: &f.From}
	err := checker.decoder.Decode(&engine.Batch{Rejects: rejects}, run, func(c *column.Chunk) error {
		checker.checks.Load(c)
		for i := range f.checks {
			checker.checks.Eval(i, column.AllRows(c.Len))
		}
		if faults := checker.checks.Faults(); len(faults) > 0 {
			return rejects.Bad(engine.Record{Position: c.Positions[faults[0].Row]}, faults[0].Err)
		}
		return nil
	})
	if err == nil {
		f.checkers.Put(checker)
	}
	return err
}

// strictRejects stops a decoder at the first bad record of some data, unless the format is to ignore it.
type strictRejects struct {
	engine.Rejects // of which a decoder calls only Bad
	data           []byte
}

func (r strictRejects) Bad(record engine.Record, cause error) error {
	if _, ignored := errors.AsType[*format.Ignored](cause); ignored || engine.IsStrayLine(cause) {
		return nil
	}
	return &BadRecord{1 + records.Lines(r.data[:record.Position]), cause}
}

// firstRecord returns where a decoder finds the first record, good or bad, in the start of a file.
func (f *feed) firstRecord(data []byte) int64 {
	first := &firstRecordFinder{position: int64(len(data))}
	run := records.Morsel{Data: data, Line: 1, AtStart: true, Origin: first, From: &f.From}
	_ = f.projection.NewDecoder().Decode(&engine.Batch{Rejects: first}, run, func(c *column.Chunk) error {
		return first.Bad(engine.RecordOf(c, 0), nil)
	})
	return first.position
}

// firstRecordFinder stops a decoder at the first record that it is told of.
type firstRecordFinder struct {
	engine.Rejects // of which a decoder calls only Bad
	column.Origin  // which nothing asks
	position       int64
}

func (f *firstRecordFinder) Bad(r engine.Record, cause error) error {
	if engine.IsStrayLine(cause) { // its row is still to come
		return nil
	}
	f.position = r.Position
	return io.EOF
}
