// Package stream reads records from bytes that come once and when they like: a pipe or a socket.
package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// readBytes is about the most that one worker gets at a time.
const readBytes = 256 << 10

// Table is the endless table of a stream.
type Table struct {
	Label  string
	Layout *records.Layout
	From   records.Provenance
	// Connect opens the stream. Closing it must end a Read that is waiting.
	Connect func(ctx context.Context) (io.ReadCloser, error)
}

func (t *Table) Describe() engine.TableInfo { return t.Layout.Describe(t.Label, false) }

func (t *Table) Open(columns []int) (engine.Source, error) {
	projection, err := t.Layout.Project(columns)
	if err != nil {
		return nil, err
	}
	return engine.NewReceiver(t.Label, &feed{table: t, projection: projection}), nil
}

type feed struct {
	table      *Table
	projection *records.Projection
	input      io.Reader
	close      func() error
	lines      int64 // stored so far
}

func (f *feed) Start(ctx context.Context) error {
	input, err := f.table.Connect(ctx)
	if err == nil {
		f.input, f.close = input, sync.OnceValue(input.Close)
	}
	return err
}

func (f *feed) Close() error { return f.close() }

func (f *feed) Push(ctx context.Context, into *engine.Receiver) error {
	defer context.AfterFunc(ctx, func() { _ = f.close() })() // Close reports its error
	var pending []byte
	for ctx.Err() == nil {
		// The room grows with a long record, which is framed afresh after each read.
		had := len(pending)
		room := max(readBytes/2, readBytes-had, had)
		pending = slices.Grow(pending, room)
		n, readErr := f.input.Read(pending[had : had+room])
		pending = pending[:had+n]

		ended, whole := errors.Is(readErr, io.EOF), 0
		if ended {
			whole = len(pending)
		} else if bytes.IndexByte(pending[had:], '\n') >= 0 {
			whole = f.projection.Whole(pending)
		}
		if err := f.check(pending); err != nil {
			return err
		}
		if whole > 0 {
			into.Store(pending[:whole])
			f.lines += records.Lines(pending[:whole])
			pending = pending[:copy(pending, pending[whole:])]
		}
		if ended {
			return nil
		} else if readErr != nil {
			return fmt.Errorf("cannot read %s: %w", f.table.Label, connectors.Cause(readErr))
		}
	}
	return ctx.Err()
}

// check refuses pending input that starts wrongly, or with too long a record.
func (f *feed) check(pending []byte) error {
	if f.lines == 0 {
		if err := records.CheckStart(pending); err != nil {
			return fmt.Errorf("%s: %w", f.table.Label, err)
		}
	}
	if len(pending) > records.MaxBytes {
		if length, _ := f.Split(pending, 1); length > records.MaxBytes {
			return fmt.Errorf("%s:%d: %w", f.table.Label, f.lines+1, records.TooLong(f.projection))
		}
	}
	return nil
}

func (f *feed) Split(data []byte, most int64) (int, int64) {
	length, n := f.projection.First(data, int(min(most, int64(len(data)))))
	if int64(n) < most && length < len(data) { // the input's last record, with no line break
		return len(data), int64(n) + 1
	}
	return length, int64(n)
}

func (f *feed) NewDecoder() engine.BlockDecoder {
	decoder := f.projection.NewDecoder()
	return func(b *engine.Batch, block *engine.Block, emit engine.Emit) error {
		return decoder.Decode(b, records.Run{
			Data: block.Data, Position: block.Offset, Line: block.Line,
			AtStart: block.Offset == 0, Origin: block, From: &f.table.From,
		}, emit)
	}
}
