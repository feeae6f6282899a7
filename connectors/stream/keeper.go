package stream

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors/records"
)

const (
	// moment is how long a sample goes on after its first line.
	moment      = 100 * time.Millisecond
	sampleBytes = 2 << 20
)

// Keeper holds streams that have been sampled, open and with all that was read of
// them, for the next statement that reads them. Its zero value is ready to use.
type Keeper struct{ held sync.Map }

// take returns the stream from its first byte that no query has had.
func (s Stream) take(ctx context.Context) (*connection, error) {
	if held, ok := s.Keeper.held.LoadAndDelete(s.Key); ok {
		return held.(*connection), nil
	}
	input, err := s.Connect(ctx)
	return &connection{ReadCloser: input}, err
}

// connection is an open stream that can be read ahead.
type connection struct {
	io.ReadCloser
	ahead   []byte
	err     error        // follows ahead
	arrival chan arrival // of the one Read that is under way, if any
}

type arrival struct {
	data []byte
	err  error
}

func (c *connection) Read(p []byte) (int, error) {
	if len(c.ahead) == 0 && c.arrival != nil {
		c.accept(<-c.arrival)
	}
	if len(c.ahead) > 0 {
		n := copy(p, c.ahead)
		if c.ahead = c.ahead[n:]; len(c.ahead) == 0 {
			c.ahead = nil
		}
		return n, nil
	}
	if c.err != nil {
		return 0, c.err
	}
	return c.ReadCloser.Read(p)
}

func (c *connection) accept(a arrival) {
	c.ahead, c.err, c.arrival = append(c.ahead, a.data...), a.err, nil
}

// readAhead waits for more input, unless ctx ends first. The Read then goes on, for the next caller.
func (c *connection) readAhead(ctx context.Context) error {
	if c.arrival == nil {
		c.arrival = make(chan arrival, 1)
		go func(done chan<- arrival) {
			data := make([]byte, 64<<10)
			n, err := c.ReadCloser.Read(data)
			done <- arrival{data[:n], err}
		}(c.arrival)
	}
	select {
	case a := <-c.arrival:
		c.accept(a)
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// preview reads a connection without using it up.
type preview struct {
	ctx    context.Context
	of     *connection
	offset int
}

func (p *preview) Read(buf []byte) (int, error) {
	for p.offset == len(p.of.ahead) {
		if p.of.err != nil {
			return 0, p.of.err
		} else if err := p.of.readAhead(p.ctx); err != nil {
			return 0, err
		}
	}
	n := copy(buf, p.of.ahead[p.offset:])
	p.offset += n
	return n, nil
}

// firstLine calls a function once a text has brought a line that is not blank.
type firstLine struct {
	io.Reader
	begun bool
	then  func()
}

func (f *firstLine) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	for i := 0; i < n && f.then != nil; i++ {
		if f.begun = f.begun || p[i] > ' '; f.begun && p[i] == '\n' {
			f.then()
			f.then = nil
		}
	}
	return n, err
}

var errMomentPassed = errors.New("the moment has passed")

func (s Stream) sample(ctx context.Context, codec *records.Codec) ([]records.Window, error) {
	c, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Keeper.held.Store(s.Key, c)
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var head []byte
	text, err := codec.Text(&preview{ctx: waiting, of: c})
	if err == nil {
		begin := func() { time.AfterFunc(moment, func() { stop(errMomentPassed) }) }
		head, err = records.Head(&firstLine{Reader: text, then: begin}, sampleBytes)
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case len(head) > 0: // the query meets any error again, after these lines
		return []records.Window{{Data: head, Name: s.Label, AtStart: true, AtEnd: errors.Is(err, io.EOF)}}, nil
	case errors.Is(err, io.EOF):
		return nil, nil
	}
	return nil, s.failed(0, err)
}
