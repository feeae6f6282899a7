// Package stream reads records from bytes that are pushed and cannot be read again: a pipe or a socket.
package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/receiver"
)

// Stream says how to open a stream of bytes.
type Stream struct {
	Label string
	// Key is the same for streams that would share their bytes.
	Key  string
	From records.Provenance
	// Connect opens the stream. Closing it must end a Read that is waiting.
	Connect func(ctx context.Context) (io.ReadCloser, error)
	Keeper  *Keeper
	// Repeats is set, in place of Keeper, if each connection has the same bytes from their start. It is as in receiver.Repeater.
	Repeats func() (id string, whole bool)
	// Mixed is set if the lines come from many writers, so that no record may go on in the next.
	Mixed bool
	// Deliver is set if the stream is one of messages.
	Deliver Deliver
	// Strict refuses a message that has a bad record, which would otherwise reach the query.
	Strict bool
}

// Table returns the stream's endless table. If it has to look at the input, ctx ends the wait.
func (s Stream) Table(ctx context.Context, codec *records.Codec, hidden ...records.Metadata) (engine.Table, error) {
	transport := format.Pipe
	if s.Mixed && s.Deliver == nil {
		transport = format.Senders
	}
	codec, err := codec.Over(transport).Infer(records.Sample{
		Label: s.Label, Key: s.Key, Grows: true,
		Excerpts: func(c *records.Codec) ([]format.Excerpt, error) { return s.sample(ctx, c) },
	})
	if err != nil {
		return nil, err
	}
	layout, err := codec.Layout(nil, hidden...)
	if err != nil {
		return nil, err
	}
	return &table{s, layout}, nil
}

type table struct {
	Stream
	layout *records.Layout
}

func (t *table) Describe() engine.TableInfo { return t.layout.Describe(t.Label, false) }

func (t *table) Open(columns []int) (engine.Source, error) {
	projection, err := t.layout.Project(columns)
	if err != nil {
		return nil, err
	}
	f := &feed{Stream: t.Stream, projection: projection, framing: projection}
	f.checkers.New = func() any { return &checker{projection.NewDecoder(), expr.Compile(f.checks...)} }
	if t.Mixed {
		f.framing = format.Lines{}
	}
	return Source{receiver.New(t.Label, f), f}, nil
}

// Source is what a stream's table opens.
type Source struct {
	*receiver.Receiver
	feed *feed
}

// Screen has a Strict stream also refuse a message for whose records one of some expressions fails. It is called before Start.
func (s Source) Screen(checks []*expr.Expr) { s.feed.checks = checks }

type feed struct {
	Stream
	projection *records.Projection
	framing    format.Framing
	input      *connection
	close      func() error
	checks     []*expr.Expr
	checkers   sync.Pool // of *checker
}

func (f *feed) Start(ctx context.Context) error {
	input, err := f.take(ctx)
	if err == nil {
		f.input, f.close = input, sync.OnceValue(input.Close)
	}
	return err
}

func (f *feed) Close() error { return f.close() }

// Repeats implements receiver.Repeater.
func (f *feed) Repeats() (id string, whole bool) {
	if f.Stream.Repeats == nil {
		return "", true
	}
	return f.Stream.Repeats()
}

// Backlog is what Connect returns for a stream that Repeats.
type Backlog interface {
	// OnCaughtUp has a Read call f, once all the bytes that were there at the start have been read. It comes before any Read.
	OnCaughtUp(f func())
}

// Listener is what Connect returns for a stream whose senders come and go.
type Listener interface{ HasSenders() bool }

func (f *feed) AwaitsSenders() bool {
	listener, ok := f.input.ReadCloser.(Listener)
	return ok && !listener.HasSenders()
}

func (f *feed) Push(ctx context.Context, into *receiver.Receiver) error {
	if f.Deliver != nil {
		return f.Deliver(ctx, f.input.ReadCloser, f.open, into)
	}
	defer context.AfterFunc(ctx, func() { _ = f.close() })() // Close reports its error
	if backlog, ok := f.input.ReadCloser.(Backlog); ok {
		backlog.OnCaughtUp(into.CaughtUp)
	}
	text, err := f.projection.Codec.Text(f.input)
	if err != nil {
		return f.failed(0, err)
	}
	if f.projection.Codec.GathersLines() {
		text = newQuietReader(text)
	}
	var (
		blocks = records.Blocks{Text: text, Framing: f.framing}
		block  []byte
	)
	for err == nil || errors.Is(err, records.ErrQuiet) {
		block, err = blocks.Next(block)
		block = into.Hand(block)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return f.failed(into.Lines(), err)
}

// failed describes an error that was met after so many lines.
func (s Stream) failed(lines int64, err error) error {
	return fmt.Errorf("%s:%d: %w", s.Label, lines+1, connectors.Cause(err))
}

func (f *feed) Split(data []byte, most int64) (int, int64) {
	return records.Split(f.framing, data, most)
}

func (f *feed) NewDecoder() receiver.BlockDecoder {
	decoder := f.projection.NewDecoder()
	return func(b *engine.Batch, block *receiver.Block, emit engine.Emit) error {
		run := records.Morsel{Position: block.Offset, Line: block.Line, Origin: block, From: &f.From}
		for rest := block.Data; ; run.Line += records.Lines(run.Data) {
			length := f.decodableLength(rest)
			run.Data, run.AtStart, rest = rest[:length], run.Line == 1 && f.Deliver == nil, rest[length:]
			if err := decoder.Decode(b, run, emit); err != nil || len(rest) == 0 {
				return err
			}
			run.Position += int64(length)
		}
	}
}

// decodableLength returns how much of some data can be decoded in one call. In a Mixed stream it
// stops after a line that leaves a quote open, which would otherwise swallow the next writer's line.
func (f *feed) decodableLength(data []byte) (length int) {
	if !f.Mixed || !f.projection.Multiline() {
		return len(data)
	}
	for line := range bytes.Lines(data) {
		length += len(line)
		if f.projection.Whole(line) < len(line) {
			break
		}
	}
	return length
}
