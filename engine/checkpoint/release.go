package checkpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/streamsql/streamsql/engine"
)

// Holds lists what other systems keep for some inputs, each once.
func Holds(inputs ...Input) (held []string) {
	for _, in := range inputs {
		for _, m := range in.Marks {
			if m.Holds != "" && !slices.Contains(held, m.Holds) {
				held = append(held, m.Holds)
			}
		}
	}
	return held
}

// Releasers has the sources that can give up what is kept for them, by the fingerprints of their inputs.
type Releasers map[string]engine.Releaser

// ReleasersOf returns those among some streams.
func ReleasersOf(streams []*engine.DStream) Releasers {
	found := Releasers{}
	for _, s := range streams {
		if in, ok := s.Operator.(*engine.InputStream); ok {
			if source, ok := in.Source.(engine.Releaser); ok {
				found[s.Fingerprint] = source
			}
		}
	}
	return found
}

// Release gives up what is kept for those of a manifest's inputs that it has sources for, and lists it.
func (sources Releasers) Release(ctx context.Context, m *Manifest) (released []string, err error) {
	var done []Input
	for _, in := range m.Inputs {
		if source := sources[in.Fingerprint]; source == nil || len(Holds(in)) == 0 {
			continue
		} else if failure := source.Release(ctx, in.Marks); failure != nil {
			err = errors.Join(err, failure)
		} else {
			done = append(done, in)
		}
	}
	return Holds(done...), err
}
