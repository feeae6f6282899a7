package repl

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// onInterrupt returns a context that ends at the first SIGINT or SIGTERM, of which it
// tells first. At the second it calls abort. Neither is called once release has returned.
func onInterrupt(parent context.Context, first func(os.Signal), abort func()) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		if received, ok := <-signals; ok {
			first(received)
			cancel()
		}
		if _, ok := <-signals; ok {
			abort()
		}
	})
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		watcher.Wait()
		cancel()
	}
}
