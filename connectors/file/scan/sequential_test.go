package scan

import (
	"bytes"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store"
)

// endlessLines is a text that never ends.
type endlessLines struct{}

func (endlessLines) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("a line\n"), len(p)/7+1)), nil
}

func TestReadAheadIsBounded(t *testing.T) {
	codec := st.Must(records.Bind(connectors.Request{}, nil, records.Raw))
	layout := st.Must(st.Must(codec.Infer(records.Sample{Excerpts: func(*records.Codec) ([]format.Excerpt, error) { return nil, nil }})).Layout(nil))
	q := New(st.Must(layout.Project(nil))).NewGrowingCursor(&store.Input{}, GrowingText{Reader: endlessLines{}})
	q.ReadAhead(4)
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.reading {
		q.changed.Wait()
	}
	if q.queued < ReadAheadBytes || q.queued > ReadAheadBytes+2*records.BlockBytes {
		t.Errorf("%d bytes were read ahead", q.queued)
	}
}
