package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine"
)

// cutTimeout is how long a cut of endless input waits for a fetch that is on its way.
const cutTimeout = 250 * time.Millisecond

// source is a direct stream: a range is some offsets of each partition.
//
// A message's position is the number of offsets that ranges took before it, in all partitions.
type source struct {
	*projection
	connectors.Gaps
	fetches  *prefetcher
	group    *committer // nil if there is none to commit for
	decoders engine.PerWorker[decoder]

	// marks is nil, unless an earlier run is being continued.
	marks    []engine.Mark
	position int64
	taken    []messageRange // by the last range
	listed   []engine.Partition
}

func (s *source) Start(ctx context.Context) (err error) {
	if s.fetches, err = s.newPrefetcher(ctx); err != nil {
		return err
	}
	if s.marks != nil {
		err = s.resume(ctx)
	} else if err = s.fetches.findStart(ctx); err == nil {
		err = s.checkStart()
	}
	if err != nil {
		s.fetches.close()
		return err
	}
	if s.scanRange.group != "" && autoCommit.Of(s.options) {
		s.group = startCommitter(s.table, s.fetches.client)
		if s.marks == nil && s.StartsAfterAcknowledged() {
			s.group.keepStart(s.fetches.partitions)
		}
	}
	s.decoders.New = s.newDecoder
	s.fetches.start()
	return nil
}

// checkStart judges the offsets that the options gave.
func (s *source) checkStart() error {
	if len(s.fetches.partitions) == 0 {
		s.Notify(s.topics.label() + ": no topic matches the pattern")
	}
	for _, p := range s.fetches.partitions {
		const refusal = "cannot start reading %s: %s; begin elsewhere, with start or scan.startup.mode"
		if p.read.offset < p.earliest {
			return fmt.Errorf(refusal, p.name, lost(p.read.offset, p.earliest))
		} else if p.read.offset > p.stable && s.scanRange.start.mode == atOffsets {
			return fmt.Errorf(refusal, p.name, shortened(p.read.offset, p.stable))
		}
	}
	return nil
}

func (s *source) Close() error {
	s.fetches.stop()
	if s.group != nil {
		s.group.close()
	}
	s.fetches.close()
	return nil
}

func (s *source) Partitions() ([]engine.Partition, error) {
	f, now := s.fetches, time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	s.listed = s.listed[:0]
	for _, p := range f.partitions {
		s.listed = append(s.listed, engine.Partition{Name: p.name, ID: p.id, State: p.state(now), HasHistory: p.read.origin() > 0})
	}
	return s.listed, f.failure
}

func (s *source) Lag() (offsets int64) {
	f := s.fetches
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		offsets += max(0, min(p.stable, p.read.stop)-p.read.offset)
	}
	return offsets
}

func (s *source) Trouble() string {
	f, now := s.fetches, time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.partitions {
		if p.trouble != nil {
			return s.describe(p)
		} else if p.state(now) == engine.Unreachable {
			return p.name + " does not answer"
		}
	}
	return ""
}

func (s *source) describe(p *partition) string {
	return fmt.Sprintf("%s is unreachable (%s); retrying", p.name, s.cluster.Cause(p.trouble))
}

func (s *source) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	c := s.newRangeBuilder(b, limit)
	defer c.release()
	if s.scanRange.finite() {
		for _, i := range partitions {
			if err := c.takeUntil(i, s.fetches.partitions[i].read.stop); err != nil {
				return engine.Range{}, err
			}
		}
		return c.finish(), nil
	}
	for deadline := time.Now().Add(cutTimeout); ; {
		for _, i := range partitions {
			c.add(i, func(p *partition) { c.take(p, p.limit) })
		}
		if len(c.ends) > 0 || time.Now().After(deadline) {
			return c.finish(), nil
		} else if err := c.await(); err != nil {
			return engine.Range{}, err
		}
	}
}

// rangeBuilder is a range being made. It holds the prefetcher's lock, except while it waits.
type rangeBuilder struct {
	*source
	batch *engine.Batch
	room  connectors.Room

	morsels []*morsel
	ends    []engine.Mark
}

func (s *source) newRangeBuilder(b *engine.Batch, limit engine.Limit) *rangeBuilder {
	for _, taken := range s.taken {
		if taken.to == len(taken.messages) {
			spareBlocks.Put(taken.block)
		}
	}
	clear(s.taken)
	s.taken = s.taken[:0]
	s.fetches.mu.Lock()
	return &rangeBuilder{source: s, batch: b, room: connectors.RoomOf(limit)}
}

func (c *rangeBuilder) release() { c.fetches.mu.Unlock() }

// add calls taking, which takes messages from a partition, and adds those to the range as morsels.
func (c *rangeBuilder) add(index int, taking func(*partition)) {
	p, first := c.fetches.partitions[index], len(c.taken)
	from := p.read.offset
	if taking(p); p.read.offset > from {
		c.morsels = appendMorsels(c.morsels, morsel{index: index, name: p.name, partition: p.Name(), shift: c.position - from}, c.taken[first:])
		c.position += p.read.offset - from
		c.ends = append(c.ends, p.mark())
	}
}

func (c *rangeBuilder) take(p *partition, until int64) {
	f := c.fetches
	wasFull := p.held >= f.share(p)
	if c.taken = p.take(c.taken, until, &c.room); wasFull {
		f.leaders[p.Leader].send()
	}
}

// takeUntil takes a partition up to an offset, or until the range is full, however long that needs.
func (c *rangeBuilder) takeUntil(index int, until int64) (err error) {
	c.add(index, func(p *partition) {
		defer func() { p.wanted = false }()
		told := false
		for c.take(p, until); p.read.offset < until && !c.room.Spent() && err == nil; c.take(p, until) {
			if p.wanted = true; p.trouble != nil && p.failures > 1 && !told {
				c.Notify(c.describe(p)) // there is no status line before the batch ends
				told = true
			}
			err = c.await()
		}
	})
	return err
}

// await waits a while for a fetch.
func (c *rangeBuilder) await() error {
	f := c.fetches
	if f.failure == nil {
		f.mu.Unlock()
		alive := f.fetched.await(c.batch.Context, cutTimeout)
		f.mu.Lock()
		if !alive {
			return context.Cause(c.batch.Context)
		}
	}
	return f.failure
}

func (c *rangeBuilder) finish() engine.Range {
	c.decoders.Prepare(c.batch)
	r := engine.Range{Ends: c.ends, Delta: engine.Delta{Parts: len(c.morsels), Read: func(t engine.Task, emit engine.Emit) error {
		return c.decoders.Of(t).decode(c.batch, c.morsels[t.Part], emit)
	}}}
	for _, m := range c.morsels {
		r.Partitions = append(r.Partitions, m.index)
	}
	return r
}
