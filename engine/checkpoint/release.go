package checkpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
)

// Holds lists what other systems keep for an input.
func (in Input) Holds() (held []string) {
	for _, m := range in.Marks {
		if m.Holds != "" {
			held = append(held, m.Holds)
		}
	}
	return held
}

// Release gives up what other systems keep for those of a job's inputs that are among some streams, and lists it.
func (m *Manifest) Release(ctx context.Context, streams []*engine.DStream) (released []string, err error) {
	for _, saved := range m.Inputs {
		i := slices.IndexFunc(streams, func(s *engine.DStream) bool { return s.Fingerprint == saved.Fingerprint })
		if i < 0 || len(saved.Holds()) == 0 {
			continue
		}
		if failure := streams[i].Operator.(*engine.InputStream).Source.(engine.Releaser).Release(ctx, saved.Marks); failure != nil {
			err = errors.Join(err, failure)
		} else {
			released = append(released, saved.Holds()...)
		}
	}
	slices.Sort(released)
	return slices.Compact(released), err
}
