package connectors

import "context"

// FirstConnection is embedded by a sink that has a server. The sink usually connects as it is opened, so that a wrong address
// fails its statement. A patient job that resumes connects as its query starts instead, where the wait holds up no other job.
type FirstConnection struct {
	deferred func(context.Context) error
}

// ConnectOrDefer calls connect, or leaves that to Connect.
func (c *FirstConnection) ConnectOrDefer(env Env, how Write, connect func(context.Context) error) error {
	if how.Resumed && env.IsPatient() {
		c.deferred = connect
		return nil
	}
	return connect(env.Context)
}

// Connect is that of engine.ConnectingSink.
func (c *FirstConnection) Connect(ctx context.Context) error {
	if c.deferred == nil {
		return nil
	}
	return c.deferred(ctx)
}
