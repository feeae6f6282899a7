package alert

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// stopGrace is how long a job that is stopped goes on posting.
const stopGrace = 3 * time.Second

// sink keeps the result by key, and enters it in the ledger after each batch.
type sink struct {
	*Alert
	how     connectors.Write
	key     []int
	rows    *json.Writer
	pending pending.Batch
	courier courier

	// result has all rows if they update, and otherwise those of this batch.
	result  map[string]resultRow
	catchUp connectors.CatchUp
}

type resultRow struct {
	json  string
	count int // above one only if keys that differ are spelt the same, as bytes that are not UTF-8 are
}

// NewWriter encodes a row as two lines: its key, and all of it.
func (s *sink) NewWriter() engine.Writer {
	return s.pending.NewWriter(func(dst []byte, c *column.Chunk, row int) ([]byte, error) {
		for _, i := range s.key {
			dst = append(text.JSON{Zone: time.UTC}.Append(dst, c.Columns[i], row), ',')
		}
		return s.rows.AppendRow(append(dst, '\n'), c, row), nil
	})
}

// Recover implements engine.RecoverableSink. It asks for every logged batch, and Commit leaves out those that the ledger has.
func (s *sink) Recover(_ context.Context, from engine.Recovery) (held int64, _ error) {
	if err := s.ledger.attach(from.Documents); err != nil {
		return 0, fmt.Errorf("%s: %w", s.label(), err)
	}
	return from.Batch, nil
}

func (s *sink) Commit(b *engine.Batch) error {
	s.apply(b)
	if s.how.Updating && !s.catchUp.Done(b, s.how) { // or it would fire and resolve keys for no reason
		return s.courier.dispatch(b)
	} else if len(s.result) > MaxKeys {
		return fmt.Errorf("%s has %s keys at once, and the limit is %s; group by fewer columns, or raise the threshold",
			s.label(), humanize.Comma(int64(len(s.result))), humanize.Comma(MaxKeys))
	}
	for {
		full, err := s.ledger.update(b, s.result, s.how.Updating, s.For)
		wouldPileUp := full && !s.how.Updating // since rows that never go are not bounded by the size of the result
		if err != nil {
			return err
		} else if !b.Final && !b.Exhausted && s.posts() && !wouldPileUp {
			return s.courier.dispatch(b)
		} else if err := s.courier.flush(b); err != nil || !full {
			return err
		} else if !s.how.Updating {
			clear(s.result) // the ledger has those that are yet to fire
		}
	}
}

func (s *sink) apply(b *engine.Batch) {
	defer s.pending.Reset()
	if !s.how.Updating {
		if clear(s.result); s.ledger.covers(b) {
			return
		}
	}
	for _, change := range s.pending.Changes(nil) {
		key, row, _ := strings.Cut(string(change.Payload()), "\n")
		switch r := s.result[key]; {
		case !change.Removes():
			s.result[key] = resultRow{row, r.count + 1}
		case r.count > 1:
			s.result[key] = resultRow{r.json, r.count - 1}
		default:
			delete(s.result, key)
		}
	}
}

func (s *sink) Close(failure error) error {
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if failure != nil {
		cancel()
	}
	err := s.courier.stop(grace)
	if s.webhook != nil {
		s.webhook.Close()
	}
	if _, unsent := s.ledger.list(); unsent > 0 {
		fate := "a checkpoint would have kept them"
		if s.how.Checkpointed {
			fate = "its next run posts them"
		}
		s.env.Notify(fmt.Sprintf("%s stops with %s unsent; %s", s.label(), text.Count(int64(unsent), "message"), fate))
	}
	if failure != nil { // what is saved stays as it was before the failure
		return nil
	}
	return cmp.Or(err, s.ledger.detach())
}
