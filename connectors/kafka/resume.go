package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/engine"
)

// markDetail is a mark's. Its Line is the number of offsets taken, so that it also tells where reading began.
type markDetail struct {
	TopicID        [16]byte
	Stop, Messages int64
	// Last is optional.
	Last lastMessage
}

func markDetailOf(m engine.Mark) (d markDetail, _ error) {
	encoded, optional := m.Detail, binary.Size(d.Last)
	if len(encoded) == binary.Size(d)-optional {
		encoded = slices.Concat(encoded, make([]byte, optional))
	}
	if _, err := binary.Decode(encoded, binary.BigEndian, &d); err != nil {
		return d, fmt.Errorf("the checkpoint's position in %s is damaged", m.Name)
	}
	return d, nil
}

func (p *partition) mark() engine.Mark {
	encoded, _ := binary.Append(nil, binary.BigEndian, markDetail{p.TopicID, p.read.stop, p.read.messages, p.read.last}) // its size is fixed
	return engine.Mark{Partition: p.id, Name: p.name, Offset: p.read.offset, Line: p.read.offsets, Detail: encoded}
}

func (s *source) Seek(marks []engine.Mark) error {
	s.marks = marks
	return nil
}

func (s *source) Marks() (marks []engine.Mark, _ error) {
	f := s.fetches
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		marks = append(marks, p.mark())
	}
	return marks, nil
}

// locate returns the index of a mark's partition, if that is still the same and reaches so far.
func (f *prefetcher) locate(m engine.Mark) (index int, d markDetail, err error) {
	if d, err = markDetailOf(m); err != nil {
		return 0, d, err
	}
	switch index = slices.IndexFunc(f.partitions, func(p *partition) bool { return p.id == m.Partition }); {
	case index < 0:
		err = connectors.Gapf(m.Name, "it no longer exists")
	case !sameTopic(d.TopicID, f.partitions[index].TopicID):
		err = connectors.Gapf(m.Name, recreated)
	case m.Offset > f.partitions[index].stable:
		err = connectors.Gapf(m.Name, "%s", shortened(m.Offset, f.partitions[index].stable))
	}
	return index, d, err
}

// checkMarks returns, for each mark, the gap that its last message shows, if any.
func (s *source) checkMarks(ctx context.Context) ([]error, error) {
	const checksAtOnce = 16
	gaps := make([]error, len(s.marks))
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(checksAtOnce)
	for at, m := range s.marks {
		if i, d, err := s.fetches.locate(m); err == nil {
			checks.Go(func() error {
				gap, err := d.Last.check(ctx, s.fetches.client, s.fetches.partitions[i].Partition)
				if gap != "" {
					gaps[at] = connectors.Gapf(m.Name, "%s", gap)
				}
				return err
			})
		}
	}
	return gaps, checks.Wait()
}

// resume finds the partitions, and puts them at their marks.
func (s *source) resume(ctx context.Context) error {
	f := s.fetches
	var gaps []error
	err := cluster.Retry(ctx, s.tellWaiting, func() (time.Duration, error) {
		layout, err := s.topics.list(ctx, f.client)
		if err == nil {
			f.partitions, err = s.topics.describe(ctx, f.client, layout.Partitions)
		}
		if err == nil {
			gaps, err = s.checkMarks(ctx)
		}
		return s.resumeTimeout(), err
	})
	if err != nil {
		return s.cluster.Explain("read from", err)
	}
	return s.placeAtMarks(gaps)
}

// placeAtMarks sets where each partition resumes. A bounded table stops at the offsets that its first run chose.
func (s *source) placeAtMarks(gaps []error) error {
	f := s.fetches
	wasBounded := false
	for at, m := range s.marks {
		i, d, gap := f.locate(m)
		gap = cmp.Or(gap, gaps[at])
		if err := s.Skip(gap); err != nil {
			return err
		} else if i < 0 {
			continue
		}
		p := f.partitions[i]
		if gap != nil { // what is left of the same log has been read, and any other is new
			if d.Last = (lastMessage{}); d.TopicID == p.TopicID && d.TopicID != [16]byte{} {
				m.Offset = min(m.Offset, p.stable)
			} else {
				m.Offset = p.earliest
			}
		}
		p.read = readPosition{offset: m.Offset, stop: endless, offsets: m.Line, messages: d.Messages, last: d.Last}
		if s.scanRange.finite() && d.Stop != endless {
			if p.read.stop, wasBounded = d.Stop, true; gap != nil {
				p.read.stop = p.stable
			}
		}
		if first := min(p.earliest, p.read.stop); m.Offset < first {
			if err := s.Skip(connectors.Gapf(m.Name, "%s", lost(m.Offset, p.earliest))); err != nil {
				return err
			}
			p.read.offset, p.read.offsets = first, m.Line+first-m.Offset
		}
		s.position += p.read.offsets
	}
	for _, p := range f.partitions {
		if p.read.stop == endless && wasBounded {
			p.read.stop = p.read.offset
		} else if p.read.stop == endless && s.scanRange.finite() {
			p.read.stop = p.stable
		}
	}
	return s.topics.missing(cluster.Metadata{Partitions: locationsOf(f.partitions)}, s.cluster)
}

func (s *source) Reread(b *engine.Batch, ends []engine.Mark, limit engine.Limit) (_ engine.Range, reached bool, _ error) {
	c := s.newRangeBuilder(b, limit)
	defer c.release()
	reached = true
	for _, end := range ends {
		arrived, err := c.replay(end, limit == engine.Limit{})
		if err := s.Skip(err); err != nil {
			return engine.Range{}, false, err
		}
		reached = reached && arrived
	}
	return c.finish(), reached, nil
}

// replay moves a partition toward a mark. If the same messages must come again, compaction may not have taken any.
func (c *rangeBuilder) replay(end engine.Mark, exactly bool) (arrived bool, _ error) {
	i, d, err := c.fetches.locate(end)
	if err != nil {
		return false, err
	}
	p := c.fetches.partitions[i]
	if began, begins := end.Offset-end.Line, p.read.origin(); began < begins {
		return false, connectors.Gapf(end.Name, "%s", lost(began, begins))
	}
	from := p.read.offset
	p.limit = max(p.limit, end.Offset)
	if err := c.takeUntil(i, end.Offset); err != nil || p.read.offset < end.Offset {
		return false, err
	}
	gone := d.Messages - p.read.messages
	if p.read.messages = d.Messages; exactly && gone != 0 {
		return true, connectors.Gapf(end.Name, "compaction has removed %d messages between offsets %d and %d", gone, from, end.Offset-1)
	}
	if exactly && d.Last.Offset >= from && d.Last != (lastMessage{}) && d.Last != p.read.last {
		return true, connectors.Gapf(end.Name, "%s", d.Last.replaced())
	}
	return true, nil
}
