package remote

import (
	"context"
	"runtime/debug"
	"slices"
	"sort"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
)

const (
	// The window is how much is fetched that no read has touched. It widens as the scan goes on, so that a LIMIT wastes little.
	firstWindow, widestWindow = 2 * PieceBytes, 8 * PieceBytes
	// ownWindow is how many pieces are fetched after one that is read, even if other objects have filled the window.
	ownWindow = 1
	// mostHeld bounds all the pieces in memory, as does a quarter of the memory limit.
	mostHeld = 256 << 20
)

// Prefetcher fetches what a scan will read, in parallel and ahead of it. It only saves
// time: whatever it did not foresee, or has no room for, is fetched when it is read.
type Prefetcher struct {
	client   *Client
	cancel   func()
	running  sync.WaitGroup
	capacity int64

	mu      sync.Mutex // also guards the streams' plans
	queue   []*Stream  // in the order in which they are expected to be read
	holders map[*Stream]bool
	spent   []*piece // that have been read whole, oldest first
	// held counts the bytes of pieces in memory, ahead those among them that are untouched, and touched all that ever were.
	held, ahead, touched int64
}

// NewPrefetcher returns a Prefetcher for the objects of a Reader's table. It must be closed.
func NewPrefetcher(like *Reader) *Prefetcher {
	ctx, cancel := context.WithCancel(like.client.ctx)
	return &Prefetcher{
		client: like.client.With(ctx, like.client.endless), cancel: cancel, holders: map[*Stream]bool{},
		capacity: max(min(mostHeld, debug.SetMemoryLimit(-1)/4), firstWindow),
	}
}

// Stream is a Reader whose reads are foreseen.
type Stream struct {
	*Reader
	p        *Prefetcher
	plan     func() []format.Section
	once     sync.Once
	planning bool

	planned, begun, closed bool
	sections               []format.Section
	pieces                 []*piece
	next                   int // the first piece that the window has not passed
	reached                int // the last section that has been touched
}

// Stream returns the stream of an object. plan returns the sections that will be read, in order.
// It is called once, perhaps in the background, and may itself read the stream.
func (p *Prefetcher) Stream(o Object, plan func() []format.Section) *Stream {
	return &Stream{Reader: p.client.Open(o), p: p, plan: plan}
}

// Expect says which streams come next. It is called between batches, and frees the sections that earlier ones have passed.
func (p *Prefetcher) Expect(queue []*Stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.holders {
		for _, piece := range s.pieces {
			if piece.last >= s.reached-1 { // the last record of a batch may run into the next section
				break
			}
			p.drop(piece)
		}
	}
	p.queue, p.spent = queue, slices.DeleteFunc(p.spent, func(piece *piece) bool { return piece.load == nil })
	p.planAhead()
	p.fillWindow()
}

// Close abandons the requests in flight. The streams fail from then on.
func (p *Prefetcher) Close() {
	p.mu.Lock()
	p.queue = nil
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

// planAhead plans the next streams that have not begun, since a plan may need a request of its own.
func (p *Prefetcher) planAhead() {
	waiting := 0
	for _, s := range p.queue {
		if s.begun || s.closed {
			continue
		} else if waiting++; waiting > MaxRequests {
			return
		} else if !s.planning {
			s.planning = true
			p.running.Go(s.makePlan)
		}
	}
}

func (s *Stream) makePlan() {
	s.once.Do(func() {
		sections := s.plan()
		pieces := piecesOf(sections)
		s.p.mu.Lock()
		defer s.p.mu.Unlock()
		if s.planned = true; !s.closed {
			s.sections, s.pieces = sections, pieces
		}
		s.p.fillWindow()
	})
}

// Begin says that the scan has come to the stream, and returns once that is planned.
func (s *Stream) Begin() {
	s.p.mu.Lock()
	s.begun = true
	s.p.planAhead()
	s.p.mu.Unlock()
	s.makePlan()
}

// Close frees the stream's pieces. It can still be read, as a Reader is.
func (s *Stream) Close() {
	s.p.mu.Lock()
	defer s.p.mu.Unlock()
	for _, piece := range s.pieces {
		s.p.drop(piece)
	}
	s.closed, s.sections, s.pieces = true, nil, nil
	delete(s.p.holders, s)
}

// fillWindow starts the next pieces of the queue.
func (p *Prefetcher) fillWindow() {
	window := min(firstWindow+2*p.touched, widestWindow, p.capacity/2)
	for _, s := range p.queue {
		if !s.planned && !s.closed {
			return
		}
		for ; s.next < len(s.pieces); s.next++ {
			if piece := s.pieces[s.next]; s.wants(piece) && (p.ahead >= window || !s.start(piece)) {
				return
			}
		}
	}
}

// wants reports whether a piece is still to be fetched for some section.
func (s *Stream) wants(piece *piece) bool {
	needed := func(section format.Section) bool { return section.Skipped == nil || !section.Skipped() }
	return !piece.started && piece.last >= s.reached-1 && slices.ContainsFunc(s.sections[piece.first:piece.last+1], needed)
}

// start sends a piece's request, unless there is no room for it.
func (s *Stream) start(piece *piece) bool {
	p := s.p
	for ; p.held+piece.size() > p.capacity && len(p.spent) > 0; p.spent = p.spent[1:] {
		p.drop(p.spent[0])
	}
	if p.held+piece.size() > p.capacity || p.client.ctx.Err() != nil {
		return false
	}
	l := &load{done: make(chan struct{})}
	l.users.Add(1)
	piece.started, piece.load, p.holders[s] = true, l, true
	p.held, p.ahead = p.held+piece.size(), p.ahead+piece.size()
	if e := p.client.recent.find(s.Object, piece.from); e != nil && piece.to <= e.from+int64(len(e.data)) {
		l.data = e.data[piece.from-e.from : piece.to-e.from]
		close(l.done)
		return true
	}
	l.users.Add(1)
	p.running.Go(func() {
		defer l.release()
		defer close(l.done)
		l.allocate(int(piece.size()))
		l.err = p.client.get(s.Object, piece.from, l.data)
	})
	return true
}

func (p *Prefetcher) drop(piece *piece) {
	if piece.load == nil {
		return
	}
	if p.held -= piece.size(); !piece.touched {
		p.ahead -= piece.size()
	}
	piece.load.release()
	piece.load = nil
}

// ReadAt implements io.ReaderAt.
func (s *Stream) ReadAt(p []byte, offset int64) (int, error) {
	return s.fill(p, offset, func(p []byte, offset int64) (int, error) {
		l, from := s.acquire(offset, int64(len(p)))
		if l == nil {
			return s.readSome(p, offset)
		}
		defer l.release()
		if <-l.done; l.err != nil {
			return 0, l.err
		}
		return copy(p, l.data[offset-from:]), nil
	})
}

// acquire returns the load that holds the start of a read, if any does, and that load's offset. The caller releases it.
func (s *Stream) acquire(offset, length int64) (_ *load, from int64) {
	p := s.p
	p.mu.Lock()
	defer p.mu.Unlock()
	i := sort.Search(len(s.pieces), func(i int) bool { return s.pieces[i].to > offset })
	if i == len(s.pieces) || s.pieces[i].from > offset {
		return nil, 0
	}
	piece := s.pieces[i]
	if !piece.started && !s.start(piece) || piece.load == nil {
		return nil, 0
	}
	l := piece.load
	l.users.Add(1)
	if !piece.touched {
		piece.touched, s.reached = true, max(s.reached, piece.first)
		p.ahead, p.touched = p.ahead-piece.size(), p.touched+piece.size()
		for _, later := range s.pieces[i+1 : min(i+1+ownWindow, len(s.pieces))] {
			if s.wants(later) && p.held < p.capacity/2 {
				s.start(later)
			}
		}
		p.fillWindow()
	}
	if piece.unread > 0 {
		if piece.unread -= min(length, piece.to-offset); piece.unread <= 0 {
			p.spent = append(p.spent, piece)
		}
	}
	return l, piece.from
}
