package message

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
)

// partitionID is a source's in marks. Its name may change with an address.
const partitionID = "messages"

// source is an engine.PushSource with one partition. A mark's Offset counts the messages
// that ranges have taken. Its Detail is a Cursor or, in a range's Ends, a block.
type source struct {
	*Table
	connectors.Gaps
	decoders engine.PerWorker[decoder]
	feed     *feed

	durable, resumes bool
	position         int64
	cursor           Cursor // after the last range
	hasHistory       bool
}

func (s *source) Start(ctx context.Context) (err error) {
	if s.feed = s.claim(s.durable, s.resumes); s.feed == nil {
		inbox := s.newInbox(s.durable)
		inbox.cursor, inbox.gaps = s.cursor, &s.Gaps
		if s.feed, err = s.openFeed(ctx, inbox, s.resumes); err != nil {
			return err
		}
	}
	in := s.feed.inbox
	in.update(func() {
		if s.cursor.Session = in.cursor.Session; in.readsBacklog {
			s.cursor, s.hasHistory = in.cursor, in.cursor.Next > 1
		}
	})
	return nil
}

func (s *source) Receive(ctx context.Context, wake func()) {
	in := s.feed.inbox
	in.update(func() { in.wake = wake })
	wake() // a sample's messages may be pressing already
	s.feed.start(ctx)
	<-ctx.Done()
	s.feed.stop()
}

func (s *source) Close() error {
	if s.feed != nil {
		s.feed.close()
	}
	return nil
}

func (s *source) Pressing() (yes bool) {
	in := s.feed.inbox
	in.update(func() { yes = in.pressing() })
	return yes
}

// AwaitsSenders is true, since nothing tells of a publisher until its message comes.
func (*source) AwaitsSenders() bool { return true }

// ReadsBacklog implements engine.BacklogReader.
func (s *source) ReadsBacklog() (yes bool) {
	in := s.feed.inbox
	in.update(func() { yes = in.readsBacklog })
	return yes
}

func (s *source) Lag() (messages int64) {
	in := s.feed.inbox
	in.update(func() { messages = in.backlog + in.held.messages })
	return messages
}

func (s *source) Trouble() (words string) {
	in := s.feed.inbox
	in.update(func() {
		if in.trouble != nil {
			words = fmt.Sprintf("%s is unreachable (%v); retrying", s.Label, in.trouble)
		}
	})
	return words
}

func (s *source) Partitions() ([]engine.Partition, error) {
	return []engine.Partition{{Name: s.Label, ID: partitionID, State: s.feed.inbox.state(), HasHistory: s.hasHistory}}, nil
}

func (s *source) Cut(b *engine.Batch, _ []int, limit engine.Limit) (engine.Range, error) {
	blocks, err := s.feed.inbox.take(limit)
	r := s.rangeOf(b, blocks)
	if s.durable {
		for _, taken := range blocks {
			r.Ends = append(r.Ends, engine.Mark{Partition: partitionID, Offset: taken.first + taken.count, Detail: taken.data})
		}
		r.Logged = func() {
			for _, taken := range blocks {
				for _, ack := range taken.acks {
					ack()
				}
			}
		}
	}
	return r, err
}

// rangeOf moves the source past some blocks.
func (s *source) rangeOf(b *engine.Batch, blocks []*block) engine.Range {
	for _, taken := range blocks {
		taken.label, taken.first, s.position = s.Label, s.position, s.position+taken.count
	}
	if s.durable && len(blocks) > 0 {
		for m := range blocks[len(blocks)-1].messages() {
			s.cursor.pass(m)
		}
	}
	s.decoders.Prepare(b)
	read := func(t engine.Task, emit engine.Emit) error {
		return s.decoders.Of(t).decodeBlock(b, blocks[t.Part], emit)
	}
	return engine.Range{Delta: engine.Delta{Parts: len(blocks), Read: read}, Partitions: make([]int, len(blocks))}
}

// NonReplayable says that past input is not read again, even if its server still has it.
func (*source) NonReplayable() {}

func (s *source) Seek(marks []engine.Mark) error {
	s.durable, s.resumes = true, len(marks) > 0
	for _, m := range marks {
		if s.position = m.Offset; json.Unmarshal(m.Detail, &s.cursor) != nil {
			return fmt.Errorf("the checkpoint's position in %s is damaged", s.Label)
		}
	}
	return nil
}

func (s *source) Marks() ([]engine.Mark, error) {
	in := s.feed.inbox
	in.update(func() {
		if len(in.waiting) == 0 { // it may have passed messages of other subjects
			s.cursor = in.cursor
		}
	})
	detail, err := json.Marshal(s.cursor)
	return []engine.Mark{{Partition: partitionID, Name: s.Label, Offset: s.position, Detail: detail}}, err
}

// Reread comes before Receive.
func (s *source) Reread(b *engine.Batch, ends []engine.Mark, _ engine.Limit) (engine.Range, bool, error) {
	blocks, before := make([]*block, len(ends)), s.position
	for i, end := range ends {
		blocks[i], before = &block{data: end.Detail, count: end.Offset - before}, end.Offset
	}
	r := s.rangeOf(b, blocks)
	s.feed.inbox.SetCursor(s.cursor)
	return r, true, nil
}
