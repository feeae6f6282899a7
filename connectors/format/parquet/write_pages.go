package parquet

import (
	"sync"

	"github.com/streamsql/streamsql/engine"
)

// writePages encodes pages side by side and appends them in order. Whichever worker finds the
// next page ready writes it, while the others go on encoding.
func writePages(out *appender, pages []pendingPage, workers int) error {
	var (
		mu      sync.Mutex
		ready   = make([]*encodeScratch, len(pages)+1) // the encoded pages that no worker has begun to write
		written int
	)
	return engine.RunTasks(workers, len(pages), func(t engine.Task) error {
		w := scratchPool.Get().(*encodeScratch)
		if err := pages[t.Part].encode(w); err != nil {
			return err
		}
		mu.Lock()
		for ready[t.Part] = w; ready[written] != nil; written++ {
			page, w := &pages[written], ready[written]
			ready[written] = nil
			mu.Unlock()
			if err := page.writeTo(out, w); err != nil {
				return err
			}
			scratchPool.Put(w)
			mu.Lock()
		}
		mu.Unlock()
		return nil
	})
}
