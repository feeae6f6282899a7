package http

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/state"
)

// signKey leads each change of an updating result, as it does in printed ones.
const signKey = "_op"

// sink posts a batch's net change when it is committed, one row at a time.
type sink struct {
	how    connectors.Write
	writer *json.Writer
	client *client
	policy outage.Policy

	pending pending.Batch
}

func (s *sink) NewWriter() engine.Writer {
	return s.pending.NewWriter(func(dst []byte, c *column.Chunk, row int) ([]byte, error) {
		return s.writer.AppendRow(dst, c, row), nil
	})
}

// Commit keys a post by its batch, its body and how many equal ones came
// before it. A replayed batch has the same keys, in whatever order its rows come.
func (s *sink) Commit(b *engine.Batch) error {
	defer s.pending.Reset()
	batch := uuid.NewSHA1(uuid.Nil, fmt.Appendln(nil, s.how.Ordinal, b.Number, b.Time.UnixMicro(), b.Seed))
	var posted state.ZSet
	for _, row := range s.pending.Changes(nil) {
		body := s.body(row)
		id := posted.Add(body, 1)
		key := uuid.NewSHA1(batch, strconv.AppendInt(bytes.Clone(body), posted.Weights[id], 10)).String()
		err := s.client.deliver(b.Context, s.policy, key, body, func() {})
		if IsRefusal(err) {
			err = b.Rejects.Bad(row.Record(), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// body returns a copy, since a transport may go on reading it after its answer has come.
func (s *sink) body(r pending.Row) []byte {
	row := r.Payload()
	switch {
	case !s.how.Updating:
		return bytes.Clone(row)
	case r.Removes():
		return append([]byte(`{"`+signKey+`":"-",`), row[1:]...)
	}
	return append([]byte(`{"`+signKey+`":"+",`), row[1:]...)
}

func (s *sink) Close(error) error {
	s.client.CloseIdleConnections()
	return nil
}
