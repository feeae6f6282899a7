package engine

// stride scales how many bytes an input reads in a batch, so that peers cover about the same
// stretch of event time. A sparse input that took as many bytes as a dense one would leap far
// ahead, and its rows would wait in state. The zero value is the full stride.
type stride struct {
	halvings uint
	satOut   int // batches in a row
}

var shortestStride = stride{halvings: 4}

// A stride is right if it lasts for a few batches: a little ahead, an input
// lets the rows of a denser peer expire as they come, without being stored.
const fewestToSitOut, mostToSitOut = 1, 4

func (s stride) of(bytes int64) int64 { return max(bytes>>s.halvings, 1) }

// adjust notes whether the input is ahead of its peers in this batch, or else has more to read.
func (s *stride) adjust(ahead, backlog bool) {
	if ahead {
		s.satOut++
		if s.satOut%(mostToSitOut+1) == 0 {
			s.halvings = min(s.halvings+1, shortestStride.halvings)
		}
		return
	}
	if backlog && s.satOut < fewestToSitOut && s.halvings > 0 {
		s.halvings--
	}
	s.satOut = 0
}
