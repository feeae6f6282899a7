package tail

import "github.com/streamsql/streamsql/engine"

// TakeFilter implements engine.FilteringSource.
func (s *follower) TakeFilter(f engine.ScanFilter) bool {
	return s.scan.Projection.TakeFilter(f)
}
