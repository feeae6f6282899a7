package stream

import (
	"context"
	"sync"
)

// Keeper holds streams that have been sampled, open and with all that was read of
// them, for the next statement that reads them. Its zero value is ready to use.
type Keeper struct {
	held sync.Map // of *connection, by Stream.Key
}

func (s Stream) keep(c *connection) {
	if s.Keeper == nil {
		_ = c.Close() // the next connection has its bytes again
		return
	}
	s.Keeper.held.Store(s.Key, c)
}

// take returns the stream from its first byte that no query has had.
func (s Stream) take(ctx context.Context) (*connection, error) {
	if s.Keeper != nil {
		if held, ok := s.Keeper.held.LoadAndDelete(s.Key); ok {
			return held.(*connection), nil
		}
	}
	input, err := s.Connect(ctx)
	return &connection{ReadCloser: input}, err
}
