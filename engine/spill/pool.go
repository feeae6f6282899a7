package spill

import (
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/memlimit"
)

// Pool decides which of a process's state must leave memory. Its zero value is ready, and safe for concurrent use.
type Pool struct {
	mu       sync.Mutex
	resident map[*Account]int64
	total    int64
}

// Config says when one job's state spills, and where.
type Config struct {
	Pool *Pool
	// Budget is how many bytes of state all jobs may keep in memory. As much again is taken to be free for a batch's work.
	Budget int64
	// Dir holds temporary files. It may be empty, for the system's folder.
	Dir string
}

// Account is one holder's share of a pool. A nil Account never has to spill.
type Account struct {
	Config
	bytes int64 // when it last asked
}

// Holder is an operator or a sink that can keep its rows on disk, or a source that needs to know the budget.
type Holder interface {
	// UseAccount is called before the first batch. The holder must close the account.
	UseAccount(*Account)
}

// Attach gives each Holder in a graph an account. The graph must not have started.
func Attach(graph *engine.Graph, config Config) {
	for _, s := range graph.Streams() {
		if holder, ok := s.Operator.(Holder); ok {
			holder.UseAccount(&Account{Config: config})
		}
		if in, ok := s.Operator.(*engine.InputStream); ok {
			if holder, ok := in.Source.(Holder); ok {
				holder.UseAccount(&Account{Config: config})
			}
		}
		if op, ok := s.Operator.(wrapper); ok {
			op.self().upstream = nearestFlooders(s.Parents)
		}
		s.Buffer = &Buffer{Space: Space{account: &Account{Config: config}}}
	}
	for _, o := range graph.Outputs() {
		if holder, ok := engine.Unwrap(o.Sink).(Holder); ok {
			holder.UseAccount(&Account{Config: config})
		}
	}
}

type wrapper interface{ self() *Operator }

// Flooder is an operator or a source that may emit more in one batch than memory holds.
type Flooder interface {
	// Floods reports whether this batch's output may be that much.
	Floods() bool
}

// nearestFlooders returns those whose rows reach some streams without being summed up on the way.
func nearestFlooders(streams []*engine.DStream) (found []Flooder) {
	seen := map[*engine.DStream]bool{}
	for streams = append([]*engine.DStream(nil), streams...); len(streams) > 0; streams = streams[1:] {
		s := streams[0]
		_, stateful := s.Operator.(engine.Stateful)
		_, lookup := s.Operator.(engine.Lookup)
		flooder, _ := s.Operator.(Flooder)
		if in, ok := s.Operator.(*engine.InputStream); ok {
			flooder, _ = in.Source.(Flooder)
		}
		if flooder != nil {
			found = append(found, flooder)
		} else if !seen[s] && (!stateful || lookup) {
			seen[s], streams = true, append(streams, s.Parents...)
		}
	}
	return found
}

// MustSpill takes the bytes that a holder has in memory, and reports whether they must go to disk.
// It expects twice the growth since the last call, because the holder can spill no sooner than at its next.
// The largest holder goes first. If that is idle, any other goes that is large enough to matter.
func (a *Account) MustSpill(bytes int64) bool {
	if a == nil {
		return false
	}
	expected := bytes + 2*min(max(bytes-a.bytes, 0), a.Budget/4)
	a.bytes = bytes
	total, largest := a.Pool.set(a, expected)
	if bytes > a.Budget/8 && memlimit.Tight() && (expected == largest || bytes > a.Budget/4) { // the rest of the memory is not all free
		return true
	}
	return total > a.Budget && expected == largest || total > a.Budget+a.Budget/4 && bytes > a.Budget/16
}

// HasRoomFor reports whether so many more bytes would fit in memory, and leave ample room.
func (a *Account) HasRoomFor(bytes int64) bool {
	total, _ := a.Pool.set(a, a.bytes)
	return bytes <= a.Budget/8 && total+bytes <= a.Budget/2 && !memlimit.Tight()
}

// Release says that the holder has nothing in memory. That closes the account, unless it is used again.
func (a *Account) Release() {
	if a != nil {
		a.bytes = 0
		a.Pool.set(a, 0)
	}
}

func (p *Pool) held() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.total
}

func (p *Pool) set(a *Account, bytes int64) (total, largest int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.resident == nil {
		p.resident = map[*Account]int64{}
	}
	p.total += bytes - p.resident[a]
	if p.resident[a] = bytes; bytes == 0 {
		delete(p.resident, a)
	}
	for _, held := range p.resident {
		largest = max(largest, held)
	}
	return p.total, largest
}
