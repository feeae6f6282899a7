package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	machine "github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/memlimit"
	"github.com/streamsql/streamsql/engine/spill"
	"github.com/streamsql/streamsql/repl/setting"
)

var defaultMemoryLimit = sync.OnceValue(func() int64 {
	available := uint64(math.MaxInt64)
	for _, provider := range []machine.Provider{machine.FromSystem, machine.FromCgroup} {
		if bytes, err := provider(); err == nil { // an error says that there is no such limit
			available = min(available, bytes)
		}
	}
	return int64(available / 4 * 3)
})

// memoryPool is the memory that all jobs share. The largest state spills when there is too much. If what cannot spill
// fills the pool, the job with the largest footprint is aborted. Its size is the limit that the latest job asked for.
type memoryPool struct {
	jobs  *jobList
	state spill.Pool
	// limits takes each starting job's limit to watch, which alone sets the Go runtime's. A sender waits for room.
	limits chan int64
	asked  atomic.Int64 // the limit before codeBytes is taken off
	capped atomic.Bool  // the address space has lowered the limit
	close  func()
}

func newMemoryPool(jobs *jobList, objects func() []*Object) *memoryPool {
	p := &memoryPool{jobs: jobs, limits: make(chan int64, 1)}
	var watching sync.WaitGroup
	watching.Go(func() { defaultMemoryLimit() }) // before a query waits for it
	watching.Go(p.watch)
	closed := make(chan struct{})
	watching.Go(func() { evictIdleTables(objects, closed) })
	p.close = sync.OnceFunc(func() {
		close(closed)
		close(p.limits)
		watching.Wait()
	})
	return p
}

// memoryBounds returns the limit that some settings ask for, and how many bytes of state they leave in memory.
func memoryBounds(settings option.Values) (limit, state int64) {
	const stateShare = 0.4 // the rest is for a batch's work, and for garbage
	if limit = setting.MemoryLimit.Of(settings); limit == 0 {
		limit = defaultMemoryLimit()
	}
	return limit, cmp.Or(setting.StateMemory.Of(settings), int64(stateShare*float64(min(limit, memlimit.Ceiling()))))
}

// admit lets a job's state spill, and returns the limit that now holds.
func (p *memoryPool) admit(graph *engine.Graph, settings option.Values) int64 {
	limit, config := p.adopt(settings)
	spill.Attach(graph, config)
	return limit
}

// adopt takes the limit that some settings ask for. It returns the one that now holds, and when state is to spill under it.
func (p *memoryPool) adopt(settings option.Values) (int64, spill.Config) {
	limit, budget := memoryBounds(settings)
	p.limits <- limit
	return min(limit, memlimit.Ceiling()), spill.Config{Pool: &p.state, Budget: budget, Dir: setting.TempDir.Of(settings)}
}

// codeBytes is about how much of the program itself is resident. The Go runtime's limit does not count that.
const codeBytes = 32 << 20

// watch looks at the heap after each garbage collection, until the pool is closed.
func (p *memoryPool) watch() {
	for {
		select {
		case limit, open := <-p.limits:
			if !open {
				return
			}
			debug.SetMemoryLimit(limit - min(limit/8, codeBytes))
			p.asked.Store(limit)
			p.capped.Store(false)
		case <-memlimit.Collected():
			// The second look is for a larger job that has just ended, and freed its memory.
			if running := p.jobs.where((*Job).Running); len(running) > 0 && memlimit.Full() {
				if largest := slices.MaxFunc(running, byFootprint); memlimit.StillFull() {
					largest.query.Abort(memlimit.ErrFull)
				}
			}
		}
		if ceiling := memlimit.Ceiling(); ceiling < debug.SetMemoryLimit(-1) {
			debug.SetMemoryLimit(ceiling)
			p.capped.Store(true)
		}
	}
}

// evictIdleTables asks the tables in memory after each garbage collection whether they must spill, since only a writer would otherwise.
func evictIdleTables(objects func() []*Object, closed <-chan struct{}) {
	for {
		select {
		case <-closed:
			return
		case <-memlimit.Collected():
		}
		for _, o := range objects() {
			if o.Rows != nil {
				o.Rows.Yield()
			}
		}
	}
}

func byFootprint(a, b *Job) int { return cmp.Compare(a.footprint.Estimate(), b.footprint.Estimate()) }

// release frees what a job held, once its query has ended with err. If that is a lack of memory, it returns an explanation instead.
func (p *memoryPool) release(j *Job, err error, hints setting.Speller) error {
	if errors.Is(err, memlimit.ErrFull) {
		limit, raise := p.asked.Load(), "the limit with "+hints.Spell(setting.MemoryLimit.Name, "SIZE")+"."
		if p.capped.Load() {
			limit, raise = debug.SetMemoryLimit(-1), "ulimit -v and ulimit -d, which set this limit."
		}
		cause, remedy := j.footprint.Blame(limit, j.Finite, hints)
		err = fmt.Errorf("the query needs more than the memory limit of %s; %s\n%s, or raise %s", humanize.Bytes(uint64(limit)), cause, remedy, raise)
		defer debug.FreeOSMemory()
	}
	j.footprint.Release()
	return err
}
