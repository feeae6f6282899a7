package stream

import (
	"context"
	"io"

	"github.com/streamsql/streamsql/connectors/records"
)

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

// pausing is a text whose Read returns records.ErrQuiet, once, when it has waited that long.
type pausing struct {
	text connection
	told bool
}

func newPausing(text io.Reader) *pausing {
	return &pausing{text: connection{ReadCloser: io.NopCloser(text)}}
}

func (p *pausing) Read(buf []byte) (int, error) {
	if !p.told && len(p.text.ahead) == 0 && p.text.err == nil {
		ctx, cancel := context.WithTimeoutCause(context.Background(), records.Quiet, records.ErrQuiet)
		defer cancel()
		if err := p.text.readAhead(ctx); err != nil {
			p.told = true
			return 0, err
		}
	}
	p.told = false
	return p.text.Read(buf)
}
