package file

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

const (
	// prefixInterval is the usual time between listings, each of which costs money.
	prefixInterval = time.Second
	// A listing is followed by a pause of so many times its length, so that a large prefix is not listed without rest.
	restPerListing = 4
)

// prefixTail is the source of the objects that are, and will be, under a prefix. An object appears whole and
// is never renamed, so it needs none of package tail: it is read as a finite table's file is, once it is listed.
type prefixTail struct {
	*connectors.Gaps
	// objects has a partition for each. The first has none, and keeps the source alive.
	objects  *source
	byPath   map[string]int
	env      connectors.Env
	interval time.Duration // between listings, at least
	fromEnd  bool

	checkpointed bool
	// cutting is set from a Cut to the Partitions that follows it, when the range is still to be read.
	cutting bool

	stop     func()
	listing  store.Listing // belongs to the poll in flight, if there is one
	polling  sync.WaitGroup
	polled   chan poll // is nil unless one is in flight
	nextPoll time.Time
	trouble  error // of the last poll
}

// poll is the outcome of a listing.
type poll struct {
	took time.Duration
	err  error
}

func newPrefixTail(objects *source, env connectors.Env, interval time.Duration, fromEnd bool) *prefixTail {
	objects.tracked = true // a longer version of an object is known by its mark's hash
	objects.files, objects.marks, objects.cursors = []*store.Input{nil}, []*scan.FileMark{nil}, []scan.Cursor{nil}
	objects.partitions = []engine.Partition{{Name: objects.at.Shown, ID: "no file", State: engine.CaughtUp, Finished: true}}
	return &prefixTail{
		Gaps: objects.Gaps, objects: objects, byPath: map[string]int{}, env: env, interval: interval, fromEnd: fromEnd,
		listing: store.Listing{AllowMissing: true},
	}
}

func (s *prefixTail) Start(ctx context.Context) error {
	o := s.objects
	ctx, s.stop = context.WithCancel(ctx)
	o.at = o.at.During(ctx, true)
	first := o.sourceMark == nil
	if first {
		o.sourceMark = &scan.SourceMark{}
	}
	err := s.listing.Fill(o.at)
	if err == nil {
		err = s.restore(o.saved, first && s.fromEnd)
	}
	if o.saved = nil; err != nil {
		s.stop()
		return err
	} else if len(s.byPath) == 0 {
		s.env.Notify("There is no file at " + o.at.Shown + " yet; waiting for one.")
	}
	s.nextPoll = s.env.Now().Add(s.interval)
	return nil
}

func (s *prefixTail) Partitions() ([]engine.Partition, error) {
	o := s.objects
	if s.cutting {
		s.cutting = false
		for _, i := range o.finished {
			o.partitions[i].State, o.partitions[i].Finished = engine.CaughtUp, true
		}
		return o.partitions, nil
	}
	o.begin()
	if s.polled == nil && !s.env.Once && len(o.targets) == 0 && !s.env.Now().Before(s.nextPoll) {
		s.startPoll()
	}
	select {
	case p := <-s.polled:
		if err := s.endPoll(p); err != nil {
			return nil, err
		}
	default:
	}
	return o.partitions, nil
}

// startPoll lists the prefix in the background, so that a slow server holds up no other input.
func (s *prefixTail) startPoll() {
	polled := make(chan poll, 1)
	s.polled = polled
	s.polling.Go(func() {
		begun := time.Now()
		err := engine.Guard(func() error { return s.listing.Fill(s.objects.at) })
		polled <- poll{time.Since(begun), err}
	})
}

func (s *prefixTail) endPoll(p poll) error {
	const longestRest = time.Minute // since a listing may have waited out an outage
	s.polled, s.nextPoll = nil, s.env.Now().Add(max(s.interval, min(restPerListing*p.took, longestRest)))
	if p.err != nil && s.trouble == nil && !errors.Is(p.err, context.Canceled) {
		s.env.Notify(p.err.Error() + "; trying again.")
	}
	if s.trouble = p.err; p.err != nil {
		s.objects.partitions[0].State = engine.Unreachable
		return nil //nolint:nilerr // the next poll tries again
	}
	s.objects.partitions[0].State = engine.CaughtUp
	return s.reconcile(false)
}

// Trouble implements engine.TroubleReporter.
func (s *prefixTail) Trouble() string {
	if s.trouble == nil {
		return ""
	}
	return s.trouble.Error()
}

// TakeFilter implements engine.FilteringSource.
func (s *prefixTail) TakeFilter(f engine.ScanFilter) bool { return s.objects.TakeFilter(f) }

func (s *prefixTail) Cut(b *engine.Batch, partitions []int, limit engine.Limit) (engine.Range, error) {
	s.cutting = true
	for _, i := range partitions {
		s.number(i, s.objects.sourceMark.Next)
	}
	return s.objects.Cut(b, partitions, limit)
}

// number gives an object its row positions, unless it has some. It does so as late as it can, so that
// a replay may give it those that the log has. The share leaves room for any usual compression.
func (s *prefixTail) number(i int, base int64) {
	const leastShare, perByte = 1 << 32, 1 << 12
	o := s.objects
	if m := o.marks[i]; !m.HasBase {
		m.Base, m.HasBase, o.files[i].Base = base, true, base
		o.sourceMark.Next = max(o.sourceMark.Next, base+max(leastShare, min(m.Size, leastShare)*perByte))
	}
}

func (s *prefixTail) Close() error {
	if s.stop != nil {
		s.stop()
	}
	s.polling.Wait()
	return s.objects.Close()
}
