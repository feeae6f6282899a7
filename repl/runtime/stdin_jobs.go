package runtime

import "context"

// AwaitStdin waits for a client's background jobs that read its standard input. The end of ctx stops them gracefully.
func (rt *Runtime) AwaitStdin(ctx context.Context, of *Client) {
	for _, j := range rt.Jobs() {
		if j.readsStdin && j.client.Load() == of {
			stopped := context.AfterFunc(ctx, j.stop)
			<-j.done
			stopped()
		}
	}
}
